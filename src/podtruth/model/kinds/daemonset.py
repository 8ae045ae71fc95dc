"""What a DaemonSet's status should say. It counts nodes, and not their pods."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from podtruth.history.objects import (
    ControllerRevision,
    Namespace,
    Node,
    Placement,
    Pod,
    Workload,
    scaled,
)
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json, confined, dig, eligible, placement
from podtruth.history.steps import Steps, combine, stretches
from podtruth.model.controller import ON_DELETE, Canary, ControllerModel, Goal, OtherCache, OwedStep
from podtruth.model.counting import Between, Span, Truth, at_most, count, shortfall
from podtruth.model.fields import GENERATION, counts
from podtruth.model.keeping import Keeper
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.pods import available, generation, min_ready, owned, owns, surely_available

_FACTS = {
    "desiredNumberScheduled": "{} node{s} {were} eligible",
    "currentNumberScheduled": "{} eligible node{s} had a pod",
    "numberMisscheduled": "{} ineligible node{s} had a pod",
    "numberReady": "{} node{s} had a ready pod",
    "numberAvailable": "{} node{s} had an available pod",
    "updatedNumberScheduled": "{} node{s} had an up-to-date pod",
}
# Before it replaces a failed pod, the controller waits for a time that doubles with each failure on
# that node (failedPodsBackoff, set in cmd/kube-controller-manager/app/apps.go).
FIRST_BACKOFF, MAX_BACKOFF = 1.0, 900.0


class DaemonSet(Workload, frozen=True, kw_only=True):
    placement: Placement = Placement()
    template_generation: str = ""

    @property
    def surges(self) -> bool:
        return self.strategy == "RollingUpdate" and scaled(self.max_surge, 1, up=True) > 0

    def may_be_unavailable(self, desired: int) -> int:
        """How many nodes an update may take down, if it does not surge."""
        return max(1, scaled(self.max_unavailable, desired, up=True))


def _keep(raw: Json, keeper: Keeper) -> DaemonSet:
    number = dig(raw, "metadata", "annotations", "deprecated.daemonset.template.generation")
    where = placement(raw["spec"]["template"]["spec"])
    return DaemonSet(
        **keeper.workload(raw),
        placement=where,
        template_generation=number or "",
    )


def may_stay(node: Node, where: Placement) -> bool:
    """A NoSchedule taint keeps new pods off a node, and removes none."""
    evicting = tuple(taint for taint in node.taints if taint.effect == "NoExecute")
    return eligible(replace(node, taints=evicting), where)


def is_down(node: Node | None) -> bool:
    return bool(node and node.ready in ("False", "Unknown"))


def nodes_by_name(replay: Replay) -> dict[str, Steps[Node | None]]:
    """Call it through `replay.indexed`. A node that is deleted may join again, under its name."""
    lives = defaultdict(list)
    for life in replay.of_kind(Node):
        lives[life.name].append(life.state)
    return {
        name: combine(lambda *nodes: next(filter(None, nodes), None), *states)
        for name, states in lives.items()
    }


class _Spec(NamedTuple):
    placement: Placement
    template: str
    template_generation: str


def truth(owner: Life[DaemonSet], replay: Replay) -> dict[str, Truth]:
    homes = [n.state for n in replay.of_kind(Namespace) if n.name == owner.first.namespace]
    specs = combine(lambda ds, *home: _spec(ds or owner.first, home), owner.state, *homes)
    seconds = min_ready(owner)
    is_updated = update_test(owner, replay)
    pods = pods_by_node(owner, replay)

    spans: dict[str, list[Span]] = defaultdict(list)
    for node in replay.of_kind(Node):
        wanted = combine(lambda n, spec: n and eligible(n, spec.placement), node.state, specs)
        on_node = combine(ranked, *pods.get(node.name, ()))
        states = combine(lambda *state: state, wanted, on_node, specs)
        for start, end, (is_wanted, there, spec) in states.pieces(node.born, node.gone):
            if is_wanted:
                spans["desiredNumberScheduled"].append(Span(start, end, node.name))
            if not there:
                continue
            field = "currentNumberScheduled" if is_wanted else "numberMisscheduled"
            spans[field].append(Span(start, end, there[0].name))
            if not is_wanted:
                continue
            # The API counts a node that has "one or more" ready or available pods.
            if pod := next((pod for pod in there if pod.ready), None):
                spans["numberReady"].append(Span(start, end, pod.name))
                spans["numberAvailable"] += _available(there, start, end, seconds, replay)
            # A node that surges is not up to date while its old pod stays. Or else that pod's
            # readiness would make the rollout look complete before the new pod has started.
            if is_updated(there[0], spec):
                spans["updatedNumberScheduled"].append(Span(start, end, there[0].name))

    truths = {field: count(spans[field], fact) for field, fact in _FACTS.items()}
    truths["numberUnavailable"] = Truth(
        combine(shortfall, truths["desiredNumberScheduled"].steps, truths["numberAvailable"].steps),
        "{} eligible node{s} had no available pod",
    )
    truths["observedGeneration"] = generation(owner)

    return truths


def update_test(owner: Life[DaemonSet], replay: Replay) -> Callable[[Pod, DaemonSet | _Spec], bool]:
    """Whether a pod is up to date, under one version of the spec."""
    hashes = {
        (revision.first.template, revision.first.labels.get("controller-revision-hash"))
        for revision in replay.dependents(owner, ControllerRevision)
    }

    def is_updated(pod: Pod, spec: DaemonSet | _Spec) -> bool:
        same_generation = pod.labels.get("pod-template-generation") == spec.template_generation
        return same_generation or (spec.template, pod.revision) in hashes

    return is_updated


def _spec(daemon_set: DaemonSet, namespaces: Iterable[Namespace | None]) -> _Spec:
    placement = confined(daemon_set.placement, namespaces)
    return _Spec(placement, daemon_set.template, daemon_set.template_generation)


def _available(
    there: tuple[Pod, ...], start: float, end: float, seconds: Steps[int], replay: Replay
) -> Iterator[Span]:
    each = [available(pod, start, end, seconds, replay) for pod in there if pod.ready]
    for spans in zip(*each, strict=True):
        sure = min(max(span.start, span.sure) for span in spans)
        yield replace(min(spans, key=attrgetter("start")), sure=sure)


def pods_by_node(owner: Life[DaemonSet], replay: Replay) -> dict[str, list[Steps[Pod | None]]]:

    def counted(pod: Pod | None) -> Pod | None:
        if pod is None or (pod.terminal and pod.deleting):
            return None
        return pod if owns(owner.first, pod) else None

    by_node: dict[str, list[Steps[Pod | None]]] = defaultdict(list)
    for life in replay.dependents(owner, Pod):
        by_node[life.last.node or life.last.aimed_at].append(life.state.map(counted))
    return by_node


def ranked(*pods: Pod | None) -> tuple[Pod, ...]:
    """Those that stay come first, and of those the oldest."""
    return tuple(sorted(filter(None, pods), key=lambda pod: (pod.deleting, *seniority(pod))))


def seniority(pod: Pod) -> tuple[bool, float, str]:
    return not pod.node, pod.created, pod.name


def _owes(owner: Life[DaemonSet], pods: list[Pod], replay: Replay, t: float) -> OwedStep | None:
    truths = replay.remembered(truth, owner)
    wanted = truths["desiredNumberScheduled"]
    desired = wanted.steps.at(t)
    due = wanted.steps.last(lambda n: n != desired, t)
    if truths["currentNumberScheduled"].steps.at(t).high < desired.low:
        return OwedStep("put a pod on every eligible node", creates=True, due=due)
    nodes = set(wanted.names(t))
    for pod in pods:  # a failed one has a back-off, and so a rule of its own: `failed-pod`
        if pod.phase == "Succeeded" and not pod.deleting and pod.node in nodes:
            return OwedStep(f"replace {pod.name}, which has finished", due=due)
    spec = owner.as_of(t)
    if spec.strategy != "RollingUpdate":
        return None
    is_updated, on_node = update_test(owner, replay), defaultdict(list)
    for pod in pods:
        on_node[pod.node or pod.aimed_at].append(pod)
    old = [p for node in nodes for p in on_node[node] if p.active and not is_updated(p, spec)]
    if not old:
        return None

    def staying_are_available(node: str) -> list[bool]:
        staying = (pod for pod in on_node[node] if not pod.deleting)
        return [surely_available(pod, spec.min_ready, replay, t) for pod in staying]

    if spec.surges:  # which waits for no pod to stop
        at_rest = all(all(staying_are_available(node)) for node in on_node)
        return OwedStep("update a pod", creates=True, due=due) if at_rest else None
    # A node that is down has no pod to lose, so those who update the others do not expect to wait.
    states, unavailable = replay.indexed(nodes_by_name), 0
    for node in on_node:
        if staying_are_available(node) == [True]:
            continue
        if node in states and is_down(states[node].at(t)):
            due = max(due, states[node].last(lambda state: not is_down(state), t))
        else:
            unavailable += 1
    # Replacing an old pod that is not Ready costs nothing.
    free = any(not pod.ready and len(on_node[pod.node or pod.aimed_at]) == 1 for pod in old)
    if free or unavailable < spec.may_be_unavailable(desired.low):
        return OwedStep("update a pod", due=due)
    return None


def _goal(owner: Life[DaemonSet], pods: list[Pod], replay: Replay, t: float) -> Goal:
    """A pod may stay on a node that is no longer eligible, and is then nothing to it."""
    truths = replay.remembered(truth, owner)
    nodes = set(truths["desiredNumberScheduled"].names(t))
    names = set(truths["updatedNumberScheduled"].names(t))
    own = [p for p in pods if (p.node or p.aimed_at) in nodes and not (p.terminal and p.deleting)]
    updated = [pod for pod in own if pod.name in names]
    held = owner.as_of(t).strategy == "OnDelete" and len(updated) < len(own)
    return Goal(len(nodes), own, updated, ON_DELETE if held else None)


def _creating(owner: Life[DaemonSet], replay: Replay) -> Steps[bool]:
    """While an eligible node has no pod, or under maxSurge none that is up to date.

    A pod that has finished keeps its node.
    """
    on_node: dict[str, list[Span]] = defaultdict(list)
    for a, b, pod in owned(owner, replay, Pod):
        on_node[pod.node or pod.aimed_at].append(Span(a, b, pod.name))
    placements = owner.state.map(lambda ds: ds.placement if ds and not ds.deleting else None)

    def unserved(node: Node | None, where: Placement | None, pods: int) -> bool:
        return bool(node and where and not pods and eligible(node, where))

    nodes = at_most(
        Span(a, b, node.name)
        for node in replay.of_kind(Node)
        for a, b in stretches(
            combine(unserved, node.state, placements, at_most(on_node[node.name]))
        )
    )

    def lacks_one(nodes: int, spec: DaemonSet | None, wanted: Between, updated: Between) -> bool:
        return bool(nodes or (spec and spec.max_surge and updated.low < wanted.low))

    truths = replay.remembered(truth, owner)
    wanted, updated = truths["desiredNumberScheduled"], truths["updatedNumberScheduled"]
    return combine(lacks_one, nodes, owner.state, wanted.steps, updated.steps)


def _backoff(failures: int) -> float:
    return min(FIRST_BACKOFF * 2.0 ** min(failures - 1, 10), MAX_BACKOFF) if failures else 0


KIND = KindModel(
    ResourceModel(group="apps", record=DaemonSet, keep=_keep),
    StatusModel(
        fields=GENERATION | counts(" ".join(_FACTS), timed="numberAvailable numberUnavailable"),
        about="The pods of each node, unless they have both finished and been deleted. Any of "
        "several makes a node ready or available. It is up to date if the oldest that stays is.",
        truth=truth,
        at_most=(
            ("numberAvailable", "numberReady"),
            ("numberReady", "currentNumberScheduled"),
            ("updatedNumberScheduled", "currentNumberScheduled"),
            ("currentNumberScheduled", "desiredNumberScheduled"),
        ),
        reads=("Pod", "ControllerRevision", "Node", "Namespace"),
    ),
    ControllerModel(
        makes_pods=True,
        has_revisions=True,
        creating=_creating,
        other_cache=OtherCache(Node, refuted_by="numberMisscheduled"),
        owes=_owes,
        goal=_goal,
        backoff=_backoff,
        canary=Canary(),
    ),
)
