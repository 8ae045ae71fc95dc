"""--binaries and --feature-gates."""

import hashlib
import io
from pathlib import Path

import psutil
import pytest
from rich.console import Console

from podtruth.errors import UsageError
from podtruth.providers.binaries.digests import sha256_of
from podtruth.providers.binaries.packages import install
from podtruth.providers.choice import provider_for
from podtruth.providers.embedded.components import Components, Ports
from podtruth.providers.embedded.programs import Programs
from podtruth.providers.embedded.protocol import Launch
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.state import StateDir
from tests.providers.binaries.releases import serving

MANAGER = "kube-controller-manager"


@pytest.fixture
def build(tmp_path):
    (tmp_path / "my build").mkdir()
    return tmp_path / "my build"


@pytest.fixture
def releases(monkeypatch, tmp_path):
    with serving(monkeypatch, tmp_path / "cache") as server:
        for version in ("1.21.2", "1.33.4", "1.33.9", "1.34.3"):
            server.add_kubernetes(version)
        server.add_etcd()
        yield server


def put(path, content, mode=0o755):
    path.write_bytes(content)
    path.chmod(mode)


def says(version):
    return f"#!/bin/sh\necho 'Kubernetes v{version}'\n".encode()


def choose(build, kubernetes=None):
    request = ClusterRequest(binaries=str(build), kubernetes=kubernetes)
    return Programs(request, Console(file=io.StringIO()))


@pytest.mark.parametrize(
    ("name", "content", "mode", "message"),
    [
        ("kubectl", says("1.34.3"), 0o755, "holds none of kube-apiserver"),
        (MANAGER, says("1.34.3"), 0o644, "is not executable.*chmod"),
        (MANAGER, b"\xcf\xfa\xed\xfe" + bytes(99), 0o755, "not a program for this platform"),
        (MANAGER, b"#!/bin/sh\necho panic: oh\nexit 2", 0o755, "It said: panic: oh"),
        ("kube-apiserver", says("0.0.0-master+$Format:%H$"), 0o755, "does not know its version"),
        ("kube-apiserver", says("1.33.4"), 0o755, r"--kubernetes asks for 1\.34"),
    ],
    ids=["none", "not-executable", "foreign", "crashes", "unstamped", "other-version"],
)
def test_a_build_that_cannot_serve(releases, build, name, content, mode, message):
    put(build / name, content, mode)
    with pytest.raises(UsageError, match=message):
        choose(build, "1.34")
    assert releases.requests == []


def test_a_folder_that_is_not_there(build):
    with pytest.raises(UsageError, match=r"Cannot read --binaries.*No such file"):
        choose(build / "typo")


@pytest.mark.parametrize(
    ("built", "release", "controller"),
    [
        ("1.33.4", "1.33.4", None),
        ("1.33.5-dirty", "1.33.9", "1.33.5-dirty"),
        ("1.35.0-alpha.1.7+3f2c", "1.34.3", "1.35.0-alpha.1.7+3f2c"),
        ("0.0.0-master+$Format:%H$", "1.34.3", None),
    ],
)
def test_the_release_follows_the_build(releases, build, built, release, controller):
    put(build / MANAGER, says(built))
    programs = choose(build)
    assert (str(programs.version), programs.controller_version(release)) == (release, controller)
    assert [path for path in programs.paths if path.parent == build] == [build / MANAGER]


def test_flags_follow_each_programs_own_version(releases, build, tmp_path):
    put(build / MANAGER, says("1.24.3"))
    programs = choose(build, "1.21.2")
    launch = Launch(
        state_dir=str(tmp_path),
        version=programs.version,
        kubernetes=programs.kubernetes,
        etcd=str(programs.etcd),
        nodes=1,
    )
    components = Components(StateDir(tmp_path), launch, Ports(1, 2, 3))
    assert "--port=0" in components.scheduler()
    assert "--port=0" not in components.controller_manager()


def test_a_rebuilt_program_gets_a_new_checksum(releases, build, tmp_path):
    (tmp_path / "cache").mkdir()
    for content in (b"first", b"first", b"second"):
        put(build / MANAGER, content)
        assert sha256_of(build / MANAGER) == sha256_of(build / MANAGER)
        assert sha256_of(build / MANAGER) == hashlib.sha256(content).hexdigest()


@pytest.mark.cluster
@pytest.mark.parametrize("version", ["1.24.3", "1.34.3"])
def test_an_unknown_gate_quotes_the_component(version):
    request = ClusterRequest(kubernetes=version, feature_gates={"Nope": True})
    with pytest.raises(UsageError, match=r"^kube-apiserver .*unrecognized feature gate: Nope$"):
        provider_for(request, Console()).start()


@pytest.mark.cluster
def test_an_older_controller_manager_runs_with_gates(build):
    older = install("kubernetes-server", "1.33.4", Console()).bin_dir / MANAGER
    (build / MANAGER).symlink_to(older)
    gates = {"MaxUnavailableStatefulSet": True}
    request = ClusterRequest(kubernetes="1.34.3", binaries=str(build), feature_gates=gates)
    provider = provider_for(request, Console())
    try:
        cluster = provider.start()
        supervisor = psutil.Process(StateDir(Path(cluster.state_dir)).record().supervisor.pid)
        commands = [child.cmdline() for child in supervisor.children()]
    finally:
        provider.stop()
    assert (cluster.version, cluster.controller_version) == ("1.34.3", "1.33.4")
    assert cluster.binaries[MANAGER] == hashlib.sha256(older.read_bytes()).hexdigest()
    assert set(cluster.binaries) == {Path(command[0]).name for command in commands}
    gated = [c[0] for c in commands if "--feature-gates=MaxUnavailableStatefulSet=true" in c]
    assert len(gated) == 3
    assert str(build / MANAGER) in gated
