"""The verbs of one workload."""

import math
import time
from collections.abc import Callable
from typing import Any, Literal, cast

from podtruth.check.case import Case
from podtruth.check.coverage import judged_fields
from podtruth.check.rules.cascade import collected_from
from podtruth.check.rules.progress import waits
from podtruth.check.rules.progress.stalls import owes_a_step
from podtruth.check.rules.progress.waits import Holdup
from podtruth.errors import UsageError
from podtruth.history import objects
from podtruth.history.marks import UPDATE_LABEL
from podtruth.history.records import Expect
from podtruth.history.replay import Life
from podtruth.history.selectors import Json, confined, dig, eligible, placement
from podtruth.kube.client import MERGE, STRATEGIC, ApiError
from podtruth.kube.manifest.editing import by_name, difference, merged, nested
from podtruth.kube.manifest.scrub import numbers_in, scrubbed_spec
from podtruth.model.custom.keeping import size_path
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.pods import deadline
from podtruth.providers.simulated.timestamps import timestamp
from podtruth.scenario.child import Child, children
from podtruth.scenario.pod import Pod
from podtruth.scenario.quota import Quota
from podtruth.scenario.stage import Stage
from podtruth.scenario.state import WorkloadState
from podtruth.scenario.steering import gates, is_ready_gate

MAX_REST_SECONDS = 60.0

Policy = Literal["Foreground", "Background", "Orphan"]

_TOLD = (
    *("start", "ready", "unready", "crash", "fail", "succeed", "touch", "delete", "evict"),
    *("relabel", "orphan", "resize", "limit", "pin", "unpin"),
)
_AMONG: dict[str, Callable[[objects.Pod], bool]] = {
    "running": lambda pod: pod.active and pod.phase == "Running",
    "pending": lambda pod: pod.active and pod.phase == "Pending" and bool(pod.node),
    "terminating": lambda pod: pod.deleting and not pod.terminal,
    "finished": lambda pod: pod.terminal and not pod.deleting,
    "deleted": lambda pod: pod.deleting,
    "stray": lambda pod: pod.active and not pod.owners,
}


