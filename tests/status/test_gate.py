"""The gate on a real control plane. Each test acts once the gate has said what it waits for."""

import json
import subprocess
from itertools import count

import pytest
import yaml

from podtruth.kube.resources import path_of
from tests.commands import PODTRUTH, podtruth
from tests.status.stuck import NOWHERE, Place, workload
from tests.status.test_causes import TAINT

pytestmark = pytest.mark.slow

_NUMBERS = count()
COMPLETE = ("complete", None)


class Gate:
    def __init__(self, kubeconfig, namespace, *arguments, wait):
        command = [*PODTRUTH, "--kubeconfig", kubeconfig, "-n", namespace, "status", *arguments]
        self._process = subprocess.Popen(
            [*map(str, command), "-ojson", *([f"--wait={wait}"] if wait else [])],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def says(self, words):
        said = []
        for line in self._process.stderr:
            if words in line:
                return self
            said.append(line)
        raise AssertionError(f"It ended without saying {words!r}: {said}")

    def has_ended(self):
        return self._process.poll() is not None

    def end(self):
        out, errors = self._process.communicate()
        assert out, errors
        self.answers = {one["name"]: one for one in json.loads(out)["workloads"]}
        states = {name: (one["state"], one["reason"]) for name, one in self.answers.items()}
        return self._process.returncode, states


def gate(place, *arguments, wait="60s"):
    return Gate(place.kubeconfig, place.name, *arguments, wait=wait)


@pytest.fixture
def place(embedded):
    place = Place(embedded, f"gate-{next(_NUMBERS)}")
    yield place
    place.kubectl("delete", "namespace", place.name, "--wait=false")
    place.api.close()


def job(name="migrate", pod=None, **spec):
    template = workload("Deployment", name, pod=pod)["spec"]["template"]
    template["spec"]["restartPolicy"] = "Never"
    spec = {"template": template, "backoffLimit": 0} | spec
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}


def tell(place, app, command):
    annotation = f"podtruth.dev/command={command}"
    place.kubectl("annotate", "--overwrite", "pod", "-l", f"app={app}", annotation)


@pytest.mark.parametrize(
    ("command", "code", "expected"),
    [("succeed", 0, ("complete", "deleted")), ("fail", 1, ("stuck", "failed"))],
)
def test_a_job_that_its_ttl_removes(place, command, code, expected):
    place.create(workload("Deployment", "web"), ready=2)
    place.create(job(ttlSecondsAfterFinished=0), ready=1)
    whole, named = (gate(place, *words).says("Waiting for Job") for words in ([], ["job/migrate"]))
    tell(place, "migrate", f"{command}/1")
    assert whole.end() == (code, {"web": COMPLETE, "migrate": expected})
    assert named.end() == (code, {"migrate": expected})
    place.until(lambda: not place.api.find(path_of("Job", place.name, "migrate")))
    assert gate(place, "job/migrate").end() == (code, {"migrate": expected})
    assert gate(place, wait="2s").end()[0] == code


def test_deleting_a_stuck_workload_opens_nothing_until_it_is_back(place):
    place.create(workload("Deployment", "web"), ready=2)
    place.create(workload("Deployment", "api", pod=NOWHERE))
    waiting = gate(place).says("cannot be scheduled")
    place.kubectl("delete", "deploy/api")
    waiting.says("was deleted before it was complete")
    place.create(workload("Deployment", "api"))
    assert waiting.end() == (0, {"web": COMPLETE, "api": COMPLETE})


def test_it_waits_for_a_namespace_and_for_each_name(embedded):
    names = ("deploy", "web", "api")
    waiting = Gate(embedded.kubeconfig, "gate-later", *names, wait="60s").says("does not exist")
    place = Place(embedded, "gate-later")
    place.create(workload("Deployment", "web"))
    waiting.says("web is complete")
    place.create(workload("Deployment", "api"))
    assert waiting.end() == (0, {"web": COMPLETE, "api": COMPLETE})
    place.kubectl("delete", "namespace", place.name, "--wait=false")
    assert Gate(embedded.kubeconfig, "gate-never", wait="1s").end() == (1, {})


def test_labels_and_files_name_a_release(place, tmp_path):
    web = workload("Deployment", "web") | {"metadata": {"name": "web", "labels": {"part": "a"}}}
    place.create(web, ready=2)
    place.create(workload("Deployment", "other", pod=NOWHERE))
    place.create(job("train"), ready=1)
    (tmp_path / "web.yaml").write_text(yaml.safe_dump(web))
    assert gate(place, "-l", "part=a").end() == (0, {"web": COMPLETE})
    assert gate(place, "-f", tmp_path).end() == (0, {"web": COMPLETE})
    assert gate(place, "-l", "part=b", wait="1s").end() == (1, {})
    where = ("-n", place.name, "--kubeconfig", place.kubeconfig)
    done = podtruth("status", "jobs.batch.volcano.sh/train", *where)
    assert (done.returncode, "no kind of workload" in done.stderr) == (2, True)


