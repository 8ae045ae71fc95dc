"""Excuses whose causes a watch has let go of.

A bug's excuses are worked out from a history that holds their cause. When a watch cuts its window,
it keeps the excuses that are open, whether or not anything is wrong yet. But they were worked out
as if nothing more would happen, so they do not know what would end them.

Nothing can, until the controller syncs the object again. So a carried excuse holds until the next
wake. To learn what comes then, the bug is asked two more questions while the cause is in sight:
how long would its excuses last if the object were woken now, and if its status were written now?
Most end there and then, so a value that stays wrong is a new finding. One that outlasts both may
or may not hold from then on, at any size, and can only leave a finding undecided.
"""

from collections.abc import Container
from typing import Any, NamedTuple

from podtruth.check.case import Case
from podtruth.check.known.causes.wakes import next_status, next_wake
from podtruth.check.known.entry import Bug, Excuse
from podtruth.check.reasons import Code, Reason
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, TICK

FORGOTTEN = Reason(
    Code.CAUSE_FORGOTTEN,
    "a known bug may explain it, but the watch no longer holds the history that would tell",
)
_ANY_AMOUNT = 1_000_000


class Carried(NamedTuple):
    """One bug's open excuses for one object."""

    cut: float  # they were worked out from the history up to this moment
    excuses: list[Excuse]
    after_wake: float  # for how many seconds they may outlast the next wake
    after_write: float  # and the next write of the status


# By the bug's id and the object's UID.
Book = dict[tuple[str, str], Carried]


def excuses_of(bug: Bug, case: Case, owner: Life[Any], book: Book) -> list[Excuse]:
    """Those that the history shows, and what is left of those that were carried into it."""
    found = list(bug.excuses(case, owner)) if bug.excuses else []
    if carried := book.get((bug.id, owner.uid)):
        found += _left_of(carried, found, case, owner)
    return [excuse for excuse in found if excuse.amount > 0 and excuse.start <= excuse.end]


def _left_of(carried: Carried, found: list[Excuse], case: Case, owner: Life[Any]) -> list[Excuse]:
    woken = written = FOREVER
    if isinstance(owner.first, Workload):
        woken, written = next_wake(case, owner, carried.cut), next_status(case, owner, carried.cut)
    # If a cause is in sight, the excuses that were found afresh know better when they end.
    afresh = (max(e.start, carried.cut) for e in found if not e.doubt and e.end > carried.cut)
    sure_until = min([woken, *afresh])
    over = min(woken + carried.after_wake, written + carried.after_write)
    left = []
    for excuse in carried.excuses:
        left.append(excuse._replace(end=min(excuse.end, sure_until)))
        if excuse.end > sure_until:
            # A wake may also put off an end that was in sight, as it does a retry.
            end = over if over < FOREVER else excuse.end
            left.append(_in_doubt(excuse._replace(start=sure_until + TICK, end=end)))
    return left


def _in_doubt(excuse: Excuse) -> Excuse:
    return excuse._replace(amount=_ANY_AMOUNT, about="", doubt=FORGOTTEN)


class Futures(NamedTuple):
    """One history up to a cut, and three ways in which it may go on."""

    cut: float
    silent: Case
    woken: Case  # each workload is touched at the cut
    written: Case  # each workload's status is written at the cut


def open_excuses(
    futures: Futures, bugs: list[Bug], book: Book, before: float, used: Container[tuple[str, str]]
) -> Book:
    """All that reach into a window which begins at `before`.

    `used` are the keys of those that have explained a step before it, and so may be used up.
    """

    def outlasts(case: Case, bug: Bug, uid: str) -> float:
        ends = (e.end for e in excuses_of(bug, case, case.replay.lives[uid], book))
        end = max(ends, default=futures.cut)
        return FOREVER if end >= case.replay.end else max(end - futures.cut, 0)

    carried: Book = {}
    owners = [life for life in futures.silent.subjects if life.gone > before]
    for bug in bugs:
        kinds = {symptom.kind for symptom in bug.symptoms}
        for owner in (life for life in owners if life.first.kind in kinds):
            if isinstance(owner.first, Workload) and not futures.silent.workload(owner.uid):
                continue
            key, kept = (bug.id, owner.uid), []
            for excuse in excuses_of(bug, futures.silent, owner, book):
                if excuse.end >= before:
                    end = FOREVER if excuse.end >= futures.silent.replay.end else excuse.end
                    kept.append(excuse._replace(start=max(excuse.start, before), end=end))
            if key in used:
                kept = [_in_doubt(excuse) for excuse in kept]
            # Those in doubt have any size, so one of them stands for all that are like it.
            doubtful = dict.fromkeys(e for e in kept if e.doubt == FORGOTTEN)
            if kept := [*doubtful, *(e for e in kept if e.doubt != FORGOTTEN)]:
                after = [outlasts(case, bug, owner.uid) for case in futures[2:]]
                if other := carried.get(key):  # a user's entry may have several causes
                    kept += other.excuses
                    after = [max(pair) for pair in zip(after, other[2:], strict=True)]
                carried[key] = Carried(futures.cut, kept, *after)
    return carried
