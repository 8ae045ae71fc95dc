"""`misleading`: a number is what the API defines, and not what its readers take it for.

Each of these is a pitfall in the catalogue, which gives the link and what to rely on instead.
"""

from collections.abc import Iterator
from typing import cast

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Custom, Pod, Workload, scaled
from podtruth.history.records import Gap, Stall
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import TICK, Steps, combine
from podtruth.model.counting import Between, Span, count
from podtruth.model.kinds.deployment import max_unavailable
from podtruth.model.kinds.deployment.progressing import REASON, Deployment
from podtruth.model.kinds.statefulset import StatefulSet, running_and_ready
from podtruth.model.lag import TIMER_ROUNDING
from podtruth.model.pods import descendants, owns

# A kubelet may tell this late that a pod is Ready. Beyond that, its clock is off. This is
# podtruth's own choice: one round of the kubelet's syncPeriod in pkg/kubelet/status.
SKEW_SECONDS = 10.0
_AVAILABLE = ("availableReplicas", "numberAvailable")


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding]:
    replay = case.replay
    if isinstance(owner.first, StatefulSet):
        why = "not counting those that were being deleted"
        yield from _off_by(case, owner, "readyReplicas", stopping_but_ready(owner, replay), why)
    if isinstance(owner.first, Deployment):
        yield from _beyond_the_surge(case, owner)
        yield from _conditions(case, cast(Life[Deployment], owner))
    on_top = not case.workload(owner.last.controller or "")
    if owner.last.min_ready and on_top and not isinstance(owner.first, Custom):
        why = "by the cluster's clock (a node's clock was behind it)"
        for field in set(_AVAILABLE) & case.fields(owner).keys():
            yield from _off_by(case, owner, field, early(owner, replay), why)


def stopping_but_ready(owner: Life[Workload], replay: Replay) -> list[Span]:
    return [
        Span(a, b, pod.name)
        for life in _slow_to_stop(owner, replay)
        for a, b, pod in life.versions(life.deleted)
        if running_and_ready(pod) and owns(owner.first, pod)
    ]


def early(owner: Life[Workload], replay: Replay) -> list[Span]:
    """While a pod's timestamp makes it available, though it has only just turned Ready."""
    late = [(gap.since, gap.t) for gap in replay.records(Gap)]
    late += [(stall.since, stall.t) for stall in replay.records(Stall)]
    spans = []
    for life in descendants(owner, replay):
        ready = life.state.map(lambda pod: pod.ready_since if pod and pod.ready else None)
        for heard, until, since in ready.pieces(life.born):
            if since is None or heard <= max(life.born, replay.start):
                continue
            stamped, seconds = replay.local(since)[1], owner.as_of(heard).min_ready
            watched = not any(a <= heard <= replay.lag(owner).bare.due(b) for a, b in late)
            if watched and heard - stamped > SKEW_SECONDS:
                end = min(until, life.deleted, heard + seconds - TIMER_ROUNDING)
                spans.append(Span(max(heard, stamped + seconds), end, life.name))
    return spans


def replaced_but_running(owner: Life[Workload], replay: Replay) -> list[Span]:
    """While a pod that a rolling update has deleted still runs."""
    spans = []
    for life in _slow_to_stop(owner, replay):
        spec, parent = owner.as_of(life.deleted), replay.lives.get(life.last.controller or "")
        if getattr(parent and parent.first, "template", spec.template) != spec.template:
            over = life.state.first(lambda pod: not pod or pod.terminal, life.deleted)
            spans.append(Span(life.deleted, over, life.name))
    return spans


def short_past_the_deadline(owner: Life[Deployment]) -> list[Span]:
    """While one that says it is complete has lacked the same pods for its progress deadline."""

    def lack(d: Deployment | None) -> tuple[int, int, int] | None:
        if not (d and d.deadline and d.reported(REASON) and d.acknowledged) or d.deleting:
            return None
        have = d.reported("availableReplicas")
        rolling = d.reported("replicas") != d.reported("updatedReplicas")
        return None if rolling or have >= d.replicas else (d.deadline, d.generation, have)

    pieces = owner.state.map(lack).pieces()
    return [Span(a + key[0], b, owner.name) for a, b, key in pieces if key and a + key[0] < b]


