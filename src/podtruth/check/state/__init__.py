"""Is a workload complete, progressing or stuck? Worked out from its pods, never from its status."""

from typing import Literal, NamedTuple, get_args

from podtruth.check.case import Case
from podtruth.check.state.creates import refusal
from podtruth.check.state.custom import CustomState
from podtruth.check.state.endless import failing, held_job, in_the_way
from podtruth.check.state.pods import PATIENT, Surroundings
from podtruth.history.objects import Custom, Pod, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import TICK
from podtruth.model.controller import Goal, Hold
from podtruth.model.custom.belonging import workloads
from podtruth.model.kinds.autoscaler import HorizontalPodAutoscaler
from podtruth.model.kinds.job.record import Job
from podtruth.model.pods import surely_available

Name = Literal["stuck", "unknown", "progressing", "complete"]
GRAVEST_FIRST: tuple[Name, ...] = get_args(Name)
# The garbage collector takes these off by itself.
_COLLECTOR = ("foregroundDeletion", "orphan")
_DEEPEST = 4  # owners may form a circle


class Assessment(NamedTuple):
    state: Name
    # For one that is progressing, what it waits for. For one that is complete, a remark.
    cause: Hold | None = None


class States:
    """Of the workloads of one case, at one moment."""

    def __init__(self, case: Case, t: float, *, dumped: bool = False) -> None:
        """A dump was taken at `t`, or at any time after that."""
        self._case, self._replay, self._t = case, case.replay, t
        self._around = Surroundings(case, t, dumped=dumped)

    def of(self, owner: Life[Workload], depth: int = 0) -> Assessment:
        spec = owner.as_of(self._t)
        if spec.deleting and spec.finished:
            return self._removed(owner)
        if spec.kind == "CronJob" and not spec.deleting:
            return self._runs(owner)
        found = self._by_pods(owner, depth)
        return (found.state == "complete" and self._below_minimum(owner)) or found

    def _removed(self, job: Life[Workload]) -> Assessment:
        """A Job that has ended, and is being deleted, as by its TTL. Its pods go first."""
        if job.first.finished and job.first.deleting:
            failed = Hold("failed", "it has failed, and is being deleted", "")
            return (
                Assessment("stuck", failed)
                if job.last.reported("Failed")
                else Assessment("complete")
            )
        ended = job.state.first(lambda version: version and version.finished)
        return States(self._case, max(ended, job.deleted - TICK))._by_pods(job, 0)

    def _runs(self, cron: Life[Workload]) -> Assessment:
        """A run that had failed before we looked says nothing of the present spec."""
        jobs = [job for job in workloads(cron, self._replay) if job.born <= self._t]
        jobs.sort(key=lambda job: job.first.created)
        parts = [
            self._through(job, 0)
            for job in jobs
            if job.gone > self._t and not job.as_of(self._t).finished
        ]
        if jobs and jobs[-1].as_of(self._t).reported("Failed"):
            last = jobs[-1]
            advice = f"Read why with: kubectl describe job/{last.name} -n {last.first.namespace}"
            text = f"its last run, {last.label}, has failed"
            if last.first.finished:
                parts.append(Assessment("complete", Hold("earlier-run", text, advice)))
            else:
                parts.append(Assessment("stuck", Hold("failed", text, advice)))
        return min(
            parts, key=lambda s: GRAVEST_FIRST.index(s.state), default=Assessment("complete")
        )

    def _below_minimum(self, owner: Life[Workload]) -> Assessment | None:
        """An autoscaler acts only every 15 s. It leaves a workload with no replicas alone."""
        spec = owner.as_of(self._t)
        for life in self._replay.beside(owner, HorizontalPodAutoscaler):
            scaler = life.state.at(self._t)
            if not scaler or (scaler.target_kind, scaler.target_name) != (spec.kind, spec.name):
                continue
            if 0 < spec.replicas < scaler.minimum:
                return _waiting(
                    f"its autoscaler {scaler.name} has yet to raise its replicas from "
                    f"{spec.replicas} to the minimum of {scaler.minimum}"
                )
        return None

    def _by_pods(self, owner: Life[Workload], depth: int) -> Assessment:
        kind, spec = self._case.kind(owner), owner.as_of(self._t)
        lives = (life.state.at(self._t) for life in self._case.pods(owner))
        family = {life.uid for life in (owner, *self.children(owner))}
        custom = isinstance(spec, Custom)
        pods = [pod for pod in lives if pod and (custom or pod.controller in family)]
        if spec.deleting and not spec.finished:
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
            if surely_available(pod, spec.min_ready, replay, t)
            and not (self._around.lost(pod) or self._around.crash(pod))
        }
        done = len(good & updated)
        if goal.reached or (not batch and done == len(goal.pods) == goal.wanted):
            doubt = next(filter(None, map(self._around.doubt, goal.pods)), None)
            return Assessment("unknown", doubt) if doubt else Assessment("complete")
        if goal.hold and goal.hold.sort == "failed":
            return Assessment("stuck", goal.hold)
        if goal.hold and goal.hold.sort == "partition":  # the spec asks for no more than that
            if len(good) == len(goal.pods) == goal.wanted:
                return Assessment("complete", goal.hold)
            goal = goal._replace(hold=None)
        if isinstance(spec, Job) and (held := held_job(spec)):
            if held.sort != "pause":
                return Assessment("progressing", held)
            goal = goal._replace(hold=held)
        if not batch and (endless := failing(owner, goal.wanted - done, replay, t)):
            return Assessment("stuck", endless)
        late = getattr(spec, "reason", "") == "ProgressDeadlineExceeded"
        blocked, moving = [], False
        for pod in goal.pods:
            cause = None if pod.uid in good else self._around.cause(pod, late=late)
            # A rollout removes an old pod that is broken. A StatefulSet waits for it.
            matters = pod.uid in updated or pod.deleting or goal.hold or spec.kind == "StatefulSet"
            # A DaemonSet cannot put a node's pod elsewhere.
            matters = matters or (spec.kind == "DaemonSet" and bool(self._around.lost(pod)))
            if cause and matters and not (batch and cause.sort == "readiness"):
                blocked.append(cause)
            elif pod.uid not in good and not cause:
                moving = True
        if refused := refusal(self._case, owner, goal, pods, t):
            blocked.append(refused)
        if other := in_the_way(spec, goal, pods, self._around, replay, t):
            blocked.append(other)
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
        first = next((pod for pod in goal.pods if pod.uid not in good), None)
        if batch:
            running = sum(pod.phase == "Running" for pod in goal.pods)
            detail = f"; {self._around.doing(first)}" if first else ""
            return _waiting(f"it has not completed, and runs {running} of its pods{detail}")
        detail = f"; its controller has yet to {step.text}" if step else ""
        detail = detail or (f"; {self._around.doing(first)}" if first else "")
        return _waiting(f"{done} of {goal.wanted} pods are up to date and available{detail}")


def _waiting(text: str) -> Assessment:
    return Assessment("progressing", Hold("waiting", text, ""))


def _unknown(text: str) -> Assessment:
    return Assessment("unknown", Hold("unknown", text, ""))
