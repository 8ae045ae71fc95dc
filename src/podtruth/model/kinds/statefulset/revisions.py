"""What a StatefulSet's `updateRevision` and `currentRevision` should say.

The update revision is that of the template. The current revision is that of the last update which
was *complete*: the set had just the pods that it wanted, and each was on that revision and
available. A set with no pods completes an update at once, unless a partition holds it back.

Unlike a count, this depends on the past. A controller may never see a state that lasted only a
moment, and then rightly keeps the older revision. Or it may see one that never was, from an old
spec and newer pods, and then keeps the newer. So from such a moment on there are two right values,
until the status names the revision of the template.
"""

from collections.abc import Callable
from typing import NamedTuple

from podtruth.history.objects import ControllerRevision, Pod, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, without_repeats
from podtruth.model.counting import Between, Span, Truth, at_most, count, exactly
from podtruth.model.kinds.statefulset.record import StatefulSet, running_and_ready
from podtruth.model.pods import available, min_ready

_Members = list[tuple[float, float, Pod]]


class _Update(NamedTuple):
    """What the spec asks for."""

    revision: int
    replicas: int
    partition: int

    def is_complete(self, pods: int, done: int) -> bool:
        return self.replicas == pods == done and bool(self.replicas or not self.partition)


def revision_truths(
    owner: Life[StatefulSet], replay: Replay, members: _Members
) -> dict[str, Truth]:
    """They are numbered from 1, in the order in which their templates first appear."""
    templates = {r.name: r.first.template for r in replay.dependents(owner, ControllerRevision)}
    specs = [getattr(spec, "template", "") for _, _, spec in replay.lives[owner.uid].versions()]
    earlier = [template for template in templates.values() if template not in specs]
    numbers = {template: n for n, template in enumerate(dict.fromkeys(earlier + specs), 1)}

    def number(revision: str) -> int | None:
        return numbers.get(templates.get(revision, "unknown"))

    def asked(spec: StatefulSet | None) -> _Update:
        spec = spec or owner.first
        return _Update(numbers[spec.template], spec.replicas, spec.partition)

    updates = owner.state.map(asked)
    return {
        "updateRevision": Truth(
            updates.map(lambda update: exactly(update.revision)),
            "the template was that of revision {}",
            reported=owner.state.map(lambda s: number(s.update_revision) if s else None),
        ),
        "currentRevision": Truth(
            _Completions(owner, replay, members, updates, number).last(numbers[specs[0]]),
            "the last revision on which every pod was available was {}",
            reported=owner.state.map(lambda s: number(s.current_revision) if s else None),
        ),
    }


class _Completions:
    def __init__(
        self,
        owner: Life[StatefulSet],
        replay: Replay,
        members: _Members,
        updates: Steps[_Update],
        number: Callable[[str], int | None],
    ) -> None:
        self._owner, self._replay, self._updates, self._number = owner, replay, updates, number
        self._members = members
        self._pods = at_most(Span(a, b, pod.name) for a, b, pod in members)
        done: dict[int | None, list[Span]] = {update.revision: [] for update in updates.values}
        seconds = min_ready(owner)
        for a, b, pod in members:
            if running_and_ready(pod) and not pod.deleting and number(pod.revision) in done:
                done[number(pod.revision)] += available(pod, a, b, seconds, replay)
        self._done = {revision: count(spans, "").steps for revision, spans in done.items()}

    def last(self, first: int) -> Steps[Between]:
        """`first` is the revision of the first template that we saw."""
        owner, lag = self._owner, self._replay.lag(self._owner)
        # `owner` may be one version, as a cache holds it. Its status is what is being judged.
        real = self._replay.lives[owner.uid]
        named = real.state.map(lambda s: s.current_revision if isinstance(s, StatefulSet) else "")
        reported = named.map(self._number)
        possible = {reported.at(owner.born) or first}
        moments = {owner.born, *self._updates.times, *self._pods.times, *reported.times}
        moments.update(t for steps in self._done.values() for t in steps.times)
        times, values = [-FOREVER], [exactly(min(possible))]
        for t in sorted(t for t in moments if owner.born <= t < FOREVER):
            update, said = self._updates.at(t), reported.at(t)
            pods, done = self._pods.at(t), self._done[update.revision].at(t)
            if update.is_complete(pods, done.high):
                possible.add(update.revision)
            moved = said != reported.before(t) and t > owner.born
            if (
                said
                and moved
                and self._could_complete(said, lag.oldest_view(t), t, named.before(t))
            ):
                possible.add(said)
            surely = update.is_complete(pods, done.low)
            if said == update.revision and said in possible:
                possible = {said}
            times.append(t)
            values.append(
                exactly(update.revision) if surely else Between(min(possible), max(possible))
            )
        return without_repeats(times, values)

    def _could_complete(self, revision: int, oldest: float, t: float, was: str) -> bool:
        """Whether caches from between two moments can make this revision the current one."""
        updates = {u for u in self._updates.during(oldest, t) if u.revision == revision}
        if not updates:
            return False
        unseen = oldest <= self._replay.start and not self._replay.saw_creation(self._owner)
        if unseen or self._is_lost(was, oldest, t):
            return True
        # A new set begins with whichever template its controller finds, if that has made no pod.
        pods = (pod for a, b, pod in self._members if a <= t < b and not pod.deleting)
        if not was and all(self._number(pod.revision) == revision for pod in pods):
            return True
        counts = combine(lambda pods, done: (pods, done.high), self._pods, self._done[revision])
        return any(u.is_complete(*seen) for u in updates for seen in counts.during(oldest, t))

    def _is_lost(self, name: str, oldest: float, t: float) -> bool:
        """Once the current revision is deleted, the template's is the only one left to take."""
        selector = self._owner.first.selector
        lives = self._replay.dependents(self._owner, ControllerRevision)
        return bool(name) and not any(
            life.name == name
            and all(
                it and selects(selector, it.labels)
                for it in life.state.during(max(oldest, life.born), t)
            )
            for life in lives
            if life.born <= t
        )
