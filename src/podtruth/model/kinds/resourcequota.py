"""What a ResourceQuota should say that its pods use. Admission adds a pod before it is stored."""

import re
from collections.abc import Iterable

from podtruth.history.objects import Pod, Requirement, Selector, Workload, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json, dig
from podtruth.history.steps import FOREVER, Steps
from podtruth.model.controller import Canary, ControllerModel
from podtruth.model.cost import thousandths
from podtruth.model.counting import Between, Truth, undefined_while, weighed
from podtruth.model.fields import Quantity, counts
from podtruth.model.keeping import Keeper, metadata
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds import resourceclaim

FIELD = "used.pods"
OBJECTS = "used.count/pods"  # which finished pods are in too
# A limit that podtruth changes to wake the controller. It is no part of what is tested.
IDLE_LIMIT = "count/podtemplates"
CPU, OTHER = "used.requests.cpu", "used.requests.*"
_CHARGED = re.compile(
    r"((requests|limits)\.)?(cpu|memory|ephemeral-storage)|(requests\.)?hugepages-.+"
    r"|requests\.(?!.*kubernetes\.io/|deviceclass\.).+/.+"
)
_OBJECT_COUNTS = re.compile(
    r"(count/)?(pods|services|secrets|configmaps|persistentvolumeclaims|replicationcontrollers"
    r"|resourcequotas)|services\.(nodeports|loadbalancers)|requests\.storage"
    r"|.+\.storageclass\.storage\.k8s\.io/(requests\.storage|persistentvolumeclaims)"
    r"|count/(podtemplates|serviceaccounts|(deployments|replicasets|statefulsets|daemonsets)\.apps"
    r"|(jobs|cronjobs)\.batch)"
)
_CLAIMS_UNSEEN = (
    "ResourceClaims may add to an extended resource, and were not recorded, so only too low a "
    "value is found; that needs list and watch on resourceclaims and deviceclasses"
)


class ResourceQuota(Workload, frozen=True, kw_only=True):
    scopes: Selector = ()
    hard: dict[str, str] = {}
    enforced: dict[str, str] = {}
    used: dict[str, str] = {}
    limits: dict[str, int] = {}  # what is enforced, in the names and units of its status
    sees_claims: bool = False  # its history has the ResourceClaims and DeviceClasses too

    @property
    def said(self) -> Iterable[str]:
        return [*self.status, *(f"used.{name}" for name in self.used)]


def _keep(raw: Json, keeper: Keeper) -> ResourceQuota:
    used, enforced = (dig(raw, "status", key) or {} for key in ("used", "hard"))
    clauses = dig(raw, "spec", "scopeSelector", "matchExpressions") or ()
    scopes = (
        *(Requirement(name, "Exists") for name in dig(raw, "spec", "scopes") or ()),
        *(
            Requirement(c["scopeName"], c["operator"], tuple(c.get("values") or ()))
            for c in clauses
        ),
    )
    return ResourceQuota(
        **metadata(raw),
        status=_numbers(used),
        scopes=scopes,
        hard=dig(raw, "spec", "hard") or {},
        enforced=enforced,
        used=used,
        limits=_numbers(enforced),
        sees_claims=keeper.sees_claims,
    )


def _numbers(amounts: dict[str, str]) -> dict[str, int]:
    return {
        f"used.{name}": thousandths(quantity) // _unit(f"used.{name}")
        for name, quantity in amounts.items()
        if f"used.{name}" in (FIELD, OBJECTS) or _CHARGED.fullmatch(name)
    }


def is_counted(name: str) -> bool:
    """Whether every cluster counts a resource. A limit may also name one that does not exist."""
    return bool(_CHARGED.fullmatch(name) or _OBJECT_COUNTS.fullmatch(name))


def stands_for(field: str) -> str:
    return field if field in (FIELD, OBJECTS) else CPU if field.endswith(".cpu") else OTHER


def _unit(field: str) -> int:
    return 1 if stands_for(field) == CPU else 1000


def truth(owner: Life[ResourceQuota], replay: Replay) -> dict[str, Truth]:
    fields = dict.fromkeys(field for _, _, quota in owner.versions() for field in quota.status)
    return {field: _used(owner, field, replay) for field in fields if field.startswith("used.")}


