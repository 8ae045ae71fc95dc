import os
import signal
from collections.abc import Iterator

import pytest
from rich.console import Console

from podtruth.providers.binaries.cache import cache_dir
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import Cluster, ClusterRequest

# No test, and no podtruth that a test starts, may ask the real release hosts.
os.environ["PODTRUTH_KUBERNETES_MIRROR"] = "http://127.0.0.1:1"
os.environ["PODTRUTH_ETCD_MIRROR"] = "http://127.0.0.1:1"
# pytester moves HOME, which would have each of its runs fetch the binaries again.
os.environ["PODTRUTH_CACHE"] = str(cache_dir())
# A shell's background job ignores Ctrl-C, and would hand that on to the runs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # and so would nohup, for a hang-up


@pytest.fixture(scope="session")
def kubernetes_version() -> str:
    return os.environ.get("PODTRUTH_TEST_KUBERNETES", "1.34.3")


@pytest.fixture(scope="session")
def embedded(kubernetes_version: str) -> Iterator[Cluster]:
    """A real control plane with three simulated nodes, shared by every test that needs one."""
    provider = provider_for(ClusterRequest(kubernetes=kubernetes_version), Console(stderr=True))
    try:
        yield provider.start()
    finally:
        provider.stop()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if "kubernetes_version" in item.fixturenames:
            item.add_marker("cluster")
