"""The `scenario` fixture."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from podtruth.api.client import Json
from podtruth.errors import UsageError
from podtruth.history import objects
from podtruth.history.objects import Node
from podtruth.history.records import Note, Subject, Wait
from podtruth.history.replay import Replay
from podtruth.history.scrub import scrubbed
from podtruth.history.selectors import placement
from podtruth.scenario import blame, manifests
from podtruth.scenario.claims import Claim, Test
from podtruth.scenario.controllers import restart_controllers
from podtruth.scenario.nodes import NodePool
from podtruth.scenario.pod import Pod
from podtruth.scenario.pod_patch import patched
from podtruth.scenario.quota import Quota
from podtruth.scenario.stage import Halt, Stage
from podtruth.scenario.state import State, recorded_states
from podtruth.scenario.steering import steerable
from podtruth.scenario.terms import LackingError
from podtruth.scenario.workload import Workload
from podtruth.truth import KINDS
from podtruth.truth.daemonset import eligible


class Scenario:
    """Acts on a namespace of its own, while everything in it is recorded."""

    def __init__(self, stage: Stage, folder: Path, claims: list[Claim]) -> None:
        self._stage, self._folder, self._claims = stage, folder, claims
        self._quota = Quota(stage, folder)
        self.namespace = stage.namespace
        self.budget = stage.header.budget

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

    def apply(
        self,
        manifest: str | Path,
        *,
        name: str | None = None,
        ready: bool = True,
        started: bool = True,
        stop_seconds: int = 0,
        **spec: Any,
    ) -> Workload:
        """Create a workload, with these fields merged into its spec.

        With `ready=False` each pod waits for its `ready()`, and with `started=False` for its
        `start()`. Once deleted, it takes `stop_seconds` to stop.
        """
        stage = self._stage
        raw = manifests.merged(manifests.load(manifest, self._folder), {"spec": spec})
        if (kind := raw["kind"]) not in KINDS:
            raise UsageError(f"apply() takes a {', '.join(KINDS)}, not {manifest}.")
        if kind == "DaemonSet" and not stage.terms.daemon_sets:
            raise LackingError("a DaemonSet puts a pod on every node; allow it with --daemonsets")
        stage.must_read(kind, *KINDS[kind].reads)
        if name:
            raw = manifests.renamed(raw, name)
        if template := raw["spec"].get("template"):
            template = patched(template, stage.terms.pod_patch)
            raw["spec"]["template"] = steerable(
                template, ready=ready, started=started, stop_seconds=stop_seconds
            )
        stage.recorder.poll(kind, *(["ReplicaSet"] if kind == "Deployment" else []))
        return Workload(stage, self._quota, self._create(raw))

    def pod(self, name: str, *, labels: Mapping[str, str], ready: bool = True) -> Pod:
        """Create a pod that no workload owns, and wait until it runs."""
        stage = self._stage
        raw = patched(manifests.load("pod.yaml", self._folder), stage.terms.pod_patch)
        raw = manifests.merged(raw, {"metadata": {"name": name, "labels": dict(labels)}})
        uid = self._create(steerable(raw, ready=ready, started=True, stop_seconds=0))["metadata"][
            "uid"
        ]
        pod = Pod(stage, next(p for p in stage.recorder.current(objects.Pod) if p.uid == uid))
        pod.wait_until_running()
        return pod

    def _create(self, raw: Json) -> Json:
        raw["metadata"]["namespace"] = self.namespace
        subject = Subject(raw["kind"], raw["metadata"].get("name", ""))
        self._stage.act("apply", subject, manifest=scrubbed(raw))
        return self._stage.create(raw)

    def node_pool(self) -> NodePool:
        """An empty pool of simulated nodes that take only this scenario's pods."""
        return NodePool(self._stage)

    def restart_controllers(self) -> None:
        """Kill the controller manager, and wait until a new one is at work."""
        restart_controllers(self._stage)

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
            events = blame.refusals(self._stage.replay())
            return any(blame.OVER_QUOTA in event.message for _, event in events)

        self._stage.wait(refused, "the quota to refuse a pod")

    def hold(self, seconds: float, *, until: Test | None = None) -> bool:
        """Watch without writing for so long, or until a test passes; return whether it did."""
        stage = self._stage
        return stage.watch_until(stage.now() + seconds, lambda: until and until(stage.state()))

    def require(self, condition: object, what: str) -> None:
        """State that the trigger was pulled. If it was not, the scenario is inconclusive."""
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
    return Subject(workload.kind, workload.name, workload.uid) if workload else None
