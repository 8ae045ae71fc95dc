"""The summary in the terminal."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console
from rich.text import Text

from podtruth.check.baseline.changes import Changes
from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.result import VERDICTS, Results, ScenarioResult, exit_code
from podtruth.errors import PodtruthError
from podtruth.history.file import read_history
from podtruth.history.records import ClusterInfo
from podtruth.history.replay import Replay
from podtruth.report import brief, changes, moments, wording
from podtruth.report.advice import advise
from podtruth.report.causes import ONE_CAUSE
from podtruth.report.folder import INDEX, first_error
from podtruth.report.standings import LABELS, UNEXPLAINED, Group, by_standing, folded
from podtruth.text import one_line, printable

MAX_FINDINGS = 20  # of one bug in one scenario
MAX_UNDECIDED = 3
MAX_UNASKED = 5  # lines of bugs that are no news, without -v
STYLES = {
    "fail": "bold red",
    "inconclusive": "bold magenta",
    "known": "yellow",
    "pass": "green",
    "skipped": "dim",
}


def plain(text: str, style: str = "") -> Text:
    """Text that the console shows as it is: no markup and no escape sequences."""
    return Text(printable(text), style=style)


def verdict_label(result: ScenarioResult) -> Text:
    """pytest's own word, where that says more."""
    if result.xfail or result.xpass:
        return plain("XFAIL", STYLES["known"]) if result.xfail else plain("XPASS", STYLES["fail"])
    mistaken = result.is_mistaken and result.verdict == "inconclusive"
    return plain("ERROR" if mistaken else result.verdict.upper(), STYLES[result.verdict])


def print_summary(
    console: Console,
    results: Results,
    folder: Path,
    case: Case | None = None,
    *,
    verbose: bool = True,
    bugs: Collection[str] = (),
) -> None:
    """`case` saves reading the history again, where there is one scenario.

    Unless `verbose`, detail is only for the scenarios that keep the run from being green, and for
    those that showed one of `bugs`, which are ids of the catalogue.
    """
    if results.changes:
        print_changes(console, results.changes, verbose=verbose)
    # The gravest come last, where the eye lands.
    scenarios = sorted(results.scenarios, key=lambda s: -VERDICTS.index(s.verdict))
    verbose = verbose or all(s.verdict == "skipped" for s in scenarios)
    detailed = scenarios if verbose else _detailed(scenarios, results, bugs)
    ids = {result.id for result in detailed}
    others = [result for result in scenarios if result.id not in ids]
    told: set[str] = set()
    for result in others:
        if (news := [note for note in result.notes if note not in told]) and not _built_in(result):
            told.update(news)
            _print_heading(console, [result])
            _print_lines(console, [("Measured", note) for note in news], "  ")
    for group in _alike(detailed, bugs, verbose=verbose):
        _print_heading(console, group)
        if len(group) > 1:
            _print_logs(console, group[0], folder)
            _print_shared(console, group, results.cluster)
        else:
            _print_details(console, group[0], results.cluster, folder, case)
    console.print()
    _print_lines(console, (wording.coverage if verbose else brief.coverage)(scenarios), style="dim")
    _print_lines(console, brief.remarks(others))
    _print_lines(console, [("Note", note) for note in wording.run_notes(results)], style="yellow")
    if results.cluster.context and (verbose or results.cluster.provider == "existing"):
        _print_lines(console, [("On", wording.cluster_name(results.cluster))], style="dim")
    if (others or len(scenarios) > 1) and not results.changes:
        _print_bugs(console, brief.bug_lines(scenarios), scenarios, verbose=verbose)
    _print_lines(console, brief.injected(scenarios), style="yellow")
    worst = STYLES[scenarios[-1].verdict] if scenarios else ""
    outcome = wording.totals(scenarios) or "No scenarios"
    console.print(plain(outcome, worst), plain(f"on {wording.describe_cluster(results.cluster)}"))
    if results.changes:
        tone = {0: "pass", 1: "fail"}.get(exit_code(results), "inconclusive")
        console.print(plain(one_line(changes.headline(results.changes)), STYLES[tone]))
    console.print(plain(f"Report: {folder / INDEX}"))


