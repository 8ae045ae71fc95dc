"""What every provider promises."""

import stat
from pathlib import Path
from urllib.parse import urlparse

import pytest
import yaml
from rich.console import Console

from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of
from podtruth.providers.choice import PROVIDERS, provider_for
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.ledger import Ledger
from podtruth.versions import Version, newest_matching
from tests.providers.real_nodes import WORKLOAD_IMAGE, require
from tests.providers.waiting import eventually


@pytest.fixture(params=PROVIDERS)
def wanted(request, kubernetes_version):
    target = {}
    if request.param in ("kind", "minikube"):
        require(request.param)
    if request.param == "existing":
        kubeconfig = request.getfixturevalue("embedded").kubeconfig
        context = yaml.safe_load(Path(kubeconfig).read_bytes())["current-context"]
        target = {"kubeconfig": kubeconfig, "context": context}
    return ClusterRequest(
        provider=request.param, kubernetes=kubernetes_version, images=(WORKLOAD_IMAGE,), **target
    )


@pytest.fixture
def untouched(tmp_path, monkeypatch):
    """The working directory, which holds only the kubeconfig that the user's shell names."""
    folder = tmp_path / "user"
    folder.mkdir()
    (folder / "config").write_text("# mine\n")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("KUBECONFIG", str(folder / "config"))
    return lambda: {path.name: path.read_text() for path in folder.iterdir()}


def test_a_provider_gives_a_working_cluster_and_leaves_nothing(
    wanted, clusters, untouched, tmp_path, capfd
):
    own = wanted.provider != "existing"
    before = untouched()
    provider = provider_for(wanted, Console(stderr=True))
    try:
        cluster = provider.start()
        assert cluster.provider == wanted.provider
        assert newest_matching(wanted.kubernetes, [Version.parse(cluster.version)])
        assert (cluster.nodes == "real") == (wanted.provider in ("kind", "minikube"))
        assert stat.S_IMODE(Path(cluster.state_dir).stat().st_mode) == 0o700
        assert stat.S_IMODE(Path(cluster.kubeconfig).stat().st_mode) == 0o600
        with Api(cluster.kubeconfig, cluster.context) as api:
            assert api.get("/version")["gitVersion"] == f"v{cluster.version}"
            if wanted.provider != "minikube":  # whose nodes are on a network inside this machine
                assert urlparse(api.server).hostname == "127.0.0.1"
            run_a_pod_on_every_node(api, Ledger(cluster.state_dir), wanted.nodes)
        assert cluster.failure() is None

        provider.save_logs(tmp_path / "logs")
        if own:
            assert "controller" in (tmp_path / "logs/kube-controller-manager.log").read_text()
            assert "could not read" not in (tmp_path / "logs/etcd.log").read_text()
        after = Api(cluster.kubeconfig, cluster.context)
    finally:
        provider.stop()
    provider.stop()

    with after:
        if own:
            with pytest.raises(ApiError, match="no usable answer"):
                after.get("/version")
        else:
            eventually(lambda: not after.list(path_of("DaemonSet"), labelSelector="contract").items)
    assert not list(clusters.iterdir())
    assert untouched() == before
    assert capfd.readouterr().out == ""


def run_a_pod_on_every_node(api, ledger, count):
    nodes = api.list(path_of("Node")).items
    assert [node["spec"].get("taints") for node in nodes] == [None] * count
    ledger.create(api, path_of("Namespace"), {"metadata": {"name": "contract"}})
    labels = {"contract": "yes"}
    container = {
        "name": "main",
        "image": WORKLOAD_IMAGE,
        "imagePullPolicy": "Never",
        "command": ["sleep", "600"],
        "securityContext": {"runAsNonRoot": True},
    }
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    daemon_set = {
        "metadata": {"name": "everywhere", "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    }
    ledger.create(api, path_of("DaemonSet", "contract"), daemon_set)
    path = path_of("DaemonSet", "contract", "everywhere")
    eventually(lambda: api.get(path)["status"]["numberReady"] == count)
