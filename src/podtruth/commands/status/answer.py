"""The answer about each workload: its state from the pods, and the oracle's word on its status."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

import msgspec
from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.health import Health
from podtruth.check.known.accounts import applicable
from podtruth.check.known.entry import Bug
from podtruth.check.reasons import Code, Reason
from podtruth.check.result import Verdict
from podtruth.check.state import Assessment, Name, States
from podtruth.check.verdict import judgement
from podtruth.check.weighing import weigh
from podtruth.commands.status.choice import SHOWN, Choice, Target
from podtruth.history.objects import Custom, Object, Pod, Workload, key_of
from podtruth.history.records import History
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import TICK
from podtruth.model.controller import Hold
from podtruth.model.counting import UNDEFINED
from podtruth.model.custom.sources import longest_lag
from podtruth.text import plural

FORMAT = 1
ONE_MOMENT = Reason(Code.TOO_SOON, "one moment cannot prove a lag")
TOO_SOON = Reason(Code.TOO_SOON, "it had not yet lasted for the allowed lag")


class Pair(msgspec.Struct, frozen=True):
    field: str
    status: str
    pods: str


class Answer(msgspec.Struct, frozen=True, kw_only=True):
    kind: str
    group: str = ""
    namespace: str
    name: str
    state: Name
    cause: str | None = None
    reason: str | None = None  # the sort of cause, in one word
    advice: str | None = None
    verdict: Verdict = "inconclusive"  # on its status, as `check` would give it
    findings: tuple[Finding, ...] = ()
    undecided: tuple[Finding, ...] = ()
    pitfalls: tuple[Finding, ...] = ()
    fields: tuple[Pair, ...] = ()

    @property
    def key(self) -> str:
        return key_of(self.group, self.kind)


def bare_answer(key: str, namespace: str, name: str, assessment: Assessment) -> Answer:
    """A state alone, as of a workload that has gone, and so has no status that could be false."""
    (kind, _, group), (state, cause) = key.partition("."), assessment
    return Answer(
        kind=kind,
        group=group,
        namespace=namespace,
        name=name,
        state=state,
        cause=cause.text if cause else None,
        reason=cause.sort if cause else None,
        advice=(cause and cause.advice) or None,
        verdict="inconclusive" if state == "unknown" else "pass",
    )


def absent(target: Target, namespace: str, why: str = "") -> Answer:
    """About a named workload that is not there. `why` is given if it may only be out of sight."""
    key, advice = target.built_in or target.key or target.kind, "Check the name, and -n."
    if key == "Job":
        advice += " No Event says that a Job of that name has ended."
    hold = Hold("unknown", why, "") if why else Hold("absent", "it does not exist", advice)
    return bare_answer(key, target.namespace or namespace, target.name, Assessment("unknown", hold))


class Report(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    workloads: tuple[Answer, ...]
    notes: tuple[str, ...] = ()
    timed_out: bool = False

    @property
    def exit_code(self) -> int:
        """A false status counts, even if it is a known bug."""
        states = {one.state for one in self.workloads}
        verdicts = {one.verdict for one in self.workloads}
        if self.timed_out or "stuck" in states or any(one.findings for one in self.workloads):
            return 1
        return 0 if (states, verdicts) == ({"complete"}, {"pass"}) else 3


class Look:
    """At one moment of a history. `lacking` says, of a kind or a UID, why it cannot be judged."""

    def __init__(
        self,
        history: History,
        now: float,
        choice: Choice,
        lacking: Mapping[str, str] = {},
        *,
        dumped: bool = False,
    ) -> None:
        self._history, self.now, self.choice, self._lacking = history, now, choice, lacking
        self.case = Case(Replay(history, now))
        self.chosen = choice.among(self.case.replay)
        self.bugs = {bug.id: bug for bug in applicable(self.case.replay)}
        states = States(self.case, now, dumped=dumped)
        self.assessments = {life.uid: self._assess(life, states) for life in self.chosen}
        self._heads: dict[str, list[str]] = defaultdict(list)
        for life in self.chosen:
            below = [c for c in states.children(life) if not isinstance(life.first, Custom)]
            if self.assessments[life.uid].state != "unknown" or life.uid not in lacking:
                for part in (life, *below, *self.case.pods(life)):
                    self._heads[part.uid].append(life.uid)

    @cached_property
    def found(self) -> list[Finding]:
        """What has been wrong for long enough, and still is."""
        return [f for f in self._weighed(self.case) if f.end >= self.now - TICK]

    @cached_property
    def suspected(self) -> list[Finding]:
        """What is wrong now, and will be a finding if nothing changes."""
        lag = longest_lag(self._history.header)
        records = [record for record in self._history.records if record.t <= self.now]
        silent = Replay(History(self._history.header, records), lag.decided(lag.step_due(self.now)))
        told = {(f.uid, f.rule, f.field) for f in self.found if f.standing.name != "undecided"}
        return [
            f
            for f in self._weighed(Case(silent))
            if f.start <= self.now + TICK < f.end and (f.uid, f.rule, f.field) not in told
        ]

    def states(self) -> list[Answer]:
        """With no word on any status, which costs far more."""
        own = (
            bare_answer(life.last.kind, life.last.namespace, life.name, self.assessments[life.uid])
            for life in self.chosen
        )
        return [*own, *self._unseen()]

    def answers(self, doubt: Reason) -> tuple[Answer, ...]:
        """`doubt` is why what is only suspected is no finding."""
        sure = [f for f in self.found if f.standing.name != "undecided"]
        unsure = [_only_suspected(finding, doubt) for finding in self.suspected]
        own: dict[str, list[Finding]] = defaultdict(list)
        for finding in (*sure, *unsure):
            for head in self._heads[finding.uid]:
                own[head].append(finding)
        answers = [*(self._answer(life, own[life.uid]) for life in self.chosen), *self._unseen()]
        return tuple(sorted(answers, key=lambda one: (one.namespace, one.kind, one.name)))

    def _weighed(self, case: Case) -> list[Finding]:
        asked_about = case.only([life for life in case.subjects if life.uid in self._heads])
        return weigh(asked_about, Health(case.replay)).findings

    def _assess(self, life: Life[Workload], states: States) -> Assessment:
        missing = self.case.unjudged.get(life.first.kind, ())
        why = self._lacking.get(life.uid) or "; ".join(map(self._why_not, sorted(missing)))
        return Assessment("unknown", Hold("unknown", why, "")) if why else states.of(life)

    def _why_not(self, kind: str) -> str:
        return self._lacking.get(kind) or f"this account may not list {plural(kind)}"

    def _answer(self, life: Life[Workload], found: list[Finding]) -> Answer:
        (state, cause), spec = self.assessments[life.uid], life.as_of(self.now)
        for finding in (f for f in found if f.rule == "progress" and state != "complete"):
            # A known bug's cause is in plain sight. Any other standstill has to be sat out.
            bug = self.bugs.get(finding.bug or "")
            if cause and cause.sort == "finalizer":  # no workaround can delete that pod
                break
            if bug or (finding.standing.name == "new" and state != "stuck"):
                what = cause.text if bug and cause and cause.sort == "node" else finding.what
                state, cause = "stuck", _standstill(what, bug)
        told = [f for f in found if f.rule != "progress" or f.standing.name != "undecided"]
        unknown = [Reason(Code.NOT_JUDGED, cause.text)] if state == "unknown" and cause else []
        verdict, findings, undecided, pitfalls = judgement(told, unknown)
        name, _, group = spec.kind.partition(".")
        return Answer(
            kind=name,
            group=group,
            namespace=spec.namespace,
            name=spec.name,
            state=state,
            cause=cause.text if cause else None,
            reason=cause.sort if cause else None,
            advice=(cause and cause.advice) or None,
            verdict=verdict,
            findings=findings,
            undecided=undecided,
            pitfalls=pitfalls,
            fields=tuple(self._pairs(life)),
        )

    def _pairs(self, life: Life[Workload]) -> Iterator[Pair]:
        judged = life.uid in self._heads and self.case.workload(life.uid)
        for name, field in self.case.fields(life).items() if judged else ():
            said, true = field.reported.at(self.now), field.truth.steps.at(self.now)
            if said is not None and true != UNDEFINED:
                yield Pair(name, field.meaning.show(said), field.meaning.show(true.nearest(said)))

    def _unseen(self) -> Iterator[Answer]:
        """The owners that pods name, and whose kind is out of sight."""
        replay, seen = self.case.replay, set[str]()
        for life in replay.of_kind(Object):
            version = life.state.at(self.now)
            above = version.parent if isinstance(version, Pod | Workload) else None
            if not (version and above) or above.uid in seen or above.uid in replay.lives:
                continue
            seen.add(above.uid)
            served = replay.served.get(above.key)
            why = served[-1].trouble if served else ""
            if above.key in self.case.replay.unreadable or (
                "." in above.key and "" in self._lacking
            ):
                why = (
                    self._lacking.get(above.key)
                    or self._lacking.get("")
                    or self._why_not(above.key)
                )
            shown = above.key in SHOWN or "." in above.key
            asked = self.choice.admits(above.key, version.namespace, above.name)
            if why and shown and asked and self.choice.matches(version):
                yield Answer(
                    kind=above.kind,
                    group=above.key.partition(".")[2],
                    namespace=version.namespace,
                    name=above.name,
                    state="unknown",
                    cause=why,
                    reason="unknown",
                )


def _only_suspected(finding: Finding, doubt: Reason) -> Finding:
    """Nobody knows yet for how long it will last. A pitfall is one however long that is."""
    standing = finding.standing
    if standing.name != "pitfall":
        standing = replace(standing, name="undecided", reason=standing.reason or doubt)
    return replace(finding, standing=standing, lasted=False, seconds=0)


def _standstill(what: str, bug: Bug | None) -> Hold:
    if bug is None:
        advice = "Check that the controller manager runs, and read its log."
        return Hold("controller", what, advice)
    sort = "pitfall" if bug.pitfall else "known bug"
    text = f"{what}. It is a {sort}: {bug.title} ({bug.link})"
    return Hold(sort.replace(" ", "-"), text, bug.workaround)
