"""The rows of the picture. Each is drawn downwards from `top`."""

from collections.abc import Sequence
from typing import NamedTuple

from podtruth.report.surroundings import GONE
from podtruth.report.timeline.canvas import (
    INK,
    LEFT,
    MARGIN,
    PAPER,
    QUIET,
    RIGHT,
    RULE,
    Canvas,
    shortened,
    width_of,
    wrapped,
)
from podtruth.report.timeline.model import STATE_WORDS, Focus, Lane, Level, Mark, State, Track

RED, BLUE, GREEN, AMBER, VIOLET = "#c21f2c", "#0a66d0", "#20784a", "#8f5a00", "#7a3fc4"
WRONG, LAG = "#fbd5d2", "#dde2e8"
TIER, LANE, BRACKET, FIELD = 23, 34, 46, 190
MOST_CALLOUTS = 3
NAMES = LEFT - MARGIN - 12

# Fill, outline, and the slant of the stripes: with the thinner bar of a pending pod, no two
# states differ by colour alone.
_LOOKS: dict[State, tuple[str, str | None, int | None]] = {
    "pending": (PAPER, QUIET, None),
    "running": ("#fbe9b9", AMBER, None),
    "ready": ("#cfeeda", GREEN, 0),
    "available": (GREEN, GREEN, None),
    "terminating": (PAPER, VIOLET, -1),
    "succeeded": (LAG, None, None),
    "failed": (PAPER, RED, 1),
}


class Label(NamedTuple):
    x: int
    tier: int
    text: str
    stem: int  # where it points to


def place_labels(canvas: Canvas, marks: Sequence[Mark], tiers: int) -> list[Label]:
    """Each label takes a tier with room, if it can one where its stem crosses no other label.

    Near the right edge it moves left of its stem, if a tier has room for that, to stay whole.
    """
    taken, previous, labels = [0.0] * tiers, "", list[Label]()
    for mark in marks:
        stem = canvas.x(mark.start)
        text = shortened(mark.label, RIGHT - LEFT - 6)
        x = round(min(stem, RIGHT - width_of(text) - 6))
        if min(taken) >= x:
            x, text = stem, shortened(text, RIGHT - stem - 6)
        free = [tier for tier, edge in enumerate(taken) if edge < x]
        tier = next((t for t in free if max(taken[t:]) < x), free[0] if free else None)
        if tier is not None and mark.label != previous and RIGHT - x > 60:
            labels.append(Label(x, tier, text, stem))
            taken[tier], previous = x + width_of(text) + 14, mark.label
    return labels


def marks_height(labels: Sequence[Label]) -> int:
    return max((label.tier + 1 for label in labels), default=0) * TIER + 20


def draw_marks(
    canvas: Canvas, top: int, marks: Sequence[Mark], labels: Sequence[Label], colour: str
) -> None:
    base = top + marks_height(labels) - 3
    for x in {canvas.x(mark.start) for mark in marks}:
        canvas.pen.polygon((x, base, x - 6, base - 11, x + 6, base - 11), colour)
    for x, tier, _, stem in labels:
        below = 6 if stem == x else TIER
        canvas.pen.line((stem, top + TIER * tier + below, stem, base), "#9aa3ad")
    for x, tier, text, _ in labels:
        canvas.text(x + 6, top + TIER * tier + 14, text, colour)


def place_states(canvas: Canvas, states: Sequence[Mark]) -> list[Label]:
    """A state's label is in its bar, which is tier -1, or above it if the bar is too short."""
    labels: list[Label] = []
    taken: list[list[tuple[float, float]]] = [[] for _ in range(MOST_CALLOUTS)]
    for state in states:
        left, right = canvas.x(state.start), canvas.x(state.end)
        if width_of(state.label) + 14 <= right - left:
            labels.append(Label(left + 7, -1, state.label, left))
            continue
        text = shortened(state.label, RIGHT - LEFT - 12)
        x = round(min(left + 7, RIGHT - width_of(text)))
        end = x + width_of(text) + 14
        for tier, spans in enumerate(taken):
            if all(end < a or b < x for a, b in spans):
                spans.append((x, end))
                labels.append(Label(x, tier, text, left + 1))
                break
    return labels


