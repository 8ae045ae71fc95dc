"""summary.md: a run in a few lines, for a CI job summary."""

from podtruth.check.result import VERDICTS, Results, ScenarioResult
from podtruth.history.records import ClusterInfo
from podtruth.report import markdown
from podtruth.report.advice import advise
from podtruth.report.wording import describe_cluster, telling, totals

# GitHub drops a job summary of over 1 MiB.
MAX_ROWS = 300


def render_summary(results: Results) -> str:
    notable = [s for s in results.scenarios if s.verdict != "pass" or s.warnings]
    notable.sort(key=lambda s: VERDICTS.index(s.verdict))
    parts = [
        f"## podtruth: {totals(results.scenarios) or 'no scenarios'}",
        markdown.code(describe_cluster(results.cluster)),
        *map(markdown.code, results.notes),
    ]
    if notable:
        rows = [_row(result, results.cluster) for result in notable[:MAX_ROWS]]
        parts.append(markdown.table(["Verdict", "Scenario", "What happened", "Upstream"], rows))
    if len(notable) > MAX_ROWS:
        parts.append(f"{len(notable) - MAX_ROWS} more are in results.json.")
    return "\n\n".join(parts) + "\n"


def _row(result: ScenarioResult, cluster: ClusterInfo) -> list[str]:
    texts = [*(f.message for f in telling(result)), *map(str, result.reasons), *result.warnings]
    more = f" and {len(texts) - 1} more" if len(texts) > 1 else ""
    said = markdown.code(texts[0]) + more if texts else ""
    if result.verdict == "inconclusive":
        advice = advise(result, cluster)
        said = (
            f"{markdown.code(advice.why[0])}{more} {advice.step}: {markdown.code(advice.command)}"
        )
    urls = dict.fromkeys(f.standing.link for f in result.findings if f.standing.link)
    return [
        f"**{result.verdict}**" if result.verdict in ("fail", "inconclusive") else result.verdict,
        markdown.code(result.id.rpartition("::")[2]),
        said,
        " ".join(map(markdown.link, urls)),
    ]
