"""index.html: whether a run is good, what went wrong in it, and the bugs that it saw."""

from functools import partial
from itertools import groupby

from podtruth.check.finding import Finding
from podtruth.check.result import VERDICTS, Results, ScenarioResult, scenario_of
from podtruth.report.bugs import bugs_seen
from podtruth.report.pages.environment import render_page
from podtruth.report.pages.findings import on_timeline
from podtruth.report.pages.text import is_path_below
from podtruth.report.rates import rates
from podtruth.report.wording import totals
from podtruth.text import counted

_HEADINGS = {
    "unreported": ("Bugs that are not reported upstream", "A bundle holds a report to file."),
    "reported": ("Bugs that are reported upstream", "A bundle holds evidence for the report."),
    "by design": ("Pitfalls", "Kubernetes does these on purpose. They change no verdict."),
}


def render_index(results: Results) -> str:
    groups = {v: [s for s in results.scenarios if s.verdict == v] for v in VERDICTS}
    bugs = bugs_seen(results.scenarios)
    return render_page(
        "pages/index.html",
        styles=["pages/index.css"],
        cluster=results.cluster,
        scenarios=results.scenarios,
        notes=results.notes,
        changes=results.changes,
        totals=totals(results.scenarios),
        outcome=_outcome(results, sum(not bug.by_design for bug in bugs)),
        groups={verdict: scenarios for verdict, scenarios in groups.items() if scenarios},
        bugs={status: list(some) for status, some in groupby(bugs.items(), lambda b: b[0].status)},
        headings=_HEADINGS,
        rates=rates(results.scenarios),
        finding_link=_finding_link,
        change_link=partial(_change_link, results),
    )


def _outcome(results: Results, bugs: int) -> tuple[str, str, str]:
    """A colour, a headline and its reason. They agree with the exit code."""
    verdicts = [scenario.verdict for scenario in results.scenarios]
    known = f"{counted(bugs, 'known Kubernetes bug')} showed"
    red = [scenario for scenario in results.scenarios if results.is_red(scenario)]
    if results.changes and results.changes.red:
        scenarios = counted(len(results.changes.red), "scenario")
        reason = f"{scenarios} showed something that the baseline does not have."
        return "fail", "This run failed", reason
    if failed := sum(scenario.verdict == "fail" for scenario in red):
        reason = f"{counted(failed, 'scenario')} found something that no known bug explains."
        return "fail", "This run failed", reason
    if passed := sum(scenario.xpass for scenario in red):
        return "fail", "This run failed", f"{counted(passed, 'scenario')} passed a strict xfail."
    if unsure := verdicts.count("inconclusive"):
        reason = f"Nothing failed, but {counted(unsure, 'scenario')} could not be judged."
        return "inconclusive", "This run is inconclusive", reason
    if set(verdicts) <= {"skipped"}:
        return "inconclusive", "This run judged nothing", "No scenarios were run."
    if results.changes and results.changes.lost:
        reason = "Nothing is new, but it did not check all that the baseline did."
        return "inconclusive", "This run is inconclusive", reason
    if results.changes:
        return "pass", "This run is good", "Nothing is new."
    if red:
        return "fail", "This run failed", f"{known}, and --strict counts that as a failure."
    reason = f"{known}, and nothing else was wrong." if bugs else "Nothing was wrong."
    if expected := verdicts.count("fail"):
        reason = f"{counted(expected, 'scenario')} failed, as xfail expects. Nothing else is new."
    return "pass", "This run is good", reason


def _change_link(results: Results, scenario: str, bug: str) -> str:
    """To a finding of that bug, or to a new one if there is no `bug`, or else to the timeline."""
    runs = [run for run in results.scenarios if scenario_of(run.id) == scenario]
    for run in runs:
        for finding in on_timeline(run):
            if (bug in finding.standing.bugs) if bug else finding.standing.name == "new":
                return _finding_link(run, finding)
    return next((run.timeline or "" for run in runs if is_path_below(run.timeline)), "")


def _finding_link(result: ScenarioResult, finding: Finding) -> str:
    """None for a watch, whose timeline may show only a part of what it found."""
    if not is_path_below(result.timeline) or result.id.startswith("watch "):
        return ""
    return f"{result.timeline}#finding={on_timeline(result).index(finding) + 1}"
