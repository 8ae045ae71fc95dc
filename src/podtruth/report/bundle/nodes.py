"""Which nodes repro.sh uses in place of those that the steps name.

It borrows the cluster's own where it can, since one `kubectl taint` is easier to read than a fake
node. It does so only for a change that moves no running pod, and that it can undo. Anything else
is done to fake Node objects, whose kubelets the script plays.
"""

import json
import re
from collections.abc import Iterator

from podtruth.check.finding import Finding
from podtruth.history.objects import Node
from podtruth.history.records import Action
from podtruth.history.replay import Replay
from podtruth.history.selectors import dig
from podtruth.report.bundle.calls import Call, call_of
from podtruth.report.bundle.manifests import applied
from podtruth.report.bundle.scaffolding import POOL
from podtruth.report.bundle.words import NOW, Names, Step, compact, kubectl_step, word

_KEY = r"\w[\w./-]*"
# Kubernetes' own keys, such as out-of-service, set off more than the scheduler.
_OWN_KEY = rf"(?![\w.-]*(?:kubernetes|k8s)\.io/){_KEY}"
_MILD_TAINT = re.compile(rf"({_OWN_KEY})(?:=[\w.-]*)?:(?:Prefer)?NoSchedule")
_LABEL = re.compile(rf"({_KEY})(?:=[\w.-]*|-)")