def test_it_stays_shut_below_an_autoscalers_minimum(place):
    place.quota(pods=2)
    place.create(workload("Deployment", "web", 1), ready=1)
    place.kubectl("autoscale", "deploy/web", "--min=3", "--max=9")
    waiting = gate(place, "deploy/web", wait="2m").says("the quota cap")
    place.kubectl("delete", "quota/cap")
    assert waiting.end() == (0, {"web": COMPLETE})
    assert place.ready("web") == 3


def test_it_stays_shut_on_a_pod_between_two_crashes(place):
    place.create(workload("Deployment", "web", 1), ready=1)
    for crashes in range(1, 5):
        tell(place, "web", f"crash/{crashes}")
        place.until(
            lambda n=crashes: (
                place.pods("web")[0]["status"]["containerStatuses"][0]["restartCount"] == n
                and place.ready("web")
            )
        )
    assert gate(place, wait="1s").end() == (1, {"web": ("stuck", "crash-loop")})


def test_a_limit_range_is_a_cause_for_every_kind(place):
    limits = {"limits": [{"type": "Container", "max": {"cpu": "1"}}]}
    raw = {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "small"}, "spec": limits}
    place.api.create(f"/api/v1/namespaces/{place.name}/limitranges", raw)

    def asking(cpu):
        main = {"name": "main", "image": "app:1", "resources": {"limits": {"cpu": cpu}}}
        return {"containers": [main]}

    place.create(workload("Deployment", "fits", pod=asking("1")), ready=2)
    place.create(workload("Deployment", "rolls", pod=asking("1")), ready=2)
    place.change("Deployment", "rolls", asking("2"))
    kinds = ("Deployment", "StatefulSet", "DaemonSet")
    for kind in kinds:
        place.create(workload(kind, kind.lower(), pod=asking("2")))
    place.create(job("job", asking("2")))
    refused = dict.fromkeys((*map(str.lower, kinds), "job", "rolls"), ("stuck", "refused"))
    waiting = gate(place, wait="3s")
    assert waiting.end() == (1, refused | {"fits": COMPLETE})
    assert all("maximum cpu usage" in waiting.answers[name]["cause"] for name in refused)


def test_a_quota_on_revisions_stops_only_a_rollout(place):
    for kind, name in (("Deployment", "web"), ("Deployment", "idle"), ("StatefulSet", "db")):
        place.create(workload(kind, name), ready=2)
    hard = "count/replicasets.apps=2,count/controllerrevisions.apps=1"
    place.kubectl("create", "quota", "cap", f"--hard={hard}")
    path = path_of("ResourceQuota", place.name, "cap")
    place.until(lambda: len(place.api.get(path)["status"].get("used", ())) == 2)
    for kind, name in (("Deployment", "web"), ("StatefulSet", "db")):
        place.change(kind, name, {"terminationGracePeriodSeconds": 7})
    stuck = ("stuck", "quota")
    assert gate(place, wait="2s").end() == (1, {"web": stuck, "db": stuck, "idle": COMPLETE})


def test_a_finalizer_on_the_old_pod_stops_a_recreate(place):
    place.create(workload("Deployment", "web", 1, strategy={"type": "Recreate"}), ready=1)
    old = path_of("Pod", place.name, place.pods("web")[0]["metadata"]["name"])
    place.api.patch(old, {"metadata": {"finalizers": ["example.com/hold"]}})
    place.change("Deployment", "web", {"terminationGracePeriodSeconds": 7})
    waiting = gate(place).says("held by the finalizer example.com/hold")
    place.api.patch(old, {"metadata": {"finalizers": None}})
    assert waiting.end() == (0, {"web": COMPLETE})


@pytest.fixture
def node(place):
    """The test plays its kubelet."""
    name = f"node-of-{place.name}"
    status = {"conditions": [{"type": "Ready", "status": "True"}]}
    raw = {"metadata": {"name": name}, "spec": {"taints": [TAINT]}, "status": status}
    place.api.create(path_of("Node"), raw)
    yield name
    place.kubectl("delete", "node", name, "--ignore-not-found")


