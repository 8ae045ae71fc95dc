"""Whether tests may make real nodes here, and what the engine holds."""

import os
import subprocess

import pytest

from podtruth.providers.local.engine import CHOICE, NoEngineError, find_engine

WORKLOAD_IMAGE = "registry.k8s.io/e2e-test-images/nonroot:1.4"


def require(provider):
    """Skip without an engine, or fail if PODTRUTH_TEST_REQUIRE names the provider.

    An engine that merely happens to be there is not used: nodes are privileged, their image is a
    large download, and the engine changes the host's firewall for them.
    """
    required = os.environ.get("PODTRUTH_TEST_REQUIRE", "").replace(",", " ").split()
    if provider not in required and not (provider == "kind" and os.environ.get(CHOICE)):
        pytest.skip(
            f"no container engine is set up for {provider}: set PODTRUTH_TEST_REQUIRE={provider}, "
            "and use scripts/on-real-nodes if there is no registry in reach"
        )
    try:
        find_engine()
    except NoEngineError as error:
        (pytest.fail if provider in required else pytest.skip)(str(error))


def engine(*arguments):
    command = [find_engine().name, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()


def holdings():
    """The engine's containers and volumes."""
    return {*engine("ps", "--all", "--format={{.Names}}"), *engine("volume", "ls", "--quiet")}
