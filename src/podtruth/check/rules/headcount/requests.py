"""The creates and deletes that a controller asked for, each with the views that it may rest on.

A sync decides once, and then sends its requests, which may take long. So requests that follow each
other closely are taken for one sync, and all of them may rest on a view from before the first.
"""

from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.deleters import Deleter
from podtruth.history.objects import Namespace, Object, Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps
from podtruth.model.counting import Span, at_most
from podtruth.model.pods import owned, owns


class Request(NamedTuple):
    t: float
    creates: bool
    pod: Life[Pod]
    since: float  # the moment of its oldest view
    until: float  # and of the last request of its sync

    def specs(self, owner: Life[Workload]) -> list[Workload]:
        return [spec for spec in owner.state.during(self.since, self.t) if spec]

    def views(self, pod: Life[Pod]) -> list[Pod | None]:
        """What the controller may have held of a pod, just before this request."""
        return [version for _, _, version in pod.state.pieces(self.since, self.t)]


def counts(owner: Life[Workload], pod: Pod | None) -> bool:
    return bool(pod and pod.active and owns(owner.first, pod))


def active(owner: Life[Workload], replay: Replay) -> Steps[int]:
    return at_most(Span(a, b, pod.name) for a, b, pod in owned(owner, replay, Pod) if pod.active)


def deleted_by_its_controller(case: Case, pod: Life[Object]) -> bool:
    """It has no reason to delete a pod that it wants, so only an audit log can say it did."""
    return case.replay.header.audited and case.deleters.of(pod) is Deleter.CONTROLLER


def requests(case: Case, owner: Life[Workload]) -> Iterator[Request]:
    replay, lag = case.replay, case.lag(owner)
    above = replay.lives.get(owner.last.controller or "", owner)
    end = min(owner.deleted, above.deleted, *(n.deleted for n in replay.beside(owner, Namespace)))
    pods = replay.dependents(owner, Pod)
    creates = [(pod.born, pod) for pod in pods if case.made_by(owner, pod)]
    deletes = [
        (life.deleted, life)
        for life in pods
        if life.deleted < end
        and (pod := life.state.before(life.deleted))
        and pod.active
        and pod.controller == owner.uid
        and case.deleters.may_be_controller(life)
    ]
    for steps in (creates, deletes):
        syncs: list[list[tuple[float, Life[Pod]]]] = []
        for t, life in sorted((s for s in steps if replay.start < s[0] < end), key=itemgetter(0)):
            if not syncs or lag.bare.is_late(syncs[-1][-1][0], t):
                syncs.append([])
            syncs[-1].append((t, life))
        for sync in syncs:
            since = lag.oldest_view(sync[0][0])
            if replay.saw_creation(owner) or since > replay.start:  # or we lack some of its views
                for t, life in sync:
                    yield Request(t, steps is creates, life, since, sync[-1][0])