def print_changes(console: Console, found: Changes, *, verbose: bool, title: str = "") -> None:
    console.print()
    console.print(plain(one_line(f"{title}{changes.headline(found)}"), "bold"))
    for section in changes.sections(found):
        hidden = section.quiet and not verbose and len(section.items) > MAX_UNASKED
        count = f" {len(section.items)}, which -v and the report list" * hidden
        console.print(plain(f"{section.heading}:{count}", STYLES[section.tone]))
        for item in () if hidden else section.items:
            console.print(plain(f"  {one_line(': '.join(filter(None, item[:2])), 1000)}"))
            for detail in item.details if verbose or not section.quiet else ():
                console.print(plain(f"    {one_line(detail, 1000)}", "dim"))


def _print_bugs(
    console: Console, lines: list[str], scenarios: list[ScenarioResult], *, verbose: bool
) -> None:
    if len(lines) > MAX_UNASKED and not verbose:
        console.print(
            plain(f"{brief.bug_count(scenarios)}. -v and the report list them.", "yellow")
        )
    elif lines:
        hint = " (-v shows the findings)" * (not verbose)
        console.print(plain(f"Known bugs and pitfalls seen{hint}:", "bold"))
        for line in lines:
            console.print(plain(f"  {line[:4000]}".replace("\n", " "), "yellow"))


def _detailed(
    scenarios: list[ScenarioResult], results: Results, bugs: Collection[str]
) -> list[ScenarioResult]:
    red = [result for result in scenarios if results.is_red(result)]
    if results.changes and len(red) > MAX_UNASKED:
        # The changes have named each known bug that is new, and its scenarios would bury them.
        red = [result for result in red if result.verdict == "fail" or result.xpass]
    ids = {result.id for result in red}
    return [s for s in scenarios if s.id in ids or s.verdict == "inconclusive" or _shows(s, bugs)]


def _shows(result: ScenarioResult, bugs: Collection[str]) -> bool:
    return any(bug in bugs for f in (*result.findings, *result.pitfalls) for bug in f.standing.bugs)


def _built_in(result: ScenarioResult) -> bool:
    """What a user's own scenario or manifest measured is what they ran it for."""
    return result.id.startswith("suites/test_")


def _alike(
    scenarios: list[ScenarioResult], bugs: Collection[str], *, verbose: bool
) -> Iterable[list[ScenarioResult]]:
    """Those with nothing to tell but the same reasons are told together.

    Unless `verbose`, so are all that one cause, such as a busy machine, left inconclusive.
    """
    groups: dict[object, list[ScenarioResult]] = defaultdict(list)
    for result in scenarios:
        said = (result.findings, result.undecided, result.pitfalls, result.notes, result.warnings)
        shared = result.reasons and result.reasons[0].code in ONE_CAUSE
        if shared and result.verdict == "inconclusive" and not (verbose or _shows(result, bugs)):
            groups[result.reasons[0].code, bool(result.attempts)].append(result)
        elif any(said) or result.attempts:
            groups[result.id].append(result)
        elif result.reasons:
            groups[result.verdict, result.reasons].append(result)
    return groups.values()


def _print_heading(console: Console, group: list[ScenarioResult]) -> None:
    console.print()
    for result in group:
        console.print(verdict_label(result), plain(one_line(result.id), "bold"))


def _print_lines(
    console: Console, lines: Iterable[tuple[str, str]], indent: str = "", style: str = ""
) -> None:
    for label, text in lines:
        console.print(plain(f"{indent}{label}: {one_line(text, 1000)}", style))


def _print_shared(console: Console, group: list[ScenarioResult], cluster: ClusterInfo) -> None:
    if group[0].verdict != "inconclusive":
        _print_lines(console, wording.why_and_next(group[0], cluster), "  ")
        return
    advice = advise(group[0], cluster, *group[1:])
    lines = [*(("Why", why) for why in advice.why), ("Next, for the first", advice.next)]
    _print_lines(console, lines, "  ")