def states_height(labels: Sequence[Label]) -> int:
    return max((label.tier + 1 for label in labels), default=0) * TIER + LANE + 4


def draw_states(canvas: Canvas, top: int, states: Sequence[Mark], labels: Sequence[Label]) -> None:
    bar = top + states_height(labels) - LANE
    for number, state in enumerate(states):
        fill, outline = (LAG, QUIET) if number % 2 == 0 else _LOOKS["running"][:2]
        box = (canvas.x(state.start), bar + 1, canvas.x(state.end), bar + LANE - 5)
        canvas.box(box, PAPER if state.label == GONE else fill, outline)
    for x, tier, text, stem in labels:
        y = bar + LANE // 2 - 2 if tier < 0 else bar - 12 - tier * TIER
        if tier >= 0:
            canvas.pen.line((stem, y - 6, stem, bar), "#9aa3ad")
        canvas.text(x, y, text)


def draw_name(canvas: Canvas, middle: int, name: str) -> None:
    """The name of a row, in smaller letters if that keeps it whole."""
    size = next((size for size in (18, 16) if width_of(name, size) <= NAMES), 14)
    canvas.text(MARGIN, middle, shortened(name, NAMES, size, keep=10), QUIET, size)


def draw_bracket(canvas: Canvas, top: int, focus: Focus) -> None:
    left, right, y = canvas.x(focus.start), canvas.x(focus.end), top + 34
    canvas.pen.line((left, y + 8, left, y, right, y, right, y + 8), RED, 2)
    canvas.centred(focus.start, focus.end, top + 18, focus.lasted, RED)


def draw_field(
    canvas: Canvas, top: int, track: Track, writes: Sequence[float], focus: Focus, end: float
) -> None:
    untils = [level.t for level in track.levels[1:]] + [end]
    pieces = [(v, u) for v, u in zip(track.levels, untils, strict=False) if canvas.shows(v.t, u)]
    values = [n for level, _ in pieces for n in (level.said, level.truth) if n is not None]
    if read := focus.reading:
        values += [read.said, read.truth]
    high = max([1, *values])
    low = min([high - 1 if high > 6 and not track.labels else 0, *values])

    def y(value: int) -> int:
        return round(top + FIELD - 36 - (value - low) / (high - low) * (FIELD - 68))

    for value in range(low, high + 1) if high - low <= 6 else (low, high):
        canvas.pen.line((LEFT, y(value), RIGHT, y(value)), RULE)
        canvas.text(LEFT - 8, y(value), track.label(value), QUIET, anchor="rm")
    for level, until in pieces:
        if track.limit and not level.found:  # to be within a limit is no lag
            continue
        if level.said is not None and level.truth is not None and level.said != level.truth:
            box = (canvas.x(level.t), y(level.said), canvas.x(until), y(level.truth))
            canvas.box(box, WRONG if level.found else LAG)
            if level.found:
                canvas.hatch(box, RED)

    before = Level(0, None, None, None, None, False)
    for level, until in pieces:
        left, right = canvas.x(level.t), canvas.x(until)
        if level.truth is not None:
            canvas.dashes(left, y(level.truth), right, y(level.truth), BLUE, 7)
            if before.truth not in (None, level.truth):
                canvas.dashes(left, y(before.truth or 0), left, y(level.truth), BLUE, 5)
        before = level
    said = None
    for level, until in pieces:
        if level.said is not None:
            left, level_y = canvas.x(level.t), y(level.said)
            from_y = level_y if said is None else y(said)
            canvas.pen.line((left, from_y, left, level_y, canvas.x(until), level_y), INK, 3)
            for t in writes:
                if level.t <= t < until:
                    canvas.pen.circle((canvas.x(t), level_y), 5, INK)
        said = level.said

    for level, until in pieces:
        if read and level.t <= focus.at < until:
            span = max(level.t, focus.start), until if track.limit else min(until, focus.end)
            away, colour = 19 if read.said <= read.truth else -19, RED if read.expected else BLUE
            if read.expected:  # no other line is at that value
                level_y = y(read.truth)
                canvas.dashes(canvas.x(span[0]), level_y, canvas.x(span[1]), level_y, RED, 3)
            canvas.centred(*span, y(read.said) + away, read.said_words, INK)
            canvas.centred(*span, y(read.truth) - away, read.truth_words, colour)