def test_a_daemon_sets_update_behind_a_dead_node(place, node):
    place.create(workload("DaemonSet", "agent", pod={"tolerations": [TAINT]}), ready=3)
    place.until(lambda: len(place.pods("agent")) == 4)
    (there,) = (p for p in place.pods("agent") if p["spec"].get("nodeName", node) == node)
    path = path_of("Pod", place.name, there["metadata"]["name"])
    if "nodeName" not in there["spec"]:  # the node has no capacity for a scheduler to see
        binding = {"metadata": {"name": there["metadata"]["name"]}, "target": {"name": node}}
        place.api.create(f"{path}/binding", binding)
    dead = {"conditions": [{"type": "Ready", "status": "Unknown"}]}
    place.api.patch(path_of("Node", name=node) + "/status", {"status": dead})
    place.until(lambda: "unreachable" in str(place.api.get(path_of("Node", name=node))["spec"]))
    place.change("DaemonSet", "agent", {"terminationGracePeriodSeconds": 7})
    waiting = gate(place, wait="2s")
    assert waiting.end() == (1, {"agent": ("stuck", "pitfall")})
    assert f"{node} has stopped reporting, which uses up" in waiting.answers["agent"]["cause"]
    strategy = {"updateStrategy": {"rollingUpdate": {"maxUnavailable": 2}}}
    place.api.patch(path_of("DaemonSet", place.name, "agent"), {"spec": strategy})
    assert gate(place).end() == (0, {"agent": COMPLETE})


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_pods_that_a_kubelet_keeps_rejecting(place, node, kind):
    place.create(workload(kind, "web", 1, {"nodeName": node, "tolerations": [TAINT]}))
    status = {"phase": "Failed", "reason": "SysctlForbidden", "message": "Pod was rejected"}
    rejected = []

    def reject():
        for pod in place.pods("web"):
            if pod["status"]["phase"] == "Pending":
                path = path_of("Pod", place.name, pod["metadata"]["name"], "status")
                rejected.append(place.api.patch(path, {"status": status}))
        return True

    place.until(lambda: reject() and len(rejected) >= 3)
    now = gate(place, wait=None)
    place.until(lambda: reject() and now.has_ended())
    assert now.end() == (1, {"web": ("stuck", "rejected")})


def crd(kind, short):
    plural, schema = f"{kind.lower()}s", {"x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.gate.example.com"},
        "spec": {
            "group": "gate.example.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural, "shortNames": [short]},
            "versions": [version | {"schema": {"openAPIV3Schema": schema | {"type": "object"}}}],
        },
    }


def test_a_resource_that_nobody_serves_holds_the_gate_and_configuration_does_not(place, tmp_path):
    def apply(name, *objects):
        (tmp_path / name).write_text(yaml.safe_dump_all(objects))
        place.kubectl("apply", "-f", tmp_path / name)
        return tmp_path / name

    def custom(kind, name, **spec):
        meta = {"name": name}
        return {"apiVersion": "gate.example.com/v1", "kind": kind, "metadata": meta, "spec": spec}

    crds = apply("crds.yaml", crd("Job", "gj"), crd("Monitor", "gm"))
    place.kubectl("wait", "--for=condition=Established", "-f", crds)
    try:
        place.create(job("train"), ready=1)
        tell(place, "train", "succeed/1")
        settings = apply("settings.yaml", job("train"), custom("Monitor", "metrics", port="http"))
        assert gate(place).end() == (0, {"train": COMPLETE})
        assert gate(place, "-f", settings).end() == (0, {"train": COMPLETE})
        apply("work.yaml", custom("Job", "train", replicas=2))
        assert gate(place, "job/train").end() == (0, {"train": COMPLETE})
        for words in (["jobs.gate.example.com/train"], ["gj", "train"], []):
            assert gate(place, *words, wait="1s").end()[0] == 1
    finally:
        place.kubectl("delete", "-f", crds)


def test_an_account_that_may_not_list_autoscalers_or_events_still_passes(place, tmp_path):
    place.create(workload("Deployment", "web"), ready=2)
    kinds = "pods,deployments,replicasets,resourcequotas"
    place.kubectl("create", "role", "gate", "--verb=list,watch", f"--resource={kinds}")
    account = f"--serviceaccount={place.name}:default"
    place.kubectl("create", "rolebinding", "gate", "--role=gate", account)
    config = yaml.safe_load(place.kubectl("config", "view", "--flatten", "--raw").stdout)
    config["users"][0]["user"] = {
        "token": place.kubectl("create", "token", "default").stdout.strip()
    }
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    done = podtruth("status", "--wait=30s", "-n", place.name, "--kubeconfig", tmp_path / "config")
    assert (done.returncode, "no minimum was checked" in done.stdout) == (0, True), done.stderr
