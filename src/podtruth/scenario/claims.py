"""Claims about every recorded state, which are weighed once the recording has ended."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from podtruth.history.records import Predicate, Subject
from podtruth.history.replay import Replay
from podtruth.scenario.state import State, recorded_states

Test = Callable[[State], object]


class Claim(NamedTuple):
    sort: Literal["never", "sometime"]
    test: Test
    what: str
    since: float
    subject: Subject | None = None

    def evaluate(self, replay: Replay) -> Predicate:
        spans: list[tuple[float, float]] = []
        began: float | None = None
        for state in recorded_states(replay, self.since):
            if self.test(state):
                began = state.t if began is None else began
            elif began is not None:
                spans.append((began, state.t))
                began = None
        if began is not None:
            spans.append((began, replay.end))
        return Predicate(replay.end, self.sort, self.what, tuple(spans), self.subject)
