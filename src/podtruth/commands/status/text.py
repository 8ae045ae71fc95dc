"""The answers, for a terminal."""

from collections import Counter

from rich.console import Console

from podtruth.check.known.catalogue import entry
from podtruth.check.state import GRAVEST_FIRST
from podtruth.commands.status.answer import Answer, Report
from podtruth.report.terminal import plain
from podtruth.text import one_line

_STYLES = {"stuck": "bold red", "unknown": "magenta", "progressing": "yellow", "complete": "green"}
# Of the fields that agree, these are shown.
_HEADLINE = (
    *("replicas", "updatedReplicas", "readyReplicas", "availableReplicas", "Available"),
    *("desiredNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable"),
    *("active", "succeeded", "failed"),
)


def print_report(console: Console, report: Report) -> None:
    """The gravest come last, where the eye lands."""

    def gravity(one: Answer) -> tuple[bool, int]:
        return bool(one.findings), -GRAVEST_FIRST.index(one.state)

    for one in sorted(report.workloads, key=gravity):
        _print(console, one)
    console.print()
    for note in report.notes:
        console.print(plain(one_line(note), "dim"))
    counts = Counter(one.state for one in report.workloads)
    parts = [f"{counts[state]} {state}" for state in GRAVEST_FIRST if counts[state]]
    for text, count in (
        ("with a false status", sum(bool(one.findings) for one in report.workloads)),
        ("with a status in doubt", sum(bool(one.undecided) for one in report.workloads)),
    ):
        parts += [f"{count} {text}"] * bool(count)
    ending = "The time is up: " * report.timed_out + (", ".join(parts) or "nothing was judged")
    console.print(plain(ending, "bold"))


def _print(console: Console, one: Answer) -> None:
    def detail(label: str, text: str, style: str = "") -> None:
        console.print(plain(f"  {label + ':':10} {one_line(text, 1000)}", style))

    name = one_line(f"{one.kind} {one.namespace}/{one.name}")
    console.print(plain(f"{one.state.upper():12}", _STYLES[one.state]), plain(name, "bold"))
    shown = [p for p in one.fields if p.field in _HEADLINE or p.status != p.pods] or one.fields
    if shown:
        widths = [max(len(pair.status), len(pair.pods)) for pair in shown]
        for label, side in (("Status", "status"), ("Pods", "pods")):
            cells = (
                f"{p.field} {getattr(p, side):{n}}" for p, n in zip(shown, widths, strict=True)
            )
            console.print(plain(f"  {label + ':':10} {'  '.join(cells)}".rstrip(), "dim"))
    if one.cause:
        detail({"progressing": "Waiting", "complete": "Note"}.get(one.state, "Cause"), one.cause)
    if one.advice:
        detail("Next", one.advice)
    bugs = {}
    for label, findings in (
        ("False", one.findings),
        ("In doubt", one.undecided),
        ("Pitfall", one.pitfalls),
    ):
        for finding in findings:
            doubt = f" ({finding.standing.reason})" if finding.standing.reason else ""
            detail(label, finding.message + doubt, "red" if label == "False" else "")
            bugs[finding.bug] = finding.standing.link
    for bug_id, link in bugs.items():
        if bug := entry(bug_id):
            detail("Known", f"{bug.title} ({link}). {bug.workaround}", "yellow")
        elif bug_id:
            detail("Known", f"{bug_id} ({link})", "yellow")
