"""repro.sh: a scenario's steps as kubectl commands, and a check of whether its bug came back."""

from importlib.resources import files
from shlex import join
from typing import NamedTuple

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.known.catalogue import entry
from podtruth.check.result import ScenarioResult
from podtruth.history.objects import Node, PersistentVolumeClaim
from podtruth.history.records import CONTROLLER_MANAGER, OPERATOR, Action, Fault
from podtruth.history.replay import Replay
from podtruth.history.selectors import dig
from podtruth.model.kinds.job.record import Job
from podtruth.report.bundle import KINDS_FILE, SCENARIO
from podtruth.report.bundle.checks import Check, check_for
from podtruth.report.bundle.lead import lead_findings
from podtruth.report.bundle.manifests import applied
from podtruth.report.bundle.sources import own_arguments
from podtruth.report.bundle.steps import POOL, SHORTEST_PAUSE, Step, steps_until
from podtruth.report.bundle.words import BeyondKubectlError, named, word
from podtruth.report.command import cluster_flags, selection
from podtruth.report.wording import describe_cluster
from podtruth.text import one_line

NEEDS_PODTRUTH = "kubectl alone cannot show this, because"
FAKE_NODES = "It adds fake Node objects and plays their kubelets, so use a test cluster."


class Recipe(NamedTuple):
    finding: Finding
    steps: list[Step]
    check: Check | None = None
    obstacle: str = ""  # why there is no check

    @property
    def adds_nodes(self) -> bool:
        return any(c.startswith("join ") for step in self.steps for c in step.commands or ())


def podtruth_command(replay: Replay) -> str:
    """A reader has no access to the cluster or build that it ran on, and needs none."""
    header = replay.header
    provider = header.cluster.provider.replace("existing", "embedded")
    cluster = replace(header.cluster, provider=provider, controller_version=None)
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


def recipe_for(case: Case, result: ScenarioResult) -> Recipe:
    """For the first finding of the bundle's bug that a script can check."""
    findings, obstacles = lead_findings(case, result), []
    for finding in sorted(findings, key=lambda f: f.rule == "invented"):  # what lasts is surer
        try:
            _must_be_recorded(case.replay, finding)
            _must_be_slow_enough(case.replay, finding)
            check = check_for(case, finding)
            steps = steps_until(case.replay, check.after)
            _must_be_possible(case.replay, steps)
            return Recipe(finding, steps, check)
        except BeyondKubectlError as error:
            obstacles.append(str(error))
    return Recipe(findings[0], steps_until(case.replay, findings[0].at), obstacle=obstacles[0])


def render_repro(case: Case, recipe: Recipe) -> str:
    header, finding, check = case.replay.header, recipe.finding, recipe.check
    lines = [
        "#!/bin/sh",
        f"# {one_line(finding.message)}",
        f"# Seen on {one_line(describe_cluster(header.cluster))}.",
    ]
    if check is None:
        notice = f"{NEEDS_PODTRUTH} {recipe.obstacle}. Run this instead:"
        said = [f"printf '%s\\n' {word(text)}" for text in (notice, podtruth_command(case.replay))]
        return "\n".join([*lines, *said, "exit 3\n"])
    lines += [
        "#",
        "# Usage: sh repro.sh CONTEXT, or KUBECONFIG=FILE sh repro.sh. It needs kubectl 1.24+.",
        "# It works in a new namespace, and removes all that it made unless KEEP=1 is set.",
        *[f"# {FAKE_NODES}"] * recipe.adds_nodes,
        "# Exit code: 1 the bug showed, 0 it did not, 2 wrong usage, 3 the script cannot tell.",
        "",
        "reproduce() {",
    ]
    body = [*_node_count(case.replay), *filter(None, [check.follow])]
    for step in recipe.steps:
        if step.acts:
            body += ["", f"# {one_line(step.text, 200).removesuffix(':')}"]
        commands = list(step.commands or ())
        body += ["mark", *commands] if step is recipe.steps[-1] else commands
    if check.condition and _is_tried_again(finding, recipe.steps):
        body[-1] = f"until_wrong {word(check.condition)} {body[-1]}"
    about = named(finding.kind, finding.name) if finding.kind != "Pod" else 'node/"$namespace-1"'
    body += ["", f"about={about}", f"wrong={word(check.wrong)}", *check.settings, check.command]
    lines += [f"  {line}" if line else "" for line in body]
    parts = ["session", "pods", "verbs", *["nodes"] * recipe.adds_nodes, "checks"]
    library = [files(__package__).joinpath("shell", f"{part}.sh").read_text() for part in parts]
    return "\n".join([*lines, "}\n", *library, "begin", "reproduce\n"])


def _is_tried_again(finding: Finding, steps: list[Step]) -> bool:
    """Whether the scenario took one step over and over, until it won a race."""
    bug, last = entry(finding.bug), [step.text for step in steps if step.acts][-2:]
    return bool(bug and bug.race and last[1:] == last[:1] and not steps[-1].manifest)


def _must_be_recorded(replay: Replay, finding: Finding) -> None:
    actions = [action for action in replay.records(Action) if action.t <= finding.end]
    manifests = [manifest for action in actions if (manifest := applied(action))]
    if not manifests:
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
    for step in actions:
        if step.commands is None:
            text = one_line(step.text, 200).rstrip(".:")
            raise BeyondKubectlError(f'only podtruth can take the step "{text}"')


def _node_count(replay: Replay) -> list[str]:
    """A DaemonSet that runs on the cluster's own nodes needs as many as it had."""
    manifests = filter(None, map(applied, replay.records(Action)))
    if all(
        manifest.get("kind") != "DaemonSet"
        or dig(manifest, "spec", "template", "spec", "nodeSelector", POOL)
        for manifest in manifests
    ):
        return []
    nodes = [node for life in replay.of_kind(Node) if (node := life.state.at(replay.start))]
    free = sum(all(t.effect == "PreferNoSchedule" for t in node.taints) for node in nodes)
    return [f"need_nodes {free}"]
