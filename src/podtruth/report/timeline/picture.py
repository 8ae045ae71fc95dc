"""A PNG of the gravest finding, for places that show no HTML."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.result import ScenarioResult
from podtruth.report.pages.findings import MEANINGS
from podtruth.report.pages.text import scenario_title, short_address
from podtruth.report.timeline import picture_rows as rows
from podtruth.report.timeline.canvas import (
    INK,
    LEFT,
    MARGIN,
    QUIET,
    RIGHT,
    RULE,
    Canvas,
    shortened,
    width_of,
    wrapped,
)
from podtruth.report.timeline.focus import CLOSEST
from podtruth.report.timeline.model import Focus, View
from podtruth.report.timeline.view import build_view
from podtruth.report.wording import gravest_first
from podtruth.text import one_line

_TALLEST = 1400  # the canvas is cut to what was drawn
_WASH = "#fdf0ef"


class _Row(NamedTuple):
    height: int
    draw: Callable[[int], None]
    name: str = ""
    ruled: bool = True


def render_picture(case: Case, result: ScenarioResult, view: View | None = None) -> bytes:
    view = view or build_view(case, result)
    focus = view.findings[0] if gravest_first(result) else None
    canvas = Canvas(_TALLEST, (focus or view).window)
    top = 26
    for text, colour, size in caption(case, result):
        for line in wrapped(text, RIGHT - MARGIN, size, 3 if size > 20 else 1):
            canvas.text(MARGIN, top + size // 2, line, colour, size)
            top += size + 10
        top += 4 if size > 20 else 0

    top += 40
    drawn = list(_rows(canvas, view, focus))
    bottom = top + sum(row.height for row in drawn)
    _draw_backdrop(canvas, view, focus, top, bottom)
    for row in drawn:
        canvas.text(MARGIN, top + row.height // 2, shortened(row.name, rows.NAMES, keep=6), QUIET)
        row.draw(top)
        top += row.height
        if row.ruled:
            canvas.pen.line((MARGIN, top, RIGHT, top), RULE)
    canvas.pen.line((MARGIN, bottom, RIGHT, bottom), QUIET)
    if focus and focus.track is not None:
        rows.draw_key(canvas, bottom + 28)
    canvas.text(RIGHT, bottom + 28, "podtruth", QUIET, anchor="rm")
    return canvas.png(bottom + 56)


def caption(case: Case, result: ScenarioResult) -> list[tuple[str, str, int]]:
    """The paragraphs above the chart, each with its colour and size."""
    cluster, findings = case.replay.header.cluster, gravest_first(result)
    facts = [f"Kubernetes {cluster.version}", cluster.provider, f"{cluster.nodes} nodes"]
    if findings:
        first = findings[0]
        facts += [f"known bug {short_address(first.standing.link)}"] if first.standing.link else []
        facts += ["polling missed it"] if first.polled is False else []
        facts += [f"1 of {len(findings)} findings"] if len(findings) > 1 else []
    headline = findings[0].message if findings else MEANINGS[result.verdict]
    doubt = findings[0].standing.reason if findings else next(iter(result.reasons), None)
    return [
        (one_line(headline), INK, 30),
        (one_line("  ·  ".join(facts)), INK, 20),
        (one_line(f"{result.verdict.upper()}: {scenario_title(result.id)}"), QUIET, 20),
        *(
            [(one_line(f"{'Undecided' if findings else 'Why'}: {doubt}"), rows.VIOLET, 20)]
            if doubt
            else []
        ),
    ]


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
        ("Warnings", view.warnings, 1, rows.AMBER),
        ("Gaps", view.gaps, 1, QUIET),
        *((title, states, 2, INK) for title, states in list(view.surroundings.items())[:2]),
    ):
        if marks := [mark for mark in marks if canvas.shows(mark.start, mark.end)]:
            labels = rows.place_labels(canvas, marks, most)
            draw = partial(rows.draw_marks, canvas, marks=marks, labels=labels, colour=colour)
            yield _Row(rows.marks_height(labels), draw, name)
    if view.samples:
        yield _Row(28, partial(_draw_polls, canvas, view), "Polls")

    owner = view.owners[focus.owner] if focus and focus.owner is not None else None
    if focus:
        draw = partial(rows.draw_bracket, canvas, focus=focus)
        yield _Row(rows.BRACKET, draw, ruled=focus.track is None)
    if focus and owner and focus.track is not None:
        track = owner.tracks[focus.track]
        writes = [write.t for write in owner.writes if canvas.shows(write.t, write.t)]

        def draw_field(top: int) -> None:
            rows.draw_field_name(canvas, top, track.name, owner.title)
            dots = writes if len(writes) * 12 < RIGHT - LEFT else []
            rows.draw_field(canvas, top, track, dots, focus, view.end)

        yield _Row(rows.FIELD, draw_field)

    pods = len(owner.lanes if owner and owner.lanes else view.lanes)
    chosen = sorted(focus.closest if focus else range(min(pods, CLOSEST)))
    for position in chosen:
        draw = partial(rows.draw_lane, canvas, lane=view.lanes[position], end=view.end)
        yield _Row(rows.LANE, draw, ruled=False)
    if len(chosen) < pods:
        text = f"{len(chosen)} of {pods} pods" + (
            ", changed closest to the finding" if focus else ""
        )
        yield _Row(rows.LANE, lambda top: canvas.text(LEFT + 7, top + 17, text, QUIET))


def _draw_polls(canvas: Canvas, view: View, top: int) -> None:
    columns = {canvas.x(t) for t in view.samples if canvas.shows(t, t)}
    for x in columns:
        canvas.pen.line((x, top + 9, x, top + 19), QUIET, 1 if len(columns) > 20 else 3)
    if not columns:
        canvas.text(LEFT + 7, top + 14, "none in this span", QUIET)
