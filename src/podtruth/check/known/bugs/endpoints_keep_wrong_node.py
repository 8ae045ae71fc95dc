from collections.abc import Iterator
from itertools import pairwise

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, pull
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import following
from podtruth.model.kinds.service import lists_of
from podtruth.model.kinds.service.record import Endpoints, Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    """From a write that changes only an endpoint's node or zone, until the rest of it changes."""
    pods = {life.uid: life for life in case.pods(owner)}
    ports = owner.state.map(lambda service: service and service.ports)
    for life in lists_of(owner, case.replay, "EndpointSlice"):
        for (_, _, old), (t, _, new) in pairwise(life.versions()):
            before = _endpoints(old)
            for uid, (home, rest) in _endpoints(new).items():
                old_home, old_rest = before.get(uid, (home, rest))
                if uid in pods and home != old_home and rest == old_rest:
                    compared = pods[uid].state.map(_compared)
                    end = min(following(compared.times, t), following(ports.times, t))
                    yield Excuse(t, end, field="EndpointSlice")


def _endpoints(part: Endpoints) -> dict[str, tuple[object, object]]:
    """By the pod's UID: the node and zone, which the controller does not compare, and the rest."""
    return {
        uid: ((node, zone), (address, hostname, subset.ports))
        for subset in part.subsets
        for (uid, address), (node, zone, hostname) in zip(
            subset.addresses, subset.homes, strict=False
        )
    }


def _compared(pod: Pod | None) -> object:
    return pod and (pod.ready, pod.deleting, pod.addresses)


BUG = Bug(
    title="An EndpointSlice keeps an endpoint's wrong nodeName or zone",
    harm="Under a traffic policy of Local, or with topology hints, the wrong nodes send that pod "
    "its traffic.",
    cause="The test of whether an endpoint needs an update compares the nodeName and the zone of "
    "one side with themselves.",
    function=Function(
        "EndpointsEqualBeyondHash", "pkg/controller/util/endpoint/controller_utils.go"
    ),
    status="reported",
    url=pull(108123),
    introduced=("1.21.0",),
    fixed=("1.24.0",),
    workaround="Delete the slice, and its controller makes a new one.",
    symptoms=(Symptom("endpoint-targets", "Service", "EndpointSlice"),),
    excuses=excuses,
)
