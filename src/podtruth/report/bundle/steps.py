"""A scenario's recorded actions and waits, each as a sentence and as shell commands."""

import re
from typing import Any

from podtruth.check.finding import Finding
from podtruth.history.marks import UPDATE_LABEL
from podtruth.history.objects import Pod, Workload
from podtruth.history.records import Action, Wait
from podtruth.history.replay import Replay
from podtruth.history.selectors import dig
from podtruth.kube.manifest.editing import key_in
from podtruth.kube.manifest.plan import BESIDE, CRD
from podtruth.kube.manifest.scrub import scrubbed_spec
from podtruth.model.kinds import KINDS, RECORDED
from podtruth.model.kinds.resourcequota import IDLE_LIMIT
from podtruth.report.bundle.calls import Call, is_namespaced
from podtruth.report.bundle.manifests import applied, as_yaml, left_out
from podtruth.report.bundle.nodes import Nodes
from podtruth.report.bundle.pods import (
    PodSteps,
    changes,
    line_of,
    literal,
    pods_are,
    pods_at,
    states,
)
from podtruth.report.bundle.scaffolding import Stripper, cell_gap, gates_opened, needed_records
from podtruth.report.bundle.words import Names, Step, compact, kubectl_step, named, word

__all__ = ["SHORTEST_PAUSE", "Plan", "Step", "steps_until"]

SHORTEST_PAUSE = 0.2  # kubectl itself takes about this long
# Pods that have not changed for this long, and are not starting or stopping, are at rest.
AT_REST = 0.25

_CASCADES = {"Foreground": " --cascade=foreground", "Orphan": " --cascade=orphan"}
_GENERATED = ("ReplicaSet", "ControllerRevision", "EndpointSlice", "Job")
# The states of wait_for_pods, as patterns for the lines of `list_pods`.
_STATES = {
    "total": "",
    "terminating": " Terminating ",
    "running": " (Ready|Running) ",
    "ready": " Ready ",
    "available": " Ready ",
    "succeeded": " Succeeded ",
    "failed": " Failed ",
    "updated": " (Ready|Running|Pending) update={update} ",
    "old": " (Ready|Running|Pending) update=({others}) ",
}


def steps_until(replay: Replay, end: float) -> list[Step]:
    return [step for step in Plan(replay, end).steps if step.text]


