from collections.abc import Iterator
from itertools import pairwise

from podtruth.check.case import Case, Field
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.causes.wakes import CACHE_SKEW
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import following
from podtruth.model.counting import hull
from podtruth.model.kinds.service.record import ADDRESSES, NOT_READY, Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    def listing(pod: Pod | None) -> object:
        return pod and (pod.ready, pod.active, pod.families)

    pods = case.pods(owner)
    changes = sorted(t for life in pods for t in life.state.map(listing).times[1:])
    fields = [field for name, field in case.fields(owner).items() if name in (ADDRESSES, NOT_READY)]
    # Any later change of a pod has it look again, and any later write shows that it did.
    looks = sorted([*changes, *(t for field in fields for t in field.reported.times)])
    for earlier, t in pairwise(changes):
        quick = case.replay.start < earlier and t - earlier < CACHE_SKEW
        if quick and all(_matches_its_cache(field, t) for field in fields):
            for field in fields:
                # It may have missed both changes, but what it wrote was true a moment ago.
                held = hull(field.truth.steps.during(earlier - CACHE_SKEW, t))
                yield from holding(field, held, t, following(looks, t + CACHE_SKEW))


def _matches_its_cache(field: Field, t: float) -> bool:
    """It does nothing only if the pods are now as the Endpoints were a moment ago."""
    true = field.truth.steps.at(t)
    cached = field.reported.during(t - CACHE_SKEW, t + CACHE_SKEW)
    return any(said is not None and true.allows(said) for said in cached)


BUG = Bug(
    title="Endpoints keep a pod's old readiness when it changes twice in quick succession",
    harm="Clients that read the Endpoints leave out a Ready pod, or use one that is not Ready.",
    cause="The controller compares with its cache, which lacks its own last write, and does "
    "nothing.",
    function=Function("syncService", "pkg/controller/endpoint/endpoints_controller.go"),
    status="reported",
    url=issue(125619),
    related=(issue(125638), pull(125675)),
    fixed=("1.31.0", "1.30.3", "1.29.7", "1.28.12"),
    workaround="Read the EndpointSlices. Any change to the Service corrects its Endpoints.",
    race=True,
    symptoms=wrong("Service", either=f"{ADDRESSES} {NOT_READY}"),
    excuses=excuses,
)
