"""Feature gates that a user's cluster has, and that the user did not declare."""

from contextlib import contextmanager

import pytest
from msgspec.structs import replace
from rich.console import Console

from podtruth.history.objects import Node
from podtruth.kube.client import Api
from podtruth.kube.resources import path_of
from podtruth.model.kinds.service.record import (
    LISTED,
    READY,
    SERVING,
    TERMINATING,
    EndpointSlice,
    Service,
)
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from podtruth.record.gates import learn_gates
from tests.accounts import account
from tests.commands import podtruth
from tests.status.stuck import Place, workload
from tests.story import Story
from tests.watching.test_watch import READ_ONLY

CONDITIONS = "EndpointSliceTerminatingCondition"


@contextmanager
def started(version, gates):
    request = ClusterRequest(kubernetes=version, feature_gates=gates)
    provider = provider_for(request, Console(quiet=True))
    try:
        yield provider.start()
    finally:
        provider.stop()


@pytest.mark.parametrize(
    ("version", "gates", "had_it", "fails"),
    [
        ("1.24.3", {}, False, False),
        ("1.24.3", {}, True, True),
        ("1.24.3", {CONDITIONS: True}, False, True),
        ("1.26.0", {}, False, True),
    ],
)
def test_a_slice_may_lack_serving_only_if_the_gate_may_be_off(version, gates, had_it, fails):
    story = Story(version, passive=True)
    cluster = replace(story.header.cluster, provider="existing", feature_gates=gates)
    story.header = replace(story.header, cluster=cluster)
    story.new(Node, "node")
    story.workload(Service, "web", targets=("",))
    story.pod("p", None, ready=True, families=("IPv4",), node="node")
    pod = (story.objects["p"].uid,)
    pods = {LISTED: pod, READY: pod, SERVING: (), TERMINATING: ()}
    story.new(EndpointSlice, "web-1", service="web", pods=pods | {SERVING: pod if had_it else ()})
    story.at(10).change("web-1", pods=pods)
    assert {f.field for f in story.findings(60, "stale")} == ({SERVING} if fails else set())


@pytest.mark.cluster
@pytest.mark.slow
def test_an_old_release_that_tells_nothing_gives_no_false_alarm(tmp_path):
    with started("1.24.3", {CONDITIONS: False}) as cluster:
        place = Place(cluster, "shop")
        place.create(workload("Deployment", "web"), ready=2)
        spec = {"selector": {"app": "web"}, "ports": [{"port": 80}]}
        place.create({"kind": "Service", "metadata": {"name": "web"}, "spec": spec})
        kubeconfig = account(place.api, cluster, "shop", READ_ONLY, tmp_path, everywhere=True)
        watch = ("watch", "-n", "shop", "--kubeconfig", kubeconfig, "--for=1s")
        done = podtruth(*watch, cwd=tmp_path)
        assert (done.returncode, "Judged: 1 Service" in done.stdout) == (0, True), done.stdout
        done = podtruth(*watch, f"--feature-gates={CONDITIONS}=true", cwd=tmp_path)
        assert (done.returncode, SERVING in done.stdout) == (1, True), done.stdout


@pytest.mark.cluster
@pytest.mark.slow
def test_gates_come_from_the_metrics_the_flags_and_the_user(tmp_path):
    gate, version = "MaxUnavailableStatefulSet", "1.34.3"
    with started(version, {gate: True}) as cluster:
        place = Place(cluster, "shop")
        reader = Api(account(place.api, cluster, "shop", READ_ONLY, tmp_path, everywhere=True))
        place.until(lambda: learn_gates(reader, version, {}) == {gate: True})
        assert learn_gates(reader, version, {gate: False}) == {gate: False}

        def controller_manager(name, flag):
            container = {"name": "main", "image": "none", "command": ["manager", flag]}
            labels = {"component": "kube-controller-manager"}
            pod = {
                "metadata": {"name": name, "labels": labels},
                "spec": {"containers": [container]},
            }
            place.until(lambda: place.api.find(path_of("ServiceAccount", "kube-system", "default")))
            place.api.create(path_of("Pod", "kube-system"), pod)

        controller_manager("one", f"--feature-gates={gate}=true,JobManagedBy=false,Private=true")
        assert learn_gates(reader, version, {}) == {gate: True, "JobManagedBy": False}
        controller_manager("two", "--leader-elect=true")  # which leaves the first gate off
        assert learn_gates(reader, version, {}) == {"JobManagedBy": False}
