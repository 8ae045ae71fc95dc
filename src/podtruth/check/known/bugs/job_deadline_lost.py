from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import deadline_displaced
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.objects import Pod
from podtruth.history.records import CONTROLLER_MANAGER, Action
from podtruth.history.replay import Life, Replay
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    def restarted(started: float, due: float) -> bool:
        unseen = not case.replay.saw_creation(owner)  # a watch cannot tell what came before it
        return unseen or any(started <= t <= due for t in _restarts(case.replay))

    return deadline_displaced(case, owner, restarted)


def _restarts(replay: Replay) -> list[float]:
    """Those that a scenario asked for, and those of the pod that kubeadm runs it in."""
    asked = [action.t for action in replay.records(Action) if action.subject == CONTROLLER_MANAGER]
    pods = (
        p for p in replay.of_kind(Pod) if p.first.labels.get("component") == CONTROLLER_MANAGER.name
    )
    return asked + [t for p in pods for t in p.state.map(lambda v: v and v.restarts).times[1:]]


BUG = Bug(
    title="A Job outlives its deadline after the controller manager restarts",
    harm="The Job's pods run on past activeDeadlineSeconds.",
    cause="The deadline's timer is set only when the Job starts, and lives in the process.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(62134),
    fixed=("1.24.3", "1.23.9"),
    workaround="Set activeDeadlineSeconds in the pod template too.",
    symptoms=wrong("Job", low="Failed"),
    excuses=excuses,
    circumstance="deadline-after-a-restart",
)
