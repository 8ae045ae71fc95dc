"""What a ReplicaSet's status should say. Only active pods count."""

from podtruth.history.objects import Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json, dig
from podtruth.history.steps import combine
from podtruth.model.controller import Canary, ControllerModel, Goal, OwedStep
from podtruth.model.counting import Between, Span, Truth, count, undefined_while
from podtruth.model.fields import GENERATION, Condition, counts
from podtruth.model.keeping import Keeper, condition
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds.event import quoted
from podtruth.model.pods import availability, creating, generation, owned, owns, terminating, tracks

TERMINATING = ("terminatingReplicas", "DeploymentReplicaSetTerminatingReplicas")


class ReplicaSet(Workload, frozen=True, kw_only=True):
    template_labels: dict[str, str] = {}
    failure: str = ""  # the message of its ReplicaFailure
    sized_for: int | None = None  # its Deployment's replicas, when that last scaled it
    scaled_by_hand: bool = False  # somebody other than its Deployment's controller set its replicas


def keep(raw: Json, keeper: Keeper) -> ReplicaSet:
    labels = dig(raw, "spec", "template", "metadata", "labels") or {}
    failure = quoted(condition(raw, "ReplicaFailure").get("message", ""), keeper)
    size = dig(raw, "metadata", "annotations", "deployment.kubernetes.io/desired-replicas") or ""
    return ReplicaSet(
        **keeper.workload(raw),
        template_labels=labels,
        failure=failure,
        sized_for=int(size) if size.isdecimal() and len(size) < 10 else None,
        scaled_by_hand=_scaled_by_hand(raw),
    )


def _scaled_by_hand(raw: Json) -> bool:
    """The Deployment's controller is the field manager of its own annotation, whatever its name."""

    def managers(*path: str) -> set[str | None]:
        entries = raw["metadata"].get("managedFields") or ()
        return {e.get("manager") for e in entries if dig(e, "fieldsV1", *path) is not None}

    note = "f:deployment.kubernetes.io/desired-replicas"
    controller = managers("f:metadata", "f:annotations", note)
    return bool(controller) and controller.isdisjoint(managers("f:spec", "f:replicas"))


def truth(owner: Life[ReplicaSet], replay: Replay) -> dict[str, Truth]:
    pods = owned(owner, replay, Pod)
    active = [(a, b, pod) for a, b, pod in pods if pod.active]
    ready = [(a, b, pod) for a, b, pod in active if pod.ready]
    counted = count((Span(a, b, pod.name) for a, b, pod in active), "{} pod{s} {were} active")
    truths = {
        "observedGeneration": generation(owner),
        "replicas": counted,
        "fullyLabeledReplicas": _fully_labeled(owner, active, counted),
        "readyReplicas": count(
            (Span(a, b, pod.name) for a, b, pod in ready), "{} pod{s} {were} ready"
        ),
    }
    truths["availableReplicas"] = availability(ready, truths["readyReplicas"], owner, replay)
    if owner.first.kind == "ReplicaSet" and tracks(owner, replay, *TERMINATING):
        truths["terminatingReplicas"] = terminating(pods)
    truths["ReplicaFailure"] = Truth(
        combine(
            lambda rs, n: Between(0, int(not rs or rs.deleting or rs.replicas != n.low)),
            owner.state,
            counted.steps,
        ),
        ("it had just the pods that it wanted", "it lacked a pod"),
    )
    # After a change of selector, which pods it owns is no longer known from the first one.
    selector = owner.first.selector
    if owner.last.selector != selector:
        changed = owner.state.map(lambda rs: bool(rs and rs.selector != selector))
        undefined_while(changed, truths.values())
    return truths


def _fully_labeled(
    owner: Life[ReplicaSet], active: list[tuple[float, float, Pod]], counted: Truth
) -> Truth:
    labels = owner.state.map(lambda rs: (rs or owner.first).template_labels)
    fact = "{} pod{s} had every label of the template"
    if all(
        wanted.items() <= pod.labels.items() for wanted in labels.values for _, _, pod in active
    ):
        return Truth(counted.steps, fact, counted.names)
    spans = (
        Span(since, until, pod.name)
        for a, b, pod in active
        for since, until, wanted in labels.pieces(a, b)
        if wanted.items() <= pod.labels.items()
    )
    return count(spans, fact)


def owes(owner: Life[ReplicaSet], pods: list[Pod], replay: Replay, t: float) -> OwedStep | None:
    spec = owner.as_of(t)
    have = sum(pod.active and owns(spec, pod) for pod in pods)
    if have == spec.replicas:
        return None
    return OwedStep(f"go from {have} to {spec.replicas} pods", creates=have < spec.replicas)


def goal(owner: Life[ReplicaSet], pods: list[Pod], replay: Replay, t: float) -> Goal:
    own = [pod for pod in pods if not pod.terminal and owns(owner.as_of(t), pod)]
    return Goal(owner.as_of(t).replicas, own, own)


KIND = KindModel(
    ResourceModel(group="apps", record=ReplicaSet, keep=keep),
    StatusModel(
        about="Owned pods that are neither finished nor being deleted.",
        fields=GENERATION
        | counts("replicas fullyLabeledReplicas readyReplicas", timed="availableReplicas")
        | counts("terminatingReplicas")
        | {"ReplicaFailure": Condition()},
        truth=truth,
    ),
    ControllerModel(
        makes_pods=True,
        creating=creating,
        goal=goal,
        owes=owes,
        canary=Canary(),
    ),
)
