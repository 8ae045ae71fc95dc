"""Orders to a real kubelet, in races that one cannot be made to lose on demand."""

import pytest

from podtruth.history.objects import Pod
from podtruth.kube.client import ApiError
from podtruth.scenario.steering import KubeletSteering

POD = Pod(uid="u", name="web-0", version=1, namespace="n")


def stored(phase, state="running", **metadata):
    return {
        "metadata": {"uid": "u", **metadata},
        "spec": {"restartPolicy": "Always"},
        "status": {"phase": phase, "containerStatuses": [{"state": {state: {}}}]},
    }


class Kubelet:
    """Shows the pod as running until the first order, and then the given versions in turn."""

    def __init__(self, versions):
        self.versions, self.orders = list(versions), []

    def get(self, path):
        version = self.versions.pop(0) if self.orders else stored("Running")
        if isinstance(version, ApiError):
            raise version
        return version

    def patch(self, path, patch, content_type):
        self.orders.append(patch["status"]["phase"])


STOPPED = stored("Succeeded", "terminated")


@pytest.mark.parametrize(
    ("versions", "orders"),
    [
        pytest.param([stored("Succeeded"), STOPPED], 1, id="obeyed"),
        pytest.param([stored("Succeeded"), stored("Running"), STOPPED], 2, id="written over"),
        pytest.param([stored("Succeeded", deletionTimestamp="now")], 1, id="being deleted"),
        pytest.param([stored("Running", uid="namesake")], 1, id="replaced"),
        pytest.param([ApiError(404, "not found")], 1, id="gone"),
    ],
)
def test_a_pod_has_succeeded_only_once_its_kubelet_has_stopped_it(versions, orders):
    kubelet = Kubelet(versions)
    KubeletSteering(kubelet).command(POD, "succeed")
    assert kubelet.orders == ["Succeeded"] * orders
    assert kubelet.versions == []
