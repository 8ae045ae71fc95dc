"""issue.md: a report under the headings of Kubernetes' bug template, or a comment for an issue."""

import re
from textwrap import indent

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.known.catalogue import entry
from podtruth.check.known.entry import UNREPORTED, Bug
from podtruth.check.result import ScenarioResult
from podtruth.check.rules import RULES
from podtruth.history.records import Crash
from podtruth.model.custom.keeping import path_of_field
from podtruth.model.lag import Lag
from podtruth.report import markdown, moments
from podtruth.report.bundle.lead import lead_findings
from podtruth.report.bundle.repro import NEEDS_PODTRUTH, Recipe, podtruth_command
from podtruth.report.bundle.steps import Step
from podtruth.report.wording import blame, describe_cluster
from podtruth.text import one_line

MAX_OBJECTS = 3
MAX_FINDINGS = 6  # an object
# GitHub takes 65,536 characters, and the title of an issue 256.
MAX_STORY, MAX_STEPS, MAX_TEXT, MAX_TITLE = 8_000, 20_000, 2_000, 200

NEW_ISSUE = "https://github.com/kubernetes/kubernetes/issues/new?template=bug-report.yaml"
_SIGS = {"Service": "network", "ResourceQuota": "api-machinery", "Pod": "node"}


def render_issue(case: Case, result: ScenarioResult, recipe: Recipe) -> str:
    findings = lead_findings(case, result)
    lead = findings[0]
    # A user's own entry may have the id of one of ours.
    bug = bug if (bug := entry(lead.bug)) and lead.standing.link == bug.link else None
    happened = _happened(case, findings)
    expected = _expected(case, findings)
    steps, versions = _reproduction(case, recipe), _versions(case)
    if report := _report(lead, bug):
        where = f"Paste what is below the line as a comment on {markdown.link(report)}."
        sections = {
            "What happened": happened,
            "What should have happened": expected,
            "How to reproduce it": steps,
            "Version": [*versions[0], *versions[1], _method(case)],
        }
        opening = f"This also happens on {markdown.code(f'v{case.replay.header.cluster.version}')}."
        return _document(f"This bug has been reported. {where}", [opening], sections)

    sections = {
        "What happened?": happened,
        "What did you expect to happen?": expected,
        "How can we reproduce it (as minimally and precisely as possible)?": steps,
        "Anything else we need to know?": [*_background(bug), _method(case), *_sig(lead)],
        "Kubernetes version": versions[0],
        "Cloud provider": versions[1],
    }
    title = bug.title if bug else markdown.code(one_line(lead.message, MAX_TITLE))
    return _document(_advice(lead, bug), [f"# {title}"], sections)


def _document(advice: str, opening: list[str], sections: dict[str, list[str]]) -> str:
    parts = [f"{advice} Attach `timeline.png` and the zip.", "---", *opening]
    for title, paragraphs in sections.items():
        parts += [f"### {title}", *paragraphs]
    return "\n\n".join(parts) + "\n"


def _report(lead: Finding, bug: Bug | None) -> str | None:
    if bug:
        return bug.url if bug.status == "reported" else None
    address = lead.standing.link or UNREPORTED
    return one_line(address) if address.startswith("http") and not _is_source(address) else None


def _is_source(address: str) -> bool:
    return bool(re.match(r"https://github\.com/[^/]+/[^/]+/blob/", address))


def _advice(lead: Finding, bug: Bug | None) -> str:
    if lead.group:
        return (
            f"{markdown.code(lead.key)} is a custom kind, so file what is below the line with the "
            "project of its operator, and not with Kubernetes."
        )
    if bug and bug.pitfall:
        return (
            "Kubernetes does this on purpose, so it is not a bug to file. What is below the line "
            "may help to ask for a change, or for clearer documentation."
        )
    fixed = ""
    if bug and bug.fixed:
        fixed = f" Releases from {bug.fixed[0]} on do not have it, so a report may not be needed."
    return (
        f"podtruth has no link to a report of this bug.{fixed} Search the issues first. Then open "
        f"{markdown.link(NEW_ISSUE, 'a bug report')}, and paste the title and each section below."
    )


def _happened(case: Case, findings: list[Finding]) -> list[str]:
    groups = moments.by_workload(case, findings)
    parts = []
    for group in groups[:MAX_OBJECTS]:
        sentences = [one_line(finding.message) for finding in group[:MAX_FINDINGS]]
        sentences += [*filter(None, dict.fromkeys(one_line(blame(f)) for f in group))][:1]
        story = "\n".join([*sentences, "", *map(str, moments.around(case, group))])
        parts.append(_block(story, MAX_STORY))
    if more := len(groups[MAX_OBJECTS:]):
        parts.append(f"`timeline.html` in the zip shows the same for {more} more.")
    return parts + [_block(crash.trace, MAX_TEXT) for crash in case.replay.records(Crash)[:1]]


def _expected(case: Case, findings: list[Finding]) -> list[str]:
    promise = case.replay.header.promise
    wanted = dict.fromkeys(_expectation(case, f) for f in findings[:MAX_FINDINGS])
    return [*[_block(promise, MAX_TEXT)] * bool(promise), "\n".join(f"- {w}" for w in wanted)]


