"""`phase`: a custom resource's phase or condition says what its pods do not bear out.

A definition says exactly what a word means. Without one, convention gives two promises.

The first is that `Running`, `Ready` or `Available` means a ready pod. The pods alone refute that.

The second is that a resource whose pods are all ready does not wait for ever. The pods alone cannot
refute that, since it may wait for something else: a certificate, a load balancer, or an answer from
a container, which a simulated node never runs. So a wait that ends is never a finding, and one that
does not end is a finding in only two cases:

- It says `Pending`, which in Kubernetes means that its pods are not running yet, and nothing shows
  that it waits for anything else: no message, no condition, no warning and no further writes.
- It was up earlier in the scenario, with the same spec. So ready pods are all that it needs.

Any other wait that does not end is undecided.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about, lasting
from podtruth.check.overdue import overdue, spells
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Custom
from podtruth.history.replay import Life
from podtruth.history.steps import Steps, combine, stretches
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.lookup import judged_as
from podtruth.model.custom.phases import (
    Pods,
    against_definition,
    phases_of,
    pods_of,
    said,
    senses,
    serves,
)
from podtruth.model.custom.words import Sense

# How long a resource may wait for something else once its pods are ready, beyond the allowed lag.
# This is podtruth's own choice: it covers an operator that looks again every 30 s.
OTHER_WAIT_SECONDS = 30.0
# An operator that writes this often while it waits is still trying. A scenario's touch is fewer.
_WRITES_OF_ONE_THAT_TRIES = 4
_WAITS = (Sense.PENDING, Sense.WAITING, Sense.FAILED)


def check(case: Case, owner: Life[Custom]) -> Iterator[Finding | Unjudged]:
    replay, kind = case.replay, judged_as(owner, case.replay)
    spoken = {name for version in owner.state.values if version for name in version.words}
    names = [name for name in phases_of(kind) if name in spoken]
    for name in names:
        wrong = against_definition(kind, owner, name, replay)
        yield from overdue(case, owner, "phase", name, wrong, lag=case.lag(owner, name))
    if names and serves(kind, owner, replay):
        pods = pods_of(kind, owner, replay)
        for name in names:
            yield from _up_with_no_pod(case, kind, owner, name, pods)
            yield from _waits_for_ever(case, kind, owner, name, pods)


def _up_with_no_pod(
    case: Case, kind: Kind, owner: Life[Custom], name: str, pods: Steps[Pods]
) -> Iterator[Finding]:
    """It gets the time for a step, since many operators hear of a pod only through its workload."""

    def wrong(word: str, sense: Sense | None, now: Pods) -> str:
        false = sense is Sense.UP and not now.ready and now.wanted != 0
        return f"{name} said {word} while no pod was ready" if false else ""

    words, meant = said(kind, owner, name, case.replay), senses(kind, owner, name, case.replay)
    found = spells(combine(wrong, words, meant, pods))
    return overdue(case, owner, "phase", name, found, step=True, lag=case.lag(owner, name))


def _waits_for_ever(
    case: Case, kind: Kind, owner: Life[Custom], name: str, pods: Steps[Pods]
) -> Iterator[Finding | Unjudged]:
    replay, lag = case.replay, case.lag(owner, name)
    meant = senses(kind, owner, name, replay)
    last_seen = min(replay.end, owner.deleted)
    sense = meant.before(last_seen)
    if sense not in _WAITS:
        return
    began = meant.map(lambda one: one is sense).last(lambda same: not same, last_seen - 1e-7)
    rests = [
        (max(start, began, replay.start), min(end, last_seen))
        for start, end in stretches(pods.map(lambda now: now.all_ready))
    ]
    if not (rests := [(start, end) for start, end in rests if lag.is_late(start, end)]):
        return
    word = said(kind, owner, name, replay).before(last_seen)
    what = f"{name} said {word} while all its pods were ready"
    for start, end in rests:
        excess = lag.excess(start, end) - OTHER_WAIT_SECONDS
        if excess > 0 and _has_no_cause(case, owner, meant, start, end):
            facts = lasting(replay, owner, start, end, still_wrong=True)
            remark = f"if it waits for more than its pods, define {word} as `any` with --kinds"
            yield about(owner, "phase", what, field=name, excess=excess, remark=remark, **facts)
            return
    start, end = rests[-1]
    if _has_no_cause(case, owner, meant, start, end):
        text = f"{what}, and had not yet done so for {OTHER_WAIT_SECONDS:g} s"
        yield Unjudged("phase", owner, start, end, Reason(Code.TOO_SOON, text), end == replay.end)
        return
    simulated = replay.header.cluster.nodes == "simulated"
    cause = "a container, which simulated nodes do not run" if simulated else "something else"
    text = f"{what}, and it may be waiting for {cause}; say what {word} means with --kinds"
    reason = Reason(Code.STATUS_NOT_JUDGED, text)
    yield Unjudged("phase", owner, start, end, reason, blinds=not replay.header.passive)


def _has_no_cause(
    case: Case, owner: Life[Custom], meant: Steps[Sense | None], start: float, end: float
) -> bool:
    replay, settled = case.replay, case.lag(owner).due(start)
    was_up = meant.last(lambda sense: sense is Sense.UP, start)
    if not replay.header.passive and was_up > case.lag(owner).due(owner.spec_since(start)):
        return True
    writes = sum(settled < t < end for t in owner.state.times)
    return (
        meant.at(start) is Sense.PENDING
        and not owner.as_of(min(settled, end)).explained
        and not any(t >= start for t, _ in replay.events_about(owner))
        and writes < _WRITES_OF_ONE_THAT_TRIES
    )


RULE = Rule(check, Sort.STALL, "A phase or a condition should agree with the pods.", about=Custom)
