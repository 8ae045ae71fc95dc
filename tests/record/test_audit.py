"""What a history learns from the audit log of a real control plane."""

import os

import pytest

from podtruth.history.file import read_history
from podtruth.history.objects import Pod
from podtruth.history.records import Deletion, End, Gap, Refused, Seen
from tests.commands import podtruth, scenarios

pytestmark = pytest.mark.slow  # .ci/run runs them all the same

SCENARIOS = """
import pytest
from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of

ROOM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}

def test_rollouts(scenario):
    api = scenario.apply("deployment.yaml", replicas=1)
    web = scenario.apply("statefulset.yaml", replicas=1)
    for workload in (api, web, web):
        workload.wait_for_pods(ready=1)
        workload.update()
        workload.wait_for_pods(total=1, ready=1, old=0)

def test_others(scenario):
    scenario.never(lambda state: len(state.pods) > 4, "a fifth pod")
    for name in ("deleted", "evicted", "collected", "spared"):
        scenario.pod(name, labels={"name": name}).wait_until_running()
    pods, dry = path_of("Pod", scenario.namespace), {"dryRun": ["All"]}
    def evict(name, **more):
        body = {"apiVersion": "policy/v1beta1", "kind": "Eviction", "metadata": {"name": name}}
        api.create(f"{pods}/{name}/eviction", body | more)
    with Api(scenario.kubeconfig) as api:
        api.request("DELETE", f"{pods}/spared", query={"dryRun": "All"})
        api.request("DELETE", f"{pods}/spared", dry)
        evict("spared", deleteOptions=dry)
        with pytest.raises(ApiError):
            api.request("DELETE", f"{pods}/spared", {"preconditions": {"uid": "another"}})
        api.request("DELETE", f"{pods}/deleted")
        evict("evicted")
        api.request("DELETE", pods, query={"labelSelector": "name=collected"})

def test_collector(scenario):
    worker = scenario.apply("replicaset.yaml", replicas=2)
    worker.wait_for_pods(ready=2)
    worker.delete()
    worker.wait_for_pods(total=0)

def test_quota(scenario):
    scenario.quota({"pods": 0, "persistentvolumeclaims": 0, "count/replicasets.apps": 0})
    scenario.apply("job.yaml", parallelism=1)
    scenario.apply("deployment.yaml", replicas=1)
    claims = [{"metadata": {"name": "data"}, "spec": ROOM}]
    scenario.apply("statefulset.yaml", replicas=1, volumeClaimTemplates=claims)
    scenario.hold(1)

def test_refused_deletion(scenario):
    worker = scenario.apply("replicaset.yaml", replicas=1)
    worker.wait_for_pods(ready=1)
    hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["DELETE"]}
    hook = {
        "name": "keep.podtruth.dev",
        "clientConfig": {"service": {"namespace": scenario.namespace, "name": "absent"}},
        "rules": [rule | {"resources": ["pods"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": scenario.namespace}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    with Api(scenario.kubeconfig) as api:
        def in_force():
            try:
                pod = path_of("Pod", scenario.namespace, worker.pods()[0].name)
                api.request("DELETE", pod, query={"dryRun": "All"})
            except ApiError:
                return True
        api.create(hooks, {"metadata": {"name": scenario.namespace}, "webhooks": [hook]})
        while not in_force():
            scenario.hold(0.1)
        worker.scale(0)
        scenario.hold(0.5)
        api.request("DELETE", f"{hooks}/{scenario.namespace}")
    worker.wait_for_pods(total=0)

@pytest.mark.own_cluster
def test_restart(scenario):
    worker = scenario.apply("replicaset.yaml", replicas=2)
    worker.wait_for_pods(ready=2)
    scenario.fault("restart-api", kind="Pod", write=1)
    worker.scale(1)
    worker.wait_for_pods(total=1)
    scenario.settle()
    worker.scale(0)
    worker.wait_for_pods(total=0)
"""
REQUIRED = os.environ.get("PODTRUTH_TEST_REQUIRE", "")
PROVIDERS = ["embedded", *(name for name in ("kind", "minikube") if name in REQUIRED)]