def _expectation(case: Case, finding: Finding) -> str:
    if finding.truth is None:
        return RULES.get(finding.rule, RULES["claim"]).promise
    lag, meaning = case.lag_of(finding.uid, finding.field), case.meaning(finding.uid, finding.field)
    field = markdown.code(path_of_field(finding.field or "", meaning))
    when = f"within {lag}" if finding.rule in ("stale", "claim") else "in that write"
    subject = markdown.code(f"{finding.key} {finding.name}")
    return f"{field} of {subject} should say {meaning.show(finding.truth)} {when}."


def _reproduction(case: Case, recipe: Recipe) -> list[str]:
    finding, steps, check = recipe.finding, recipe.steps, recipe.check
    if steps:
        look = f"Watch {finding.key} {finding.name}" if finding.name else "Watch the namespace"
        look += "." if finding.kind == "Pod" else " and its pods."
        look += f" In this run, {check.wrong}." if check else ""
        steps = [*steps, Step(finding.at, look, (), kubectl=check.look if check else "")]
    parts = [_listing(steps)] if steps else []
    if check:
        about = (
            "`repro.sh` in the attached zip takes these steps with kubectl, in a new namespace, "
            "and exits with 1 if the bug showed."
        )
        parts += [
            " ".join([about, *map(_escaped, recipe.outside)]),
            markdown.block("sh repro.sh YOUR_CONTEXT", "sh"),
            "podtruth does the same on a control plane of its own:",
        ]
    else:
        parts.append(f"{NEEDS_PODTRUTH} {_escaped(recipe.obstacle)}. With podtruth:")
    return [*parts, _block(podtruth_command(case.replay, finding.cell), MAX_TEXT, "sh")]


def _listing(steps: list[Step]) -> str:
    """A step that only repeats the one before it is counted, and not listed."""
    items: list[Step] = []
    for step in steps:
        last = items[-1] if items else None
        if last and last._replace(t=step.t, times=step.times) == step:
            items[-1] = last._replace(times=last.times + step.times)
        else:
            items.append(step)
    text = ""
    for number, step in enumerate(items, 1):
        words = [] if step.obvious else [_escaped(step.text)]
        if step.kubectl:
            words.append(markdown.code(one_line(step.kubectl, MAX_TEXT)))
        if step.times > 1:
            words.append(f"Do this {step.times} times.")
        if step.left_out:
            names = ", ".join(map(markdown.code, step.left_out))
            words.append(f"Left out, since it may be private: {names}.")
        item = f"{number}. {' '.join(words)}\n"
        if step.manifest:
            margin = " " * len(f"{number}. ")
            item += f"\n{indent(markdown.block(step.manifest, 'yaml'), margin)}\n\n"
        if len(text) + len(item) > MAX_STEPS:
            return f"{text}\nThe other steps are too long to show. The zip has them all."
        text += item
    return text.rstrip()


def _escaped(sentence: str) -> str:
    """Plain words stay as they are. From the first that could be markup, the rest is code."""
    line = one_line(sentence, MAX_TEXT)
    plain = re.match(r"(?:(?!www\.|GH-\d)[A-Za-z0-9,'=/.-]+:?(?: |$))*", line)
    end = plain.end() if plain else 0
    rest = line[end:].removesuffix(".")
    return line[:end] + markdown.code(rest) + line[end + len(rest) :] if rest else line


def _block(text: str, limit: int, language: str = "text") -> str:
    block = markdown.block(text, language)
    # A text that is full of backticks has fences that are as long as itself.
    return block if len(block) <= limit else markdown.block(f"{text[: limit // 4]}...", language)


def _background(bug: Bug | None) -> list[str]:
    if bug is None:
        return []
    parts = []
    if bug.pitfall and bug.url:
        parts.append(f"Kubernetes does this on purpose. See {_labelled(bug.url)}.")
    if bug.introduced:
        parts.append(f"It began in {', '.join(bug.introduced)}.")
    if bug.related:
        parts.append(f"Related: {', '.join(map(_labelled, bug.related))}")
    return parts + [f"Workaround: {bug.workaround}"] * bool(bug.workaround)


def _labelled(address: str) -> str:
    label = f"the source, {address.rpartition('/')[2]}" if _is_source(address) else ""
    return markdown.link(address, label)


def _method(case: Case) -> str:
    return (
        "podtruth recorded every write to these objects, and compared each status with the pods. "
        f"It allows a status to lag by {Lag.allowed_in(case.replay.header)}. `timeline.html` "
        "shows the whole "
        "recording, and `podtruth check` judges the zip again with no cluster."
    )


def _sig(lead: Finding) -> list[str]:
    sig = "api-machinery" if lead.rule == "cascade" else _SIGS.get(lead.kind, "apps")
    return [] if lead.group else [f"/sig {sig}"]


def _versions(case: Case) -> tuple[list[str], list[str]]:
    """The template's two sections about the cluster."""
    cluster = case.replay.header.cluster
    version = f"Server Version: v{cluster.version}"
    if cluster.flags:
        version += f"\nkube-controller-manager {' '.join(cluster.flags)}"
    provider = [markdown.code(describe_cluster(cluster))]
    if cluster.nodes == "simulated":
        provider.append("The control plane was real, and podtruth played the kubelets.")
    return [_block(version, MAX_TEXT)], provider
