"""How a cluster starts, breaks and ends."""

import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.kube.client import Api
from podtruth.kube.resources import path_of
from podtruth.providers.binaries.control_plane import CHANNEL_ETCD
from podtruth.providers.binaries.packages import install
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest, Provider
from podtruth.providers.state import ProcessId, StateDir
from tests.providers.waiting import eventually

RUN = """
import sys
from rich.console import Console
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.choice import provider_for

provider = provider_for(ClusterRequest(kubernetes=sys.argv[1], nodes=1), Console())
provider.start()
print("started", flush=True)
sys.stdin.read()
print(provider.keep())
"""


@pytest.fixture
def cache(
    kubernetes_version: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Path]:
    """A cache of the test's own, with links to the real programs."""
    cache = tmp_path / "the caché"
    for package, request in (
        ("kubernetes-server", kubernetes_version),
        ("etcd", str(CHANNEL_ETCD)),
    ):
        version, bin_dir = install(package, request, Console())
        links = cache / "packages" / package / str(version)
        links.mkdir(parents=True)
        for program in bin_dir.iterdir():
            (links / program.name).symlink_to(program)
    monkeypatch.setenv("PODTRUTH_CACHE", str(cache))
    yield cache
    for state in states(cache):
        with suppress(FileNotFoundError):
            if (supervisor := state.record().supervisor) and supervisor.alive():
                psutil.Process(supervisor.pid).terminate()


@pytest.fixture
def provider(cache: Path, kubernetes_version: str) -> Iterator[Provider]:
    provider = provider_for(ClusterRequest(kubernetes=kubernetes_version), Console())
    yield provider
    provider.stop()


@contextmanager
def run(version: str) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-W", "error", "-c", RUN, version]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def states(cache: Path) -> list[StateDir]:
    return [StateDir(path) for path in cache.glob("clusters/*")]


def processes(cache: Path) -> dict[str, ProcessId]:
    """The supervisor and the components, which all name the cache in their arguments."""
    found = {}
    for process in psutil.process_iter(["cmdline", "create_time"]):
        command = process.info["cmdline"] or []
        if any(str(cache) in argument for argument in command):
            name = "supervisor" if "-m" in command else Path(command[0]).name
            found[name] = ProcessId(process.pid, process.info["create_time"])
    return found


def assert_nothing_left(cache: Path) -> None:
    eventually(lambda: not processes(cache))
    assert states(cache) == []


def test_a_cluster_starts_usable_and_reports_a_dead_component(
    provider: Provider, cache: Path, kubernetes_version: str, tmp_path: Path
) -> None:
    cluster = provider.start()
    assert cluster.version.startswith(kubernetes_version)
    with Api(cluster.kubeconfig) as api:
        nodes = api.list(path_of("Node")).items
        assert [node["metadata"]["name"] for node in nodes] == ["node-1", "node-2", "node-3"]
        assert not any(node["spec"].get("taints") for node in nodes)
        assert api.get(path_of("ServiceAccount", "default", "default"))
    assert cluster.failure() is None

    psutil.Process(processes(cache)["kube-controller-manager"].pid).kill()
    headline, *tail = eventually(cluster.failure).splitlines()
    provider.save_logs(tmp_path / "logs")
    assert headline.startswith("kube-controller-manager was killed by signal 9")
    assert tail[-1] == (tmp_path / "logs/kube-controller-manager.log").read_text().splitlines()[-1]

    provider.stop()
    provider.stop()
    assert not processes(cache)
    assert states(cache) == []


@pytest.mark.parametrize(
    ("how", "headline"),
    [(signal.SIGKILL, "was killed by signal 9"), (signal.SIGTERM, "was told to stop")],
    ids=["SIGKILL", "SIGTERM"],
)
def test_a_dead_supervisor_is_reported_and_takes_the_components_along(
    provider: Provider, cache: Path, how: signal.Signals, headline: str
) -> None:
    cluster = provider.start()
    running = processes(cache)
    assert len(running) == 5
    psutil.Process(running["supervisor"].pid).send_signal(how)
    assert eventually(cluster.failure).startswith(f"supervisor {headline}")
    eventually(lambda: not processes(cache))
    with pytest.raises(PodtruthError, match="cannot be kept"):
        provider.keep()
    provider.stop()
    assert states(cache) == []


def test_a_killed_run_leaves_nothing(cache: Path, kubernetes_version: str) -> None:
    with run(kubernetes_version) as process:
        assert process.stdout
        assert process.stdout.readline() == "started\n"
        assert len(processes(cache)) == 5
        process.kill()
        assert_nothing_left(cache)


@pytest.mark.parametrize(
    "how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name
)
def test_a_run_ended_during_the_start_leaves_nothing(
    cache: Path, kubernetes_version: str, how: signal.Signals
) -> None:
    with run(kubernetes_version) as process:
        eventually(lambda: "kube-apiserver" in processes(cache))
        process.send_signal(how)
        assert_nothing_left(cache)


def test_a_kept_cluster_runs_pods_until_it_is_told_to_end(
    cache: Path, kubernetes_version: str
) -> None:
    with run(kubernetes_version) as process:
        advice = [line.strip() for line in process.communicate()[0].splitlines()]
    assert process.returncode == 0
    (export,) = (shlex.split(line)[1] for line in advice if line.startswith("export "))
    (kill,) = (line for line in advice if line.startswith("kill "))
    assert states(cache)[0].record().standing() == "kept"

    with Api(export.removeprefix("KUBECONFIG=")) as api:
        spec = {"containers": [{"name": "app", "image": "app"}]}
        api.create(path_of("Pod", "default"), {"metadata": {"name": "late"}, "spec": spec})
        eventually(
            lambda: api.get(path_of("Pod", "default", "late"))["status"]["phase"] == "Running"
        )
    subprocess.run(["sh", "-c", kill], check=True)
    assert_nothing_left(cache)


@pytest.mark.parametrize(
    ("mode", "message"),
    [
        (0o700, "kube-apiserver exited with status 7\nunknown flag"),
        (0o600, "kube-apiserver cannot be run: Permission denied"),
    ],
    ids=["exits", "not-executable"],
)
def test_a_component_that_cannot_start_is_an_error(
    provider: Provider, cache: Path, mode: int, message: str
) -> None:
    (program,) = cache.glob("packages/*/*/kube-apiserver")
    program.unlink()
    program.write_text("#!/bin/sh\necho unknown flag >&2\nexit 7\n")
    program.chmod(mode)
    with pytest.raises(PodtruthError, match=message):
        provider.start()
    assert_nothing_left(cache)


def test_an_unsupported_platform(provider: Provider, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    with pytest.raises(PodtruthError, match="no control plane for Darwin"):
        provider.start()


def test_a_cluster_needs_a_node() -> None:
    with pytest.raises(UsageError, match="at least 1 node"):
        provider_for(ClusterRequest(nodes=0), Console()).start()
