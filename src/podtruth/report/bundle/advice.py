"""The first paragraph of issue.md: whether to send the rest, and where."""

from podtruth.check.case import Case
from podtruth.history.records import DEFAULT_BUDGET
from podtruth.report import markdown
from podtruth.report.bundle.seen import controller_versions, is_local_build, listed
from podtruth.report.bundle.topic import Topic
from podtruth.text import duration
from podtruth.versions import NEWEST_TESTED, Version

NEW_ISSUE = "https://github.com/kubernetes/kubernetes/issues/new?template=bug-report.yaml"
_ATTACH = "Attach `timeline.png` and the zip."


def advice(case: Case, topic: Topic) -> str:
    if reason := _reason_to_hold(case, topic):
        return reason
    if topic.report:
        return f"{_for_comment(topic, markdown.link(topic.report))} {_ATTACH}"
    first = ""
    if not topic.bug and not case.replay.header.showed_again:
        first = "This bundle shows one run. Go on only if it shows again, as with `--repeat 5`. "
    if topic.lead.group:
        return (
            f"{first}{markdown.code(topic.lead.key)} is a custom kind, so file what is below the "
            f"line with the project of its operator, and not with Kubernetes. {_ATTACH}"
        )
    version = Version.parse(controller_versions(case, topic.lead)[-1])
    if version[:2] < NEWEST_TESTED[:2]:
        first += "This is an older release, so see whether the newest has it too. "
    return (
        f"{first}podtruth has no link to a report of this bug. Search the issues first. Then open "
        f"{markdown.link(NEW_ISSUE, 'a bug report')}, and paste the title and each section below. "
        f"{_ATTACH}"
    )


def _for_comment(topic: Topic, link: str) -> str:
    paste = f"paste what is below the line as a comment on {link}."
    if topic.is_own_check:
        return (
            "Only the scenario's own check failed, so this is no proof of a bug. If that check "
            f"says just what the issue expects, {paste}"
        )
    if not topic.bug or topic.only_resembles:
        return f"Compare this with what the issue reports. If it is the same, {paste}"
    if topic.bug.fixed and not topic.triaged:
        return (
            f"This bug has been reported, and is fixed in {listed(topic.bug.fixed)}, so the remedy "
            f"is to upgrade. Only to ask for a backport, {paste}"
        )
    return f"This bug has been reported. To add to that, {paste}"


def _reason_to_hold(case: Case, topic: Topic) -> str:
    """Why a maintainer would close it, and what to do instead. Empty if nothing speaks against."""
    header, bug = case.replay.header, topic.bug
    if header.showed_again is False:
        return (
            "Do not send this yet: it did not show again when its scenario was run again. It may "
            "be a race, or this machine's doing. Try `--repeat 20` on a quiet machine, and use a "
            "bundle of that run if it shows more than once."
        )
    if not bug and _is_ordinary_lag(topic):
        return (
            f"Do not send this: the status came right within {duration(DEFAULT_BUDGET)}, which is "
            "ordinary lag. Run it again without `--budget`."
        )
    if topic.triaged:
        return ""
    if topic.is_own_check:
        return (
            "Do not file this: what failed is the scenario's own `assert`, claim or opt-in rule, "
            "which may itself be wrong. Compare it with `timeline.html`, and with what the "
            "documentation promises. If an issue describes this, name it with `--issue`."
        )
    if bug and bug.pitfall:
        return (
            "Kubernetes does this on purpose, so it is not a bug to file. What is below the line "
            "may help to ask for a change, or for clearer documentation."
        )
    if bug and bug.fixed and not topic.report:
        return f"Do not file this: it is fixed in {listed(bug.fixed)}, so the remedy is to upgrade."
    if not bug and is_local_build(header) and not topic.lead.group:
        return (
            "Do not file this yet: it was seen on a local build. Run it without `--binaries`. If "
            "no release has it, take what is below the line to the change that you built."
        )
    return ""


def _is_ordinary_lag(topic: Topic) -> bool:
    """Only an allowed lag below the default makes a finding of so short a delay."""
    return all(
        f.rule == "stale" and f.recovered and f.seconds < DEFAULT_BUDGET for f in topic.findings
    )
