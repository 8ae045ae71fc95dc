"""summary.md: a run in a few lines, for a CI job summary."""

from collections.abc import Iterator, Sequence

from podtruth.check.baseline.changes import Changes
from podtruth.check.result import VERDICTS, Results, ScenarioResult
from podtruth.history.records import ClusterInfo
from podtruth.report import changes, markdown
from podtruth.report.advice import advise
from podtruth.report.pages.text import is_web_address
from podtruth.report.rates import rates
from podtruth.report.standings import UNEXPLAINED, by_standing
from podtruth.report.wording import describe_cluster, telling, totals

# GitHub drops a job summary of over 1 MiB.
MAX_ROWS = 300


def render_summary(results: Results) -> str:
    notable = [s for s in results.scenarios if s.verdict != "pass" or s.warnings or s.xpass]
    notable.sort(key=lambda s: VERDICTS.index(s.verdict))
    if results.changes:  # which has told of the known bugs
        notable = [s for s in notable if s.verdict == "inconclusive" or results.is_red(s)]
    parts = [
        *(render_changes(results.changes) if results.changes else ()),
        f"## podtruth: {totals(results.scenarios) or 'no scenarios'}",
        markdown.code(describe_cluster(results.cluster)),
        *map(markdown.code, results.notes),
    ]
    if repeated := rates(results.scenarios)[:MAX_ROWS]:
        rows = [[markdown.code(rate.scenario.rpartition("::")[2]), str(rate)] for rate in repeated]
        parts.append(markdown.table(["Scenario", "Rate"], rows))
    if rows := [row for result in notable for row in _rows(result, results.cluster)]:
        heading = ["Verdict", "Scenario", "What happened", "Upstream"]
        parts.append(markdown.table(heading, rows[:MAX_ROWS]))
    if len(rows) > MAX_ROWS:
        parts.append(f"{len(rows) - MAX_ROWS} more are in results.json.")
    return "\n\n".join(parts) + "\n"


def render_changes(found: Changes, title: str = "podtruth") -> Iterator[str]:
    yield f"## {title}: {changes.counts(found)}"
    yield f"Against the baseline: {markdown.code(found.baseline)}"
    for section in changes.sections(found):
        lines = "\n".join(map(_item, section.items[:MAX_ROWS]))
        heading = f"{section.heading} ({len(section.items)})"
        if section.quiet:
            yield f"<details><summary>{heading}</summary>\n\n{lines}\n\n</details>"
        else:
            yield f"### {heading}\n\n{lines}"


def _item(item: changes.Item) -> str:
    words = [markdown.code(text) for text in item[:2] if text]
    words += [markdown.link(item.link)] if is_web_address(item.link) else []
    return "\n".join([f"- {' '.join(words)}", *(f"  - {markdown.code(d)}" for d in item.details)])


def _rows(result: ScenarioResult, cluster: ClusterInfo) -> Iterator[list[str]]:
    """A row for what is new or in doubt, and one for each known bug, which alone has its link."""
    word = totals([result]).removeprefix("1 ")
    verdict = f"**{word}**" if word in ("fail", "inconclusive", "xpass") else word
    name = markdown.code(result.id.rpartition("::")[2])
    groups = by_standing(telling(result))
    if result.verdict == "inconclusive":
        advice = advise(result, cluster)
        said = f"{_first(advice.why)} {advice.step}: {markdown.code(advice.command)}"
        yield [verdict, name, said, ""]
    elif not groups:
        yield [verdict, name, _first([*map(str, result.reasons), *result.warnings]), ""]
    for group in groups:
        said = _first([finding.message for finding in group.findings])
        links = " ".join(markdown.link(bug.address) for bug in group.bugs)
        if group.standing == "new":
            yield [verdict, name, f"**New:** {said}", UNEXPLAINED]
        else:
            yield [verdict if result.verdict == "known" else "also known", name, said, links]


def _first(texts: Sequence[str]) -> str:
    more = f" and {len(texts) - 1} more" if len(texts) > 1 else ""
    return markdown.code(texts[0]) + more if texts else ""