@pytest.fixture(scope="module", params=PROVIDERS)
def out(request, tmp_path_factory, kubernetes_version):
    folder = tmp_path_factory.mktemp("audit")
    (folder / "test_audited.py").write_text(SCENARIOS)
    cluster = ("--provider", request.param, "--kubernetes", kubernetes_version, "--nodes", 1)
    done = podtruth("run", "test_audited.py", *cluster, "--out", "out", cwd=folder)
    assert (folder / "out" / "results.json").exists(), done.stdout + done.stderr
    return folder / "out"


def recorded(out, name, sort):
    history = read_history(out / scenarios(out)[name]["history"])
    assert history.header.audited
    assert isinstance(history.records[-1], End)
    assert not [it for it in history.records if isinstance(it, Gap) and "audit" in it.reason]
    return [record for record in history.records if isinstance(record, sort)]


def refusals(out, name):
    kinds = {seen.object.uid: seen.object.kind for seen in recorded(out, name, Seen)}
    return {(kinds[it.owner], it.verb, it.message) for it in recorded(out, name, Refused)}


def test_a_rollout_s_deletions_name_the_controller_once_a_pod(out):
    deletions = recorded(out, "test_rollouts", Deletion)
    assert [(it.pod[:3], it.by) for it in deletions] == [
        ("api", "ReplicaSet"),
        ("web", "StatefulSet"),
        ("web", "StatefulSet"),
    ]


def test_a_deletion_lies_between_the_last_sight_of_the_pod_unmarked_and_the_first_marked(out):
    deletion = recorded(out, "test_rollouts", Deletion)[0]
    sightings = [
        seen
        for seen in recorded(out, "test_rollouts", Seen)
        if isinstance(seen.object, Pod) and seen.object.name == deletion.pod
    ]
    assert sightings[0].t < deletion.t < min(seen.t for seen in sightings if seen.object.deleting)


def test_anybody_else_s_deletions_name_nobody_and_dry_or_failed_ones_are_none(out):
    deletions = recorded(out, "test_others", Deletion)
    assert [(it.pod, it.by) for it in deletions] == [
        ("deleted", ""),
        ("evicted", ""),
        ("collected", ""),
    ]
    assert not recorded(out, "test_others", Refused)


def test_the_garbage_collector_is_named(out):
    assert [it.by for it in recorded(out, "test_collector", Deletion)] == ["GarbageCollector"] * 2


def test_a_quota_s_refusals_name_the_workload_and_the_cause(out):
    found = {
        (kind, verb, message.partition(", used")[0].partition("requested: ")[2])
        for kind, verb, message in refusals(out, "test_quota")
        if message.startswith("exceeded quota")
    }
    assert found == {
        ("Job", "create", "pods=1"),
        ("Deployment", "create", "count/replicasets.apps=1"),
        ("StatefulSet", "create", "persistentvolumeclaims=1"),
    }


def test_a_refused_deletion_is_no_deletion(out):
    name = "test_refused_deletion"
    assert refusals(out, name) == {
        ("ReplicaSet", "delete", 'failed calling webhook "keep.podtruth.dev"')
    }
    (deletion,) = recorded(out, name, Deletion)
    assert deletion.by == "ReplicaSet"
    assert deletion.t > max(it.t for it in recorded(out, name, Refused))


@pytest.mark.parametrize("out", ["embedded"], indirect=True)
def test_the_log_is_followed_behind_the_proxy_and_through_a_restart(out):
    assert [it.by for it in recorded(out, "test_restart", Deletion)] == ["ReplicaSet"] * 2


def test_the_log_stays_out_of_the_results(out):
    files = [path for path in out.rglob("*") if path.is_file()]
    assert files
    assert not [path for path in files if b'"auditID"' in path.read_bytes()]
