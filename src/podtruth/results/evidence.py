"""Writing a results folder's evidence: each scenario's own, and the pages about the whole run."""

from pathlib import Path

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.excerpt import anonymous, excerpt
from podtruth.check.reasons import Reason
from podtruth.check.result import Results, ScenarioResult
from podtruth.check.verdict import judge_case
from podtruth.history.file import read_history
from podtruth.history.records import History
from podtruth.history.replay import Replay
from podtruth.report import folder as layout
from podtruth.report.bundle.writer import make_bundle
from podtruth.report.folder import ResultsFolder
from podtruth.report.index import render_index
from podtruth.report.junit import render_junit
from podtruth.report.summary import render_summary
from podtruth.report.timeline.page import render_timeline
from podtruth.report.timeline.portion import portion
from podtruth.report.timeline.view import build_view
from podtruth.report.wording import run_notes


def judged(history: History) -> tuple[Case, ScenarioResult]:
    case = Case(Replay(history))
    return case, replace(judge_case(case), history=layout.history_path(history.header.scenario))


def draw(
    folder: Path,
    history: History,
    case: Case,
    result: ScenarioResult,
    log: str = "",
    shown: tuple[Case, ScenarioResult] | None = None,
) -> ScenarioResult:
    """Write a scenario's timeline and, if it has findings and no bundle yet, its bundle."""
    shown = shown or portion(history, case, result)
    view = build_view(*shown)
    page = render_timeline(*shown, view).encode()
    timeline = f"scenarios/{layout.slug(result.id)}/timeline.html"
    layout.write_file(folder, timeline, page)
    bundle = result.bundle
    if result.findings and not (bundle and layout.inside(folder, bundle).is_file()):
        bundle, told = f"bundles/{layout.slug(result.id)}.zip", result
        if (public := excerpt(history, case, result.findings)) is not history:
            case, told = judged(public)
            shown = portion(public, case, told)
            view = build_view(*shown)
            page = render_timeline(*shown, view).encode()
        from podtruth.report.timeline.picture import render_picture  # with Pillow, which few need

        picture = render_picture(*shown, view)
        said = layout.inside(folder, layout.log_path(result.id))
        attached = history.header.attach_operator_log and said.is_file()
        operator_log = said.read_bytes() if attached else b""
        packed = make_bundle(anonymous(public), case, told, picture, page, log, operator_log)
        layout.write_file(folder, bundle, packed)
    return replace(result, timeline=timeline, bundle=bundle)


def salvage(folder: Path, scenario: str, reason: Reason) -> ScenarioResult:
    """The verdict and evidence of a scenario that never reported, from what it had recorded."""
    path = layout.inside(folder, layout.history_path(scenario))
    if not path.is_file() or not path.stat().st_size:
        return ScenarioResult(id=scenario, verdict="inconclusive", reasons=(reason,))
    history = read_history(path)
    case, result = judged(history)
    reasons = (reason, *result.reasons) if result.reasons else ()
    return draw(folder, history, case, replace(result, reasons=reasons))


def publish(folder: ResultsFolder, results: Results) -> None:
    results = replace(results, notes=run_notes(results))
    folder.save(results)
    folder.write(layout.INDEX, render_index(results).encode())
    folder.write(layout.JUNIT, render_junit(results))
    folder.write(layout.SUMMARY, render_summary(results).encode())
