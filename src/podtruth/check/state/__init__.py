"""Is a workload complete, progressing or stuck? Worked out from its pods, never from its status."""

from typing import Literal, NamedTuple, get_args

from podtruth.check.case import Case
from podtruth.check.state.creates import refusal
from podtruth.check.state.custom import CustomState
from podtruth.check.state.pods import PATIENT, Surroundings
from podtruth.history.objects import Custom, Pod, Workload
from podtruth.history.replay import Life
from podtruth.model.controller import Goal, Hold
from podtruth.model.custom.belonging import workloads
from podtruth.model.kinds.job.record import Job
from podtruth.model.pods import surely_available

Name = Literal["stuck", "unknown", "progressing", "complete"]
GRAVEST_FIRST: tuple[Name, ...] = get_args(Name)
# The garbage collector takes these off by itself.
_COLLECTOR = ("foregroundDeletion", "orphan")
_DEEPEST = 4  # owners may form a circle


class Assessment(NamedTuple):
    state: Name
    cause: Hold | None = None  # for one that is progressing, what it waits for


class States:
    """Of the workloads of one case, at one moment."""

    def __init__(self, case: Case, t: float) -> None:
        self._case, self._replay, self._t = case, case.replay, t
        self._around = Surroundings(case, t)

    def of(self, owner: Life[Workload], depth: int = 0) -> Assessment:
        kind, spec = self._case.kind(owner), owner.as_of(self._t)
        lives = (life.state.at(self._t) for life in self._case.pods(owner))
        family = {life.uid for life in (owner, *self.children(owner))}
        custom = isinstance(spec, Custom)
        pods = [pod for pod in lives if pod and (custom or pod.controller in family)]
        if spec.deleting:
            return self._going(spec, pods)
        if kind.controller.goal:
            return self._toward(
                owner, kind.controller.goal(owner, pods, self._replay, self._t), pods
            )
        below = self.children(owner) if depth < _DEEPEST else []
        jobs = sorted((c for c in below if isinstance(c.first, Job)), key=lambda c: c.first.created)
        # Of Jobs that have ended, only a CronJob's last one still says something.
        past = [job for job in (jobs if custom else jobs[:-1]) if job.last.finished]
        parts = [self._through(child, depth) for child in below if child not in past]
        if custom:
            resource = CustomState(self._case, owner, self._t)
            if goal := resource.goal():
                parts.append(self._toward(owner, goal, pods))
            return Assessment(*resource.given(parts))
        return min(
            parts, key=lambda s: GRAVEST_FIRST.index(s.state), default=Assessment("complete")
        )

    def children(self, owner: Life[Workload]) -> list[Life[Workload]]:
        return [life for life in workloads(owner, self._replay) if life.state.at(self._t)]

    def _through(self, child: Life[Workload], depth: int) -> Assessment:
        if not self._case.workload(child.uid):
            return _unknown(f"its {child.label} cannot be judged")
        state, cause = self.of(child, depth + 1)
        text = f"{child.label}: {cause.text}" if cause else ""
        return Assessment(state, cause and cause._replace(text=text))

    def _going(self, spec: Workload, pods: list[Pod]) -> Assessment:
        if cause := next(filter(None, (self._around.cause(p) for p in pods if p.deleting)), None):
            return Assessment("stuck", cause)
        names = [name for name in spec.finalizers if name not in _COLLECTOR]
        if (names or not spec.finalizers) and not any(pod.deleting for pod in pods):
            text = f"it is being deleted, and waits for the finalizer {', '.join(names)}".strip()
            advice = "Check the controller that owns that finalizer before you remove it by hand."
            return Assessment("stuck", Hold("finalizer", text, advice))
        return _waiting("it is being deleted")

    def _toward(self, owner: Life[Workload], goal: Goal, pods: list[Pod]) -> Assessment:
        spec, replay, t = owner.as_of(self._t), self._replay, self._t
        batch, updated = goal.reached is not None, {pod.uid for pod in goal.updated}
        good = {
            pod.uid
            for pod in goal.pods
            if surely_available(pod, spec.min_ready, replay, t) and not self._around.lost(pod)
        }
        done = len(good & updated)
        if goal.reached or (not batch and done == len(goal.pods) == goal.wanted):
            return Assessment("complete")
        if goal.hold and goal.hold.sort == "failed":
            return Assessment("stuck", goal.hold)
        late = getattr(spec, "reason", "") == "ProgressDeadlineExceeded"
        blocked, moving = [], False
        for pod in goal.pods:
            cause = None if pod.uid in good else self._around.cause(pod, late=late)
            # A rollout removes an old pod that is broken. A StatefulSet waits for it.
            matters = pod.uid in updated or pod.deleting or goal.hold or spec.kind == "StatefulSet"
            if cause and matters and not (batch and cause.sort == "readiness"):
                blocked.append(cause)
            elif pod.uid not in good and not cause:
                moving = True
        if refused := refusal(self._case, owner, goal, pods, t):
            blocked.append(refused)
        # Pods that are still on their way may make room for those that have none.
        for cause in sorted(blocked, key=lambda cause: cause.sort in PATIENT):
            if not (moving and cause.sort in PATIENT):
                more = sum(other.sort == cause.sort for other in blocked) - 1
                text = cause.text + f" (and {more} more like it)" * bool(more)
                return Assessment("stuck", cause._replace(text=text))
        owes = self._case.kind(owner).controller.owes
        step = owes(owner, pods, replay, t) if owes else None
        if goal.hold and not (moving or step):
            return Assessment("stuck", goal.hold)
        if batch:
            return _waiting(f"it has not completed; {len(goal.pods)} of its pods are running")
        first = next((pod for pod in goal.pods if pod.uid not in good), None)
        detail = f"; its controller has yet to {step.text}" if step else ""
        detail = detail or (f"; {self._around.doing(first)}" if first else "")
        return _waiting(f"{done} of {goal.wanted} pods are up to date and available{detail}")


def _waiting(text: str) -> Assessment:
    return Assessment("progressing", Hold("waiting", text, ""))


def _unknown(text: str) -> Assessment:
    return Assessment("unknown", Hold("unknown", text, ""))
