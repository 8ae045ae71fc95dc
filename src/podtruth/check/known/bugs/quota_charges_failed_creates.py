from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.graces.disruptions import struck
from podtruth.check.known.causes.quotas import UNSEEN, USED, near, quota_writes
from podtruth.check.known.causes.refusals import held_names
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.model.kinds.resourcequota import ResourceQuota, largest_charge
from podtruth.model.kinds.statefulset import StatefulSet, names_taken
from podtruth.model.obstacles.retries import failures

# How often a StatefulSet may create one pod before its cache has it. It keeps no expectations, so
# Kubernetes sets no limit. This is podtruth's own choice: a cache usually catches up within a sync.
TRIES = 3
# Admission charges before the create fails, so a charge may be for a sync that has not failed yet.
SYNCS_UNDER_WAY = 1


def excuses(case: Case, owner: Life[ResourceQuota]) -> Iterator[Excuse]:
    replay = case.replay
    sets = replay.beside(owner, StatefulSet)
    # It is a set's own cache that lacks a new pod, so it is that controller's lag which counts.
    births = [
        (sorted(pod.born for pod in replay.dependents(life, Pod)), case.lag(life)) for life in sets
    ]
    taken = [(life, a, b) for life in sets for a, b in names_taken(life, replay)]
    taken += [(life, a, b) for life in sets for a, b, _ in held_names(life, replay)]
    taken += [(life, a, b) for life in sets for a, b in _unheard_of(case, life)]
    pods = [pod for life in sets for pod in replay.dependents(life, Pod)]
    sizes = {
        field: largest_charge(owner.first, field, pods, replay) for field in case.fields(owner)
    }
    writes = list(quota_writes(case, owner))
    for write in writes:
        if write.recounted and not write.unseen:  # the controller's own count has no such charge
            continue
        tries = TRIES * sum(near(times, write.t, its_lag) for times, its_lag in births)
        # Each retry asks again, and Parallel sets ask for several pods at a time. The charges of an
        # earlier time in which a name was taken are still there, unless there has been a recount.
        standing = [one.t for one in writes if one.t <= write.t <= one.recount]
        for life, a, b in taken:
            over = case.lag(life).due(b)
            if any(a <= t <= over for t in (write.t, *standing)):
                tries += int(failures(life, replay, a, min(write.t, over))) + SYNCS_UNDER_WAY
        most = min(write.surplus, write.room)
        # Nothing tells the size of a pod that could never be made.
        size = sizes[write.field] or most * (not pods)
        yield Excuse(write.t, write.recount, min(tries * size, most), "charges", write.field)
        if write.unseen:
            yield Excuse(write.t, write.recount, most, "charges", write.field, doubt=UNSEEN)


def _unheard_of(case: Case, owner: Life[StatefulSet]) -> Iterator[tuple[float, float]]:
    """While a fault keeps the news of one of its own pods from it."""
    for fault in struck(case.replay, owner):
        if fault.sort == "stale" and fault.kind.lower() in ("pod", "pods"):
            births = (pod.born for pod in case.replay.dependents(owner, Pod))
            yield from ((born, fault.t) for born in births if fault.since <= born <= fault.t)


BUG = Bug(
    title="A quota is charged for each create that fails on a taken name",
    harm="The quota fills up with pods that do not exist, and refuses pods that it has room for.",
    cause="Admission charges for a pod before it is stored, and only a recount takes that back. "
    "A StatefulSet makes creates that fail: for a name that a stray pod has, and for a "
    "pod of its own that its cache does not hold yet.",
    function=Function(
        "checkQuotas",
        "staging/src/k8s.io/apiserver/pkg/admission/plugin/resourcequota/controller.go",
    ),
    status="reported",
    url=issue(70563),
    workaround="Change the quota's limits, which causes a recount. Or wait five minutes.",
    race=True,
    symptoms=wrong("ResourceQuota", high=USED, rules="stale invented"),
    excuses=excuses,
    circumstance="name-taken",
)
