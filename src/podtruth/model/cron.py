"""The times of a cron expression, as a CronJob's controller reads it.

It has five fields, each a list of `*`, values and ranges with an optional `/step`, or it is one of
the macros. Anything else reads as None, and so is not judged.
"""

import re
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_RANGES = (range(60), range(24), range(1, 32), range(1, 13), range(7))
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_NAMES = ((), (), (), _MONTHS, _DAYS)
_TERM = re.compile(r"(?:([*?])|(\w{1,3})(?:-(\w{1,3}))?)(?:/([1-9]\d{0,3}))?", re.ASCII)
_ZONE = re.compile(r"(?:CRON_)?TZ=(\S+) +(.*)")
_QUARTER = 15  # minutes. Every time zone is a whole number of these from UTC.


class Cron(NamedTuple):
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    either_day: bool  # if neither field of days is `*`, one of them is enough
    zone: tzinfo

    def has(self, minute: int) -> bool:
        """Whether a whole minute, in seconds since the epoch, is one of its times."""
        local = datetime.fromtimestamp(minute, self.zone)
        days = (local.day in self.days, local.isoweekday() % 7 in self.weekdays)
        return (
            local.minute in self.minutes
            and local.hour in self.hours
            and local.month in self.months
            and (any(days) if self.either_day else all(days))
        )


@lru_cache(maxsize=1024)
def read_cron(schedule: str, zone: str = "") -> Cron | None:
    """With no zone the controller manager goes by its own, which no API tells.

    Then only a schedule that is the same in every zone can be read.
    """
    if prefixed := _ZONE.fullmatch(schedule):
        zone, schedule = prefixed.groups()
    words = _MACROS.get(schedule, schedule).lower().split()
    if len(words) != len(_RANGES):
        return None
    fields = list(map(_field, words, _RANGES, _NAMES))
    if not all(fields):
        return None
    minutes, hours, days, months, weekdays = fields
    every_hour = fields[1:] == [frozenset(full) for full in _RANGES[1:]]
    if not zone and not (every_hour and minutes == {(m + _QUARTER) % 60 for m in minutes}):
        return None
    try:
        clock = ZoneInfo(zone) if zone else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None
    stars = {"*", "?", "*/1", "?/1"}
    either_day = stars.isdisjoint([*words[2].split(","), *words[4].split(",")])
    return Cron(minutes, hours, days, months, weekdays, either_day, clock)


def _field(text: str, full: range, names: tuple[str, ...]) -> frozenset[int]:
    """Empty if it cannot be read."""

    def value(word: str) -> int:
        if word in names:
            return full.start + names.index(word)
        return int(word) if word.isdecimal() else -1

    values: set[int] = set()
    for term in text.split(","):
        if not (found := _TERM.fullmatch(term)):
            return frozenset()
        star, first, last, step = found.groups()
        low = full[0] if star else value(first)
        high = full[-1] if star or (step and not last) else value(last or first)
        if low not in full or high not in full or low > high:
            return frozenset()
        values.update(range(low, high + 1, int(step or 1)))
    return frozenset(values)
