"""A workload's fields as reported beside true, and the writes that set them."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence

from podtruth.check.case import Field
from podtruth.check.finding import Finding
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.model.counting import UNDEFINED
from podtruth.model.fields import Meaning, Reason, Revision, Time
from podtruth.report.timeline.model import Level, Track, Write, instant
from podtruth.text import one_line


def track(field: Field, findings: Sequence[Finding], end: float) -> Track:
    owner = field.owner
    spans = [(f.start, f.end) for f in findings if (f.uid, f.field) == (owner.uid, field.name)]
    edges = sorted({-FOREVER, *(t for span in spans for t in span)})
    covered = Steps(edges, [any(since <= t < until for since, until in spans) for t in edges])
    together = combine(lambda *values: values, field.reported, field.truth.steps, covered)

    levels = []
    # The truth reaches past the end, where pods are yet to become available.
    horizon = min(owner.gone, math.nextafter(end, FOREVER))
    for t, _, (said, true, found) in together.pieces(owner.born, horizon):
        if true == UNDEFINED:
            levels.append(Level(instant(t), said, None, None, None, found))
        else:
            nearest = true.nearest(said or 0)
            levels.append(Level(instant(t), said, nearest, true.low, true.high, found))
    if owner.gone < FOREVER:
        levels.append(Level(instant(owner.gone), None, None, None, None, False))
    values = {0, 1, *(value for level in levels for value in level[1:5] if value is not None)}
    height = height_of(field)
    labels = {height(value): _short(field.meaning, value) for value in sorted(values)}
    if isinstance(field.meaning, Time):
        levels = [_moved(level, height) for level in levels]
    name = field.name
    name += f" is {field.meaning.reason}" if isinstance(field.meaning, Reason) else ""
    return Track(one_line(name, 80), levels, {v: s for v, s in labels.items() if s != str(v)})


def height_of(field: Field) -> Callable[[int], int]:
    """Where a value is drawn. Times go by their order, or a minute would vanish beside "never"."""
    if not isinstance(field.meaning, Time):
        return lambda value: value
    bounds = (v for true in field.truth.steps.values if true != UNDEFINED for v in true)
    times = sorted({0, *bounds, *filter(None, field.reported.values)})
    return lambda value: bisect_left(times, value)


def _moved(level: Level, height: Callable[[int], int]) -> Level:
    said, truth, low, high = (None if value is None else height(value) for value in level[1:5])
    return level._replace(said=said, truth=truth, low=low, high=high)


def _short(meaning: Meaning, value: int) -> str:
    """It must fit beside an axis."""
    if isinstance(meaning, Reason):
        return "yes" if value else "no"
    if isinstance(meaning, Time):
        return meaning.show(value).rpartition("T")[2].removesuffix("Z")
    return str(value) if isinstance(meaning, Revision) else meaning.show(value)


def writes(owner: Life[Workload], fields: Sequence[Field]) -> list[Write]:
    result = []
    before: dict[str, str] | None = None
    for t, _, version in owner.versions():
        now = {"generation": str(version.generation)}
        now |= {field.name: _value(field, t) for field in fields}
        if before is None:
            changes = ["first seen"]
        else:
            changes = [
                f"{name} {before[name]} → {value}"
                for name, value in now.items()
                if value != before[name]
            ]
        if t == owner.deleted:
            changes.append("marked for deletion")
        result.append(Write(instant(t), str(version.version), one_line(", ".join(changes))))
        before = now
    if owner.gone < FOREVER:
        result.append(Write(instant(owner.gone), str(owner.last.version), "gone"))
    return result


def _value(field: Field, t: float) -> str:
    value = field.reported.at(t)
    return "unset" if value is None else _short(field.meaning, value)
