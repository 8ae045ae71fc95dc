"""The answer about each workload: its state from the pods, and the oracle's word on its status."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

import msgspec
from msgspec.structs import replace

from podtruth.custom.sources import longest_lag
from podtruth.history.objects import Custom, Object, Pod, Workload
from podtruth.history.records import History
from podtruth.history.replay import TICK, Life, Replay
from podtruth.judging.health import Health
from podtruth.judging.weighing import weigh
from podtruth.known.catalogue import entry
from podtruth.known.entry import Bug
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.rules.progress.standing import LAGS
from podtruth.rules.state import Name, Standing, States
from podtruth.status.choice import SHOWN, Choice
from podtruth.text import plural
from podtruth.truth.counting import UNDEFINED
from podtruth.truth.kind import Hold

FORMAT = 1
ONE_MOMENT = "one moment cannot prove a lag"
TOO_SOON = "it had not yet lasted for the allowed lag"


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
    findings: tuple[Finding, ...] = ()
    undecided: tuple[Finding, ...] = ()
    pitfalls: tuple[Finding, ...] = ()
    fields: tuple[Pair, ...] = ()


class Report(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    workloads: tuple[Answer, ...]
    notes: tuple[str, ...] = ()
    timed_out: bool = False

    @property
    def exit_code(self) -> int:
        if self.timed_out or any(one.state == "stuck" or one.findings for one in self.workloads):
            return 1
        settled = all(one.state == "complete" and not one.undecided for one in self.workloads)
        return 0 if settled and self.workloads else 3


class Look:
    """At one moment of a history. `lacking` says, of a kind or a UID, why it cannot be judged."""

    def __init__(
        self, history: History, now: float, choice: Choice, lacking: Mapping[str, str] = {}
    ) -> None:
        self._history, self.now, self._choice, self._lacking = history, now, choice, lacking
        self.case = Case(Replay(history, now))
        self.chosen = choice.among(self.case.replay)
        states = States(self.case, now)
        self.standings = {life.uid: self._standing(life, states) for life in self.chosen}
        self._heads: dict[str, list[str]] = defaultdict(list)
        for life in self.chosen:
            below = [c for c in states.children(life) if not isinstance(life.first, Custom)]
            if self.standings[life.uid].state != "unknown" or life.uid not in lacking:
                for part in (life, *below, *self.case.pods(life)):
                    self._heads[part.uid].append(life.uid)

    @cached_property
    def found(self) -> list[Finding]:
        """What has been wrong for long enough, and still is."""
        return [f for f in self._weighed(self.case) if f.end >= self.now - TICK]

    @cached_property
    def suspected(self) -> list[Finding]:
        """What is wrong now, and will be a finding if nothing changes."""
        seconds = (LAGS + 1) * longest_lag(self._history.header) + 2
        records = [record for record in self._history.records if record.t <= self.now]
        silent = Replay(History(self._history.header, records), self.now + seconds)
        told = {(f.uid, f.rule, f.field) for f in self.found if not f.doubt}
        return [
            f
            for f in self._weighed(Case(silent))
            if f.start <= self.now + TICK < f.end and (f.uid, f.rule, f.field) not in told
        ]

    def answers(self, doubt: str) -> tuple[Answer, ...]:
        """`doubt` is why what is only suspected is no finding."""
        sure = [f for f in self.found if not f.doubt]
        unsure = [
            replace(
                f,
                doubt=f.doubt or doubt,
                message=f.message.rpartition(", for ")[0] or f.message,
                seconds=0,
            )
            for f in self.suspected
        ]
        own: dict[str, list[Finding]] = defaultdict(list)
        for finding in (*sure, *unsure):
            for head in self._heads[finding.uid]:
                own[head].append(finding)
        answers = [*(self._answer(life, own[life.uid]) for life in self.chosen), *self._unseen()]
        return tuple(sorted(answers, key=lambda one: (one.namespace, one.kind, one.name)))

    def _weighed(self, case: Case) -> list[Finding]:
        case.workloads = [life for life in case.workloads if life.uid in self._heads]
        findings = weigh(case, Health(case.replay)).findings
        return [f for f in findings if f.uid in self._heads]

    def _standing(self, life: Life[Workload], states: States) -> Standing:
        missing = self.case.unjudged.get(life.first.kind, ())
        why = self._lacking.get(life.uid) or "; ".join(map(self._why_not, sorted(missing)))
        return Standing("unknown", Hold("unknown", why, "")) if why else states.of(life)

    def _why_not(self, kind: str) -> str:
        return self._lacking.get(kind) or f"this account may not list {plural(kind)}"

    def _answer(self, life: Life[Workload], found: list[Finding]) -> Answer:
        (state, cause), spec = self.standings[life.uid], life.as_of(self.now)
        for finding in (f for f in found if f.rule == "progress" and state != "complete"):
            # A known bug's cause is in plain sight. Any other standstill has to be sat out.
            if (bug := entry(finding.bug)) or (not finding.doubt and state != "stuck"):
                text = finding.message.partition(": ")[2].partition(", with nothing")[0]
                state, cause = "stuck", _standstill(text, bug)
        told = [f for f in found if not (f.rule == "progress" and f.doubt)]
        meant = [f for f in told if (bug := entry(f.bug)) and bug.pitfall]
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
            findings=tuple(f for f in told if not f.doubt and f not in meant),
            undecided=tuple(f for f in told if f.doubt and f not in meant),
            pitfalls=tuple(meant),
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
            if above.key in self.case.unreadable or ("." in above.key and "" in self._lacking):
                why = (
                    self._lacking.get(above.key)
                    or self._lacking.get("")
                    or self._why_not(above.key)
                )
            shown = above.key in SHOWN or "." in above.key
            if why and shown and self._choice.admits(above.key, version.namespace, above.name):
                yield Answer(
                    kind=above.kind,
                    group=above.key.partition(".")[2],
                    namespace=version.namespace,
                    name=above.name,
                    state="unknown",
                    cause=why,
                    reason="unknown",
                )


def _standstill(text: str, bug: Bug | None) -> Hold:
    if bug is None:
        return Hold(
            "controller",
            f"{text}, with nothing in its way",
            "Check that the controller manager runs, and read its log.",
        )
    sort = "pitfall" if bug.pitfall else "known bug"
    return Hold(
        sort.replace(" ", "-"), f"{text}. It is a {sort}: {bug.title} ({bug.link})", bug.workaround
    )
