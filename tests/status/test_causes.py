"""Each sort of cause, on a real control plane. The test plays the kubelet of a node of its own."""

import time

import pytest

from podtruth.kube.manifest.editing import merged, stock
from podtruth.kube.resources import path_of
from tests.commands import podtruth
from tests.status.stuck import NEVER_READY, Place, workload
from tests.status.test_live import status

pytestmark = pytest.mark.slow

EXPECTED = {
    "refused": ("stuck", "refused"),
    "claim": ("stuck", "claim"),
    "paused": ("stuck", "pause"),
    "partition": ("complete", "partition"),
    "pinned": ("stuck", "finalizer"),
    "image": ("stuck", "image"),
    "crashing": ("stuck", "crash-loop"),
    "unready": ("stuck", "readiness"),
    "lost": ("stuck", "node"),
    "slow": ("progressing", "waiting"),
    "batch": ("progressing", "waiting"),
    "idle": ("complete", None),
    "agent": ("complete", None),
}


def on_node(place, name, ready, **pod_status):
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    condition = {"type": "Ready", "status": ready, "lastHeartbeatTime": now}
    node = {"metadata": {"name": f"status-{name}"}, "status": {"conditions": [condition]}}
    place.api.create(path_of("Node"), node | {"spec": {"taints": [TAINT]}})
    place.create(workload("Deployment", name, 1, {"nodeName": f"status-{name}"}))
    place.until(lambda: place.pods(name))
    path = path_of("Pod", place.name, place.pods(name)[0]["metadata"]["name"], "status")
    place.api.patch(path, {"status": pod_status})


TAINT = {"key": "example.com/reserved", "effect": "NoSchedule"}


def waiting(reason, restarts=0):
    state = {"waiting": {"reason": reason, "message": "back-off"}}
    main = {"name": "main", "image": "x", "imageID": "", "ready": False, "restartCount": restarts}
    return [main | {"state": state}]


@pytest.fixture(scope="module")
def place(embedded):
    place = Place(embedded, "status-causes")
    began, change = time.monotonic(), {"terminationGracePeriodSeconds": 7}
    place.create(workload("Deployment", "unready", 1, NEVER_READY))
    place.create(workload("Deployment", "refused", 1, {"serviceAccountName": "absent"}))
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "absent"}}
    place.create(workload("Deployment", "claim", 1, {"volumes": [volume]}))
    place.create(workload("Deployment", "idle", 0))
    place.create(workload("Deployment", "slow", 1, minReadySeconds=300))
    place.create(merged(stock("job.yaml"), {"metadata": {"name": "batch"}}))
    place.create(merged(stock("daemonset.yaml"), {"metadata": {"name": "agent"}}), ready=3)
    place.create(workload("Deployment", "paused"), ready=2)
    place.kubectl("rollout", "pause", "deploy/paused")
    place.change("Deployment", "paused", change)
    strategy = {"rollingUpdate": {"partition": 1}}
    place.create(workload("StatefulSet", "partition", updateStrategy=strategy), ready=2)
    place.change("StatefulSet", "partition", change)
    place.create(workload("StatefulSet", "pinned", 1), ready=1)
    pinned = path_of("Pod", place.name, "pinned-0")
    place.api.patch(pinned, {"metadata": {"finalizers": ["example.com/hold"]}})
    place.kubectl("delete", "pod/pinned-0", "--wait=false")
    time.sleep(max(0, began + 33 - time.monotonic()))  # how long a pod may take to turn Ready
    on_node(place, "image", "True", containerStatuses=waiting("ImagePullBackOff"))
    on_node(
        place, "crashing", "True", phase="Running", containerStatuses=waiting("CrashLoopBackOff", 4)
    )
    on_node(place, "lost", "Unknown", phase="Running")
    yield place
    place.api.patch(pinned, {"metadata": {"finalizers": None}})
    place.kubectl("delete", "namespace", place.name, "--wait=false")
    place.kubectl("delete", "node", *(f"status-{name}" for name in ("image", "crashing", "lost")))


@pytest.mark.parametrize("source", ["live", "dump"])
def test_each_cause_is_named(place, tmp_path, source):
    arguments = ["--kubeconfig", place.kubeconfig]
    if source == "dump":
        kinds = "all,controllerrevisions,quota,pvc,events,nodes"
        (tmp_path / "dump").write_text(place.kubectl("get", kinds, "-oyaml").stdout)
        arguments = ["--from", tmp_path / "dump"]
    code, answers = status("-n", place.name, *arguments)
    found = {name: (one["state"], one["reason"]) for name, one in answers.items()}
    assert (code, found) == (1, EXPECTED)
    assert not [f for one in answers.values() for f in (*one["findings"], *one["undecided"])]
    text = podtruth("status", "-n", place.name, *arguments).stdout
    print(text)
    assert text.count("Next:") == sum(why not in (None, "waiting") for _, why in EXPECTED.values())
