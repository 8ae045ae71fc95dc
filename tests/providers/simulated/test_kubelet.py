"""Steering pods on a real control plane."""

import secrets
import time
from collections.abc import Callable, Iterator

import pytest

from podtruth.history.marks import COMMAND, HOLD_START, READY_GATE, STOP_SECONDS
from podtruth.history.selectors import Json
from podtruth.kube.client import STRATEGIC, Api
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch
from podtruth.providers.interface import Cluster
from podtruth.providers.simulated.nodes import LEASE_NAMESPACE, SIMULATED
from podtruth.versions import Version
from tests.providers.waiting import eventually


class Pod:
    """One pod, and every version of it."""

    def __init__(self, api: Api) -> None:
        self.api, self.name = api, f"pod-{secrets.token_hex(4)}"
        self.path = path_of("Pod", "default", self.name)
        self.versions: list[Json] = []
        self.gone = False
        self.watch = Watch(
            api,
            path_of("Pod", "default"),
            on_list=lambda _: None,
            on_change=self._on_change,
            fieldSelector=f"metadata.name={self.name}",
        ).start()

    def _on_change(self, pod: Json, gone: bool) -> None:
        self.versions.append(pod)
        self.gone = gone

    def create(self, metadata: Json | None = None, **spec: object) -> None:
        body = {
            "metadata": {"name": self.name, **(metadata or {})},
            "spec": {"containers": [{"name": "app", "image": "app"}], **spec},
        }
        self.uid = self.api.create(path_of("Pod", "default"), body)["metadata"]["uid"]

    def first(self, wanted: Callable[[Json], object]) -> Json:
        return eventually(lambda: next(filter(wanted, self.versions), None))

    def command(self, command: str) -> None:
        self.api.patch(self.path, {"metadata": {"annotations": {COMMAND: command}}})

    def set_gate(self, status: str) -> None:
        patch = {"status": {"conditions": [{"type": READY_GATE, "status": status}]}}
        self.api.patch(f"{self.path}/status", patch, STRATEGIC)


def conditions(raw: Json) -> dict[str, str]:
    return {c["type"]: c["status"] for c in raw["status"].get("conditions", ())}


def ready(pod: Json) -> bool:
    return conditions(pod).get("Ready") == "True"


def container(pod: Json) -> Json:
    status: Json = pod["status"].get("containerStatuses", [{"state": {}}])[0]
    return status


@pytest.fixture
def api(embedded: Cluster) -> Iterator[Api]:
    with Api(embedded.kubeconfig) as api:
        yield api
    assert embedded.failure() is None


@pytest.fixture
def pod(api: Api) -> Iterator[Pod]:
    pod = Pod(api)
    yield pod
    pod.watch.stop()
    api.delete(pod.path, pod.uid, gracePeriodSeconds=0)


def requests_about_pods(api: Api) -> list[str]:
    """The server's own count of pod patches and deletions, which includes those with no effect."""
    return [
        line
        for line in api.open("GET", "/metrics").data.decode().splitlines()
        if line.startswith("apiserver_request_total{")
        and 'resource="pods"' in line
        and ('verb="PATCH"' in line or 'verb="DELETE"' in line)
    ]


def test_a_pod_is_scheduled_and_started_in_one_write(pod: Pod) -> None:
    pod.create(initContainers=[{"name": "init", "image": "init"}])
    running = pod.first(ready)
    assert running["spec"]["nodeName"].startswith("node-")
    assert [v["status"]["phase"] for v in pod.versions] == ["Pending", "Pending", "Running"]


def test_readiness_follows_the_gate(pod: Pod) -> None:
    pod.create(readinessGates=[{"conditionType": READY_GATE}])
    assert not ready(pod.first(lambda v: v["status"]["phase"] == "Running"))
    pod.set_gate("True")
    assert conditions(pod.first(ready))[READY_GATE] == "True"
    pod.set_gate("False")
    pod.first(lambda v: conditions(v).get(READY_GATE) == "False" and not ready(v))


