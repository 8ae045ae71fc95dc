"""repro.sh: a scenario's steps as kubectl commands, and a check of whether its bug came back."""

import re
from importlib.resources import files
from shlex import join
from typing import NamedTuple

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.known.catalogue import entry
from podtruth.check.result import ScenarioResult
from podtruth.history.objects import PersistentVolumeClaim
from podtruth.history.records import CONTROLLER_MANAGER, OPERATOR, Action, Cell, Fault
from podtruth.history.replay import Replay
from podtruth.history.selectors import dig
from podtruth.model.kinds.job.record import Job
from podtruth.report.bundle import KINDS_FILE, SCENARIO
from podtruth.report.bundle.checks import check_for
from podtruth.report.bundle.checks.check import Check
from podtruth.report.bundle.lead import lead_findings
from podtruth.report.bundle.manifests import applied
from podtruth.report.bundle.sources import own_arguments
from podtruth.report.bundle.steps import SHORTEST_PAUSE, Plan
from podtruth.report.bundle.words import BeyondKubectlError, Step, word
from podtruth.report.command import cluster_flags, selection
from podtruth.report.wording import describe_cluster
from podtruth.text import one_line

NEEDS_PODTRUTH = "kubectl alone cannot show this, because"
FAKE_NODES = "It adds fake Node objects and plays their kubelets, so use a test cluster."
_ROW = re.compile(r"(suites/test_grid\.py)::test_cells\[[\w-]+\]")


class Recipe(NamedTuple):
    finding: Finding
    steps: list[Step]
    check: Check | None = None
    obstacle: str = ""  # why there is no check

    @property
    def outside(self) -> list[str]:
        """Sentences on all that the script changes outside its namespace."""
        if self.check is None:
            return []
        nodes = self.check.plan.nodes
        said = [f"It {change}, and undoes that at exit." for change in dict.fromkeys(nodes.changes)]
        return [*said, FAKE_NODES] if nodes.fake else said


def podtruth_command(replay: Replay, cell: str = "") -> str:
    """A reader has no access to the cluster or build that it ran on, and needs none."""
    header = replace(replay.header, scenario=_narrowed(replay, cell))
    provider = header.cluster.provider.replace("existing", "embedded")
    release = header.cluster.controller_version or header.cluster.version
    cluster = replace(header.cluster, provider=provider, version=release, controller_version=None)
    if "::" not in header.scenario and not header.source:
        return "podtruth check BUNDLE.zip"
    words = [
        "podtruth",
        "run",
        *cluster_flags(cluster),
        *[f"--kinds={KINDS_FILE}"] * bool(header.kinds),
    ]
    if own := own_arguments(replay):
        return join(map(one_line, [*words, *own]))
    if "scenario.install(" in header.source:  # which skips without the options that it ran with
        operated = any(action.subject.kind == OPERATOR for action in replay.records(Action))
        words += ["--manifest=YOUR_MANIFEST", *["--operator=YOUR_OPERATOR"] * operated]
    return join(
        map(one_line, [*words, *([SCENARIO] if header.source else selection(header.scenario))])
    )


def _narrowed(replay: Replay, cell: str) -> str:
    """The id of one cell's own test, in place of its row's. Each cell has the row's set-up."""
    row, cells = _ROW.fullmatch(replay.header.scenario), replay.records(Cell)
    if not row or not cells or replay.records(Fault):
        return replay.header.scenario
    return f"{row[1]}::test_cell[{cell or cells[0].name}]"


def recipe_for(case: Case, result: ScenarioResult) -> Recipe:
    """For the first finding of the bundle's bug that a script can check."""
    findings, obstacles = lead_findings(case, result), []
    for finding in sorted(findings, key=_rank):
        try:
            _must_be_recorded(case.replay, finding)
            _must_be_slow_enough(case.replay, finding)
            check = check_for(case, finding)
            _must_be_possible(case.replay, check.plan.steps)
            return Recipe(finding, [step for step in check.plan.steps if step.text], check)
        except BeyondKubectlError as error:
            obstacles.append(str(error))
    steps = Plan(case.replay, findings[0].at, findings[0]).steps
    return Recipe(findings[0], [step for step in steps if step.text], obstacle=obstacles[0])


