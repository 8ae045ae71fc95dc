"""The pods as repro.sh sees them, and the steps that are taken on one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from podtruth.history.marks import HOLD_CONTAINER, PIN, READY_GATE, UPDATE_LABEL
from podtruth.history.objects import Pod
from podtruth.history.records import Action
from podtruth.history.replay import Replay
from podtruth.history.selectors import dig
from podtruth.report.bundle.manifests import applied
from podtruth.report.bundle.nodes import Nodes
from podtruth.report.bundle.scaffolding import PLAIN_NAMES
from podtruth.report.bundle.words import NOW, Names, Step, compact, kubectl_step, word

_STEERED = {
    "start": "Let the init container of {} finish.",
    "crash": "Make the container of {} exit with 1, and restart.",
    "fail": "Make {} fail.",
    "succeed": "Make {} succeed.",
}


def pods_at(replay: Replay, t: float) -> list[Pod]:
    return [pod for life in replay.of_kind(Pod) if (pod := life.state.at(t))]


def update_of(pod: Pod) -> str:
    label = pod.labels.get(UPDATE_LABEL, "0")
    return label if label.isascii() and label.isdecimal() else "0"


def line_of(pod: Pod) -> str:
    """As `list_pods` in shell/functions.sh has it."""
    return f"{pod.name} {pod.state.capitalize()} update={update_of(pod)} {pod.node or '<none>'}"


def literal(name: str) -> str:
    """As a pattern, for both grep and Python."""
    return re.sub(r"[^\w-]", ".", name)


def states(pods: Iterable[Pod], *, by_update: bool = False) -> list[tuple[str, int]]:
    def sort_of(pod: Pod) -> str:
        state = re.sub(r"\W", "", pod.state.capitalize(), flags=re.ASCII)
        return f"{state} update={update_of(pod)}" if by_update else state

    return sorted(Counter(map(sort_of, pods)).items())


def pods_are(pods: list[Pod], nodes: Nodes, *, by_update: bool = False) -> str:
    """The shell's test that the pods are like these."""
    by_update = by_update and any(update_of(pod) != "0" for pod in pods)
    counts = (
        f"{nodes.amount(count) if state == 'Ready' else count} {state}"
        for state, count in states(pods, by_update=by_update)
    )
    return f'pods_are "{" ".join(counts)}"' + (" 2,3" if by_update else "")


def changes(replay: Replay) -> list[float]:
    """When a pod's line changed."""
    lines = (life.state.map(lambda pod: pod and line_of(pod)) for life in replay.of_kind(Pod))
    return sorted({t for line in lines for t in line.times})


