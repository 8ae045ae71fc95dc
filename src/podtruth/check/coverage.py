"""What a result covers: what was judged, and what was seen and not judged."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import msgspec

from podtruth.check.case import Case
from podtruth.check.finding import Unjudged
from podtruth.check.reasons import Code, Reason
from podtruth.check.under_test import under_test, what_would_help
from podtruth.history.objects import Custom, Object, Pod, Workload
from podtruth.history.records import Abort, Expect, Predicate, Unrecorded, Unwatched
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import TICK
from podtruth.model.counting import UNDEFINED
from podtruth.model.custom.lookup import Omission, judged_as, omissions
from podtruth.model.custom.phases import phases_of, was_judged
from podtruth.model.fields import Generation
from podtruth.model.kinds import KINDS, RECORDED
from podtruth.model.kinds.resourcequota import IDLE_LIMIT
from podtruth.text import plural

_NEVER_CLEAR = "they were being deleted, lacked their selector, or had no pods but those of Jobs"


class Judged(msgspec.Struct, frozen=True):
    kind: str
    objects: int
    fields: tuple[str, ...]
    seconds: float

    def __add__(self, other: "Judged") -> "Judged":
        fields = tuple(dict.fromkeys(self.fields + other.fields))
        seconds = round(self.seconds + other.seconds, 1)
        return Judged(self.kind, self.objects + other.objects, fields, seconds)


class NotJudged(msgspec.Struct, frozen=True):
    what: str
    count: int  # 0 where nobody can tell
    reason: str


class Item(NamedTuple):
    """One object. With a reason it was not judged, and if that `blinds`, no run may pass."""

    what: str
    start: float
    end: float
    reason: str = ""
    blinds: bool = False
    fields: tuple[str, ...] = ()
    other_fields: tuple[str, ...] = ()
    code: Code = Code.NOT_JUDGED


def judged_fields(case: Case, life: Life[Workload]) -> tuple[str, ...]:
    """Those that had a true value at some time, and the phases that claimed something of pods."""
    replay = case.replay
    start, end = max(life.born, replay.start), min(life.gone, replay.end)
    if isinstance(life.first, Custom):  # once it is gone, even a pruned field has a true value
        end -= TICK / 2
    fields = tuple(
        name
        for name, field in case.fields(life).items()
        if any(true != UNDEFINED for true in field.truth.steps.during(start, max(start, end)))
    )
    if not isinstance(life.first, Custom):
        return fields
    custom = cast(Life[Custom], life)
    kind = judged_as(custom, replay)
    return fields + tuple(n for n in phases_of(kind) if was_judged(kind, custom, n, replay))


def judged_items(part: Case) -> Iterator[tuple[str, Item]]:
    replay = part.replay
    for life in part.workloads:
        start, end = max(life.born, replay.start), min(life.gone, replay.end)
        fields = judged_fields(part, life)
        if isinstance(life.first, Custom):
            yield from _left_of_custom(part, cast(Life[Custom], life), fields, start, end)
        if fields:
            said = () if isinstance(life.first, Custom) else (*life.first.said, *life.last.said)
            other = tuple(set(said).difference(fields, [f"used.{IDLE_LIMIT}"]))  # podtruth's own
            yield life.uid, Item(life.first.kind, start, end, fields=fields, other_fields=other)
            counts = (field for name, field in part.fields(life).items() if name in fields)
            for why in {field.truth.loose for field in counts} - {""}:
                what = f"the exact counts of {plural(life.first.kind)}"
                yield f"{life.uid} loosely", Item(what, start, end, why)
        else:
            yield life.uid, Item(plural(life.first.kind), start, end, _why_no_field(part, life))


def _why_no_field(part: Case, life: Life[Workload]) -> str:
    status = part.kind(life).status
    if not (status.fields and isinstance(life.last, Custom)):
        return status.why_not
    if life.last.status:
        return _NEVER_CLEAR
    if life.last.has_status:
        return "nothing in their status is known to be about their pods; define it with --kinds"
    return "they had no status"


def _left_of_custom(
    part: Case, life: Life[Custom], fields: tuple[str, ...], start: float, end: float
) -> Iterator[tuple[str, Item]]:
    """`fields` are those that were judged. A generation alone says nothing about pods."""
    replay, key, meanings = part.replay, life.first.kind, part.kind(life).status.fields
    for name in meanings if fields else ():
        if name not in fields and (name in life.last.words or name in life.last.status):
            why = "nothing shows what that says about its pods; define it with --kinds"
            yield f"{life.uid} {name}", Item(f"{key}.{name}", start, end, why)
    of_pods = [name for name in fields if not isinstance(meanings[name], Generation)]
    # Only objects show some mistakes in a definition, and a watch concludes without its objects.
    mistakes = [left for left in part.once(_mistakes) if left.kind == key]
    for what, why, *_ in mistakes:
        item = Item(what, start, end, why, blinds=True, code=Code.STATUS_NOT_JUDGED)
        yield f"{life.uid} {why}", item
    if not (of_pods or mistakes) and life.uid in part.once(under_test):
        why = what_would_help(life, replay)
        item = Item(f"the status of {life.label}", start, end, why, blinds=True)
        yield f"{life.uid} under test", item._replace(code=Code.STATUS_NOT_JUDGED)


def _mistakes(replay: Replay) -> list[Omission]:
    return [left for left in omissions(replay) if left.blinds and left.kind]


def unjudged_items(case: Case) -> Iterator[tuple[str, Item]]:
    replay = case.replay
    for life in replay.of_kind(Workload):
        if missing := case.unjudged.get(life.first.kind):
            needed = " and ".join(map(plural, sorted(missing)))
            reason = f"that needs {needed}; {_remedy(case, missing)}"
            blinds = not (isinstance(life.first, Custom) or case.kind(life).resource.optional)
            blinds = blinds or life.uid in case.once(under_test)
            yield life.uid, Item(plural(life.first.kind), life.born, life.gone, reason, blinds)
    for lack in replay.records(Unrecorded):
        if about := replay.lives.get(lack.uid):
            kinds = plural(about.first.kind)
            what = f"`{lack.needed_for}` of {kinds}" if lack.needed_for else kinds
            reason = f"the history does not record {lack.what}"
            yield f"{lack.uid} {lack.needed_for}", Item(what, about.born, about.gone, reason)
    selecting = (life for life in replay.of_kind(Custom) if life.last.selecting)
    selected = {pod.uid for life in selecting for pod in case.pods(life)}
    reasons: dict[object, tuple[str, str, bool] | None] = {}
    for pod in replay.of_kind(Pod):
        version = pod.last if pod.last.owners else pod.first
        if version.owners not in reasons:
            reasons[version.owners] = _why_not(case, version)
        if (found := reasons[version.owners]) and pod.uid not in selected:
            yield pod.uid, Item(found[0], pod.born, pod.gone, *found[1:])


def given_up(reports: Iterable[Unjudged]) -> Iterator[tuple[str, Item]]:
    """One item for each object that a rule gave up on, however often."""
    for rule, life, start, end, reason, blinds in reports:
        what = f"the rule `{rule}`" + (f" on {plural(life.first.kind)}" if life else "")
        item = Item(what, start, end, reason.text, blinds, code=reason.code)
        yield f"{life.uid if life else ''} {rule} {reason} {blinds}", item


def _why_not(case: Case, dependent: Object, left: int = 4) -> tuple[str, str, bool] | None:
    """Of the first workload above a pod that is not judged."""
    above = dependent.parent
    if above is None or above.kind == "Node":
        bare = ("pods outside any workload", "no status counts them", False)
        return bare if isinstance(dependent, Pod) else None
    if life := case.replay.lives.get(above.uid):
        return _why_not(case, life.last, left - 1) if left else None
    if records := case.replay.served.get(above.key):
        reason = records[-1].trouble or "their owner was already gone"
        return f"pods of {plural(above.key)}", reason, False
    if above.key not in KINDS:
        kind = f"{above.kind}.{above.group}".rstrip(".")
        return f"pods of a {kind}", f"podtruth does not judge the status of a {kind}", False
    if KINDS[above.kind].resource.optional:  # the workload below it is judged
        return None
    if above.kind in case.replay.unreadable:
        reason = f"{plural(above.kind)} cannot be read; {_remedy(case, {above.kind})}"
        return f"pods of {plural(above.kind)}", reason, True
    return f"pods of {plural(above.kind)}", "their owner was already gone", False


def _forbidden(case: Case) -> set[str]:
    return {
        record.kind for record in case.replay.records(Unwatched) if record.served
    } & case.replay.unreadable


def _remedy(case: Case, kinds: set[str]) -> str:
    forbidden = kinds & _forbidden(case)
    return _grant(forbidden) if forbidden else "the server does not serve that API"


def _grant(kinds: Iterable[str]) -> str:
    resources = (kind.resource.qualified for kind in map(RECORDED.get, kinds) if kind)
    return f"grant list and watch on {', '.join(sorted(resources))}"


class Coverage:
    def __init__(self) -> None:
        self._kinds: dict[str, Item] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._blind: dict[Reason, None] = {}

    def add(self, item: Item, count: int = 1) -> None:
        self._counts[item.what, item.reason] += count
        if item.blinds and count:
            self._blind[Reason(item.code, f"{item.what} could not be judged: {item.reason}")] = None
        if not item.reason:
            so_far = self._kinds.get(item.what, item)
            self._kinds[item.what] = item._replace(
                start=min(item.start, so_far.start),
                end=max(item.end, so_far.end),
                fields=tuple(dict.fromkeys(so_far.fields + item.fields)),
                other_fields=tuple({*so_far.other_fields, *item.other_fields}),
            )

    def judged(self) -> tuple[Judged, ...]:
        return tuple(
            Judged(kind, self._counts[kind, ""], i.fields, round(max(i.end - i.start, 0), 1))
            for kind, i in sorted(self._kinds.items())
        )

    def not_judged(self, case: Case) -> tuple[NotJudged, ...]:
        found = [
            NotJudged(what, n, why) for (what, why), n in sorted(self._counts.items()) if why and n
        ]
        other = [
            f"{kind}.{field}"
            for kind, item in sorted(self._kinds.items())
            for field in sorted(set(item.other_fields) - set(item.fields))
        ]
        if other:
            found.append(NotJudged(", ".join(other), 0, "podtruth cannot work out the right value"))
        left = ((what, why) for what, why, *_ in omissions(case.replay))
        found += [NotJudged(what, 0, why) for what, why in left if not self._counts[what, why]]
        unserved = {record.kind for record in case.replay.records(Unwatched) if not record.served}
        for kind in sorted(unserved):
            found.append(NotJudged(plural(kind), 0, "the server does not serve their API"))
        if kinds := sorted(_forbidden(case)):
            what = ", ".join(map(plural, kinds))
            found.append(NotJudged(what, 0, f"this account may not list them; {_grant(kinds)}"))
        if case.replay.header.passive and self._kinds:
            reason = "a watch does not say who deleted a pod"
            found.append(NotJudged("the order and the limits of deletions", 0, reason))
        return tuple(found)

    def doubts(self, case: Case, found: bool) -> list[Reason]:
        """`found` is whether there is a finding, which shows that something was judged."""
        replay = case.replay
        doubts = list(self._blind)
        for what, why, blinds, defined in omissions(replay):
            if blinds:
                code = Code.STATUS_NOT_JUDGED if defined else Code.NOT_JUDGED
                doubts.append(Reason(code, f"{what} could not be judged: {why}"))
        claimed = [*replay.records(Expect), *replay.records(Predicate), *replay.records(Abort)]
        if not (self._kinds or claimed or found or doubts):
            remedy = "apply a workload, or make a claim"
            if replay.header.passive:
                remedy = "check --context, and give -n a namespace that has one, or use -A"
                remedy = f"{_grant(kinds)}, or {remedy}" if (kinds := _forbidden(case)) else remedy
            text = f"nothing was judged, since no workload was in view: {remedy}"
            doubts.append(Reason(Code.NOTHING_JUDGED, text))
        return doubts