def _used(owner: Life[ResourceQuota], field: str, replay: Replay) -> Truth:
    every = [
        (life.name, charges(owner.first, field, life, replay)) for life in replay.pods_beside(owner)
    ]
    # Only an extended resource has a slash in its name. No claim is in any scope.
    extended = field.startswith("used.requests.") and "/" in field
    with_claims = extended and not owner.first.scopes and resourceclaim.are_charged(replay)
    claims_unseen = with_claims and not (owner.first.sees_claims and resourceclaim.readable(replay))
    if with_claims and not claims_unseen:
        resource = field.removeprefix("used.requests.")
        every += resourceclaim.charges(owner.first.namespace, resource, replay)
    spans = []
    for _, steps in every:
        for a, b, amount in steps.pieces():
            spans.append((a, b, amount))
            if (more := amount.high - steps.before(a).high) > 0:
                spans.append((replay.lag(owner).oldest_view(a), a, Between(0, more)))
    unit = _unit(field)
    total = weighed(spans).map(lambda n: Between(n.low // unit, -(-n.high // unit)))
    fact = "{} pod{s} existed" if field in (FIELD, OBJECTS) else "its pods were to be charged {}"
    if claims_unseen:  # no value that it reports is too high
        most = max(quota.reported(field) for _, _, quota in owner.versions())
        total = total.map(lambda n: Between(n.low, max(n.high, most)))
    elif with_claims:
        fact = "its pods and ResourceClaims were to be charged {}"
    used = Truth(total, fact, lambda t: (name for name, steps in every if steps.at(t).high))
    used.loose = _CLAIMS_UNSEEN if claims_unseen else ""
    used.show = KIND.status.meaning(field).show
    undefined_while(owner.state.map(lambda q: not q or field not in q.status), [used])
    return used


def charges(quota: ResourceQuota, field: str, life: Life[Pod], replay: Replay) -> Steps[Between]:
    """In thousandths. While a resize is pending, the old and the new size are both right."""
    name = field.removeprefix("used.")
    name = name if name.startswith(("requests.", "limits.")) else f"requests.{name}"
    spans, largest = [], 0
    for a, b, pod in life.versions():
        cost = pod.cost
        if not selects(quota.scopes, dict(cost.scopes)) or (pod.terminal and field != OBJECTS):
            continue
        asked = held = 1000 if field in (FIELD, OBJECTS) else dict(cost.asked).get(name, 0)
        if field not in (FIELD, OBJECTS):
            largest = max(largest, asked)
            held = largest if cost.held is None else dict(cost.held).get(name, 0)
        amount = Between(min(asked, held), max(asked, held))
        # A pod that outstays its grace period drops out, though no timer fires for it.
        expired = (
            FOREVER if pod.expires is None or field == OBJECTS else replay.local(pod.expires)[0]
        )
        spans += [(a, min(b, expired), amount), (max(a, expired), b, Between(0, amount.high))]
    return weighed(spans)


def largest_charge(
    quota: ResourceQuota, field: str, pods: Iterable[Life[Pod]], replay: Replay
) -> int:
    """Of one pod, in the field's own unit."""
    amounts = (n.high for life in pods for n in charges(quota, field, life, replay).values)
    return 1 if field in (FIELD, OBJECTS) else -(-max(amounts, default=0) // _unit(field))


KIND = KindModel(
    ResourceModel(record=ResourceQuota, keep=_keep, manifest="quota.yaml"),
    StatusModel(
        pods=lambda life, replay: replay.pods_beside(life),
        fields=counts(f"{FIELD} {OBJECTS}") | {CPU: Quantity(milli=True), OTHER: Quantity()},
        stands_for=stands_for,
        about="Unfinished pods in its scopes, for their requests and limits of cpu, memory, "
        "ephemeral storage, huge pages and extended resources. Admission may charge for a pod "
        "before it exists.",
        truth=truth,
        why_not="they limit nothing that pods are charged for",
        written_by_admission=True,
    ),
    ControllerModel(
        enqueued_by_pod=lambda _, old, new: bool(
            old and not old.terminal and (not new or new.terminal)
        ),
        # Its controller ignores every write that leaves the limits as they are.
        wake=lambda n: {"spec": {"hard": {IDLE_LIMIT: str(1_000_000 + n)}}},
        canary=Canary(
            lambda n: {"hard": {IDLE_LIMIT: str(1_000_001 + 2 * n)}},
            lambda sent, seen: seen["status"].get("hard") == sent["spec"]["hard"],
        ),
    ),
)