class PodSteps:
    def __init__(
        self, replay: Replay, names: Names, nodes: Nodes, strip: Callable[[object], object]
    ) -> None:
        self._replay, self._names, self._nodes, self._strip = replay, names, nodes, strip
        self._picked = 0
        self._awaited: set[str] = set()

    def find(self, pod: Pod, t: float) -> list[Step]:
        """A generated name differs from run to run, so the first step on a pod picks its like."""
        first = self._replay.lives[pod.uid].first
        keeps_name = "statefulset.kubernetes.io/pod-name" in first.labels or not first.owners
        state = literal(pod.state.capitalize())
        if pod.name in self._names or pod.uid in self._awaited:
            return []
        if keeps_name:
            self._awaited.add(pod.uid)
            there = word(f"^{literal(pod.name)} {state} ")
            return [Step(t, "", (f"await has 1 {there}",), acts=False)]
        self._picked += 1
        variable, update = f"pod{self._picked}", update_of(pod)
        owner = first.owners[0].name.removesuffix(f"-{first.labels.get('pod-template-hash')}")
        pattern = f"^{literal(owner[:50])}.* {state} update={update} "
        text = f"Pick a pod of {owner} that is {state}"
        if update != "0":
            text += f", with the label update={update}"
        if pod.node in self._names:
            pattern += f"{pod.node}$"
            text += f", on {self._names.shown(pod.node).lstrip('$')}"
        command = f"await pick {self._names.word(pattern)}; {variable}=$pod"
        self._names.add(pod.name, variable)
        return [Step(t, f"{text}, as {variable}.", (command,), acts=False)]

    def step(self, action: Action, pod: Pod) -> Step | None:
        t, verb, spec = action.t, action.verb, action.detail.get("spec")
        target, shown = self._target(pod), self._names.shown(pod.name).lstrip("$")
        if verb in ("ready", "unready"):
            return self._gate(t, pod, ready=verb == "ready")
        if verb in _STEERED:
            command, text = self._steering(verb, pod), _STEERED[verb].format(shown)
            steer = f"steer {verb} {self._names.word(pod.name)} {command}"
            possible = pod.node not in self._nodes.fake
            return Step(t, text, (steer,) if possible else None, kubectl=command)
        if verb == "flicker":
            patch = self._patch(pod, _condition("Ready", "False"), "--subresource=status")
            text = f"Write Ready=False into the status of {shown}. Its kubelet puts that right."
            step = kubectl_step(t, text, patch, obvious=False)
            return step._replace(commands=None) if pod.node in self._nodes.fake else step
        if verb == "touch":
            command = f'kubectl annotate --overwrite {target} touched="$(date +%s%N)"'
            return kubectl_step(t, f"Change an annotation of {shown}.", command)
        if verb == "delete":
            force = " --grace-period=0 --force" if "gracePeriodSeconds" in action.detail else ""
            command = f"kubectl delete {target}{force} --wait=false"
            return kubectl_step(t, f"Delete {shown}.", command)
        if verb == "evict":
            version = "policy/v1" if self._replay.version >= (1, 22) else "policy/v1beta1"
            body = {"apiVersion": version, "kind": "Eviction", "metadata": {"name": pod.name}}
            path = '"/api/v1/namespaces/$ns/pods/"' + self._names.word(f"{pod.name}/eviction")
            command = f"echo {self._names.word(compact(body))} | kubectl create --raw {path} -f -"
            text = f"Evict {shown}, if its budget allows that."
            return Step(t, text, (f"{command} || true",), kubectl=command)
        fields = spec if isinstance(spec, dict) else {}
        patches: dict[str, tuple[object, str]] = {
            "pin": ({"metadata": {"finalizers": [PIN]}}, ""),
            "unpin": ({"metadata": {"$deleteFromPrimitiveList/finalizers": [PIN]}}, ""),
            "relabel": ({"metadata": {"labels": fields}}, ""),
            "orphan": ({"metadata": {"labels": fields, "ownerReferences": None}}, "--type=merge"),
            "limit": ({"spec": {"activeDeadlineSeconds": fields.get("activeDeadlineSeconds")}}, ""),
            "resize": ({"spec": fields}, "--subresource=resize"),
            "set_phase": ({"status": {"phase": fields.get("phase")}}, "--subresource=status"),
        }
        if verb not in patches:
            return None
        return kubectl_step(t, f"Patch {shown}.", self._patch(pod, *patches[verb]))

    def _gate(self, t: float, pod: Pod, *, ready: bool) -> Step:
        shown = self._names.shown(pod.name).lstrip("$")
        text = f"Make {shown} {'Ready' if ready else 'not Ready'}, through its readiness gate."
        flag = "--subresource=status"
        commands = [self._patch(pod, _condition(PLAIN_NAMES[READY_GATE], str(ready)), flag)]
        if pod.node in self._nodes.fake:  # the script is its kubelet
            commands.append(self._patch(pod, _condition("Ready", str(ready), NOW), flag))
        name = pod.name if pod.name in self._names else literal(pod.name)
        commands.append(f"await has {int(ready)} {self._names.word(f'^{name} Ready ')}")
        return Step(t, text, tuple(commands), kubectl=commands[0])

    def _steering(self, verb: str, pod: Pod) -> str:
        """An exit ends a real pod only if its restartPolicy lets it."""
        policy = self._restart_policy(pod)
        if verb == "fail" and policy != "Never":
            return self._patch(pod, {"spec": {"activeDeadlineSeconds": 1}})
        if verb == "succeed" and policy == "Always":
            return self._patch(pod, {"status": {"phase": "Succeeded"}}, "--subresource=status")
        container = f" -c {HOLD_CONTAINER}" if verb == "start" else ""
        signal = "USR2" if verb in ("start", "succeed") else "USR1"
        return f"kubectl exec {self._target(pod)}{container} -- sh -c 'kill -{signal} 1'"

    def _restart_policy(self, pod: Pod) -> str:
        for action in reversed(self._replay.records(Action)):
            for manifest in applied(action):
                spec = dig(manifest, "spec", "jobTemplate", "spec") or manifest.get("spec")
                spec = dig(spec, "template", "spec") or spec
                is_its = pod.name.startswith(str(dig(manifest, "metadata", "name")))
                if is_its and dig(spec, "containers"):
                    return str(dig(spec, "restartPolicy") or "Always")
        return "Always"

    def _target(self, pod: Pod) -> str:
        return self._names.word(f"pod/{pod.name}")

    def _patch(self, pod: Pod, patch: object, flag: str = "") -> str:
        spelt = self._names.word(compact(self._strip(patch)))
        return " ".join(filter(None, ["kubectl patch", self._target(pod), flag, "-p", spelt]))


def _condition(name: str, status: str, since: str = "") -> object:
    condition = {"type": name, "status": status}
    if since:
        condition["lastTransitionTime"] = since
    return {"status": {"conditions": [condition]}}
