"""What a ReplicaSet's status should say. Only active pods count."""

from typing import NamedTuple

from podtruth.history.objects import Namespace, Pod, Workload, selects
from podtruth.history.records import Refused
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json, dig
from podtruth.history.steps import FOREVER, combine, following
from podtruth.model.controller import Canary, ControllerModel, Goal, OwedStep
from podtruth.model.counting import Between, Span, Truth, at_most, count, exactly
from podtruth.model.fields import GENERATION, Condition, counts
from podtruth.model.keeping import Keeper, condition
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds.event import quoted
from podtruth.model.pods import availability, creating, generation, owned, owns, terminating, tracks

TERMINATING = ("terminatingReplicas", "DeploymentReplicaSetTerminatingReplicas")


class ReplicaSet(Workload, frozen=True, kw_only=True):
    template_labels: dict[str, str] = {}
    failure: str = ""  # the message of its ReplicaFailure
    number: int = 0  # its revision in its Deployment; 0 if it has none, or that was not recorded
    sized_for: int | None = None  # its Deployment's replicas, when that last scaled it
    # Somebody other than its Deployment's controller set its replicas. None: nothing says who did.
    scaled_by_hand: bool | None = None


def keep(raw: Json, keeper: Keeper) -> ReplicaSet:
    labels = dig(raw, "spec", "template", "metadata", "labels") or {}
    failure = quoted(condition(raw, "ReplicaFailure").get("message", ""), keeper)
    return ReplicaSet(
        **keeper.workload(raw),
        template_labels=labels,
        failure=failure,
        number=_noted(raw, "revision") or 0,
        sized_for=_noted(raw, "desired-replicas"),
        scaled_by_hand=_scaled_by_hand(raw),
    )


def _noted(raw: Json, name: str) -> int | None:
    """A number that its Deployment's controller keeps in an annotation."""
    text = dig(raw, "metadata", "annotations", f"deployment.kubernetes.io/{name}") or ""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _scaled_by_hand(raw: Json) -> bool | None:
    """The Deployment's controller is the field manager of its own annotation, whatever its name."""

    def managers(*path: str) -> set[str | None]:
        entries = raw["metadata"].get("managedFields") or ()
        return {e.get("manager") for e in entries if dig(e, "fieldsV1", *path) is not None}

    note = "f:deployment.kubernetes.io/desired-replicas"
    controller = managers("f:metadata", "f:annotations", note)
    return controller.isdisjoint(managers("f:spec", "f:replicas")) if controller else None


def truth(owner: Life[ReplicaSet], replay: Replay) -> dict[str, Truth]:
    pods = _owned(owner, replay)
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
    truths["ReplicaFailure"] = _replica_failure(owner, replay, counted)
    return truths


def _owned(owner: Life[ReplicaSet], replay: Replay) -> list[tuple[float, float, Pod]]:
    """By the selector of each moment, since a ReplicationController's may change."""
    selectors = owner.state.map(lambda rs: (rs or owner.first).selector)
    if len(selectors.values) == 1:
        return owned(owner, replay, Pod)
    return [
        (since, until, pod)
        for life in replay.dependents(owner, Pod)
        for a, b, pod in life.versions()
        for since, until, selector in selectors.pieces(a, b)
        if pod.controller == owner.uid and selects(selector, pod.labels)
    ]


class RefusedCreate(NamedTuple):
    t: float  # when it was seen
    not_before: float  # the earliest that it can have happened, since an Event may come late
    message: str


def refused_creates(owner: Life[ReplicaSet], replay: Replay) -> list[RefusedCreate]:
    """In order of time, and from every witness but ReplicaFailure, which is judged by them."""
    if replay.header.audited:
        logged = (one for one in replay.records(Refused) if one.owner == owner.uid)
        return [RefusedCreate(r.t, r.t, r.message) for r in logged if r.verb == "create"]
    return [
        RefusedCreate(t, replay.local(event.last or event.created)[0], event.message)
        for t, event in replay.events_about(owner)
        if event.reason == "FailedCreate" and t > replay.start
    ]


def _replica_failure(owner: Life[ReplicaSet], replay: Replay, active: Truth) -> Truth:
    """False while it has just the pods that it wants, and true while it is known to be refused.

    That is from a refusal until it next gets a pod, or no longer lacks one. In between, a request
    may have failed that we have not heard of, so either value is right.
    """
    lacking = combine(
        lambda rs, n: bool(rs and not rs.deleting and n.high < rs.replicas),
        owner.state,
        active.steps,
    )
    spans = []
    if refusals := refused_creates(owner, replay):
        births = sorted(pod.born for pod in replay.dependents(owner, Pod))
        # A namespace that is being deleted refuses every pod, and its controller ignores that.
        closed = min((home.deleted for home in replay.beside(owner, Namespace)), default=FOREVER)
        for t, _, message in refusals:
            if "is being terminated" not in message:
                content = lacking.first(lambda lacks: not lacks, t)
                spans.append(Span(t, min(content, following(births, t), closed), ""))

    def allowed(rs: ReplicaSet | None, have: Between, refused: int) -> Between:
        may_fail = not rs or rs.deleting or rs.replicas != have.low
        return exactly(1) if refused else Between(0, int(may_fail))

    return Truth(
        combine(allowed, owner.state, active.steps, at_most(spans)),
        ("it had just the pods that it wanted", "it was being refused a pod"),
    )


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
