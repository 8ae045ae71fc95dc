"""issue.md: a report under the headings of Kubernetes' bug template, or a comment for an issue."""

import re
from textwrap import indent

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.result import ScenarioResult
from podtruth.check.rules import RULES
from podtruth.history.records import Crash
from podtruth.model.custom.keeping import path_of_field
from podtruth.model.lag import Lag
from podtruth.report import markdown, moments
from podtruth.report.bundle.advice import advice
from podtruth.report.bundle.repro import NEEDS_PODTRUTH, Recipe, podtruth_command
from podtruth.report.bundle.seen import conditions, releases, seen_on, version_lines
from podtruth.report.bundle.steps import Step
from podtruth.report.bundle.topic import Topic, is_source, topic_of
from podtruth.report.wording import blame
from podtruth.text import duration, one_line

MAX_OBJECTS = 3
MAX_LINKS = 10
MAX_FINDINGS = 6  # an object
# GitHub takes 65,536 characters, and the title of an issue 256.
MAX_STORY, MAX_STEPS, MAX_TEXT, MAX_TITLE = 8_000, 20_000, 2_000, 200

_SIGS = {"Service": "network", "ResourceQuota": "api-machinery", "Pod": "node"}


def render_issue(case: Case, result: ScenarioResult, recipe: Recipe) -> str:
    topic = topic_of(case, result)
    lead, bug = topic.lead, topic.bug
    happened = [*_harm(topic), *_happened(case, topic.findings), *conditions(case, topic)]
    expected = _expected(case, topic.findings)
    steps, versions = _reproduction(case, recipe), _versions(case, lead)
    if topic.report:
        sections = {
            "What happened": happened,
            "What should have happened": expected,
            "Cause": _background(case, topic),
            "How to reproduce it": steps,
            "Version": [*versions[0], *versions[1], _method(case)],
        }
        return _document(advice(case, topic), [_opening(case, topic)], sections)

    sections = {
        "What happened?": happened,
        "What did you expect to happen?": expected,
        "How can we reproduce it (as minimally and precisely as possible)?": steps,
        "Anything else we need to know?": [*_background(case, topic), _method(case), *_sig(topic)],
        "Kubernetes version": versions[0],
        "Cloud provider": versions[1],
    }
    title = _said(topic, bug.title) if bug else markdown.code(one_line(lead.headline, MAX_TITLE))
    return _document(advice(case, topic), [f"# {title}"], sections)


def _document(first: str, opening: list[str], sections: dict[str, list[str]]) -> str:
    parts = [first, "---", *opening]
    for title, paragraphs in sections.items():
        if paragraphs:
            parts += [f"### {title}", *paragraphs]
    return "\n\n".join(parts) + "\n"


def _opening(case: Case, topic: Topic) -> str:
    """Only an entry with the issue's own address shows that this is the issue's bug."""
    where = seen_on(case, topic.lead)
    if topic.bug and not topic.only_resembles:
        return f"This also happens on {where}."
    if topic.is_own_check:
        return f"A scenario for this issue failed a check of its own on {where}."
    text = f"A scenario for this issue showed the following on {where}."
    if bug := topic.bug:
        address = _labelled(bug.url) if bug.url else "which has no report"
        text += (
            f" It looks like podtruth's entry {markdown.code(bug.id)} ({address}): "
            f"{_said(topic, bug.title)}."
        )
    return f"{text} podtruth cannot tell whether that is what this issue reports."


def _said(topic: Topic, text: str) -> str:
    """Our own entries are Markdown. A user's come with the history, which may be a stranger's."""
    return _escaped(text) if topic.is_own_entry else text


def _harm(topic: Topic) -> list[str]:
    if not (topic.bug and topic.bug.harm) or topic.only_resembles:
        return []
    return [f"**What this bug can do:** {_said(topic, topic.bug.harm)}", "This run showed:"]


def _happened(case: Case, findings: list[Finding]) -> list[str]:
    groups = moments.by_workload(case, findings)
    parts = []
    for group in groups[:MAX_OBJECTS]:
        sentences = [one_line(_sentence(finding)) for finding in _distinct(group)[:MAX_FINDINGS]]
        story = "\n".join([*sentences, "", *map(str, moments.around(case, group))])
        parts.append(_block(story, MAX_STORY))
    if more := len(groups[MAX_OBJECTS:]):
        parts.append(f"`timeline.html` in the zip shows the same for {more} more.")
    return parts + [_block(crash.trace, MAX_TEXT) for crash in case.replay.records(Crash)[:1]]


