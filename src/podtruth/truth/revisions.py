"""What a StatefulSet's `currentRevision` and `updateRevision` should name.

Revisions are numbered from 1, in the order in which their templates first appear.
"""

from collections.abc import Callable

from podtruth.history.objects import ControllerRevision, Pod, StatefulSet
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps, combine
from podtruth.truth.counting import Between, Span, Truth, count

_Pieces = list[tuple[float, float, Pod]]


def truth(owner: Life[StatefulSet], replay: Replay, members: _Pieces) -> dict[str, Truth]:
    templates = {r.name: r.first.template for r in replay.dependents(owner, ControllerRevision)}
    specs = [getattr(spec, "template", "") for _, _, spec in replay.lives[owner.uid].versions()]
    earlier = [template for template in templates.values() if template not in specs]
    numbers = {template: n for n, template in enumerate(dict.fromkeys(earlier + specs), 1)}

    def number(revision: str) -> int | None:
        return numbers.get(templates.get(revision, "unknown"))

    def named(field: Callable[[StatefulSet], str]) -> Steps[int | None]:
        return owner.state.map(lambda s: number(field(s)) if s else None)

    update = owner.state.map(lambda s: numbers[(s or owner.first).template])

    def pods(test: Callable[[Pod, bool], bool]) -> Steps[int]:
        spans = (
            Span(since, until, pod.name)
            for a, b, pod in members
            for since, until, latest in update.pieces(a, b)
            if test(pod, number(pod.revision) == latest)
        )
        return count(spans, "").steps.map(lambda counted: counted.low)

    states = combine(
        lambda latest, wanted, all_, old, done: (latest, old == 0, 0 < wanted == all_ == done),
        update,
        owner.state.map(lambda s: s.replicas if s else 0),
        pods(lambda *_: True),
        pods(lambda pod, updated: not updated and not pod.deleting),
        pods(lambda pod, updated: updated and pod.active and pod.ready and pod.phase == "Running"),
    )
    current = named(lambda s: s.current_revision)
    return {
        "updateRevision": Truth(
            update.map(lambda n: Between(n, n)),
            "the template was that of revision {}",
            reported=named(lambda s: s.update_revision),
        ),
        "currentRevision": Truth(
            _last_completed(states, current, number(owner.first.current_revision), owner.born),
            "the last revision that every pod reached was {}",
            reported=current,
        ),
    }


def _last_completed(
    states: Steps[tuple[int, bool, bool]],
    reported: Steps[int | None],
    initial: int | None,
    born: float,
) -> Steps[Between]:
    """An update is surely complete once every wanted pod is ready on it.

    It may be called complete as soon as no old pod is left: releases differ on that.
    """
    possible = {initial or states.at(born)[0]}
    values = []
    for _, until, (latest, maybe, surely) in states.pieces():
        if maybe and until > born:
            possible.add(latest)
        values.append(Between(latest, latest) if surely else Between(min(possible), max(possible)))
        if surely and reported.before(until) == latest:
            possible = {latest}
    return Steps(states.times, values)