def _conditions(case: Case, owner: Life[Deployment]) -> Iterator[Finding]:
    """Those that are rightly true, while the Deployment is in trouble."""
    fields = case.fields(owner)

    def true_despite(name: str, trouble: Steps[bool], why: str) -> Iterator[Finding]:
        def pair(said: int | None, true: Between, amiss: bool) -> tuple[int, int] | None:
            return (1, 0) if said and amiss and true.allows(1) else None

        pairs = combine(pair, fields[name].reported, fields[name].truth.steps, trouble)
        return _findings(case, owner, name, pairs, f"{name} said True while {why}")

    if "Progressing" in fields and (spans := short_past_the_deadline(owner)):
        overdue = count(spans, "").steps.map(lambda n: bool(n.low))
        why = "pods had been unavailable for longer than progressDeadlineSeconds"
        yield from true_despite("Progressing", overdue, why)
    needs_none = owner.state.map(
        lambda d: bool(d and not d.deleting and 0 < d.replicas <= max_unavailable(d))
    )
    if any(needs_none.values):
        ready = fields["readyReplicas"].truth.steps
        down = combine(lambda lax, n: lax and not n.high, needs_none, ready)
        yield from true_despite("Available", down, "no pod was ready")


def _slow_to_stop(owner: Life[Workload], replay: Replay) -> Iterator[Life[Pod]]:
    lag = replay.lag(owner).bare
    return (pod for pod in descendants(owner, replay) if lag.is_late(pod.deleted, pod.gone))


def _off_by(
    case: Case, owner: Life[Workload], name: str, spans: list[Span], why: str
) -> Iterator[Finding]:
    def pair(said: int | None, true: Between, less: Between) -> tuple[int, int] | None:
        if said is None or not less.low or not true.allows(said) or said < true.high:
            return None
        return said, max(0, said - less.low)

    if spans:
        field = case.fields(owner)[name]
        pairs = combine(pair, field.reported, field.truth.steps, count(spans, "").steps)
        yield from _findings(case, owner, name, pairs, f"{name} said {{}}, and it was {{}} {why}")


def _beyond_the_surge(case: Case, owner: Life[Workload]) -> Iterator[Finding]:
    def pair(spec: Workload | None, active: Between, more: Between) -> tuple[int, int] | None:
        if not spec or spec.strategy != "RollingUpdate":
            return None
        limit = spec.replicas + scaled(spec.max_surge, spec.replicas, up=True)
        return (
            (active.low + more.low, limit) if active.low <= limit < active.low + more.low else None
        )

    if spans := replaced_but_running(owner, case.replay):
        active = case.fields(owner)["replicas"].truth.steps
        pairs = combine(pair, owner.state, active, count(spans, "").steps)
        text = "{} pods ran, including those that were being deleted, where maxSurge allows {}"
        yield from _findings(case, owner, "maxSurge", pairs, text)


def _findings(
    case: Case, owner: Life[Workload], field: str, pairs: Steps[tuple[int, int] | None], text: str
) -> Iterator[Finding]:
    replay, lag = case.replay, case.lag(owner)
    for a, b, holds in pairs.map(bool).pieces(replay.start, replay.end):
        if holds and lag.is_late(a, b):
            worst = ((pair, t) for t, _, pair in pairs.pieces(a, b) if pair)
            (said, meant), at = max(worst, key=lambda found: found[0][0] - found[0][1])
            yield about(
                owner,
                "misleading",
                text.format(said, meant),
                field=field,
                reported=said,
                truth=meant,
                at=at,
                excess=lag.excess(a, b),
                varied=len(pairs.during(a, b - TICK / 2)) > 1,
                **lasting(replay, owner, a, b),
            )


RULE = Rule(check, Sort.STALL, "A number should mean what its readers expect it to mean.")
