"""What a watch tells as it goes. `watch -o json` writes each of these as one line."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

import msgspec

from podtruth.check.finding import Finding
from podtruth.check.result import ScenarioResult


class Event(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    event: Literal[
        "watching", "wrong", "pitfall", "recovered", "blind", "back", "closing", "verdict"
    ]
    time: datetime
    message: str
    finding: Finding | None = None
    result: ScenarioResult | None = None


Tell = Callable[[Event], None]