class Workload:
    def __init__(self, stage: Stage, quota: Quota, raw: Json) -> None:
        self._stage, self._quota, self._spec = stage, quota, raw.get("spec") or {}
        self.subject = stage.wrote(raw)
        self.kind, self.name, self.uid = raw["kind"], self.subject.name, self.subject.uid
        named = {"apiVersion": raw["apiVersion"], "kind": self.kind, "name": self.name}
        self.reference = named | {"uid": self.uid, "controller": True}  # for what it controls
        self._custom = stage.recorder.customs.followed.get(self.subject.kind)
        self._path = stage.created.get(self.subject) or stage.path(self.subject.kind, self.name)
        if self._custom and not self.now.exists:  # it is watched in another version
            stage.wait(lambda: self.now.exists, f"{self.name} to be seen")
        self._updates = [0]  # the number of each template that it has had
        self._template = self._present_template()  # as this handle last wrote it
        self._previous: Json | None = None
        self._pods_a_replica = 0  # of a custom resource, once it has been seen at rest

    def __repr__(self) -> str:
        return f"<{self.subject}>"

    @property
    def now(self) -> WorkloadState:
        """Its spec.replicas, status and pods, as last seen."""
        return self._stage.state()[self]

    @property
    def judged(self) -> list[str]:
        """The status fields that are judged, by what has been seen so far."""
        case = Case(self._stage.replay())
        owner = case.workload(self.uid)
        return list(judged_fields(case, owner)) if owner else []

    @property
    def size(self) -> int:
        """How many pods it should have: its replicas, or a DaemonSet's eligible nodes."""
        if self.subject.kind != "DaemonSet":
            return self.now.replicas
        homes = self._stage.recorder.current(objects.Namespace)
        where = confined(placement(self._spec["template"]["spec"]), homes)
        return sum(eligible(node, where) for node in self._stage.recorder.current(objects.Node))

    def pods(self, *, updated: bool | None = None, active: bool | None = None) -> list[Pod]:
        """Its pods by name; or those with the latest template, or neither finished nor deleted."""
        return [
            Pod(self._stage, pod, foreign=bool(self._custom))
            for pod in self.now.pods
            if updated in (None, self._is_updated(pod)) and active in (None, pod.active)
        ]

    def read(self) -> Json:
        """The whole object, as the API server has it now."""
        return self._stage.api.get(self._path)

    def tell(self, index: int, verb: str, *, among: str = "running", **details: Any) -> None:
        """Give a pod's verb to one of its pods, where nobody knows which there will be.

        `index` counts round its running, pending, terminating, finished or deleted pods, by name;
        or round the stray ones, which have no owner. Nothing happens if none comes within the
        budget, or if the pod goes first.
        """
        if verb not in _TOLD or among not in _AMONG:
            raise UsageError(f"tell() takes one of {', '.join(_TOLD)}, among {', '.join(_AMONG)}.")
        stage, pods = self._stage, list[objects.Pod]()

        def found() -> bool:
            state = stage.state()
            pods[:] = filter(_AMONG[among], state.pods if among == "stray" else state[self].pods)
            return bool(pods)

        if stage.watch_until(stage.lag.due(stage.now()), found):
            self._order(pods[index % len(pods)], verb, **details)

    def child(self, kind: str, index: int = -1) -> Child:
        """Wait for an object of this kind that is kept for it; by default, return the newest."""
        stage, found = self._stage, list[objects.Object]()

        def there() -> bool:
            found[:] = children(stage, self.subject, kind)
            return -len(found) <= index < len(found)

        stage.wait(there, f"{self.name} to have its {kind}")
        return Child(stage, found[index], self.subject)

    def scale(self, replicas: int) -> None:
        spec = {"spec": self._spec}
        path = size_path(self._custom.kind, spec) if self._custom else "spec.replicas"
        self._write("scale", nested(path.removeprefix("spec."), replicas))

    def patch(self, **spec: Any) -> None:
        """Merge fields into the spec; None removes one."""
        self._merge("patch", spec)

    def update(self, *, ready: bool | None = None, **spec: Any) -> None:
        """Change the pod template, and any other spec fields in the same write.

        Containers are merged by name, as kubectl does. `ready=False` makes the new pods wait for
        `ready()`; `ready=True` undoes that.
        """
        if "template" not in self._spec:
            raise UsageError(
                f"update() needs spec.template, and {self.name} has none. Use patch()."
            )
        self._updates.append(max(self._updates) + 1)
        self._previous = self._live_template()
        template: Json = {"metadata": {"labels": {UPDATE_LABEL: str(self._updates[-1])}}}
        if ready is not None:
            template["spec"] = {"readinessGates": gates(self._spec["template"], ready=ready)}
        self._merge("update", spec | {"template": merged(template, spec.get("template") or {})})

    def roll_back(self) -> None:
        """Return to the template from before the last update or roll-back."""
        if self._previous is None:
            raise UsageError("roll_back() needs an update() to undo.")
        target, self._previous = self._previous, self._live_template()
        self._updates.append(self._updates[-2])
        self._write("update", {"template": difference(self._spec["template"], target)})

    def add_condition(self, condition: str) -> None:
        """Write a true condition into its status, as another controller might."""
        stage, now = self._stage, timestamp(time.time())
        stage.act("add_condition", self.subject, spec={condition: "True"})
        entry = {"type": condition, "status": "True", "reason": "Podtruth", "message": ""}
        patch = {"status": {"conditions": [entry | {"lastTransitionTime": now}]}}
        if self._custom:  # which takes no strategic merge
            others = dig(stage.api.get(self._path), "status", "conditions") or ()
            patch["status"]["conditions"] += [c for c in others if c["type"] != condition]
        stage.wrote(
            stage.api.patch(f"{self._path}/status", patch, MERGE if self._custom else STRATEGIC)
        )

    def adopt(self, other: "Workload") -> None:
        """Become another workload's controller, as if somebody had made it from this one."""
        stage = self._stage
        stage.act("adopt", other.subject)
        owners = {"ownerReferences": [self.reference]}
        stage.wrote(stage.api.patch(other._path, {"metadata": owners}))

    def pin(self) -> None:
        """Add a finalizer, so that it outlasts its deletion until the scenario is over."""
        if self._custom:
            raise UsageError("pin() is for built-in kinds; an operator sets its own finalizers.")
        Child(self._stage, self.subject, self.subject).pin()

    def delete(self, policy: Policy = "Background") -> None:
        stage = self._stage
        if self._custom:  # the garbage collector takes up to half a minute to learn of a new kind
            replay = stage.replay()
            stage.watch_until(collected_from(replay.lives[self.uid], replay))
        stage.act("delete", self.subject, policy=policy)
        if policy == "Orphan":  # nothing else will say that they are ours
            for child in stage.recorder.current(objects.Object):
                if child.controller == self.uid:
                    stage.ledger.add(stage.path(child.kind, child.name), child.uid)
        stage.api.delete(self._path, self.uid, propagationPolicy=policy)

    def wait_until_gone(self) -> None:
        """Wait until the workload and every pod that still names it have gone."""
        self._wait(
            lambda: not self.now.exists and not self.now.pods, f"{self.name} to go", {"total": 0}
        )

    def wait_for_pods(self, **counts: int) -> None:
        """Wait until exactly so many pods are in each state. Status is never consulted.

        The states: total, running, ready, available, terminating, succeeded, failed, updated and
        old. A terminating pod is not running, ready, available, updated or old.
        """
        tests: dict[str, Callable[[objects.Pod], bool]] = {
            "total": lambda pod: True,
            "terminating": lambda pod: pod.deleting,
            "running": lambda pod: pod.active and pod.phase == "Running",
            "ready": lambda pod: pod.active and pod.ready,
            "available": self._is_available,
            "updated": lambda pod: pod.active and self._is_updated(pod),
            "succeeded": lambda pod: pod.phase == "Succeeded",
            "failed": lambda pod: pod.phase == "Failed",
            "old": lambda pod: pod.active and not self._is_updated(pod),
        }
        if not counts or not counts.keys() <= tests.keys():
            raise UsageError(f"wait_for_pods() takes one or more of: {', '.join(tests)}.")

        def reached() -> bool:
            pods = self.now.pods
            return all(sum(map(tests[state], pods)) == n for state, n in counts.items())

        wanted = ", ".join(f"{n} {state}" for state, n in counts.items())
        self._wait(reached, f"{self.name} to have these pods: {wanted}", counts)

    def come_to_rest(self) -> None:
        """Let every pod that is being held start and turn Ready, until its work is done.

        A built-in kind is watched until it stands still, and the rules judge where that is. A
        custom resource must get as many pods a replica as it had at its first rest.
        """
        if self._custom:
            self._rest_custom()
            return
        stage, told = self._stage, set[tuple[str, str]]()
        limit = stage.now() + MAX_REST_SECONDS
        seen, moved = self.now.pods, stage.now()

        def held() -> list[tuple[objects.Pod, str]]:
            pods = (pod for pod in self.now.pods if pod.active and pod.node and not pod.ready)
            steps = ((pod, "start" if pod.phase == "Pending" else "ready") for pod in pods)
            return [(pod, verb) for pod, verb in steps if (pod.uid, verb) not in told]

        def moving() -> bool:
            nonlocal seen, moved
            if seen != (seen := self.now.pods) or stage.disturbed:
                moved = stage.now()
                return True
            if any(pod.deleting and not pod.terminal for pod in seen):
                return True
            if not all(self._is_available(pod) for pod in seen if pod.ready):
                moved = stage.now()
                return True
            # A slow controller has not come to rest. One that is refused has.
            case = Case(stage.replay())
            owner = cast(Life[objects.Workload], case.replay.lives[self.uid])
            return stage.now() < stage.lag.step_due(moved) and owes_a_step(case, owner)

        while stage.now() < limit and (stage.watch_until(stage.now() + 1, held) or moving()):
            for pod, verb in held():
                told.add((pod.uid, verb))
                self._order(pod, verb)

    def _rest_custom(self) -> None:
        stage = self._stage
        for pod in self.now.pods:
            if pod.active and pod.phase == "Running" and not pod.ready:
                self._order(pod, "ready")
        held = not waits.pinned(stage.replay()).isdisjoint(pod.uid for pod in self.now.pods)
        if self._pods_a_replica and (held or stage.recorder.current(ResourceQuota)):
            stage.settle()  # nobody knows how many pods it can have beside a quota or a held pod
            return
        if self._pods_a_replica:
            stage.act("rest", self.subject)
            self.wait_for_pods(ready=(wanted := self._pods_a_replica * self.size), running=wanted)
            return

        def rests() -> bool:
            return 0 < self.now.ready == sum(not pod.terminal for pod in self.now.pods)

        seen = None
        while seen != (seen := self.now.ready) or not rests():  # it may make them one by one
            stage.wait(rests, f"{self.name} to have pods, all ready", self.subject)
            stage.watch_until(stage.lag.due(stage.now()))
        whole, left = divmod(self.now.ready, self.size or math.inf)
        self._pods_a_replica = 0 if left else int(whole)

    def _order(self, pod: objects.Pod, verb: str, **details: Any) -> None:
        try:
            getattr(Pod(self._stage, pod, fleeting=True, foreign=bool(self._custom)), verb)(
                **details
            )
        except ApiError as error:
            if error.status not in (404, 409, 422):  # it has gone, or has a namesake by now
                raise

    def expect(self, **fields: int) -> bool:
        """Claim that status takes these values within the lag budget, and return whether it did.

        A broken claim is a finding and does not raise. This waits, without writing, until the
        claim is met or has been wrong for long enough to tell late from stuck.
        """
        stage = self._stage
        case = Case(stage.replay())
        owner = case.workload(self.uid)
        judged = (
            [n for n, f in case.fields(owner).items() if not f.truth.reported]
            if owner
            else [*fields]
        )
        judged = [*self._custom.kind.fields] if self._custom else judged  # also the unwritten ones
        for field, value in fields.items():
            if field not in judged or not isinstance(value, int):
                raise UsageError(
                    f"expect({field}={value!r}): on this version a {self.kind}'s status has the "
                    f"counters and conditions {', '.join(judged)}."
                )
        t = stage.now()
        for field, value in fields.items():
            stage.record(Expect(t, self.subject, field, int(value)))
        unmet = dict(fields)

        def met() -> bool:
            status = self.now.status
            for field in [field for field, value in unmet.items() if status[field] == value]:
                del unmet[field]
            return not unmet

        def give_up() -> bool:
            since = max(t, stage.calm_since())
            if stage.operators and not self.now.status:
                since += stage.header.operator_start
            life = case.replay.lives[self.uid]
            timers = {f: self._min_ready if case.meaning(self.uid, f).timed else 0 for f in unmet}
            return all(stage.now() > case.lag(life, f).decided(since, timers[f]) for f in unmet)

        return stage.watch(met, give_up)

    @property
    def _min_ready(self) -> int:
        path = self._custom.kind.min_ready if self._custom else "spec.minReadySeconds"
        return int(dig({"spec": self._spec}, *path.split(".")) or 0)

    def _is_updated(self, pod: objects.Pod) -> bool:
        if (present := self._present_template()) and present != self._template:
            # Another step has changed the template, so only the pod's revision tells.
            for one in self._stage.recorder.current(objects.Object):
                hashed = pod.labels.get("controller-revision-hash")
                is_named = one.name in (hashed, f"{self.name}-{hashed}")
                if isinstance(one, objects.ControllerRevision) and is_named:
                    return one.template == present
                if isinstance(one, ReplicaSet) and pod.controller == one.uid != self.uid:
                    return one.template == present
        return pod.labels.get(UPDATE_LABEL, "0") == str(self._updates[-1])

    def _is_available(self, pod: objects.Pod) -> bool:
        if not (pod.active and pod.ready):
            return False
        return deadline(pod, self._min_ready, self._stage.replay())[1] <= self._stage.now()

    def _write(self, verb: str, spec: Json, *, given: Json | None = None) -> None:
        stage, scrub = self._stage, numbers_in if self._custom else scrubbed_spec
        stage.left_out.learn({"spec": spec}, all_private=bool(self._custom))
        detail: Json = {"spec": scrub(spec)}
        # Of a merged container, what the server had filled in is no part of this step.
        if missing := stage.left_out.compare(
            {"spec": given or spec}, {"spec": scrub(given or spec)}
        )[1]:
            detail = stage.left_out.compare({"spec": spec}, detail)[0] | {"left_out": missing}
        stage.act(verb, self.subject, **detail)
        raw = stage.api.patch(self._path, {"metadata": {"uid": self.uid}, "spec": spec})
        self._spec = raw["spec"]
        stage.wrote(raw)
        self._template = self._present_template()

    def _merge(self, verb: str, spec: Json) -> None:
        if isinstance(template := spec.get("template"), dict):
            self._write(
                verb, spec | {"template": by_name(self._live_template(), template)}, given=spec
            )
        else:
            self._write(verb, spec)

    def _live_template(self) -> Json:
        """kubectl, or another `apply`, may have changed it since this handle last wrote."""
        if self._present_template() != self._template:
            self._spec = self._stage.api.get(self._path)["spec"]
        template: Json = self._spec.get("template") or {}
        return template

    def _present_template(self) -> str | None:
        """Its fingerprint."""
        current = self._stage.recorder.current(objects.Workload)
        return next((one.template for one in current if one.uid == self.uid), None)

    def _wait(self, done: Callable[[], bool], what: str, pods: dict[str, int]) -> None:
        recounted = set()
        gated = any(map(is_ready_gate, dig(self._spec, "template", "spec", "readinessGates") or ()))

        def holdup() -> Holdup:
            case = Case(self._stage.replay())
            owner = cast(Life[objects.Workload], case.replay.lives[self.uid])
            found = waits.holdup(case, owner, case.replay.end, gated)
            versions = frozenset(pod.version for pod in self.now.pods)
            if found.over_quota and versions not in recounted:
                recounted.add(versions)
                self._quota.recount()
            return found

        self._stage.wait(done, what, self.subject, holdup, pods, gated)
