"""The `scenario` fixture."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from podtruth.errors import UsageError
from podtruth.history import objects
from podtruth.history.marks import NO_SCHEDULER
from podtruth.history.objects import Node
from podtruth.history.records import FaultSort, Injected, Note, Subject, Wait
from podtruth.history.replay import Replay
from podtruth.history.selectors import Json, dig, eligible, placement
from podtruth.kube.manifest.cleaning import cleaned
from podtruth.kube.manifest.editing import is_custom, key_in, merged, stock
from podtruth.kube.manifest.plan import read_plan
from podtruth.kube.manifest.pod_patch import patched
from podtruth.kube.manifest.stand_ins import Supplied, supplied
from podtruth.kube.resources import RESOURCES
from podtruth.model.custom.keeping import size_path
from podtruth.model.kinds import KINDS, RECORDED
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.obstacles.refusals import refusals
from podtruth.providers.faults.spec import ON_A_WRITE, FaultSpec
from podtruth.providers.terms import LackingError
from podtruth.scenario.applying import (
    Manifest,
    Steer,
    apply,
    create,
    objects_of,
    prepared,
    workloads_in,
)
from podtruth.scenario.claims import Claim, Test
from podtruth.scenario.controllers import controllers_paused, restart_controllers
from podtruth.scenario.customs import apply_customs, followed
from podtruth.scenario.faults import Faults
from podtruth.scenario.nodes import NodePool
from podtruth.scenario.operator import Command, Operator
from podtruth.scenario.outages import upgrade
from podtruth.scenario.pod import Pod
from podtruth.scenario.quota import Quota, was_overrun
from podtruth.scenario.release import Release
from podtruth.scenario.stage import Halt, Stage
from podtruth.scenario.state import State, recorded_states
from podtruth.scenario.steering import steerable
from podtruth.scenario.webhook import replica_sets_mutated
from podtruth.scenario.workload import Workload

if TYPE_CHECKING:
    from podtruth.scenario.kubectl.steps import Kubectl


class Scenario:
    """Acts on a namespace of its own, while everything in it is recorded."""

    def __init__(self, stage: Stage, folder: Path, claims: list[Claim], faults: Faults) -> None:
        self._faults = faults
        self._stage, self._folder, self._claims = stage, folder, claims
        self._quota = Quota(stage)
        self.namespace = stage.namespace
        self.budget = stage.header.budget
        self.simulated = stage.cluster.nodes == "simulated"
        self.operator_start = stage.header.operator_start

    def now(self) -> float:
        """Seconds since the scenario began."""
        return self._stage.now()

    def nodes(self, *, at_least: int = 1) -> int:
        """How many nodes take an ordinary pod. With fewer than `at_least`, skip the scenario."""
        stage = self._stage
        stage.must_read("Node")
        ordinary = placement(stage.terms.pod_patch.get("spec", {}))
        count = sum(eligible(node, ordinary) for node in stage.recorder.current(Node))
        if count < at_least:
            raise LackingError(f"needs {at_least} schedulable nodes, and the cluster has {count}")
        return count

    @cached_property
    def kubeconfig(self) -> str:
        """The path of a kubeconfig for an outside process, whose default namespace is this one.

        From now on, a deleted pod may be that process's doing, and no controller is blamed for it.
        """
        stage = self._stage
        stage.recorder.include(*RECORDED)
        stage.check_health()
        stage.share()
        return self._faults.kubeconfig() or stage.kubeconfig()

    def kubectl(self, *words: object, input: str | None = None, check: bool = True) -> str:
        """Run the real kubectl in this namespace, as a recorded step, and return what it printed.

        A path is taken from the test's folder. If it fails, the scenario is inconclusive; with
        `check=False` it goes on, and gets the error too.
        """
        return self._kubectl.run(list(map(str, words)), self._folder, input, check=check)

    def script(self, path: str | Path) -> None:
        """Run a shell script, in which each call of kubectl is such a step."""
        from podtruth.scenario.kubectl.script import run_script

        run_script(self._stage, self._kubectl, self._folder / path)

    @cached_property
    def _kubectl(self) -> "Kubectl":
        from podtruth.scenario.kubectl.steps import Kubectl  # with aiohttp, which few need

        return Kubectl(self._stage)

    def apply(
        self,
        manifest: Manifest,
        *,
        name: str | None = None,
        ready: bool = True,
        started: bool = True,
        stop_seconds: int = 0,
        **spec: Any,
    ) -> Workload | Any:
        """Apply a manifest's objects, with these fields merged into the spec of its workloads.

        Return its workload or, if it has not exactly one, a list of them in the manifest's order.
        With `ready=False` each pod waits for its `ready()`, and with `started=False` for its
        `start()`. Once deleted, it takes `stop_seconds` to stop.
        """
        workloads = self._apply(manifest, name, Steer(ready, started, stop_seconds), spec)
        return workloads[0] if len(workloads) == 1 else workloads

    def apply_all(self, manifest: Manifest, *, ready: bool = True, **spec: Any) -> list[Workload]:
        """As `apply`, but it returns a list however many workloads there are."""
        return self._apply(manifest, None, Steer(ready), spec)

    def _apply(
        self, manifest: Manifest, name: str | None, steer: Steer, spec: Json
    ) -> list[Workload]:
        stage, found = self._stage, objects_of(self._stage, self._folder, manifest)
        if count := len(workloads_in(found)):
            stored = [apply(stage, raw) for raw in prepared(stage, found, name, steer, spec)]
            stored = stored[-count:]
        else:
            stored = apply_customs(stage, list(map(cleaned, found)), name, steer, spec)
        return [Workload(stage, self._quota, raw) for raw in stored]

    def size_in(self, manifest: Json) -> int:
        """The replicas that a custom resource asks for, wherever its kind has them; or else 0."""
        path = size_path(followed(self._stage, key_in(manifest)).kind, manifest)
        size = dig(manifest, *path.split("."))
        return size if isinstance(size, int) else 0

    def start(
        self,
        command: Command,
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | Path | None = None,
    ) -> Operator:
        """Run an operator against this scenario's cluster, until the scenario has been judged.

        It gets KUBECONFIG and PODTRUTH_NAMESPACE. If it exits, the scenario is inconclusive.
        """
        given = {"KUBECONFIG": self.kubeconfig, "PODTRUTH_NAMESPACE": self.namespace}
        self._stage.recorder.secrets.learn({"args": list((env or {}).values())})
        return Operator(self._stage, command, given | dict(env or {}), cwd)

    def operate(self) -> Operator:
        """Start the run's --operator."""
        if (command := self._stage.terms.operator) is None:
            raise LackingError("it needs --manifest and --operator")
        words = shlex.split(command)
        for name, value in {"{namespace}": self.namespace, "{kubeconfig}": self.kubeconfig}.items():
            words = [word.replace(name, value) for word in words]
        return self.start(words)

    def install(self, subject: str, **options: Any) -> Workload:
        """Apply one workload of the run's --manifest, by the name that scenario ids have for it.

        What it needs comes with it. A custom resource gets its --operator, and is waited for.
        """
        terms = self._stage.terms
        plan = read_plan(terms.manifest, terms.operator is not None) if terms.manifest else None
        if not (
            found := next((s for s in plan.subjects if s.id == subject), None) if plan else None
        ):
            raise LackingError(f"it needs the --manifest that holds {subject}")
        if not is_custom(found.workload):
            given = self._supply([found.workload], found.beside)
            self.apply_all([*found.beside, *given.stand_ins])
            return cast(Workload, self.apply(given.workloads, **options))
        self.apply_all(found.beside)
        self.operate()
        resource = self.apply(found.workload, **options)
        if not isinstance(resource, Workload):
            raise LackingError(f"{subject} belongs to no namespace, so it has no pods to judge")
        resource.come_to_rest()
        return resource

    def ship(self, workloads: list[Json], beside: list[Json]) -> Release:
        """Create these objects as they are, those `beside` first, and wait for the install."""
        stage, since, given = self._stage, self.now(), self._supply(workloads, beside)
        for raw in (*beside, *given.stand_ins):
            self.apply_all(raw)

        def in_force() -> bool:
            quotas = stage.recorder.current(ResourceQuota)
            return all(q.used.keys() >= q.hard.keys() and q.enforced for q in quotas)

        stage.wait(in_force, "its quotas to be in force")
        release = Release(stage, [self.apply(raw) for raw in given.workloads], since)
        release.install()
        return release

    def injected(self, setting: str, *, timed: bool = False) -> None:
        """Say that a user's manifest lacks a setting, so that findings which need it say so too."""
        self._stage.record(Injected(self.now(), setting, timed))

    def _supply(self, workloads: list[Json], beside: list[Json]) -> Supplied:
        given = supplied(workloads, beside)
        for note in given.notes:
            self.note(note)
        return given

    def fault(
        self,
        sort: FaultSort,
        *,
        write: int | None = None,
        kind: str = "",
        seconds: float = 0,
        on: Operator | Literal["controllers"] | None = None,
        needed: bool = True,
    ) -> None:
        """Have something go wrong for a controller: at once, or at its nth `write` from now on.

        It returns at once. `on` is by default the operator that was started last or, with none,
        the controller manager. A `needed` fault that never strikes leaves the run inconclusive.
        """
        operators = self._stage.operators
        victim = on if isinstance(on, Operator) else operators[-1] if operators and not on else None
        write = int(sort in ON_A_WRITE) if write is None else write
        spec = FaultSpec(sort, kind or "Pod" * (sort == "stale"), write, seconds)
        self._faults.add(spec, victim, needed=needed)

    def upgrade(self, to: str | None = None) -> None:
        """Replace the control plane over the same etcd, and wait until the new one is at work.

        `to` is by default the run's --upgrade-to.
        """
        upgrade(self._stage, to)

    def settle(self) -> None:
        """Watch without writing until every status is true, or has been wrong for long enough."""
        self._stage.settle()

    def render(self, manifest: Manifest, *, ready: bool = True, **spec: Any) -> list[Json]:
        """The objects that `apply` would create, for an outside process to create instead."""
        if not self._stage.terms.ours:
            raise LackingError(
                "on an existing cluster, podtruth removes only what it created itself"
            )
        return prepared(
            self._stage, objects_of(self._stage, self._folder, manifest), None, Steer(ready), spec
        )

    def workload(self, kind: str, name: str) -> Workload:
        """Wait for a workload that an outside process creates, and return it."""
        stage = self._stage
        if "." in kind:
            followed(stage, kind)

        def keys() -> list[str]:
            current = stage.recorder.current(objects.Workload)
            return [
                w.kind
                for w in current
                if w.name == name
                and (w.kind == kind or (kind not in KINDS and w.kind.startswith(f"{kind}.")))
            ]

        if not re.fullmatch(r"[A-Z][\w.-]*", kind) or (kind in RESOURCES and kind not in KINDS):
            raise UsageError(
                f"workload() takes one of {', '.join(KINDS)} or a custom kind; not {kind!r}."
            )
        stage.wait(keys, f"{kind} {name} to be created")
        stage.recorder.poll(kind)
        return Workload(stage, self._quota, stage.api.get(stage.path(keys()[0], name)))

    def pod(
        self,
        name: str,
        *,
        labels: Mapping[str, str],
        ready: bool = True,
        scheduled: bool = True,
        controller: Workload | None = None,
    ) -> Pod:
        """Create a pod, and wait until it runs, or a controller removes it.

        One that is not `scheduled` stays Pending, and nothing writes to it.
        """
        stage = self._stage
        raw = patched(stock("pod.yaml"), stage.terms.pod_patch)
        raw = merged(raw, {"metadata": {"name": name, "labels": dict(labels)}})
        raw = steerable(raw, ready=ready, started=True, stop_seconds=0)
        if controller:
            raw["metadata"]["ownerReferences"] = [controller.reference]
        if not scheduled:
            raw["spec"]["schedulerName"] = NO_SCHEDULER
        meta = create(stage, raw)["metadata"]
        version = objects.Pod(uid=meta["uid"], name=name, namespace=self.namespace, version=0)
        pod = Pod(stage, version)
        if scheduled:
            pod.wait_until_running()
        return pod

    def claim(self, name: str, *, controller: Workload | None = None) -> None:
        """Create a PersistentVolumeClaim, such as one that a StatefulSet will then use."""
        stage = self._stage
        if stage.cluster.nodes != "simulated":
            raise LackingError("claims need the simulated nodes, which have a volume for each")
        stage.recorder.include("PersistentVolumeClaim")
        owners = [controller.reference] if controller else []
        metadata = {"name": name, "ownerReferences": owners}
        create(stage, merged(stock("claim.yaml"), {"metadata": metadata}))

    def node_pool(self) -> NodePool:
        """An empty pool of simulated nodes that take only this scenario's pods."""
        return NodePool(self._stage)

    def replica_sets_mutated(self, **labels: str) -> AbstractContextManager[None]:
        """For a `with` block, a webhook adds these labels to each new ReplicaSet's template."""
        return replica_sets_mutated(self._stage, labels)

    def restart_controllers(self) -> None:
        """Kill the controller manager, and wait until a new one is at work."""
        restart_controllers(self._stage)

    def controllers_paused(self) -> AbstractContextManager[None]:
        """Stop the controller manager for the length of a `with` block."""
        return controllers_paused(self._stage)

    def quota(self, hard: Mapping[str, int | str] | None = None, **more: int | str) -> Workload:
        """Set the namespace's quota, as in `quota(pods=2)` or `quota({"requests.cpu": "1"})`.

        It replaces any earlier one, and is in force when this returns.
        """
        self._stage.must_read("ResourceQuota", "Event")
        limits = {key: str(value) for key, value in {**(hard or {}), **more}.items()}
        return Workload(self._stage, self._quota, self._quota.set(limits))

    def wait_for_refusal(self) -> None:
        """Wait until the quota has refused a controller a pod."""

        def refused() -> bool:
            replay = self._stage.replay()
            heard = (r for life in replay.of_kind(objects.Workload) for r in refusals(life, replay))
            return any(refusal.charge for refusal in heard)

        self._stage.wait(refused, "the quota to refuse a pod")
        if was_overrun(self._stage.replay()):  # by a known race: there are more pods than planned
            self.require(False, "a quota that admitted no pod beyond its limits")

    def hold(self, seconds: float, *, until: Test | None = None) -> bool:
        """Watch without writing for so long, or until a test passes; return whether it did."""
        stage = self._stage
        met = stage.watch_until(stage.now() + seconds, lambda: until and until(stage.state()))
        if stage.given_fault and not until:  # the scenario counts on controllers having caught up
            stage.watch(lambda: not stage.disturbed, lambda: False)
            calm = stage.calm_since()
            stage.watch_until(min(calm + seconds, stage.lag.due(calm)))
        return met

    def wait_until(
        self, test: Test, what: str = "", *, seconds: float = 60, about: Workload | None = None
    ) -> None:
        """Wait for an outside process to bring a state about. Giving up is inconclusive."""
        began, met = self.now(), self.hold(seconds, until=test)
        self._stage.record(Wait(self.now(), began, what or _describe(test), met, _subject(about)))
        if not met:
            raise Halt

    def require(self, condition: object, what: str) -> None:
        """State that the trigger was pulled. If it was not, the scenario is inconclusive."""
        if self._stage.given_fault and not condition:
            raise LackingError(f"under its fault, the scenario did not get {what}")
        self._stage.record(Wait(self.now(), self.now(), what, met=bool(condition)))
        if not condition:
            raise Halt

    def never(
        self, predicate: Test, what: str = "", *, since: float = 0, about: Workload | None = None
    ) -> None:
        """Claim that the predicate holds in no recorded state, whether past or still to come."""
        self._claims.append(
            Claim("never", predicate, what or _describe(predicate), since, _subject(about))
        )

    def sometime(
        self, predicate: Test, what: str = "", *, since: float = 0, about: Workload | None = None
    ) -> None:
        """Claim that the predicate holds in at least one recorded state."""
        self._claims.append(
            Claim("sometime", predicate, what or _describe(predicate), since, _subject(about))
        )

    def states(self, *, since: float = 0) -> Iterator[State]:
        """Every state recorded so far, in the order in which the writes were stored."""
        end = self._stage.recorder.drain()
        return recorded_states(Replay(self._stage.recorder.writer.snapshot(), end), since)

    def note(self, text: str) -> None:
        """Report a measurement beside the verdict, without its being a finding."""
        self._stage.record(Note(self.now(), self._stage.recorder.secrets.redact(text)))


def _describe(predicate: Test) -> str:
    name = getattr(predicate, "__name__", "<lambda>")
    return "the predicate" if name == "<lambda>" else name.replace("_", " ")


def _subject(workload: Workload | None) -> Subject | None:
    return workload.subject if workload else None