class Plan:
    """The steps up to the last action before a moment. One with no text is for the script alone."""

    def __init__(self, replay: Replay, end: float, finding: Finding | None = None) -> None:
        self._replay, self._end = replay, end
        records = needed_records(replay, end, finding)
        actions = [record for record in records if isinstance(record, Action)]
        self.nodes, self.names = Nodes(replay, actions, finding), Names()
        self.nodes.name(self.names)
        if replay.header.namespace.startswith("podtruth-"):  # and so it means nothing else
            self.names.add(replay.header.namespace, "ns")
        self._opened = gates_opened(replay, actions, end) if finding else None
        self._strip = Stripper(actions, pool=bool(self.nodes.fake), gates=self._opened is None)
        self._pods = PodSteps(replay, self.names, self.nodes, self._strip)
        self._changes = changes(replay)
        self._updates: dict[str, int] = {}
        self._deleted: set[str] = set()
        self._children = 0
        self._has_crds = False
        self.last_action = actions[-1].t if actions else end
        steps = _folded(self._timed(self._without_set_up(records)))
        self.steps = [*self.nodes.picking(), *steps]

    def _without_set_up(self, records: list[Action | Wait]) -> list[Action | Wait]:
        """Borrowed nodes do not join, and pods with no gate turn Ready by themselves."""
        joins = [r.t for r in records if isinstance(r, Action) and r.verb == "join"]
        verb, until = "ready", self._opened or 0
        if self.nodes.any_number and joins:
            verb, until = "join", joins[-1]
        return [
            record
            for record in records
            if record.t > until or (isinstance(record, Action) and record.verb != verb)
        ]

    def _timed(self, records: list[Action | Wait]) -> list[Step]:
        set_up, begun = cell_gap(self._replay, self._end)
        steps: list[Step] = []
        before: float | None = None  # when the last step ended
        awaited = -1.0  # the script has seen the pods as they were at this moment
        was_waiting = False  # the last step was a kubectl command that waits
        for record in records:
            if isinstance(record, Wait):
                if step := self._wait(record):
                    steps.append(step)
                    awaited = record.t
                # A wait that no command repeats is left to the pause, unless it is part of a verb.
                if "available" in record.pods:  # so is the time from Ready to available
                    before = max(before or 0, self._last_change(record.t))
                elif step or record.subject:
                    before = record.t
                continue
            own = self._action(record)
            if not own:
                continue
            if before is not None and before <= set_up < record.t:
                before += begun - set_up
            if before is not None and was_waiting:  # which ended as the last object changed
                before = max(before, self._last_write(record.t))
            was_waiting = bool(record.detail.get("waits"))
            pause = 0 if before is None else record.t - before
            guard = self._guard(record, awaited)
            if pause >= SHORTEST_PAUSE:
                taken = SHORTEST_PAUSE / 2 if guard else 0  # by the guard's own kubectl
                sleep = (f"sleep {pause - taken:.1f}",)
                text = f"Wait {pause:.1f} s." if pause >= 1 else ""  # a person takes longer anyway
                steps.append(Step(record.t, text, sleep, acts=False))
            if guard:
                steps.append(guard)
                awaited = record.t
            steps += [*own[:-1], own[-1]._replace(left_out=left_out(record))]
            before = record.t
        return steps

    def _guard(self, action: Action, awaited: float) -> Step | None:
        """A step proves nothing unless the pods are as they were, so the script waits for that."""
        t, changed = action.t, self._last_change(action.t)
        first_after_gates = self._opened is not None and awaited < self._opened < t
        if not (t == self.last_action or action.verb == "kubectl" or first_after_gates):
            return None
        pods = pods_at(self._replay, t - 1e-6)
        if not pods or changed <= awaited or action.detail.get("waits"):
            return None
        if not all(pod.state == "ready" for pod in pods):
            moving = any(pod.state in ("pending", "terminating") for pod in pods)
            if t - changed < (6 * AT_REST if moving else AT_REST):
                return None
        found = ", ".join(f"{count} {state}" for state, count in states(pods))
        text = f"Wait for these pods: {found}." if first_after_gates else ""
        return Step(t, text, (f"await {pods_are(pods, self.nodes)}",), acts=False)

    def _last_change(self, t: float) -> float:
        return max((moment for moment in self._changes if moment < t), default=0)

    def _last_write(self, t: float) -> float:
        times = (moment for life in self._replay.of_kind(Workload) for moment in life.state.times)
        return max([self._last_change(t), *(moment for moment in times if moment < t)])

    def _wait(self, wait: Wait) -> Step | None:
        life = self._replay.lives.get(wait.subject.uid) if wait.subject else None
        thing, commands = life and life.as_of(wait.t), []
        text = f"Wait for {self.names.shown(wait.what)}."
        if isinstance(thing, Workload) and wait.pods:
            update = self._updates.get(thing.uid, 0)
            others = "|".join(str(n) for n in range(min(update, 9) + 4) if n != update)
            lines = [line_of(pod) for pod in pods_at(self._replay, wait.t)]
            for state in filter(_STATES.__contains__, wait.pods):
                ending = _STATES[state].format(update=update, others=others)
                pattern = f"^{literal(thing.name[:50])}" + (f".*{ending}" if ending else "")
                count = sum(bool(re.search(pattern, line)) for line in lines)
                commands.append(f"await has {self.nodes.amount(count)} {word(pattern)}")
            if self.nodes.any_number:
                text = f"Wait for the pods of {thing.name} to be Ready."
        elif isinstance(thing, Pod) and wait.pods:
            name = thing.name if thing.name in self.names else literal(thing.name)
            commands = [f"await has 0 {self.names.word(f'^{name} Terminating ')}"]
        elif isinstance(thing, Pod) and wait.what.endswith(" to run") and not thing.owners:
            commands = [f"await has 1 {word(f'^{literal(thing.name)} (Ready|Running) ')}"]
        elif wait.what == "the quota to refuse a pod":
            commands = ["await was_refused"]
        return Step(wait.t, text, tuple(commands), acts=False) if commands else None

    def _action(self, action: Action) -> list[Step]:
        """Its own step comes last, after any that find its objects."""
        subject, t = action.subject, action.t
        if call := self.nodes.call_for(action):
            return self._call(action, call)
        if action.verb == "quota":
            return [self._quota(action)]
        if manifests := applied(action):
            return self._apply(action, manifests[0])
        if action.verb == "rest":
            return [Step(t, f"Wait for {subject} to have all its pods, and all Ready.", None)]
        if action.verb == "share":
            return [Step(t, f"Let another program act in the namespace {subject.name}.", None)]
        if "child_of" in action.detail:
            return self._on_child(action)
        finding: list[Step] = []
        step = None
        if subject.kind == "Node":
            step = self.nodes.step(action, self.names)
        elif subject.kind == "Pod":
            life = self._replay.lives.get(subject.uid)
            if life and isinstance(pod := life.as_of(t), Pod):
                finding = self._pods.find(pod, t)
                step = self._pods.step(action, pod)
        elif (step := self._on_workload(action)) and subject.kind not in KINDS:
            step = Step(t, step.text, None)
        return [*finding, step or Step(t, f"{action.verb.capitalize()} {subject}.", None)]

    def _call(self, action: Action, call: Call) -> list[Step]:
        t, waits, namespace = (
            action.t,
            bool(action.detail.get("waits")),
            self._replay.header.namespace,
        )
        finding = [step for name in call.names for step in self._find(name, t)]
        given = applied(action)
        manifests = [manifest for manifest in given if not _is_only_a_name(manifest)]
        if given and not manifests:
            return []
        words = [self.names.word(one) for one in call.words]
        if call.names == [namespace] and not all(map(is_namespaced, call.resources)):
            flags = [one for one in call.words if one.startswith("-")]
            words = [word(call.verb), "namespace", '"$ns"', *map(word, [*call.pairs, *flags])]
        command = " ".join(["kubectl", *("-f -" if w == "--filename=-" else w for w in words)])
        text = self._yaml(manifests)
        step = Step(
            t, f"Run {command}", None, self.names.shown(text), not waits, command, obvious=True
        )
        allowed = (
            call.is_allowed(namespace)
            and not action.detail.get("failed")  # a script cannot tell how far it should get
            and ("--filename" in call.flags) == bool(manifests)
            and all(_may_apply(manifest) for manifest in manifests)
            and (not call.on_nodes or self.nodes.allows(call, self.names))
        )
        if not allowed:
            return [*finding, step]
        if waits and "--timeout" not in call.flags:
            command += " --timeout=90s"
        if manifests:
            command = self.names.on_stdin(command, text)
        return [*finding, step._replace(commands=(command,))]

    def _find(self, name: str, t: float) -> list[Step]:
        """The like of the pod or other object that had a generated name at that moment."""
        for life in self._replay.lives.values():
            if life.name != name or not (found := life.state.at(t)) or not life.first.owners:
                continue
            if isinstance(found, Pod):
                return self._pods.find(found, t)
            if found.kind in _GENERATED and name not in self.names:
                like = [
                    one
                    for one in self._replay.lives.values()
                    if one.first.kind == found.kind and one.state.at(t)
                ]
                place = sum(one.born <= life.born for one in like)
                self._children += 1
                variable = f"{found.kind.lower()}{self._children}"
                self.names.add(name, variable)
                order = "creationTimestamp"
                if found.kind == "ReplicaSet":  # the timestamp has only whole seconds
                    order = r"annotations.deployment\.kubernetes\.io/revision"
                listing = f"kubectl get {found.kind.lower()}s --sort-by='.metadata.{order}' -o name"
                commands = (
                    f"{variable}=$({listing} | sed -n '{place}s,.*/,,p')",
                    f'[ -n "${variable}" ]',
                )
                which = "the" if len(like) == 1 else f"number {place}, by age, of each"
                return [Step(t, f"Pick {which} {found.kind}, as {variable}.", commands, acts=False)]
        return []

    def _yaml(self, manifests: list[dict[str, Any]]) -> str:
        return "---\n".join(as_yaml(self._strip(manifest)) for manifest in manifests)

    def _quota(self, action: Action) -> Step:
        subject, hard = action.subject, action.detail.get("hard")
        limits = hard if isinstance(hard, dict) else {}
        name, life = word(f"quota/{subject.name}"), self._replay.lives.get(subject.uid)
        if life and life.state.at(action.t):
            patch = compact([{"op": "add", "path": "/spec/hard", "value": limits}])
            command = f"kubectl patch {name} --type=json -p {word(patch)}"
        else:
            pairs = ",".join(f"{key}={value}" for key, value in limits.items())
            own_name = word(subject.name.lstrip("-"))
            command = f"kubectl create quota {own_name} {word(f'--hard={pairs}')}"
        commands = (command, f"await is_counted {name}")
        return Step(action.t, f"Set {subject}.", commands, kubectl=command, obvious=True)

    def _apply(self, action: Action, manifest: dict[str, Any]) -> list[Step]:
        kind, subject, t = key_in(manifest), action.subject, action.t
        if _is_only_a_name(manifest):
            return []
        if kind == CRD:  # only its name was recorded, and an operator may have dozens
            first, self._has_crds = not self._has_crds, True
            return [Step(t, "Install the operator's CRDs.", None)] if first else []
        text = self._yaml([manifest])
        sentence = f"Apply {subject} again:" if action.detail.get("again") else f"Create {subject}:"
        step = Step(t, sentence, None, self.names.shown(text))
        made = (one.first for one in self._replay.of_kind(Pod) if one.born >= t)
        parent = next((pod.parent for pod in made if pod.name == subject.name), None)
        if kind == "Pod" and parent:  # a manifest cannot know its UID
            return [step._replace(text=f"Create {subject}, with {parent.name} as its controller:")]
        if not _may_apply(manifest):
            return [step]
        name = named(kind, subject.name)
        commands = [f"await is_gone {name}"] if name in self._deleted else []
        self._deleted.discard(name)
        commands.append(self.names.on_stdin("kubectl apply --validate=false -f -", text))
        return [step._replace(commands=tuple(commands))]

    def _on_workload(self, action: Action) -> Step | None:
        subject, verb, t = action.subject, action.verb, action.t
        name, spec = named(subject.kind, subject.name), action.detail.get("spec")
        if verb == "delete":
            self._deleted.add(name)
            cascade = _CASCADES.get(str(action.detail.get("policy")), "")
            command = f"kubectl delete {name}{cascade} --wait=false"
            return kubectl_step(t, f"Delete {subject}{cascade and ' with'}{cascade}.", command)
        if verb in ("scale", "patch", "update"):
            if verb == "update":
                label = str(dig(spec, "template", "metadata", "labels", UPDATE_LABEL))
                self._updates[subject.uid] = int(label[:9]) if label.isdecimal() else 0
            fields = self._strip(scrubbed_spec(spec))
            patch = compact({"spec": fields})
            command = f"kubectl patch {name} --type=merge -p {self.names.word(patch)}"
            if set(fields) == {"replicas"} and isinstance(fields["replicas"], int):
                command = f"kubectl scale {name} --replicas={fields['replicas']}"
            return kubectl_step(t, f"Patch {subject} with {patch}", command)
        if verb == "recount":
            patch = compact({"spec": {"hard": {IDLE_LIMIT: str(1000 + round(t * 10))}}})
            text = f"Change a limit of {subject}, so that its usage is counted again."
            command = f"kubectl patch {name} --type=merge -p {word(patch)}"
            return kubectl_step(t, text, command, obvious=False)
        if verb == "add_condition" and isinstance(spec, dict) and len(spec) == 1:
            condition = {"type": next(iter(spec)), "status": "True", "reason": "Test"}
            condition |= {"message": "", "lastTransitionTime": "2025-01-01T00:00:00Z"}
            patch = compact({"status": {"conditions": [condition]}})
            command = f"kubectl patch {name} --subresource=status -p {word(patch)}"
            return kubectl_step(t, f"Add a condition to the status of {subject}.", command)
        if verb == "adopt" and (life := self._replay.lives.get(subject.uid)):
            owners = (v.parent for since, _, v in life.versions() if since > t and v.parent)
            if owner := next(owners, None):
                fields = '"apiVersion":"{.apiVersion}","kind":"{.kind}","name":"{.metadata.name}"'
                fields += ',"uid":"{.metadata.uid}","controller":true'
                commands = (
                    f"owner=$(kubectl get {named(owner.kind, owner.name)} -o 'jsonpath={fields}')",
                    f"kubectl patch {name} --type=merge -p "
                    """'{"metadata":{"ownerReferences":[{'"$owner"'}]}}'""",
                )
                text = f"Make {owner.kind} {owner.name} the controller of {subject}."
                return Step(t, text, commands)
        return None

    def _on_child(self, action: Action) -> list[Step]:
        subject, t, change = action.subject, action.t, action.detail.get("patch")
        patch = compact(self._strip(change))
        if action.verb == "copy":
            text = f"Create a copy of {subject} named {action.detail.get('name')}"
            if change:
                text += f", patched with {patch}"
            if subject.kind == "Pod":
                text += ". Give it a schedulerName that nobody has."
            return [Step(t, text, None)]
        # A script cannot know an owner's UID.
        sets_owner = "ownerReferences" in patch and '"uid"' in patch
        if subject.kind not in RECORDED or not is_namespaced(subject.kind) or sets_owner:
            how = f" with {patch}" if change else "."
            return [Step(t, f"{action.verb.capitalize()} {subject}{how}", None)]
        finding = self._find(subject.name, t)
        target = self.names.word(f"{subject.kind.lower()}/{subject.name}")
        if action.verb == "delete":
            command = f"kubectl delete {target} --wait=false"
        else:
            sort = "json" if isinstance(change, list) else "merge"
            if action.verb == "pin":
                sort, patch = "strategic", '{"metadata":{"finalizers":["example.com/hold"]}}'
            command = f"kubectl patch {target} --type={sort} -p {self.names.word(patch)}"
        return [*finding, kubectl_step(t, f"{action.verb.capitalize()} {subject}.", command)]