def _rank(finding: Finding) -> tuple[bool, bool]:
    """What lasts is surer than one write, and a reader expects the field in the bug's title."""
    bug = entry(finding.bug)
    name = (finding.field or "").removeprefix("number").lower()
    return finding.rule == "invented", not (bug and name and name in bug.title.lower())


def render_repro(case: Case, recipe: Recipe) -> str:
    header, finding, check = case.replay.header, recipe.finding, recipe.check
    lines = [
        "#!/bin/sh",
        f"# {one_line(finding.headline)}",
        f"# Seen on {one_line(describe_cluster(header.cluster))}.",
    ]
    if check is None:
        notice = f"{NEEDS_PODTRUTH} {recipe.obstacle}. Run this instead:"
        command = podtruth_command(case.replay, finding.cell)
        said = [f"printf '%s\\n' {word(text)}" for text in (notice, command)]
        return "\n".join([*lines, *said, "exit 3\n"])
    bug = entry(finding.bug)
    lines += [
        "#",
        "# Usage: sh repro.sh CONTEXT",
        "# It works in a new namespace, which it deletes at exit unless KEEP=1 is set.",
        *(f"# {sentence}" for sentence in recipe.outside),
        "# Exit code: 1 the bug showed, 0 it did not, 2 wrong usage, 3 the script cannot tell.",
        *(["# The bug is a race, so it may not show in every run."] if bug and bug.race else []),
        _shell("start.sh").rstrip(),
        *(f"echo {word(sentence)}" for sentence in recipe.outside),
    ]
    own = [*_ending(check), "", *_steps(finding, check), "", "# ---- The check", *check.lines]
    return "\n".join([*lines, "", *_functions(own), *own, ""])


def _shell(name: str) -> str:
    return files(__package__).joinpath("shell", name).read_text()


def _functions(lines: list[str]) -> list[str]:
    """Those paragraphs of functions.sh that the lines call, and those that these call."""
    paragraphs = {
        found[1]: paragraph.strip()
        for paragraph in _shell("functions.sh").split("\n\n")
        if (found := re.search(r"^(\w+)\(\)", paragraph, re.MULTILINE))
    }
    # What follows the first line of a command is a manifest.
    callers, used = [line.partition("\n")[0] for line in lines], set[str]()
    while callers:
        code = re.sub(r"(?m)^#.*|'[^'\n]*'", "", callers.pop())
        for name in paragraphs.keys() & set(re.findall(r"[\w/-]+", code)) - used:
            used.add(name)
            callers.append(paragraphs[name])
    return [paragraph for name, paragraph in paragraphs.items() if name in used]


def _ending(check: Check) -> list[str]:
    """The function that removes all that the script made, whichever way it ends."""
    nodes, names = check.plan.nodes, check.plan.names
    commands = [command for step in check.plan.steps for command in step.commands or ()]
    watches = any(command.startswith("record_writes") for command in check.before)
    lines = ["[ -n \"$code\" ] || echo 'CANNOT TELL: a command failed, with the error above.'"]
    if nodes.fake or watches:
        lines.append("kill $helpers 2>/dev/null; wait" + ('; rm -f "$writes"' if watches else ""))
    # The steps may have undone it already.
    lines += [f"{undo} 2>&1 | grep -v 'not found'" for undo in dict.fromkeys(nodes.undoing)]
    removal = 'kubectl delete namespace "$ns" --wait=false'
    if any("finalizers" in command for command in commands):
        removal = f"{{ {removal}; remove_finalizers; }}"
    lines.append(f'[ -n "$KEEP" ] || {removal} >/dev/null')
    if nodes.fake:
        fakes = " ".join(map(names.word, nodes.fake))
        lines.append(f"remove_nodes {fakes} 2>&1 >/dev/null | grep -v ^Warning")
    variables = [
        f"{names.shown(name).lstrip('$')}=$ns-{number}" for number, name in enumerate(nodes.fake, 1)
    ]
    return [
        *([" ".join(variables)] if variables else []),
        "finish() {",
        *(f"  {line}" for line in lines),
        "}",
    ]


