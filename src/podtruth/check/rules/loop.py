"""`loop`: a controller made pod after pod, or ReplicaSet after ReplicaSet, to no end.

A *round* is a pod that comes to nothing: its kubelet rejects it, or its own controller deletes it
though the spec is the same. Rounds form a loop if each pod is made after the last one has ended.
So a hundred pods that fail together are one round, however large the workload is.

A Job has a back-off and a limit of its own, and rules for them.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.headcount.requests import deleted_by_its_controller
from podtruth.history.objects import Object, Pod, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.text import duration

# So many rounds within so long are a loop. Both are podtruth's own choice. The shortest back-off
# for pods in Kubernetes is a DaemonSet's, which doubles from 1 s (failedPodsBackoff in
# daemon_controller.go). That allows 6 rounds in this time, and needs 511 s for 10.
LOOP_ROUNDS = 10
LOOP_SECONDS = 60.0


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding]:
    for rounds in loops(case, owner):
        first, last = rounds[0], rounds[-1]
        what = f"{len(rounds)} pods in turn, which each came to nothing,"
        if isinstance(last.first, ReplicaSet):
            what = f"{len(rounds)} ReplicaSets for one template"
        text = f"its controller made {what} within {duration(last.born - first.born)}"
        yield about(owner, "loop", text, start=last.born)


def loops(case: Case, owner: Life[Workload]) -> Iterator[list[Life[Object]]]:
    """The first rounds of each loop. One that goes on is still one loop."""
    is_deployment = isinstance(owner.first, Deployment)
    made = [
        life
        for life in case.replay.dependents(owner, ReplicaSet if is_deployment else Pod)
        if case.made_by(owner, life)
    ]
    if len(made) < LOOP_ROUNDS:
        return
    templates = owner.state.map(lambda spec: spec and spec.template).times
    chains: dict[object, list[Life[Object]]] = defaultdict(list)
    for life in sorted(made, key=attrgetter("born")):
        if is_deployment:
            # One that somebody has deleted is rightly made again.
            chain = chains[bisect_right(templates, life.born)]
            if chain and chain[-1].deleted < life.born:
                chain.pop()
            chain.append(life)
        elif _came_to_nothing(case, owner, life) < FOREVER:
            chain = chains[owner.as_of(life.born).generation, _place(owner.first, life.last)]
            if not chain or _came_to_nothing(case, owner, chain[-1]) <= life.born:
                chain.append(life)
    for chain in chains.values():
        for index in range(len(chain) - LOOP_ROUNDS + 1):
            rounds = chain[index : index + LOOP_ROUNDS]
            if rounds[-1].born - rounds[0].born <= LOOP_SECONDS:
                yield rounds
                break


def rejected(life: Life[Object]) -> float:
    """When a pod failed that had never run, and that nobody had deleted; or FOREVER."""
    t = life.state.first(lambda pod: isinstance(pod, Pod) and pod.phase != "Pending")
    if t == life.born:  # we did not see what came before
        return FOREVER
    pod = life.state.at(t)
    return t if isinstance(pod, Pod) and pod.phase == "Failed" and t < life.deleted else FOREVER


def _came_to_nothing(case: Case, owner: Life[Workload], life: Life[Object]) -> float:
    if (t := rejected(life)) < FOREVER:
        return t
    pod = life.state.before(life.deleted)
    if not (life.deleted < owner.deleted and isinstance(pod, Pod) and pod.active):
        return FOREVER
    unchanged = owner.as_of(life.born).generation == owner.as_of(life.deleted).generation
    return life.deleted if unchanged and deleted_by_its_controller(case, life) else FOREVER


def _place(spec: Workload, pod: Object) -> str:
    """Where a workload keeps a pod for each node or ordinal, each has rounds of its own."""
    if isinstance(spec, DaemonSet) and isinstance(pod, Pod):
        return pod.node or pod.aimed_at
    return pod.name if isinstance(spec, StatefulSet) else ""


RULE = Rule(
    check,
    Sort.STEP,
    "A controller should back off when what it makes comes to nothing.",
    about=(ReplicaSet, StatefulSet, DaemonSet, Deployment),
)
