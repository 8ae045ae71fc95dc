"""The kubelet's decisions, on a clock that the test turns."""

import pytest

from podtruth.history.marks import COMMAND, HOLD_START, READY_GATE, STOP_SECONDS
from podtruth.history.selectors import Json
from podtruth.providers.simulated.lifecycle import Life, advance
from podtruth.providers.simulated.status import status_patch
from podtruth.providers.simulated.timestamps import timestamp
from podtruth.versions import Version


class Pod:
    """A pod bound at time 0, which takes patches as the API server would."""

    def __init__(self, version: str = "1.34.3", **spec: object) -> None:
        self.version, self.life = Version.parse(version), Life(bound=0)
        self.annotations: dict[str, str] = {}
        self.conditions: dict[str, Json] = {}
        self.status: Json = {"phase": "Pending"}
        self.metadata: Json = {"uid": "u", "annotations": self.annotations}
        self.spec = {"containers": [{"name": "app"}, {"name": "helper"}], **spec}

    def writes_at(self, now: float) -> bool:
        status = self.status | {"conditions": list(self.conditions.values())}
        raw = {"metadata": self.metadata, "spec": self.spec, "status": status}
        self.life = advance(self.life, raw, now).life
        patch = status_patch(raw, self.life, now, self.version)
        if patch is None:
            return False
        for condition in patch.pop("conditions", ()):
            self.conditions.setdefault(condition["type"], {}).update(condition)
        self.status |= patch
        return True

    def delete(self, grace: int) -> None:
        self.metadata |= {"deletionTimestamp": "set", "deletionGracePeriodSeconds": grace}

    def ready(self) -> tuple[str, str]:
        return self.conditions["Ready"]["status"], self.conditions["Ready"]["lastTransitionTime"]

    def container(self, index: int = 0) -> Json:
        status: Json = self.status["containerStatuses"][index]
        return status


def test_a_pod_starts_in_one_write() -> None:
    pod = Pod(initContainers=[{"name": "init"}, {"name": "side", "restartPolicy": "Always"}])
    assert [pod.writes_at(now) for now in (0, 0.2, 1, 2, 500)] == [False, False, True, False, False]
    assert (pod.status["phase"], pod.ready()) == ("Running", ("True", timestamp(1)))
    init, sidecar = pod.status["initContainerStatuses"]
    assert init["state"]["terminated"]["exitCode"] == 0
    assert sidecar["started"] and "running" in sidecar["state"]


def test_a_pod_that_its_kubelet_rejects_fails_with_no_container() -> None:
    pod = Pod()
    pod.life = advance(pod.life, {"metadata": pod.metadata}, 1, admits=False).life
    assert pod.writes_at(1) and not pod.writes_at(2)
    assert pod.status["phase"] == "Failed" and "containerStatuses" not in pod.status


def test_a_transition_time_moves_only_with_the_condition() -> None:
    pod = Pod(readinessGates=[{"conditionType": READY_GATE}])
    pod.annotations[HOLD_START] = "true"
    assert pod.writes_at(1) and not pod.writes_at(2)
    assert pod.status["phase"] == "Pending"
    pod.annotations[COMMAND] = "start/1"
    assert pod.writes_at(3)
    assert (pod.status["phase"], pod.ready()) == ("Running", ("False", timestamp(1)))
    pod.conditions[READY_GATE] = {"type": READY_GATE, "status": "True"}
    assert pod.writes_at(5)
    assert pod.ready() == ("True", timestamp(5))
    assert pod.conditions["ContainersReady"]["lastTransitionTime"] == timestamp(3)


def test_each_crash_restarts_only_the_first_container() -> None:
    pod = Pod()
    pod.writes_at(1)
    for count, now in enumerate((10, 20), start=1):
        pod.annotations[COMMAND] = f"crash/{count}"
        assert pod.writes_at(now) and not pod.writes_at(now + 0.5)
        assert pod.ready() == ("False", timestamp(now))
        assert pod.container()["state"]["terminated"]["exitCode"] == 1
        assert pod.writes_at(now + 1) and not pod.writes_at(now + 5)
        assert pod.ready() == ("True", timestamp(now + 1))
        assert pod.container()["restartCount"] == count
        assert pod.container()["lastState"]["terminated"]["finishedAt"] == timestamp(now)
    assert pod.container(1)["restartCount"] == 0
    assert pod.container(1)["state"] == {"running": {"startedAt": timestamp(1)}}


@pytest.mark.parametrize(
    ("version", "stop", "ends", "phase", "code"),
    [
        ("1.27.0", "4", 14, "Succeeded", 0),
        ("1.27.0", "60", 15, "Failed", 137),
        ("1.26.9", "4", 14, "Running", 0),
        ("1.34.3", "soon", 10.1, "Succeeded", 0),
        ("1.34.3", "nan", 10.1, "Succeeded", 0),
    ],
)
def test_a_deleted_pod_stays_ready_until_it_stops(
    version: str, stop: str, ends: float, phase: str, code: int
) -> None:
    pod = Pod(version)
    pod.annotations[STOP_SECONDS] = stop
    pod.writes_at(1)
    pod.delete(grace=5)
    assert not pod.writes_at(10) and not pod.writes_at(ends - 0.05)
    assert pod.writes_at(ends) and not pod.writes_at(ends + 9)
    assert (pod.status["phase"], pod.ready()) == (phase, ("False", timestamp(ends)))
    assert pod.container()["state"]["terminated"]["exitCode"] == code


def test_a_pod_deleted_before_it_starts_never_runs() -> None:
    pod = Pod()
    pod.annotations[STOP_SECONDS] = "20"
    pod.delete(grace=30)
    assert not pod.writes_at(0) and pod.writes_at(1)
    assert pod.status["phase"] == "Failed"


def test_a_pod_that_someone_else_ended_is_not_revived() -> None:
    pod = Pod()
    pod.status["phase"] = "Failed"
    assert not pod.writes_at(1)


def test_an_unknown_command_changes_nothing() -> None:
    pod = Pod()
    pod.writes_at(1)
    pod.annotations[COMMAND] = "dance/1"
    assert not pod.writes_at(2)
