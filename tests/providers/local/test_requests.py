"""What a request turns into, and what is refused before anything starts."""

import sys

import pytest
import yaml
from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.kind.images import kind_needed_by, node_image
from podtruth.providers.kind.provider import kind_config
from podtruth.providers.minikube.flags import VARIABLE, allow_auditing, start_flags


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv(VARIABLE, raising=False)
    monkeypatch.delenv("KIND_EXPERIMENTAL_PROVIDER", raising=False)


def start(**fields):
    provider_for(ClusterRequest(**fields), Console()).start()


@pytest.mark.parametrize("nodes", [1, 3, 5])
def test_a_kind_cluster_is_one_control_plane_on_loopback_and_workers(nodes):
    config = yaml.safe_load(kind_config(nodes))
    roles = [node["role"] for node in config["nodes"]]
    assert roles == ["control-plane"] + ["worker"] * (nodes - 1)
    assert config["networking"]["apiServerAddress"] == "127.0.0.1"


@pytest.mark.parametrize(
    ("flags", "allowed"),
    [
        ("--driver=docker --cni=none", True),
        ("--driver=none", False),
        ("--driver none", False),
        ("--extra-config=apiserver.audit-log-path=-", False),
    ],
)
def test_minikube_is_audited_unless_the_user_s_flags_are_in_the_way(flags, allowed):
    assert allow_auditing(flags.split()) == allowed


def test_without_an_engine_the_error_says_what_to_install(clusters):
    with pytest.raises(PodtruthError, match=r"docker is not on PATH.*Install Docker or Podman"):
        start(provider="kind")
    with pytest.raises(PodtruthError, match="podman is not on PATH"):
        start(provider="minikube", minikube_driver="podman")
    assert not list(clusters.iterdir())


def test_without_pytest_kind_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytest_kind", None)
    with pytest.raises(PodtruthError, match="pip install pytest-kind"):
        start(provider="kind")


@pytest.mark.parametrize("provider", ["kind", "minikube"])
def test_a_malformed_version_is_bad_usage(provider):
    with pytest.raises(UsageError, match="not a Kubernetes version"):
        start(provider=provider, kubernetes="1.34; ls")


def test_minikube_gets_the_command_line_after_the_environment(monkeypatch):
    monkeypatch.setenv(VARIABLE, "--driver=docker '--mount-string=/a b:/c'")
    request = ClusterRequest(
        kubernetes="1.34.3", minikube_driver="kvm2", node_image="x", minikube_args=("--cpus=4",)
    )
    assert start_flags(request) == [
        "--driver=docker",
        "--mount-string=/a b:/c",
        "--kubernetes-version=v1.34.3",
        "--driver=kvm2",
        "--base-image=x",
        "--cpus=4",
    ]


@pytest.mark.parametrize(
    "flag", ["-p", "-pmine", "--profile=mine", "--nodes=2", "--listen-address"]
)
def test_minikube_cannot_be_pointed_at_another_profile_or_shape(flag):
    with pytest.raises(UsageError, match=f"Leave {flag} out"):
        start_flags(ClusterRequest(minikube_args=(flag,)))


def test_a_minor_that_is_newer_than_the_list_is_tried_for():
    class Registry:
        def tags(self, _):
            return []

        def obtain(self, image, _):
            if not image.endswith(":v1.52.1"):
                raise PodtruthError("no such image")

    image = node_image("1.52", Registry(), Console())
    assert (image, str(kind_needed_by(image))) == ("docker.io/kindest/node:v1.52.1", "0.32.0")
    assert kind_needed_by("docker.io/kindest/node:v1.35.0") < (0, 31, 0)
    with pytest.raises(UsageError, match="no kind image"):
        node_image("1.53", Registry(), Console())
