"""Choosing a release, and fetching it from the release downloads."""

import hashlib
import io
import os
import time

import pytest
from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.binaries.control_plane import (
    CHANNEL_ETCD,
    OFFICIAL_ETCD,
    install_etcd,
    install_kubernetes,
)
from podtruth.providers.binaries.packages import cached_versions, install
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from podtruth.versions import Version
from tests.providers.binaries.releases import serving

NOBODY = "http://127.0.0.1:1"


@pytest.fixture
def releases(monkeypatch, tmp_path):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with serving(monkeypatch, tmp_path) as server:
        server.list_in_channel("1.33.4", "1.34.3")
        for version in ("1.34.1", "1.34.9", "1.35.2"):
            server.add_kubernetes(version)
        server.add_etcd()
        (tmp_path / "packages/kubernetes-server/1.34.3").mkdir(parents=True)
        yield server


@pytest.fixture
def console():
    return Console(file=io.StringIO(), record=True, width=300)


@pytest.mark.parametrize(
    ("wish", "got"), [("v1.34.1", "1.34.1"), ("1.34", "1.34.9"), ("latest", "1.35.2")]
)
def test_what_the_channel_lacks_comes_from_the_mirror(releases, console, wish, got):
    version, bin_dir = install_kubernetes([wish], console)
    assert str(version) == got
    assert (bin_dir / "kube-scheduler").read_text() == f"kube-scheduler {got}"
    assert os.access(bin_dir / "kube-scheduler", os.X_OK)
    assert f"Downloading kube-apiserver {got}" in console.export_text()
    releases.requests.clear()
    assert install_kubernetes([got], console).bin_dir == bin_dir
    assert releases.requests == []


def test_what_the_channel_has_comes_from_the_channel(releases, console):
    with pytest.raises(PodtruthError, match=r"Cannot download kubernetes-server-1\.33\.4"):
        install_kubernetes(["1.33.4"], console)
    assert not [path for path in releases.requests if path.startswith("/k8s")]


def test_the_first_wish_on_offer_wins(releases, console):
    assert str(install_kubernetes(["1.36.0", "1.36", "1.35", "1.34"], console).version) == "1.35.2"


@pytest.mark.parametrize("trouble", ["refuses", "hangs", "talks nonsense"])
def test_a_mirror_out_of_reach_costs_little(releases, console, monkeypatch, trouble):
    monkeypatch.setattr("podtruth.providers.binaries.official.LOOKUP_SECONDS", 0.2)
    if trouble == "refuses":
        monkeypatch.setenv("PODTRUTH_KUBERNETES_MIRROR", NOBODY)
    elif trouble == "hangs":
        releases.stalled = (".txt", ".sha256")
    else:
        releases.files |= {path: b"<html>" for path in releases.files if path.startswith("/k8s")}
    start = time.monotonic()
    for wish in ("latest", "1.34"):
        assert install_kubernetes([wish], console).version == Version(1, 34, 3)
    with pytest.raises(UsageError, match=r"1\.33\.4, 1\.34\.3\..*PODTRUTH_KUBERNETES_MIRROR"):
        install_kubernetes(["1.35.2"], console)
    assert time.monotonic() - start < 10


def test_with_no_source_the_cache_serves(releases, console, monkeypatch):
    monkeypatch.setenv("PODTRUTH_KUBERNETES_MIRROR", NOBODY)
    monkeypatch.setenv("PODTRUTH_CHANNEL", NOBODY)
    assert install_kubernetes(["latest"], console).version == Version(1, 34, 3)
    assert "Offline: using Kubernetes 1.34.3" in console.export_text()


@pytest.mark.parametrize("wish", ["1.99", "1.34.99"])
def test_an_unknown_version_lists_those_on_offer(releases, console, wish):
    with pytest.raises(UsageError, match=rf"no Kubernetes {wish}\. On offer: 1\.33\.4, 1\.34\.3"):
        install_kubernetes([wish], console)


def test_a_mirror_must_be_a_web_address(releases, console, monkeypatch):
    monkeypatch.setenv("PODTRUTH_KUBERNETES_MIRROR", "mirror.invalid/k8s")
    with pytest.raises(UsageError, match="PODTRUTH_KUBERNETES_MIRROR is not a plain http"):
        install_kubernetes(["latest"], console)


@pytest.mark.parametrize("message", ["does not match its SHA-256", "was cut short"])
def test_a_bad_download_leaves_nothing(releases, console, tmp_path, message):
    if "cut" in message:
        releases.cut = ("kube-scheduler", ".tar.gz")
    else:
        bad = [path for path in releases.files if path.endswith(("kube-scheduler", ".tar.gz"))]
        releases.files |= dict.fromkeys(bad, b"tampered")
    with pytest.raises(PodtruthError, match=message):
        install_kubernetes(["1.35.2"], console)
    with pytest.raises(PodtruthError, match=message):
        install_etcd(Version(1, 34), console)
    assert [path.name for path in tmp_path.glob("packages/*/*") if path.is_dir()] == ["1.34.3"]


def test_arm64_needs_no_channel(releases, console, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    releases.add_kubernetes("1.33.4", architecture="arm64")
    releases.add_etcd(b"for arm", architecture="arm64")
    version, _ = install_kubernetes(["1.33.4"], console)
    assert (install_etcd(version, console).bin_dir / "etcd").read_text() == "for arm"
    assert not [path for path in releases.requests if "amd64" in path or "channel" in path]


def test_a_new_kubernetes_gets_a_new_etcd_if_it_can(releases, console, tmp_path, monkeypatch):
    (tmp_path / f"packages/etcd/{CHANNEL_ETCD}").mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setenv("PODTRUTH_ETCD_MIRROR", NOBODY)
        assert install_etcd(Version(1, 35), console).version == CHANNEL_ETCD
    assert install_etcd(Version(1, 35), console).version == OFFICIAL_ETCD
    assert install_etcd(Version(1, 34), console).version == CHANNEL_ETCD


@pytest.mark.cluster
def test_a_cluster_starts_from_the_mirror_alone(console, monkeypatch, tmp_path):
    programs = install("kubernetes-server", "1.34.3", console).bin_dir
    etcd = (install("etcd", str(CHANNEL_ETCD), console).bin_dir / "etcd").read_bytes()
    with serving(monkeypatch, tmp_path) as releases:
        releases.add_kubernetes("1.34.3", programs)
        releases.add_etcd(etcd)
        provider = provider_for(ClusterRequest(kubernetes="1.34", nodes=1), console)
        try:
            cluster = provider.start()
        finally:
            provider.stop()
    assert (cluster.version, cluster.controller_version) == ("1.34.3", None)
    assert cluster.binaries["etcd"] == hashlib.sha256(etcd).hexdigest()
    published = releases.files["/k8s/v1.34.3/bin/linux/amd64/kube-apiserver.sha256"]
    assert cluster.binaries["kube-apiserver"] == published.decode()
    assert cached_versions("etcd") == [OFFICIAL_ETCD]
