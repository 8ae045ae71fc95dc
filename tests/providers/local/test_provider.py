"""Keeping, reusing, failing and dying, on real nodes. One node is enough, and starts soonest."""

import io
import signal
import subprocess

import pytest
from msgspec.structs import replace
from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.state import StateDir
from tests.commands import PODTRUTH, podtruth
from tests.providers.real_nodes import WORKLOAD_IMAGE, engine, holdings, require
from tests.providers.waiting import eventually


@pytest.fixture(params=["kind", "minikube"])
def wanted(request, kubernetes_version, clusters):
    """A request, and afterwards the check that nothing is left of it."""
    require(request.param)
    [bystander] = engine("volume", "create")
    before = holdings()
    yield ClusterRequest(provider=request.param, kubernetes=kubernetes_version, nodes=1)
    left = (holdings() - before, list(clusters.iterdir()))
    podtruth("clean", "--kept")
    engine("volume", "rm", bystander)  # fails if podtruth has taken it
    assert left == (set(), [])


def provider(request):
    return provider_for(request, Console(file=io.StringIO()))


def run_arguments(request, out):
    options = f"--provider={request.provider} --kubernetes={request.kubernetes} --nodes=1"
    return [*PODTRUTH, "run", *options.split(), f"--out={out}", "-k", "scales_down"]


def test_a_kept_cluster_is_lent_to_one_run_at_a_time_until_it_dies(wanted):
    first = provider(wanted)
    kept = first.start()
    advice = first.keep()
    assert f"KUBECONFIG={kept.kubeconfig}" in advice
    assert "podtruth clean --kept" in advice
    [(state, record)] = StateDir.recorded()
    assert record.standing() == "kept"
    assert "--kept ends it" in podtruth("clean").stdout

    (state.path / "canary.jsonl").write_text("from the first run")
    second = provider(wanted)
    assert second.start() == replace(kept, lasting=True)
    assert not (state.path / "canary.jsonl").exists()
    assert not state.borrow()
    assert "a run is using it" in podtruth("clean", "--kept").stdout
    second.stop()
    assert state.record().standing() == "kept"

    if wanted.provider == "kind":  # minikube's shape holds the version, so it would start another
        image = f"docker.io/kindest/node:v{kept.version}"
        with pytest.raises(UsageError, match=f"runs Kubernetes {kept.version}.*asks for 1.2"):
            provider(replace(wanted, kubernetes="1.2", node_image=image)).start()

    third = provider(wanted)
    assert third.start().state_dir == kept.state_dir
    engine("kill", *(name for name in holdings() if name.startswith(state.name)))
    assert "kube-apiserver stopped serving" in eventually(kept.failure)
    third.stop()


def test_a_failed_start_leaves_nothing(wanted):
    if wanted.provider == "kind":
        broken = replace(wanted, node_image=WORKLOAD_IMAGE, nodes=3)
    else:
        broken = replace(wanted, minikube_args=("--no-such-flag",))
    with pytest.raises(PodtruthError, match=f"{wanted.provider} could not start the cluster"):
        provider(broken).start()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_a_start_that_is_cut_short_leaves_nothing_that_clean_cannot_remove(
    wanted, ending, tmp_path
):
    before = set(engine("ps", "--quiet"))
    with subprocess.Popen(run_arguments(wanted, tmp_path / "out")) as run:
        try:
            eventually(lambda: set(engine("ps", "--quiet")) - before)
        finally:
            run.send_signal(ending)
    said = podtruth("clean").stdout
    if ending == signal.SIGKILL:
        assert f"({wanted.provider}, crashed)" in said
    else:
        assert (run.returncode, said) == (3, "Nothing to remove.\n")
