"""The plain text that every report shares."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from podtruth.check.coverage import Judged
from podtruth.check.finding import Finding
from podtruth.check.result import VERDICTS, Granted, Results, ScenarioResult
from podtruth.errors import UsageError
from podtruth.history.records import COLLECTOR, ClusterInfo
from podtruth.report.advice import advise
from podtruth.report.causes import causes
from podtruth.text import duration, plural, printable
from podtruth.versions import standing


def verdict_text(result: ScenarioResult, cluster: ClusterInfo) -> str:
    lines = [
        f"{f.message} (known: {f.standing.link})" if f.standing.link else _with_blame(f)
        for f in telling(result)
    ]
    return printable("\n".join([*lines, *(text for _, text in why_and_next(result, cluster))]))


def blame(finding: Finding) -> str:
    """Who is at fault, and where. Empty if nothing more is known than the finding says."""
    parts = [f"in the cell {finding.cell}"] if finding.cell else []
    if finding.controller:
        who = f"the {finding.controller} controller"
        who = "the garbage collector" if finding.controller == COLLECTOR else who
        who = f"the operator of {finding.kind}" if finding.group else who
        parts.append(
            f"{who} missed that {finding.missed}" if finding.missed else f"{who} is at fault"
        )
    return ", ".join(parts)


def _with_blame(finding: Finding) -> str:
    return f"{finding.message} ({text})" if (text := blame(finding)) else finding.message


def why_and_next(result: ScenarioResult, cluster: ClusterInfo) -> list[tuple[str, str]]:
    """A label and a line for each reason and, if it is inconclusive, for what to try."""
    if result.verdict != "inconclusive":
        # A doubt is not why a scenario failed, and must not read as if it were.
        label = "Why" if result.verdict == "skipped" else "Also in doubt"
        return [(label, cause.text + cause.tally) for cause in causes(result)]
    advice = advise(result, cluster)
    return [*(("Why", sentence) for sentence in advice.why), ("Next", advice.next)]


def totals(scenarios: Iterable[ScenarioResult]) -> str:
    counts = Counter("xfail" if s.xfail else "xpass" if s.xpass else s.verdict for s in scenarios)
    words = ("xpass", *VERDICTS, "xfail")
    return ", ".join(f"{counts[word]} {word}" for word in words if counts[word])


def describe_cluster(cluster: ClusterInfo) -> str:
    own = (
        f" (controller manager {cluster.controller_version})" if cluster.controller_version else ""
    )
    own += f" upgraded to {cluster.upgrade_to}" if cluster.upgrade_to else ""
    return f"Kubernetes {cluster.version}{own}, {cluster.provider}, with {cluster.nodes} nodes"


def run_notes(results: Results) -> tuple[str, ...]:
    note = None
    with suppress(UsageError):  # a cluster that never started has only the version asked for
        note = standing(results.cluster.controllers)
    return tuple(dict.fromkeys(filter(None, (*results.notes, note))))


def cluster_name(cluster: ClusterInfo) -> str:
    place = f" at {cluster.server}" if cluster.server else ""
    return f"cluster {cluster.name}{place}, context {cluster.context}"


def coverage(scenarios: Sequence[ScenarioResult]) -> list[tuple[str, str]]:
    """A label and a line for each kind judged, each cause of grace and all that was not judged."""
    kinds: dict[str, list[Judged]] = defaultdict(list)
    left_out: Counter[tuple[str, str]] = Counter()
    for result in scenarios:
        for judged in result.judged:
            kinds[judged.kind].append(judged)
        for item in result.not_judged:
            left_out[item.what, item.reason] += item.count
    lines = []
    for kind, parts in sorted(kinds.items()):
        total = sum(parts[1:], parts[0])
        name = kind if total.objects == 1 else plural(kind)
        what = f"{total.objects} {name} for {duration(total.seconds)}"
        lines.append(("Judged", f"{what} ({', '.join(total.fields)})"))
    graces: dict[str, list[Granted]] = defaultdict(list)
    for grace in (grace for result in scenarios for grace in result.graces):
        graces[grace.cause].append(grace)
    for cause, alike in graces.items():
        grace = max(alike, key=lambda one: one.seconds)
        text = f"{grace.subject}, for {duration(grace.seconds)} from {grace.start:g} s: {cause}"
        lines.append(("Grace", text + f" (the longest of {len(alike)})" * (len(alike) > 1)))
    uncounted: dict[str, dict[str, None]] = defaultdict(dict)
    for (what, reason), count in left_out.items():
        if count:
            lines.append(("Not judged", f"{what} ({count}): {reason}"))
        else:
            uncounted[reason] |= dict.fromkeys(what.split(", "))
    return lines + [("Not judged", f"{', '.join(all_)}: {why}") for why, all_ in uncounted.items()]


def gravest_first(result: ScenarioResult) -> list[Finding]:
    """New before known before undecided.

    Among those, harm comes first: a crash, and then the step that went furthest past a limit. The
    rest go by how plain they are to see, and then by how long they lasted.
    """
    findings = [*result.findings, *result.undecided]
    claimed = {(f.uid, f.field) for f in findings if f.rule == "claim"}
    return sorted(
        findings,
        key=lambda f: (
            f.standing.reason is not None,
            f.standing.link is not None,
            f.rule != "crash",
            -abs((f.reached or 0) - (f.limit or 0)),
            f.rule == "claim",
            f.reported is None,
            (f.uid, f.field) not in claimed,  # the scenario is about the fields that it claims
            -f.size,
            -round(f.seconds),  # so that a few milliseconds do not reorder two runs' findings
        ),
    )


def telling(result: ScenarioResult) -> list[Finding]:
    """The findings, unknown ones first, less the claims that only say a rule's numbers again."""
    said = {(f.uid, f.field, f.reported, f.truth) for f in result.findings if f.rule == "stale"}
    return [
        f
        for f in gravest_first(result)
        if not f.standing.reason
        and (
            f.rule != "claim"
            or not f.standing.link
            or (f.uid, f.field, f.reported, f.truth) not in said
        )
    ]
