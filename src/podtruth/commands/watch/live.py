"""Judging each namespace again and again, and telling findings as they open and recover."""

from collections import defaultdict
from typing import Protocol

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.health import Health
from podtruth.check.reasons import Reason
from podtruth.check.result import ScenarioResult
from podtruth.check.verdict import as_told, conclude, doubts
from podtruth.check.weighing import weigh
from podtruth.commands.watch.handover import Handover
from podtruth.commands.watch.ledger import MAX_REPEATS, Key, Ledger, Look, key_of
from podtruth.commands.watch.window import Windows
from podtruth.history.records import End, Header, History
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER

# A namespace is judged at every round for this long after it changed, and otherwise this often.
ATTENTION_SECONDS = 20.0
IN_FLIGHT_SECONDS = 0.5
# A namespace keeps its whole history until that has grown by so many records. Until then a watch
# judges just what `podtruth check` would, however long ago the cause of a finding was.
WINDOW_RECORDS = 2_000
# While a finding is open or a rule is waiting to judge, it may grow this many times as large.
GROWTH_WHILE_OPEN = 10
# With many namespaces, they share this number instead.
ALL_RECORDS = 100_000
# A finding that has ended is remembered for this long after its window was cut.
_REMEMBER_SECONDS = 60.0


class Listener(Protocol):
    def opened(self, findings: list[Finding], history: History) -> list[str | None]:
        """Save the history that shows them, and return where each one's evidence is."""

    def closed(self, finding: Finding, t: float) -> None: ...


class Live:
    def __init__(self, header: Header, listener: Listener) -> None:
        self.windows, self._ledger, self._listener = Windows(header), Ledger(), listener
        self._open: dict[str, dict[Key, Finding]] = {}
        self._closed: dict[str, dict[Key, float]] = defaultdict(dict)
        self._evidence: dict[str, dict[Key, list[tuple[float, str | None]]]] = defaultdict(dict)
        self._handovers: dict[str, Handover] = defaultdict(Handover)
        self._blind: dict[Reason, None] = {}
        self._end = 0.0

    def round(self, now: float, *, everywhere: bool = False) -> None:
        windows, ledger = self.windows, self._ledger
        end = self._end = now if everywhere else now - IN_FLIGHT_SECONDS
        for namespace, moment in list(windows.changed.items()):
            judged = ledger.looks[namespace].end if namespace in ledger.looks else -FOREVER
            if everywhere or not moment + ATTENTION_SECONDS < judged > now - ATTENTION_SECONDS:
                self._judge(namespace, end)
        shared = Replay(windows.history(""), end)
        # Blindness is noted before it is forgotten, and once it is over, so that it is said once.
        for spot in Health(shared).blindness:
            if spot.end < now - windows.span / 2 and len(self._blind) < 100:
                self._blind[spot.reason] = None
        windows.collapse_shared(now)

    @property
    def undecided(self) -> bool:
        """Whether watching for longer may settle something."""
        return any(
            look.weighed.questions
            or any(
                f.standing.name == "undecided" and look.is_open(f) for f in look.weighed.findings
            )
            for look in self._ledger.looks.values()
        )

    def result(self) -> ScenarioResult:
        """On the whole watch, up to the last round."""
        shared = Case(Replay(self.windows.history(""), self._end))
        weighed, coverage = self._ledger.total()
        findings = [
            replace(f, evidence=f.evidence or self._evidence_of(f)) for f in weighed.findings
        ]
        blind = [*self._blind, *doubts(shared, Health(shared.replay))]
        return conclude(shared, weighed._replace(findings=findings), coverage, blind)

    def _evidence_of(self, finding: Finding) -> str | None:
        saved = self._evidence.get(finding.namespace, {}).get(key_of(finding), ())
        return next((path for start, path in reversed(saved) if start < finding.start + 1), None)

    def _judge(self, namespace: str, end: float) -> None:
        history = self.windows.history(namespace)
        case = Case(Replay(history, end))
        handover, health = self._handovers[namespace], Health(case.replay)
        weighed = weigh(case, health, handover.excuses)
        weighed = weighed._replace(findings=handover.with_foreseen(case, health, weighed.findings))
        look = self._ledger.enter(namespace, end, weighed)
        closed, evidence = self._closed[namespace], self._evidence[namespace]
        before, still, new, over = self._open.pop(namespace, {}), {}, [], []
        for finding in look.weighed.findings:
            key = key_of(finding)
            # Times shift a little from one round to the next, as the clock's bounds narrow.
            told = finding.end < closed.get(key, -FOREVER) + 1
            if told or (finding.standing.name == "undecided" and key not in before):
                continue
            first = before.pop(key, None)
            if first is None or (first.bug and finding.standing.name == "new"):
                new.append(first := as_told(finding, history.header))
            if look.is_open(finding):
                still[key] = first
            else:
                closed[key] = finding.end
                over.append((replace(first, ending=finding.ending), finding.end))
        if new:
            history.records.append(End(end))
            for finding, path in zip(new, self._listener.opened(new, history), strict=True):
                if len(saved := evidence.setdefault(key_of(finding), [])) < 2 * MAX_REPEATS:
                    saved.append((finding.start, path))
        for first, t in (*over, *((replace(f, ending="recovered"), end) for f in before.values())):
            self._listener.closed(first, t)
        if still:
            self._open[namespace] = still
        self._cut_if_full(namespace, history, look)

    def _cut_if_full(self, namespace: str, history: History, look: Look) -> None:
        windows, since = self.windows, self.windows.since[namespace]
        if look.end - since <= 2 * windows.span:
            return
        room = min(WINDOW_RECORDS, ALL_RECORDS // len(windows.since))
        waiting = (item.blinds and item.end >= look.end for item in look.weighed.items.values())
        if any(map(look.is_open, look.weighed.findings)) or any(waiting):
            room *= GROWTH_WHILE_OPEN
        empty = all(item.end < look.end - windows.span for item in look.weighed.items.values())
        if empty or sum(record.t > since for record in history.records) > room:
            self._cut(namespace, history, look, look.end - windows.span)

    def _cut(self, namespace: str, whole: History, look: Look, before: float) -> None:
        self._ledger.archive(namespace, before, self._evidence_of)
        self.windows.collapse(namespace, before)
        if namespace not in self.windows.changed:  # nothing is left in it
            self._ledger.forget(namespace)
            del self._closed[namespace], self._evidence[namespace], self._handovers[namespace]
            return
        self._handovers[namespace].cut(whole, self.windows.history(namespace), before, look)
        still = {key_of(f) for f in look.weighed.findings if look.is_open(f)}
        self._evidence[namespace] = {
            key: saved for key, saved in self._evidence[namespace].items() if key in still
        }
        self._closed[namespace] = {
            key: t for key, t in self._closed[namespace].items() if t > before - _REMEMBER_SECONDS
        }