def _expected(case: Case, findings: list[Finding]) -> list[str]:
    promise = case.replay.header.promise
    wanted = dict.fromkeys(_expectation(case, f) for f in _distinct(findings)[:MAX_FINDINGS])
    parts = ["\n".join(f"- {sentence}" for sentence in wanted)]
    return [*parts, "What the scenario tests:", _block(promise, MAX_TEXT)] if promise else parts


def _sentence(finding: Finding) -> str:
    """A recording lasts seconds, so it cannot show that something never recovers."""
    if not (finding.lasted and finding.ending == "open"):
        return finding.message
    worst = " at worst" if finding.varied else ""
    return f"{finding.headline}{worst}, for {duration(finding.seconds)}, until the recording ended"


def _distinct(findings: list[Finding]) -> list[Finding]:
    """A wrong write that then stays breaks two rules, and is one thing to a reader."""
    written = {(f.uid, f.field, f.reported, f.truth) for f in findings if f.rule == "invented"}
    return [
        f
        for f in findings
        if f.rule != "stale" or (f.uid, f.field, f.reported, f.truth) not in written
    ]


def _expectation(case: Case, finding: Finding) -> str:
    if finding.truth is None:
        return RULES.get(finding.rule, RULES["claim"]).promise
    lag, meaning = case.lag_of(finding.uid, finding.field), case.meaning(finding.uid, finding.field)
    name = finding.field or ""
    field = markdown.code(path_of_field(name, meaning))
    if finding.key == "Service":  # its counts are podtruth's own, and in no status
        field = f"The count of {markdown.code(name)}"
    elif name.endswith(".reason") and not finding.group:
        field = markdown.code(f"status.conditions[{name.removesuffix('.reason')}].reason")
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


def _background(case: Case, topic: Topic) -> list[str]:
    """The cause, the releases and the rest, as far as an entry gives them."""
    bug = topic.bug
    if topic.only_resembles or topic.is_own_check:
        return []
    if bug is None:
        return [_unexplained(topic.lead)]
    parts = []
    if bug.pitfall and bug.url:
        parts.append(f"Kubernetes does this on purpose. See {_labelled(bug.url)}.")
    if bug.function:
        place = f"`{bug.function.name}` in `{bug.function.file}`"
        parts.append(f"**Cause:** See {place}. {bug.cause}")
    elif bug.cause:
        parts.append(f"**Cause:** {_said(topic, bug.cause)}")
    if others := dict.fromkeys(other for f in topic.findings for other in f.standing.bugs[1:]):
        names = ", ".join(map(markdown.code, list(others)[:MAX_FINDINGS]))
        parts.append(f"Other bugs account for a part of this run's error: {names}.")
    parts.append(f"**Releases:** {releases(case, topic.lead, bug)}")
    if bug.related:
        parts.append(f"Related: {', '.join(map(_labelled, bug.related[:MAX_LINKS]))}")
    if bug.workaround:
        parts.append(f"Workaround: {_said(topic, bug.workaround)}")
    return parts


def _unexplained(lead: Finding) -> str:
    text = f"**Cause:** Not known. It breaks podtruth's rule {markdown.code(lead.rule)}."
    if blamed := blame(lead):
        text += f" The recording suggests only this: {_escaped(blamed)}."
    return f"{text} This run tells nothing of other releases."


def _labelled(address: str) -> str:
    file = address.rpartition("/")[2]
    label = f"the source, {file}" if is_source(address) and re.fullmatch(r"[\w.#-]+", file) else ""
    return markdown.link(address, label)


def _method(case: Case) -> str:
    return (
        "podtruth recorded these objects, and compared each status with the pods. Kubernetes sets "
        f"no limit on a status's lag, and this run allowed {Lag.allowed_in(case.replay.header)}. "
        "`timeline.html` shows the recording, and `podtruth check` judges the zip again with no "
        "cluster."
    )


def _sig(topic: Topic) -> list[str]:
    lead = topic.lead
    sig = "api-machinery" if lead.rule == "cascade" else _SIGS.get(lead.kind, "apps")
    return [] if lead.group or topic.is_own_check else [f"/sig {sig}"]


def _versions(case: Case, lead: Finding) -> tuple[list[str], list[str]]:
    """The template's two sections about the cluster."""
    cluster, version = case.replay.header.cluster, "\n".join(version_lines(case, lead))
    if cluster.flags:
        version += f"\nkube-controller-manager {' '.join(cluster.flags)}"
    provider = [markdown.code(f"{cluster.provider}, with {cluster.nodes} nodes")]
    if cluster.provider == "embedded":
        provider = ["None. etcd and Kubernetes' own programs ran as processes on one machine."]
    if cluster.nodes == "simulated":
        provider.append("The nodes were simulated: podtruth played the kubelets.")
    return [_block(version, MAX_TEXT)], provider
