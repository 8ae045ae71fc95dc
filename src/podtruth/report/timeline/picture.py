"""A PNG of the gravest finding, for places that show no HTML."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.result import ScenarioResult
from podtruth.report.citations import citations
from podtruth.report.pages.findings import MEANINGS, on_timeline
from podtruth.report.pages.text import scenario_title, short_address
from podtruth.report.standings import LABELS, UNEXPLAINED
from podtruth.report.timeline import picture_rows as rows
from podtruth.report.timeline.canvas import (
    INK,
    LEFT,
    MARGIN,
    QUIET,
    RIGHT,
    RULE,
    Canvas,
    width_of,
    wrapped,
)
from podtruth.report.timeline.focus import CLOSEST
from podtruth.report.timeline.model import Focus, Lane, View
from podtruth.report.timeline.view import build_view
from podtruth.text import one_line

_TALLEST = 2400  # the canvas is cut to what was drawn
_MOST_STATE_ROWS = 4
_WASH = "#fdf0ef"


class _Row(NamedTuple):
    height: int
    draw: Callable[[int], None]
    name: str = ""
    ruled: bool = True


def render_picture(case: Case, result: ScenarioResult, view: View | None = None) -> bytes:
    view = view or build_view(case, result)
    lead = _lead(case, result)
    focus = view.findings[on_timeline(result).index(lead)] if lead else None
    canvas = Canvas(_TALLEST, (focus or view).window)
    top = 26
    for text, colour, size in caption(case, result):
        for line in wrapped(text, RIGHT - MARGIN, size, 3 if size > 20 else 2):
            canvas.text(MARGIN, top + size // 2, line, colour, size)
            top += size + 10
        top += 4 if size > 20 else 0

    top += 40
    drawn = list(_rows(canvas, view, focus))
    bottom = top + sum(row.height for row in drawn)
    _draw_backdrop(canvas, view, focus, top, bottom)
    for row in drawn:
        rows.draw_name(canvas, top + row.height // 2, row.name)
        row.draw(top)
        top += row.height
        if row.ruled:
            canvas.pen.line((MARGIN, top, RIGHT, top), RULE)
    canvas.pen.line((MARGIN, bottom, RIGHT, bottom), QUIET)
    if focus and focus.track is not None:
        rows.draw_key(canvas, bottom + 28)
    canvas.text(RIGHT, bottom + 28, "podtruth", QUIET, anchor="rm")
    return canvas.png(bottom + 56)


def _lead(case: Case, result: ScenarioResult) -> Finding | None:
    """The gravest. Among known bugs it is the one that the scenario is for, as in issue.md."""
    findings = on_timeline(result)
    if findings and findings[0].standing.name == "known":
        aims = case.replay.header.reproduces
        aimed = (f for bug in aims for f in findings if f.bug == bug and f in result.findings)
        return next(aimed, findings[0])
    return next(iter(findings), None)


def caption(case: Case, result: ScenarioResult) -> list[tuple[str, str, int]]:
    """The paragraphs above the chart, each with its colour and size."""
    cluster, lead = case.replay.header.cluster, _lead(case, result)
    facts = [f"Kubernetes {cluster.version}", cluster.provider, f"{cluster.nodes} nodes"]
    if lead:
        count = len(on_timeline(result))
        facts += ["polling missed it"] if lead.polled is False else []
        facts += [f"1 of {count} findings"] if count > 1 else []
        standing = [_standing(lead)]
    else:
        standing = [(f"Why: {reason}", rows.VIOLET) for reason in result.reasons[:1]]
    return [
        (one_line(lead.message if lead else MEANINGS[result.verdict]), INK, 30),
        *((one_line(text), colour, 20) for text, colour in standing),
        (one_line("  ·  ".join(facts)), INK, 20),
        (one_line(f"{result.verdict.upper()}: {scenario_title(result.id)}"), QUIET, 20),
    ]


def _standing(finding: Finding) -> tuple[str, str]:
    label = LABELS[finding.standing.name]
    if finding.standing.reason:
        return f"{label}: {finding.standing.reason}", rows.VIOLET
    if bugs := citations([finding]):
        named = (f"{bug.title or bug.id} ({short_address(bug.address)})" for bug in bugs)
        return f"{label}: {'; '.join(named)}", rows.AMBER
    return f"{label}: {UNEXPLAINED}", rows.RED


def _draw_backdrop(canvas: Canvas, view: View, focus: Focus | None, top: int, bottom: int) -> None:
    if focus:
        canvas.box((canvas.x(focus.start), top, canvas.x(focus.end), bottom), _WASH)
    for gap in view.gaps:
        if canvas.shows(gap.start, gap.end):
            canvas.hatch((canvas.x(gap.start), top, canvas.x(gap.end), bottom), RULE, -1)
    for t, label in canvas.ticks():
        x = canvas.x(t)
        canvas.pen.line((x, top - 5, x, bottom), "#e6eaee")
        canvas.text(min(x, RIGHT - width_of(label) / 2), top - 17, label, QUIET, anchor="mm")
    canvas.pen.line((MARGIN, top, RIGHT, top), QUIET)
    if focus:
        canvas.dashes(canvas.x(focus.start), top, canvas.x(focus.start), bottom, rows.RED, 1)


def _rows(canvas: Canvas, view: View, focus: Focus | None) -> Iterator[_Row]:
    for name, marks, most, colour in (
        ("Scenario", view.actions, 6, INK),
        ("Faults", view.faults, 2, INK),
        ("Warnings", view.warnings, 1, rows.AMBER),
        ("Gaps", view.gaps, 1, QUIET),
    ):
        if marks := [mark for mark in marks if canvas.shows(mark.start, mark.end)]:
            labels = rows.place_labels(canvas, marks, most)
            draw = partial(rows.draw_marks, canvas, marks=marks, labels=labels, colour=colour)
            yield _Row(rows.marks_height(labels), draw, name)
    yield from _state_rows(canvas, view, focus)
    if view.samples:
        yield _Row(28, partial(_draw_polls, canvas, view), "Polls")

    owner = view.owners[focus.owner] if focus and focus.owner is not None else None
    if focus:
        draw = partial(rows.draw_bracket, canvas, focus=focus)
        yield _Row(rows.BRACKET, draw, ruled=focus.track is None and focus.limit is None)
    if focus and owner and focus.track is not None:
        track = owner.tracks[focus.track]
        writes = [write.t for write in owner.writes if canvas.shows(write.t, write.t)]

        def draw_field(top: int) -> None:
            rows.draw_field_name(canvas, top, track.name, owner.title)
            dots = writes if len(writes) * 12 < RIGHT - LEFT else []
            rows.draw_field(canvas, top, track, dots, focus, view.end)

        yield _Row(rows.FIELD, draw_field)

    if focus and owner and focus.limit is not None:
        limit = view.limits[focus.limit]

        def draw_limit(top: int) -> None:
            rows.draw_field_name(canvas, top, limit.name, owner.title)
            rows.draw_field(canvas, top, limit, [], focus, view.end)

        yield _Row(rows.FIELD, draw_limit)

    pods = len(owner.lanes if owner and owner.lanes else view.lanes)
    chosen = sorted(focus.closest if focus else range(min(pods, CLOSEST)))
    chosen = [position for position in chosen if _in_sight(canvas, view.lanes[position], view.end)]
    for position in chosen:
        ring = focus.start if focus and position in focus.culprits else None
        draw = partial(rows.draw_lane, canvas, lane=view.lanes[position], end=view.end, ring=ring)
        yield _Row(rows.LANE, draw, ruled=False)
    if len(chosen) < pods:
        text = f"{len(chosen)} of {pods} pods" + (
            ", changed closest to the finding" if focus else ""
        )
        text = text if chosen else "no pod in this span"
        yield _Row(rows.LANE, lambda top: canvas.text(LEFT + 7, top + 17, text, QUIET))


def _in_sight(canvas: Canvas, lane: Lane, end: float) -> bool:
    last = lane.phases[-1]
    return canvas.shows(lane.phases[0].t, last.t if last.state == "gone" else end)


def _state_rows(canvas: Canvas, view: View, focus: Focus | None) -> Iterator[_Row]:
    """The finding's own subjects, and then any node or claim that changed in this span."""
    subjects = focus.subjects if focus else []
    drawn = 0
    for row in dict.fromkeys([*subjects, *view.surroundings]):
        title, marks = view.states[row]
        states = [state for state in marks if canvas.shows(state.start, state.end)]
        if states and drawn < _MOST_STATE_ROWS and (row in subjects or len(states) > 1):
            drawn += 1
            labels = rows.place_states(canvas, states)
            draw = partial(rows.draw_states, canvas, states=states, labels=labels)
            yield _Row(rows.states_height(labels), draw, title)


def _draw_polls(canvas: Canvas, view: View, top: int) -> None:
    columns = {canvas.x(t) for t in view.samples if canvas.shows(t, t)}
    for x in columns:
        canvas.pen.line((x, top + 9, x, top + 19), QUIET, 1 if len(columns) > 20 else 3)
    if not columns:
        canvas.text(LEFT + 7, top + 14, "none in this span", QUIET)