def test_a_held_pod_starts_on_command(pod: Pod) -> None:
    pod.create({"annotations": {HOLD_START: "true"}})
    assert pod.first(lambda v: "waiting" in container(v)["state"])["status"]["phase"] == "Pending"
    pod.command("start/1")
    assert COMMAND in pod.first(ready)["metadata"]["annotations"]


def test_a_crashed_container_restarts(pod: Pod) -> None:
    pod.create()
    pod.first(ready)
    pod.command("crash/1")
    assert not ready(pod.first(lambda v: "terminated" in container(v)["state"]))
    restarted = pod.first(lambda v: container(v).get("restartCount") == 1)
    assert ready(restarted)
    assert container(restarted)["lastState"]["terminated"]["exitCode"] == 1
    pod.command("crash/2")
    pod.first(lambda v: container(v).get("restartCount") == 2)


@pytest.mark.parametrize(
    ("verb", "policy", "phase"),
    [
        ("fail", "Always", "Failed"),
        ("succeed", "Always", "Succeeded"),
        ("crash", "Never", "Failed"),
    ],
)
def test_a_pod_ends_on_command(pod: Pod, verb: str, policy: str, phase: str) -> None:
    pod.create(restartPolicy=policy)
    pod.first(ready)
    pod.command(f"{verb}/1")
    ended = pod.first(lambda v: v["status"]["phase"] == phase)
    assert not ready(ended)
    assert container(ended)["state"]["terminated"]["finishedAt"]


def test_a_deleted_pod_stops_slowly_and_goes(pod: Pod, api: Api, embedded: Cluster) -> None:
    pod.create({"annotations": {STOP_SECONDS: "0.5"}})
    pod.first(ready)
    api.delete(pod.path, pod.uid)
    eventually(lambda: pod.gone)
    assert ready(pod.first(lambda v: "deletionTimestamp" in v["metadata"]))
    assert not ready(pod.versions[-1])
    modern = Version.parse(embedded.version) >= Version(1, 27)
    assert pod.versions[-1]["status"]["phase"] == ("Succeeded" if modern else "Running")


def test_a_shorter_grace_period_cuts_a_slow_stop(pod: Pod, api: Api) -> None:
    pod.create({"annotations": {STOP_SECONDS: "600"}}, terminationGracePeriodSeconds=900)
    pod.first(ready)
    api.delete(pod.path, pod.uid)
    api.delete(pod.path, pod.uid, gracePeriodSeconds=1)
    eventually(lambda: pod.gone)
    assert container(pod.versions[-1])["state"]["terminated"]["exitCode"] == 137


def test_nothing_but_leases_is_written_while_nothing_happens(pod: Pod, api: Api) -> None:
    def renewed() -> str:
        return str(api.get(path_of("Lease", LEASE_NAMESPACE, "node-1"))["spec"]["renewTime"])

    pod.create({"finalizers": ["podtruth.dev/test"]})
    pod.first(ready)
    api.delete(pod.path, pod.uid)
    pod.first(lambda v: v["metadata"].get("deletionGracePeriodSeconds") == 0)
    time.sleep(0.5)  # a request is counted only after its answer
    before = requests_about_pods(api), api.list(path_of("Node")).items, len(pod.versions)
    beat = renewed()
    time.sleep(2)
    eventually(lambda: renewed() != beat)
    assert (requests_about_pods(api), api.list(path_of("Node")).items, len(pod.versions)) == before
    api.patch(pod.path, {"metadata": {"finalizers": None}})
    eventually(lambda: pod.gone)


def test_a_node_is_served_once_it_has_the_label(pod: Pod, api: Api) -> None:
    path = path_of("Node", None, "late")
    node = api.create(
        path_of("Node"), {"metadata": {"name": "late"}, "spec": {"unschedulable": True}}
    )
    try:
        pod.create(nodeName="late")
        time.sleep(0.6)
        assert "containerStatuses" not in api.get(pod.path)["status"]
        api.patch(path, {"metadata": {"labels": {SIMULATED: "true"}}})
        pod.first(ready)
        eventually(lambda: conditions(api.get(path)).get("Ready") == "True")
    finally:
        api.delete(path, node["metadata"]["uid"])
