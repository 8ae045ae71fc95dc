"""timeline.html: one page that holds its own data, style and script."""

from collections import Counter

import msgspec
from markupsafe import Markup

from podtruth.check.case import Case
from podtruth.check.excerpt import anonymous
from podtruth.check.result import ScenarioResult
from podtruth.history.records import History
from podtruth.report import moments
from podtruth.report.folder import slug
from podtruth.report.pages.environment import render_page
from podtruth.report.pages.findings import on_timeline
from podtruth.report.standings import by_standing
from podtruth.report.timeline.model import STATE_WORDS, View
from podtruth.report.timeline.view import build_view

_SCRIPTS = (
    *("data", "scale", "draw", "marks", "states", "fields", "pods", "axis", "layout"),
    *("address", "tip", "pointer", "keyboard", "start"),
)


def render_timeline(case: Case, result: ScenarioResult, view: View | None = None) -> str:
    view, findings = view or build_view(case, result), on_timeline(result)
    # For each finding, the block that says what explains it.
    blocks = {id(f): at for at, group in enumerate(by_standing(findings)) for f in group.findings}
    groups = [blocks[id(finding)] for finding in findings]
    # In a script element only "<" can end the text, and JSON has it only inside strings.
    data = msgspec.json.encode({"view": view, "words": STATE_WORDS, "groups": groups}).decode()
    seen = {phase.state for lane in view.lanes for phase in lane.phases}
    return render_page(
        "timeline/timeline.html",
        styles=["timeline/timeline.css"],
        scripts=[f"timeline/script/{name}.js" for name in _SCRIPTS],
        header=anonymous(History(case.replay.header, [])).header,  # bundles hold this page
        result=result,
        findings=findings,
        standings=Counter(finding.standing.name for finding in findings),
        home=slug(result.id),
        headline=view.findings[0].message if findings else "",
        ranges=any(v.low != v.high for o in view.owners for t in o.tracks for v in t.levels),
        states={state: words for state, words in STATE_WORDS.items() if state in seen},
        restarts=any(lane.phases[-1].restarts for lane in view.lanes),
        moments=moments.around(case, findings[:1]) if findings else [],
        data=Markup(data.replace("<", "\\u003c")),
    )