def _is_only_a_name(manifest: dict[str, Any]) -> bool:
    """No recorded pod refers to such an object."""
    kind = key_in(manifest)
    return kind in BESIDE and "spec" not in manifest and kind != "ServiceAccount"


def _may_apply(manifest: dict[str, Any]) -> bool:
    kind = key_in(manifest)
    if kind in ("LimitRange", "HorizontalPodAutoscaler"):
        return "spec" in manifest
    return kind in ("Pod", "ServiceAccount", *KINDS)


def _folded(steps: list[Step]) -> list[Step]:
    """A step that is taken again and again, at a steady pace, becomes one loop."""
    folded: list[Step] = []
    index = 0
    while index < len(steps):
        step, last, times = steps[index], index, 1
        for later in range(index + 1, len(steps)):
            other = steps[later]
            if other.acts and other.commands == step.commands and step.kubectl:
                last, times = later, times + 1
            elif other.acts or (other.text and not _is_pause(other)):
                break
        if step.acts and step.commands and not step.manifest and times > 3:
            pause = (steps[last].t - step.t) / (times - 1) - SHORTEST_PAUSE / 2
            body = "; ".join([*step.commands, *([f"sleep {pause:.1f}"] if pause >= 0.1 else [])])
            loop = (f"for _ in $(seq {times}); do {body}; done",)
            folded.append(step._replace(t=steps[last].t, commands=loop, times=times))
            index = last
        else:
            folded.append(step)
        index += 1
    return folded


def _is_pause(step: Step) -> bool:
    return any(command.startswith("sleep ") for command in step.commands or ())
