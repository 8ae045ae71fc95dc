"""Findings as they open and as they recover."""

from collections.abc import Callable

from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER
from podtruth.judging.verdict import judge_case
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.watching.window import SPAN_SECONDS, Windows

# A namespace is judged at every round for this long after it changed, and otherwise this often.
ATTENTION_SECONDS = 20.0
IN_FLIGHT_SECONDS = 0.5

_Key = tuple[str, str, str | None]


class Live:
    def __init__(
        self,
        windows: Windows,
        on_open: Callable[[Finding], None],
        on_close: Callable[[Finding, float], None],
    ) -> None:
        self._windows, self._on_open, self._on_close = windows, on_open, on_close
        self._judged: dict[str, float] = {}
        self._open: dict[str, dict[_Key, Finding]] = {}
        self._closed: dict[_Key, float] = {}
        self.suspects: dict[str, float] = {}  # the namespaces with findings, and since when

    def round(self, now: float, *, everywhere: bool = False) -> None:
        changed = self._windows.changed
        self._judged = {
            namespace: t for namespace, t in self._judged.items() if namespace in changed
        }
        self._closed = {key: t for key, t in self._closed.items() if now - t < 3 * SPAN_SECONDS}
        for namespace, moment in changed.items():
            judged = self._judged.get(namespace, -FOREVER)
            unsettled = judged < moment + ATTENTION_SECONDS
            if everywhere or unsettled or now > judged + ATTENTION_SECONDS:
                self._judged[namespace] = now
                self._judge(namespace, now - (0 if everywhere else IN_FLIGHT_SECONDS))

    def _judge(self, namespace: str, end: float) -> None:
        result = judge_case(Case(Replay(self._windows.history(namespace), end)))
        before, still = self._open.pop(namespace, {}), {}
        for finding in (*result.findings, *result.undecided):
            self.suspects.setdefault(namespace, finding.start)
            key = (finding.uid, finding.rule, finding.field)
            # Times shift a little from one round to the next, as the clock's bounds narrow.
            told = finding.end < self._closed.get(key, -FOREVER) + 1
            if told or (finding.doubt and key not in before):
                continue
            if (first := before.pop(key, None)) is None:
                self._on_open(first := finding)
            if finding.end < end - 0.001:
                self._closed[key] = finding.end
                self._on_close(first, finding.end)
            else:
                still[key] = first
        for first in before.values():
            self._on_close(first, end)
        if still:
            self._open[namespace] = still
