import os

import pytest

from tests.commands import podtruth
from tests.providers.real_nodes import require


@pytest.fixture
def bare(tmp_path):
    """The environment of a machine with no programs, no kubeconfig and no cache."""
    return {"PATH": str(tmp_path), "HOME": str(tmp_path), "PODTRUTH_CACHE": str(tmp_path / "cache")}


def test_each_provider_that_cannot_run_gets_a_remedy(bare, tmp_path):
    done = podtruth("doctor", env=bare)
    assert done.returncode == 0
    assert "embedded: can run" in done.stdout
    for provider in ("kind", "minikube"):
        assert f"{provider}: cannot run\n  No container engine answers" in done.stdout
    assert "Install Docker or Podman" in done.stdout
    assert "existing: cannot run\n  Cannot read ~/.kube/config" in done.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("contexts: [{name: staging}, {name: prod}]", "--context with one of: staging, prod"),
        ("contexts: []", "has no contexts"),
        ("token: [hunter2", "is not a kubeconfig"),
        ("- hunter2", "is not a kubeconfig"),
    ],
)
def test_a_kubeconfig_is_read_for_its_contexts_alone(bare, tmp_path, content, expected):
    (tmp_path / "config").write_text(content)
    said = podtruth("doctor", env=bare | {"KUBECONFIG": str(tmp_path / "config")}).stdout
    assert expected in said
    assert "hunter2" not in said


def test_nothing_can_run_without_a_cache(bare, tmp_path):
    (tmp_path / "cache").write_text("a file in the way")
    done = podtruth("doctor", env=bare)
    assert done.returncode == 3
    assert done.stdout.count("Set PODTRUTH_CACHE") == 4


@pytest.mark.parametrize("provider", ["kind", "minikube"])
def test_a_working_engine_is_found(provider, bare):
    require(provider)
    environment = os.environ | {"KUBECONFIG": bare["HOME"]}
    assert f"{provider}: can run" in podtruth("doctor", env=environment).stdout