def _print_details(
    console: Console, result: ScenarioResult, cluster: ClusterInfo, folder: Path, case: Case | None
) -> None:
    if not case and result.history and (result.findings or result.undecided):
        with suppress(PodtruthError):
            case = Case(Replay(read_history(folder / result.history)))
    undecided = [f for f in wording.gravest_first(result) if f.standing.reason]
    groups = by_standing([*wording.telling(result), *undecided, *result.pitfalls])
    for group in groups:
        # The moments are for the gravest sort of finding, which lesser ones must not bury.
        leads = group.standing == groups[0].standing and group.standing != "pitfall"
        _print_standing(console, group)
        _print_findings(console, group, case, with_moments=leads)
    _print_logs(console, result, folder)
    if result.bundle:
        console.print(plain(f"  Bundle: {folder / result.bundle}", "dim"))
    lines = [
        *(("Warning", warning) for warning in result.warnings),
        *(("Measured", note) for note in result.notes),
        *(
            ("An earlier run was inconclusive", r.text)
            for a in result.attempts[-1:]
            for r in a.reasons[:1]
            if r not in result.reasons
        ),
        *wording.why_and_next(result, cluster),
    ]
    _print_lines(console, lines, "  ")


def _print_logs(console: Console, result: ScenarioResult, folder: Path) -> None:
    if result.log:
        if result.verdict != "pass" and (error := first_error(folder / result.log)):
            console.print(plain(f"  The operator's first error: {one_line(error)}"))
        console.print(plain(f"  The operator's log: {folder / result.log}", "dim"))
    for number, attempt in enumerate(result.attempts, 1):
        if attempt.log:
            console.print(plain(f"  Its log in attempt {number}: {folder / attempt.log}", "dim"))


def _print_standing(console: Console, group: Group) -> None:
    """The heading of a group's findings. It is in words, since a log has no colour to tell by."""
    if group.standing == "new":
        console.print(plain(f"  New: {UNEXPLAINED}", STYLES["fail"]))
    elif not group.bugs:
        console.print(plain(f"  {LABELS[group.standing]}:", "magenta"))
    for cited in group.bugs:
        label = "Pitfall" if group.standing == "pitfall" else "Known"
        console.print(plain(f"  {label}: {cited.title or cited.id} ({cited.address})", "yellow"))


def _print_findings(
    console: Console, group: Group, case: Case | None, *, with_moments: bool
) -> None:
    shown = [
        replace(first, repeats=first.repeats + sum(1 + other.repeats for other in others))
        for first, others in folded(group.findings)
    ]
    most = MAX_UNDECIDED if group.standing == "undecided" else MAX_FINDINGS
    style = {"new": "red", "known": ""}.get(group.standing, "dim")
    for findings in moments.by_workload(case, shown[:most]):
        for finding in sorted(findings, key=shown.index):
            text = plain(f"    {one_line(finding.message)}", style)
            console.print(text, plain(_tags(finding), "dim"))
        blames = (wording.blame(f) for f in findings if f.standing.name == "new")
        for blame in [*filter(None, dict.fromkeys(blames))][:2]:
            console.print(plain(f"    {one_line(blame[0].upper() + blame[1:])}."))
        for moment in moments.around(case, findings) if case and with_moments else ():
            console.print(plain(f"      {moment}", "" if moment.marked else "dim"))
    if more := sum(1 + finding.repeats for finding in shown[most:]):
        console.print(plain(f"    The report has {more} more.", "dim"))
    for cited in group.bugs:
        # Where it takes several bugs to explain the findings, each line says whose it is.
        whose = f" ({cited.id})" if len(group.bugs) > 1 else ""
        lines = {"Fixed in": cited.releases, "Workaround": cited.advice}
        _print_lines(console, [(k + whose, text) for k, text in lines.items() if text], "    ")
        if cited.related:
            console.print(plain(f"    Related{whose}: {' '.join(cited.related)}", "dim"))


def _tags(finding: Finding) -> str:
    tags = [finding.rule]
    if finding.injected:
        tags.append("injected")
    if finding.polled is not None and finding.rule != "deadlock":
        tags.append("polling saw it" if finding.polled else "polling missed it")
    if finding.repeats:
        tags.append(f"and {finding.repeats} more times")
    return f"[{', '.join(tags)}]"
