"""What a quota charges ResourceClaims for.

A DeviceClass may give its devices the name of an extended resource, such as example.com/gpu. A
quota on requests.example.com/gpu then counts the devices of that class which claims ask for, as
well as what pods ask for by that name.
"""

from collections import Counter
from collections.abc import Iterator

from podtruth.history.objects import Object
from podtruth.history.records import Unwatched
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json, dig
from podtruth.history.steps import Steps
from podtruth.model.counting import Between, weighed
from podtruth.model.keeping import Keeper, metadata
from podtruth.model.kind import KindModel, ResourceModel

GATE = "DRAExtendedResource"
CLAIM_KINDS = ("ResourceClaim", "DeviceClass")  # recorded only where that gate is on
_CHARGED_SINCE = "1.35.0"  # 1.34 has the gate, and its quotas take no notice of it
_FOR_A_POD = "resource.kubernetes.io/extended-resource-claim"
_ALL_DEVICES = 32  # allocationMode All is charged the most that one claim can be given


class ResourceClaim(Object, frozen=True, kw_only=True):
    devices: dict[str, int] = {}  # how many it asks for, by the name of their class
    for_a_pod: bool = False  # the scheduler made it, for a pod that asks for an extended resource


class DeviceClass(Object, frozen=True, kw_only=True):
    resource: str = ""  # its extendedResourceName


def _claim(raw: Json, _: Keeper) -> ResourceClaim:
    devices = Counter[str]()
    for request in dig(raw, "spec", "devices", "requests") or ():
        largest = Counter[str]()  # of alternatives, each class is charged for its largest
        for choice in request.get("firstAvailable") or [request.get("exactly") or {}]:
            by_mode = {"ExactCount": choice.get("count", 1), "All": _ALL_DEVICES}
            amount = by_mode.get(choice.get("allocationMode", ""), 0)
            largest |= Counter({choice.get("deviceClassName", ""): amount})
        devices += largest
    return ResourceClaim(
        **metadata(raw),
        devices=dict(devices),
        for_a_pod=dig(raw, "metadata", "annotations", _FOR_A_POD) == "true",
    )


def _class(raw: Json, _: Keeper) -> DeviceClass:
    resource = dig(raw, "spec", "extendedResourceName") or ""
    return DeviceClass(**metadata(raw), resource=resource)


def are_charged(replay: Replay) -> bool:
    return replay.has(GATE) and replay.version.has(_CHARGED_SINCE)


def readable(replay: Replay) -> bool:
    return not any(record.kind in CLAIM_KINDS for record in replay.records(Unwatched))


def charges(namespace: str, resource: str, replay: Replay) -> Iterator[tuple[str, Steps[Between]]]:
    """Each claim's name, and what it adds to an extended resource, in thousandths.

    Two sorts of claim may be charged for anything up to their devices:

    - One that the scheduler made for a pod. What that pod is charged is taken off, but only while
      the controller's cache has the pod, and the pod has not finished.
    - One whose class had the resource's name for only a part of the claim's life, or shared it. A
      change to a class enqueues no quota, and of several classes only one gets the name.
    """
    classes = [
        life
        for life in replay.of_kind(DeviceClass)
        if any(version.resource == resource for _, _, version in life.versions())
    ]
    names = {life.name for life in classes}
    for claim in replay.of_kind(ResourceClaim):
        devices = sum(claim.first.devices.get(name, 0) for name in names)  # its spec never changes
        if claim.first.namespace != namespace or not devices:
            continue
        sure = (
            not claim.first.for_a_pod
            and len(classes) == 1
            and _named_throughout(classes[0], resource, claim, replay)
        )
        amount = Between(1000 * devices if sure else 0, 1000 * devices)
        yield claim.name, weighed([(claim.born, claim.gone, amount)])


def _named_throughout(
    device_class: Life[DeviceClass], resource: str, claim: Life[ResourceClaim], replay: Replay
) -> bool:
    versions = device_class.state.during(max(claim.born, replay.start), claim.gone)
    older = device_class.first.created <= claim.first.created
    return older and all(version and version.resource == resource for version in versions)


CLAIMS = KindModel(
    ResourceModel(group="resource.k8s.io", record=ResourceClaim, keep=_claim, optional=True)
)
CLASSES = KindModel(
    ResourceModel(
        group="resource.k8s.io",
        record=DeviceClass,
        keep=_class,
        plural="deviceclasses",
        namespaced=False,
        optional=True,
    )
)
