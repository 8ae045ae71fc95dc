"""What every sort of check has."""

from typing import NamedTuple

from podtruth.history.objects import Pod
from podtruth.history.records import Action
from podtruth.history.replay import Replay
from podtruth.report.bundle.steps import Plan
from podtruth.report.bundle.words import word

SLACK = 3  # seconds by which it may come later than it did in the history

ORDER = "it shows only in the order of several objects' changes"
CODE = "the scenario's own Python code decides what is wrong"
# A pod that never started has not shown that the bug is absent.
_STARTED = "await has 0 ' Pending '"
DID_NOT_SHOW = "verdict 0 'THE BUG DID NOT SHOW.'"


class Check(NamedTuple):
    plan: Plan  # the steps that it follows
    wrong: str  # what was seen in the history
    lines: list[str]
    before: tuple[str, ...] = ()  # commands that go before the last step
    look: str = ""  # the command with which a person sees it


def showed(text: str) -> str:
    return f"verdict 1 {word(f'THE BUG SHOWED: {text}.')}"


def unless_pending(pods: list[Pod]) -> str:
    return "" if any(pod.state == "pending" for pod in pods) else f"{_STARTED}; "


def last_action(replay: Replay, t: float) -> float:
    actions = (a.t for a in replay.records(Action) if a.t <= t and not a.detail.get("waits"))
    return max(actions, default=t)