def draw_field_name(canvas: Canvas, top: int, name: str, owner: str) -> None:
    size = next((size for size in (24, 18) if width_of(name, size) < NAMES - 30), 15)
    canvas.text(MARGIN, top + 70, shortened(name, NAMES - 30, size), size=size)
    for number, line in enumerate(wrapped(owner, NAMES - 30, 18, 2)):
        canvas.text(MARGIN, top + 98 + 22 * number, line, QUIET)


def draw_lane(canvas: Canvas, top: int, lane: Lane, end: float, ring: float | None) -> None:
    """`ring` is the moment to mark, if the finding is about this pod."""
    middle = top + LANE // 2
    name = shortened(f"pod {lane.name}", NAMES, keep=6)
    canvas.text(MARGIN, middle, name, INK if ring is None else RED)
    restarts, marks = lane.phases[0].restarts, []
    for phase, until in zip(lane.phases, [*(p.t for p in lane.phases[1:]), end], strict=True):
        restarted, restarts = phase.restarts > restarts, phase.restarts
        if phase.state == "gone" or not canvas.shows(phase.t, until):
            continue
        left, right = canvas.x(phase.t), canvas.x(until)
        fill, outline, slant = _LOOKS[phase.state]
        inset = 7 if phase.state == "pending" else 3
        box = (left, top + inset, right, top + LANE - inset)
        canvas.box(box, fill, outline)
        if outline and slant is not None:
            canvas.hatch(box, outline, slant)
        choices = [STATE_WORDS[phase.state], phase.state]
        if lane.revision:
            choices = [*(f"{c}, {lane.revision}" for c in choices), lane.revision, phase.state]
        if ring is not None and abs(canvas.x(ring) - left) < 16:
            left += 16
        if restarted and canvas.shows(phase.t, phase.t):
            marks.append(left)
            choices = [f"restarted; {choices[0]}", "restarted", "restart"]
            left += 8
        if text := next((c for c in choices if width_of(c) < right - left - 12), None):
            canvas.box((left + 3, top + 8, left + 10 + width_of(text), top + LANE - 8), fill)
            canvas.text(left + 7, middle, text, PAPER if fill == GREEN else INK)
    for x in marks:
        canvas.pen.regular_polygon((x, middle, 11), 4, 45, RED, PAPER)
    if ring is not None:
        canvas.pen.circle((canvas.x(ring), middle), 15, outline=RED, width=4)


def draw_key(canvas: Canvas, y: int) -> None:
    x = float(LEFT)
    for words in ("status said (a dot is a write)", "true", "finding", "allowed lag"):
        swatch = (x, y - 9, x + 36, y + 9)
        if words == "true":
            canvas.dashes(x, y, x + 36, y, BLUE, 7)
        elif words == "finding":
            canvas.box(swatch, WRONG)
            canvas.hatch(swatch, RED)
        elif words == "allowed lag":
            canvas.box(swatch, LAG)
        else:
            canvas.pen.line((x, y, x + 36, y), INK, 3)
            canvas.pen.circle((x + 18, y), 5, INK)
        canvas.text(x + 44, y, words, QUIET)
        x += width_of(words) + 72