class Nodes:
    def __init__(self, replay: Replay, actions: list[Action], finding: Finding | None) -> None:
        self._replay = replay
        calls = {a.t: call for a in actions if (call := self.call_for(a))}
        joined = [action.subject.name for action in actions if action.verb == "join"]
        manifests = [manifest for action in actions for manifest in applied(action)]
        daemon_sets = [m for m in manifests if m.get("kind") == "DaemonSet"]
        # One DaemonSet with a Ready pod on every node shows its bug on any number of nodes.
        self.any_number = (
            finding is not None
            and (finding.kind, finding.rule) == ("DaemonSet", "stale")
            and len(manifests) == len(daemon_sets) == 1
            and _runs_everywhere(daemon_sets[0])
            and all(_leaves_pods_alone(action, calls.get(action.t)) for action in actions)
            and actions[-1].verb != "join"
            and not any(self._first_taints(name) for name in joined)
        )
        self.fake = [] if self.any_number else joined
        known = dict.fromkeys(life.name for life in replay.of_kind(Node))
        said = json.dumps([[a.detail, a.subject.name] for a in actions if a.verb != "join"])
        self.borrowed = [
            name
            for name in known
            if name not in self.fake and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", said)
        ]
        self._count = len(joined) or sum(
            all(taint.effect == "PreferNoSchedule" for taint in node.taints)
            for life in replay.of_kind(Node)
            if (node := life.state.at(replay.start))
        )
        # Any other DaemonSet on the cluster's own nodes needs as many as it had.
        self._exact = bool(daemon_sets) and not joined and not self.any_number
        self._labels: list[str] = []  # the keys that the steps set on borrowed nodes
        self.changes: list[str] = []  # to borrowed nodes, each as words that follow "It"
        self.undoing: list[str] = []

    def name(self, names: Names) -> None:
        for number, name in enumerate([*self.borrowed, *self.fake], 1):
            names.add(name, f"node{number}")

    def amount(self, recorded: int) -> str:
        """A count that has one for each node that no step touches, as the shell works it out."""
        if not self.any_number:
            return str(recorded)
        fewer = self._count - recorded
        return f"$((nodes - {fewer}))" if fewer else "$nodes"

    def picking(self) -> Iterator[Step]:
        """The first steps. They depend on the changes, so ask for them last."""
        if self._exact or self.any_number:
            least = max(len(self.borrowed), 1)
            test, need = f"-ge {least}", f"at least {least}"
            if self._exact:
                test, need = f"= {self._count}", str(self._count)
            refusal = f"CANNOT TELL: $nodes nodes have no taint, and it needs {need}."
            commands = (
                "nodes=$(($(free_nodes | wc -l)))",
                f'[ $nodes {test} ] || verdict 3 "{refusal}"',
            )
            text = f"Use a cluster in which {need} of the nodes have no taint."
            yield Step(0, text if self._exact else "", commands, acts=False)
        # It must lack those labels, or else taking them off would not undo the change.
        lacking = ",".join(f"!{key}" for key in dict.fromkeys(self._labels))
        finder = f"free_nodes {word(lacking)}" if lacking else "free_nodes"
        for n in range(1, len(self.borrowed) + 1):
            commands = (
                f"node{n}=$({finder} | sed -n {n}p)",
                f"[ -n \"$node{n}\" ] || verdict 3 'CANNOT TELL: too few nodes suit the steps.'",
            )
            yield Step(0, f"Pick a node with no taint, as node{n}.", commands, acts=False)

    def call_for(self, action: Action) -> Call | None:
        """The kubectl command of an action, or the one that does what a verb did to a node."""
        spec, node = action.detail.get("spec"), ["node", action.subject.name]
        args = action.detail.get("args") if action.verb == "kubectl" else None
        if action.subject.kind == "Node":
            changes = spec.items() if isinstance(spec, dict) else ()
            if action.verb == "taint":
                args = ["taint", *node, *(f"{key}:{effect}" for key, effect in changes)]
            elif action.verb == "untaint":
                args = ["taint", *node, f"{action.detail.get('key')}-"]
            elif action.verb == "relabel":
                pairs = (f"{key}-" if value is None else f"{key}={value}" for key, value in changes)
                args = ["label", *node, *pairs, "--overwrite"]
            elif action.verb == "remove":
                args = ["delete", *node]
        if args is None:
            return None
        spoken = Action(action.t, "kubectl", action.subject, {"args": args})
        return call_of(spoken, self._replay.header.namespace)

    def allows(self, call: Call, names: Names) -> bool:
        """If it does, it notes how to undo the call."""
        if all(name in self.fake for name in call.names):
            return True
        if not all(name in self.borrowed for name in call.names) or not _is_mild(call):
            return False
        for node in call.names:
            spelt = names.word(node)
            if call.verb == "cordon":
                self.changes.append("cordons a node")
                self.undoing.append(f"kubectl uncordon {spelt}")
            for pair in call.pairs:
                pattern = _MILD_TAINT if call.verb == "taint" else _LABEL
                if found := pattern.fullmatch(pair):
                    key = found[1]
                    self._labels += [key] if call.verb == "label" else []
                    self.changes.append(f"puts the {call.verb} {key} on a node")
                    self.undoing.append(f"kubectl {call.verb} node {spelt} {key}-")
        return True

    def step(self, action: Action, names: Names) -> Step | None:
        """For the verbs that need the script to be the node's kubelet."""
        t, name = action.t, action.subject.name
        if name not in self.fake:
            return None
        spelt, shown = names.word(name), names.shown(name).lstrip("$")
        if action.verb == "join":
            taints = self._first_taints(name)
            text = f"Add the node {shown}"
            text += "".join(f", with the taint {one['key']}:{one['effect']}" for one in taints)
            if name == self.fake[0]:
                text += ". Each new node has the label pool=$ns, and a NoExecute taint like it"
            command = f"add_node {spelt}"
            if taints:
                command += f" {word(','.join(map(compact, taints)))}"
            return Step(t, f"{text}.", (command,))
        if action.verb in ("ready", "unready"):
            status = str(action.verb == "ready")
            ready = {"type": "Ready", "status": status, "lastTransitionTime": NOW}
            patch = names.word(compact({"status": {"conditions": [ready]}}))
            command = f"kubectl patch node {spelt} --subresource=status -p {patch}"
            return kubectl_step(t, f"Have {shown} report Ready={status}.", command, obvious=False)
        if action.verb == "lose":
            text = f"Stop the kubelet of {shown}, and wait until the node is unreachable."
            stop = f"kubectl label node {spelt} stopped=true"
            return Step(t, text, (stop, f"await has_taint {spelt} unreachable"))
        return None

    def _first_taints(self, name: str) -> list[dict[str, str]]:
        return [
            {"key": taint.key, "effect": taint.effect}
            for life in self._replay.of_kind(Node)
            if life.name == name
            for taint in life.first.taints
            if taint.key != POOL and not taint.key.startswith("node.kubernetes.io/")
        ]


def _is_mild(call: Call) -> bool:
    """A borrowed node starts with no taint, so whatever taint is taken off is the script's own."""
    if call.verb == "taint":
        removal = re.compile(rf"{_OWN_KEY}(=[\w.-]*)?(:\w+)?-")
        return all(_MILD_TAINT.fullmatch(pair) or removal.fullmatch(pair) for pair in call.pairs)
    if call.verb == "label":
        return all(_LABEL.fullmatch(pair) for pair in call.pairs)
    return call.verb in ("cordon", "uncordon", "wait")


def _runs_everywhere(daemon_set: dict[str, object]) -> bool:
    pod = dig(daemon_set, "spec", "template", "spec")
    if not isinstance(pod, dict) or pod.keys() & {"affinity", "readinessGates", "initContainers"}:
        return False
    selector = pod.get("nodeSelector") or {}
    return isinstance(selector, dict) and selector.keys() <= {POOL}


def _leaves_pods_alone(action: Action, call: Call | None) -> bool:
    if call is None:
        return action.verb in ("apply", "join", "touch")
    if call.on_nodes:
        return _is_mild(call)
    return call.verb in ("annotate", "apply", "create") or bool(action.detail.get("waits"))