def _steps(finding: Finding, check: Check) -> list[str]:
    steps = check.plan.steps
    lines = ["# ---- The steps", 'kubectl create namespace "$ns"', "await has_account"]
    for step in steps:
        if step is steps[-1]:
            lines += check.before
        if step.acts and not step.obvious:
            lines.append(f"# {one_line(step.text, 200).removesuffix(':')}")
        if step.left_out:
            lines.append(f"# Left out: {one_line(', '.join(step.left_out))}")
        lines += step.commands or ()
    if _is_tried_again(finding, steps) and check.lines[0].startswith("wrong()"):
        again = f"try() {{ {steps[-1].kubectl}; sleep 0.4; wrong && sleep 1.5 && wrong; }}"
        lines += ["# Take that step until it wins the race.", check.lines[0], again]
        lines.append("within 60 try >/dev/null || true")
    return lines


def _is_tried_again(finding: Finding, steps: list[Step]) -> bool:
    """Whether the scenario took one step over and over, until it won a race."""
    bug, last = entry(finding.bug), [step.kubectl for step in steps if step.acts][-2:]
    repeats = steps[-1].times > 1 or last[1:] == last[:1]
    return bool(bug and bug.race and repeats and steps[-1].kubectl and not steps[-1].manifest)


def _must_be_recorded(replay: Replay, finding: Finding) -> None:
    actions = [action for action in replay.records(Action) if action.t <= finding.end]
    manifests = [manifest for action in actions for manifest in applied(action)]
    if not manifests and not any(action.verb == "kubectl" for action in actions):
        raise BeyondKubectlError("the steps that led to it were not recorded")
    if fault := next((f for f in replay.records(Fault) if f.since <= finding.end), None):
        raise BeyondKubectlError(f"it showed after {one_line(str(fault), 200)}")
    if finding.group:
        raise BeyondKubectlError(f"it needs the operator of {finding.key}")
    if replay.of_kind(PersistentVolumeClaim):
        raise BeyondKubectlError("it needs volumes, which a history does not keep")
    if any(job.first.controller for job in replay.of_kind(Job)):
        raise BeyondKubectlError("it depends on when a CronJob starts its Jobs")
    accounts = any(dig(m, "spec", "template", "spec", "serviceAccountName") for m in manifests)
    if not accounts and any("serviceaccount" in event.message for _, event in replay.events):
        raise BeyondKubectlError("the history does not tell which service account its pods use")


def _must_be_slow_enough(replay: Replay, finding: Finding) -> None:
    bug, times = entry(finding.bug), [a.t for a in replay.records(Action) if a.t <= finding.at]
    if bug and bug.race and times[1:] and times[-1] - times[-2] < SHORTEST_PAUSE:
        raise BeyondKubectlError("it is a race, whose steps come faster than kubectl can start")


def _must_be_possible(replay: Replay, steps: list[Step]) -> None:
    actions = [step for step in steps if step.acts]
    if not actions:
        raise BeyondKubectlError("the steps that led to it were not recorded")
    if any(a.subject == CONTROLLER_MANAGER and a.t <= steps[-1].t for a in replay.records(Action)):
        raise BeyondKubectlError("it must pause or restart the controller manager")
    for step in steps:
        if step.commands is None:
            text = one_line(step.kubectl if step.obvious else step.text, 200).rstrip(".:")
            raise BeyondKubectlError(f'only podtruth can take the step "{text}"')
