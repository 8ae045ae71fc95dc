"""`order`: a StatefulSet's controller created, deleted or updated pods out of turn.

The controller acts on a cache, so a step is in order if any view that it may have permits it.
"""

from collections.abc import Callable, Iterator

from podtruth.check.case import Case
from podtruth.check.deleters import WHO_DELETED, Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import ControllerRevision, Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, TICK
from podtruth.model.kinds.statefulset import StatefulSet, ordinal_of, running_and_ready
from podtruth.model.pods import deadline, owns

# Given a version of the set, its pods by ordinal and a time: why the step is out of turn, if it is.
_Objection = Callable[[StatefulSet, dict[int, Pod], float], str | None]


def check(case: Case, owner: Life[StatefulSet]) -> Iterator[Finding | Unjudged]:
    return _Set(case, owner).findings()


class _Set:
    def __init__(self, case: Case, owner: Life[StatefulSet]) -> None:
        self.case, self.replay, self.owner = case, case.replay, owner
        self.lag = case.lag(owner)
        self.members = [
            (ordinal, pod)
            for pod in case.pods(owner)
            if (ordinal := ordinal_of(owner.first, pod.name, self.replay)) is not None
        ]
        revisions = self.replay.dependents(owner, ControllerRevision)
        self.templates = {revision.name: revision.first.template for revision in revisions}

    def findings(self) -> Iterator[Finding | Unjudged]:
        for ordinal, pod in self.members:
            if self.case.made_by(self.owner, pod) and owns(self.owner.first, pod.first):
                if self.owner.first.ordered and self._saw_every_view(pod.born):
                    yield from self._judge(pod.born, self.owner.born, self._creation(ordinal, pod))
                yield from self._crossed_partition(ordinal, pod)
            if self._deleted_by_controller(pod):
                for finding in self._judge(pod.deleted, pod.born, self._deletion(ordinal, pod)):
                    if self.case.deleters.of(pod) is Deleter.UNKNOWN:
                        yield Unjudged("order", self.owner, pod.deleted, pod.deleted, WHO_DELETED)
                    else:
                        yield finding

    def _saw_every_view(self, t: float) -> bool:
        """A step just after the history begins may rest on pods as they were before that."""
        return self.replay.saw_creation(self.owner) or self.lag.oldest_view(t) > self.replay.start

    def _deleted_by_controller(self, pod: Life[Pod]) -> bool:
        before = pod.state.before(pod.deleted)
        return (
            self.replay.start < pod.deleted < self.owner.deleted
            and before is not None
            and owns(self.owner.first, before)
            and not before.terminal
            and self.case.deleters.may_be_controller(pod)
        )

    def _judge(self, t: float, earliest: float, objection: _Objection) -> Iterator[Finding]:
        """A view is the state just before a change. None is from before `earliest`."""
        oldest = self.lag.oldest_view(t)
        specs = [spec for spec in self.owner.state.during(oldest, t - TICK / 2) if spec]
        changes = {c for _, pod in self.members for c in pod.state.times}
        views = (c for c in changes if oldest <= c < t and earliest < c)
        latest = None
        for view in (t, *sorted(views, reverse=True)):
            pods = {n: p for n, life in self.members if (p := life.state.before(view))}
            pods = {n: pod for n, pod in pods.items() if owns(self.owner.first, pod)}
            objections = [objection(spec, pods, t) for spec in specs]
            if not objections or None in objections:
                return
            latest = latest or objections[-1]
        yield about(self.owner, "order", latest or "", start=t)

    def _creation(self, ordinal: int, pod: Life[Pod]) -> _Objection:
        def objection(spec: StatefulSet, pods: dict[int, Pod], t: float) -> str | None:
            for earlier in range(spec.first_ordinal, ordinal):
                other = pods.get(earlier)
                state = _unhealthy(other)
                if other and not state and deadline(other, spec.min_ready, self.replay)[0] > t:
                    state = "not yet available"
                if state:
                    return f"{pod.name} was created while {spec.name}-{earlier} was {state}"
            return None

        return objection

    def _deletion(self, ordinal: int, pod: Life[Pod]) -> _Objection:
        def objection(spec: StatefulSet, pods: dict[int, Pod], t: float) -> str | None:
            end = spec.first_ordinal + spec.replicas
            if not spec.first_ordinal <= ordinal < end:
                higher = [n for n in pods if n > ordinal and not spec.first_ordinal <= n < end]
                if spec.ordered and higher:
                    return (
                        f"{pod.name} was scaled down while {pods[max(higher)].name} still existed"
                    )
                return None
            if spec.strategy != "RollingUpdate" or self._runs(pod.first, spec):
                return None  # the controller had no reason to delete it, so someone else did
            if ordinal - spec.first_ordinal < spec.partition:
                return f"{pod.name} was deleted for an update below the partition, {spec.partition}"
            # With maxUnavailable, a Parallel update loses nothing by taking an unavailable pod.
            budgeted = spec.max_unavailable is not None or self.replay.has(
                "MaxUnavailableStatefulSet"
            )
            if budgeted and not spec.ordered and not self._available(pods.get(ordinal), spec, t):
                return None
            for later in range(end - 1, ordinal, -1):
                other = pods.get(later)
                if other and not other.deleting and not self._runs(other, spec):
                    return f"{pod.name} was deleted for an update before {other.name}"
                if spec.max_unavailable in (None, 1) and (state := _unhealthy(other)):
                    name = f"{spec.name}-{later}"
                    return f"{pod.name} was deleted for an update while {name} was {state}"
            return None

        def excusable(spec: StatefulSet, pods: dict[int, Pod], t: float) -> str | None:
            # An older spec that gave no reason to delete the pod cannot excuse deleting it.
            latest = self.owner.state.before(pod.deleted)
            wanted = spec.first_ordinal <= ordinal < spec.first_ordinal + spec.replicas
            if latest and wanted and self._runs(pod.first, spec):
                return objection(latest, pods, t)
            return objection(spec, pods, t)

        return excusable

    def _available(self, pod: Pod | None, spec: StatefulSet, t: float) -> bool:
        return bool(
            pod and not _unhealthy(pod) and deadline(pod, spec.min_ready, self.replay)[1] <= t
        )

    def _runs(self, pod: Pod, spec: StatefulSet) -> bool:
        return self.templates.get(pod.revision, spec.template) == spec.template

    def _crossed_partition(self, ordinal: int, pod: Life[Pod]) -> Iterator[Finding]:
        """A pod may only get a template that some version of the set released to its ordinal."""
        template = self.templates.get(pod.first.revision)
        specs = [spec for _, _, spec in self.owner.versions(end=pod.born)]
        # Whatever template the controller finds at its first status is the current one.
        first = next(filter(None, (spec.reported("observedGeneration") for spec in specs)), FOREVER)
        initial = {spec.template for spec in specs if spec.generation <= first}
        if not self.replay.saw_creation(self.owner) or template in initial:
            return
        holding = [spec for spec in specs if spec.template == template]
        if holding and all(
            spec.strategy == "RollingUpdate" and ordinal - spec.first_ordinal < spec.partition
            for spec in holding
        ):
            yield about(
                self.owner,
                "order",
                f"{pod.name} was created on the new revision below the partition, "
                f"{holding[-1].partition}",
                field="partition",
                pod=pod.name,
                start=pod.born,
            )


def _unhealthy(pod: Pod | None) -> str | None:
    if pod is None:
        return "missing"
    if pod.deleting:
        return "terminating"
    return None if running_and_ready(pod) else "not ready"


_PROMISE = "Pods should be created, removed and updated in the order that the API promises."
RULE = Rule(check, Sort.STEP, _PROMISE, about=StatefulSet)
