"""A user's objects, all together and unchanged, through what a release meets."""

from collections.abc import Callable

from podtruth.check.case import Case
from podtruth.check.state import Assessment, States
from podtruth.history import objects
from podtruth.history.records import Action, Note, Subject, Wait
from podtruth.kube.client import ApiError
from podtruth.kube.resources import path_of
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.providers.simulated.nodes import simulated_node
from podtruth.providers.terms import LackingError
from podtruth.scenario.pod import Pod
from podtruth.scenario.stage import Halt, Stage
from podtruth.scenario.state import recorded_states
from podtruth.scenario.workload import Workload

_ROLLED = ("Deployment", "StatefulSet", "DaemonSet")
_INSTALL = "the install"  # which begins with no ready pod
_MEANT = ("pause", "partition", "queue")
LOOK_SECONDS = 0.3
MAX_SECONDS = 900.0


class Release:
    """Each step notes whether it finished, and the fewest ready pods at any moment of it."""

    def __init__(self, stage: Stage, workloads: list[Workload], since: float) -> None:
        self._stage, self._since = stage, since
        self.workloads = workloads
        self._ended: set[str] = set()

    def install(self) -> None:
        """A cluster that is too small for it is no fault of the manifest's."""
        self._finish(
            _INSTALL,
            excused=("scheduling", "claim", "image", "container", "crash-loop", "readiness"),
        )

    def roll_out(self) -> None:
        """A change of every pod template, as `kubectl rollout restart` makes."""
        self._roll("the rollout", Workload.update)

    def roll_back(self) -> None:
        self._roll("the rollback", Workload.roll_back)

    def drain_each_node(self) -> None:
        """As `kubectl drain` does. Each node is back, and all is at rest, before the next."""
        stage = self._stage
        if not stage.terms.ours:
            raise LackingError("podtruth never drains the nodes of an existing cluster")
        for node in sorted(node.name for node in stage.recorder.current(objects.Node)):
            self._since, what = stage.now(), f"the drain of {node}"
            self._cordon(node, True)
            try:
                self._drain(node, what)
            finally:
                self._cordon(node, False)
            self._finish(what)

    def lose_a_node(self) -> None:
        """The fullest node goes, with its pods. Another comes if they fit nowhere else."""
        stage = self._stage
        if not stage.own_cluster:
            raise LackingError("losing a node needs the embedded provider")
        pods = stage.recorder.current(objects.Pod)
        nodes = sorted(stage.recorder.current(objects.Node), key=lambda node: node.name)
        node = max(nodes, key=lambda node: sum(pod.node == node.name for pod in pods))
        self._since, what = stage.now(), f"the loss of {node.name}"
        stage.act("remove", Subject("Node", node.name, node.uid))
        stage.api.delete(path_of("Node", name=node.name), node.uid)
        for pod in (pod for pod in pods if pod.node == node.name):  # as the pod collector would
            stage.act("delete", Subject("Pod", pod.name, pod.uid))
            stage.api.delete(path_of("Pod", pod.namespace, pod.name), pod.uid, gracePeriodSeconds=0)
        gone = {pod.uid for pod in pods if pod.node == node.name}
        stage.watch_until(
            stage.lag.due(stage.now()),
            lambda: (
                not any(
                    pod.uid in gone and pod.active for pod in stage.recorder.current(objects.Pod)
                )
            ),
        )
        if stuck := self._come_to_rest():
            cause = stuck[0][1].cause
            self._note(
                f"after {what}, {stuck[0][0].subject} waited for a new node: {cause and cause.text}"
            )
            name, version = f"{node.name}-again", stage.header.cluster.controllers
            stage.act("join", Subject("Node", name))
            stage.create(simulated_node(name, nodes.index(node), version))
        self._finish(what)

    def _roll(self, what: str, change: Callable[[Workload], None]) -> None:
        rolled = [workload for workload in self.workloads if workload.kind in _ROLLED]
        if not rolled:
            raise LackingError(f"it has no {', '.join(_ROLLED)} to roll")
        self._since = self._stage.now()
        for workload in rolled:
            change(workload)
        self._finish(what)

    def _finish(self, what: str, excused: tuple[str, ...] = ()) -> None:
        stage, stuck = self._stage, self._come_to_rest()
        self._report(what, "did not finish" if stuck else "finished")
        for workload, (state, cause) in stuck:
            promised = state == "stuck" and bool(cause and cause.sort not in excused)
            why = cause.text if cause else ""
            why += "; if it needs more nodes, give --nodes" * bool(
                cause and cause.sort == "scheduling"
            )
            name = what if promised else f"{what} of {workload.subject} to finish"
            stage.record(
                Wait(
                    stage.now(),
                    self._since,
                    name,
                    False,
                    workload.subject,
                    reason=why,
                    promised=promised,
                )
            )
        if stuck:
            raise Halt

    def _come_to_rest(self) -> list[tuple[Workload, Assessment]]:
        """Return those that stopped short, once nothing has moved for long enough."""
        stage, limit = self._stage, self._stage.now() + MAX_SECONDS
        while True:
            self._end_jobs()
            short, quiet = self._short(), self._quiet()
            stuck = all(standing.state == "stuck" for _, standing in short)
            waits = max([0, *(w.min_ready for w in stage.recorder.current(objects.Workload))])
            patience = self._patience if stuck else stage.steering.patience + 2 * waits
            if not short or quiet > patience or stage.now() > limit:
                return short
            stage.watch_until(stage.now() + LOOK_SECONDS)

    @property
    def _patience(self) -> float:
        """The scheduler tries a pod again within 10 s of a change that may help it."""
        return max(self._stage.lag.step_due(0), 12)

    def _short(self) -> list[tuple[Workload, Assessment]]:
        case = Case(self._stage.replay())
        states, found = States(case, case.replay.end), []
        for workload in self.workloads:
            life = case.workload(workload.uid)
            if life and life.gone > case.replay.end:  # a Job may have been cleared away
                standing = states.of(life)
                if standing.cause and standing.cause.sort in _MEANT:
                    self._note(f"{workload.subject} waits on purpose: {standing.cause.text}")
                elif standing.state != "complete":
                    found.append((workload, standing))
        return found

    def _quiet(self) -> float:
        """For how long no pod has changed, and the scenario has taken no step but an eviction."""
        replay = self._stage.replay()
        changes = (life.state.times[-1] for life in replay.of_kind(objects.Pod))
        steps = (action.t for action in replay.records(Action) if action.verb != "evict")
        return replay.end - max([self._since, self._stage.calm_since(), *changes, *steps])

    def _end_jobs(self) -> None:
        """On simulated nodes a pod runs until it is told to end."""
        stage = self._stage
        for pod in (
            stage.recorder.current(objects.Pod) if stage.cluster.nodes == "simulated" else ()
        ):
            batch = any(owner.kind == "Job" for owner in pod.owners)
            if batch and pod.active and pod.ready and pod.uid not in self._ended:
                self._ended.add(pod.uid)
                Pod(stage, pod, fleeting=True).succeed()

    def _cordon(self, node: str, on: bool) -> None:
        stage = self._stage
        stage.record(Action(stage.now(), "cordon" if on else "uncordon", Subject("Node", node)))
        stage.api.patch(path_of("Node", name=node), {"spec": {"unschedulable": on or None}})

    def _drain(self, node: str, what: str) -> None:
        stage = self._stage

        def left() -> list[objects.Pod]:
            pods = (pod for pod in stage.recorder.current(objects.Pod) if pod.node == node)
            return [
                p for p in pods if not p.terminal and all(o.kind != "DaemonSet" for o in p.owners)
            ]

        while pods := left():
            refused = [pod for pod in pods if pod.active and not self._evict(pod)]
            moving = any(standing.state != "stuck" for _, standing in self._short())
            if refused and not moving and self._quiet() > self._patience:
                self._report(what, "did not finish")
                budget, why = self._blocker(refused[0])
                stage.record(
                    Wait(stage.now(), self._since, what, False, budget, reason=why, promised=True)
                )
                raise Halt
            if stage.now() > self._since + MAX_SECONDS:
                stage.record(Wait(stage.now(), self._since, f"{what} to finish", False))
                raise Halt
            stage.watch_until(stage.now() + (1 if refused else LOOK_SECONDS), lambda: not left())

    def _evict(self, pod: objects.Pod) -> bool:
        try:
            return Pod(self._stage, pod, fleeting=True).evict()
        except ApiError as error:
            if error.status not in (404, 409, 429) and "more than one" not in str(error):
                raise
            return error.status == 404

    def _blocker(self, pod: objects.Pod) -> tuple[Subject, str]:
        present = self._stage.recorder.current(PodDisruptionBudget)
        first, *others = [b for b in present if objects.selects(b.selector, pod.labels)]
        why = (
            f"it allows no eviction of {pod.name}, since {first.reported('currentHealthy')} pods "
            f"are healthy and {first.reported('desiredHealthy')} must stay. Lower its "
            "minAvailable, raise its maxUnavailable, or add a replica."
        )
        if others:
            why = f"{others[0].name} selects {pod.name} too, and such a pod cannot be evicted."
        for workload, (_, cause) in self._short()[:1]:
            why += f" {workload.subject} cannot make up for it: {cause and cause.text}"
        return Subject(first.kind, first.name, first.uid), why

    def _report(self, what: str, outcome: str) -> None:
        stage = self._stage
        serving = [
            w for w in self.workloads if w.kind not in ("Job", "CronJob") and what != _INSTALL
        ]
        states = list(recorded_states(stage.replay(), self._since))
        fewest = ", ".join(
            f"{w.subject} {min(state[w].ready for state in states)} of {w.size}" for w in serving
        )
        timed = (
            outcome == "finished" and stage.cluster.nodes == "real"
        )  # simulated pods take no time
        took = f" in {stage.now() - self._since:.0f} s" * timed
        self._note(f"{what} {outcome}{took}" + f"; fewest ready pods: {fewest}" * bool(fewest))

    def _note(self, text: str) -> None:
        if all(note.text != text for note in self._stage.replay().records(Note)):
            self._stage.record(Note(self._stage.now(), text))
