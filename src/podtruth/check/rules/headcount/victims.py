"""Which pods a scale-down takes: those that do the least, and then those that share a node.

The orders are ActivePodsWithRanks for a ReplicaSet and ActivePods for a Job, in
controller_utils.go. Both end with the pods' ages, which are not judged.
"""

from collections import Counter

from podtruth.check.case import Case
from podtruth.check.rules.headcount.requests import Request, active, counts
from podtruth.history.objects import Pod, Workload, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps
from podtruth.model.counting import Span, at_most
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.pods import owned


def objection(case: Case, owner: Life[Workload], request: Request) -> str | None:
    """Only once the scale-down is over is it known which pods were spared."""
    replay, sizes = case.replay, [spec.replicas for spec in request.specs(owner)]
    if replay.remembered(active, owner).at(request.until) > min(sizes):
        return None
    costs = replay.has("PodDeletionCost") and replay.remembered(_has_costs, owner)
    costs = costs and not isinstance(owner.first, Job)
    unlike = costs or replay.remembered(_unready, owner).at(request.until)
    worse = _worse_was_spared(case, owner, request, costs) if unlike else None
    return worse or _crowd_was_spared(case, owner, request, costs)


def of_a_job(case: Case, owner: Life[Workload], request: Request) -> str | None:
    """Only for a lower parallelism. One with indexes first removes the pods that repeat one."""
    specs = [spec for spec in request.specs(owner) if isinstance(spec, Job)]
    if request.creates or not specs or any(s.indexed or s.suspended or s.ending for s in specs):
        return None
    left = case.replay.remembered(active, owner).at(request.until)
    lowered = specs[0].replicas > specs[-1].replicas == left
    return objection(case, owner, request) if lowered else None


def _spared(case: Case, owner: Life[Workload], request: Request) -> list[list[Pod]]:
    """The views of each pod that stayed, and that every view holds."""
    over = case.lag(owner).due(request.until)
    lives = (life for life in case.replay.dependents(owner, Pod) if life.deleted > over)
    held = (views for views in map(request.views, lives) if all(counts(owner, v) for v in views))
    return [[pod for pod in views if pod] for views in held]


def _worse_was_spared(
    case: Case, owner: Life[Workload], request: Request, costs: bool
) -> str | None:
    victims = request.views(request.pod)
    least, victim = min(_worth(pod, costs) for pod in victims), victims[-1]
    assert victim
    for views in _spared(case, owner, request):
        if all(_worth(pod, costs) < least for pod in views):
            spared = views[-1]
            why = f"was {'not ready' if spared.phase == 'Running' else spared.state}"
            if _worth(spared, costs=False) == _worth(victim, costs=False):
                why = "had a lower pod-deletion-cost"
            return _instead(victim, spared, why)
    return None


def _crowd_was_spared(
    case: Case, owner: Life[Workload], request: Request, costs: bool
) -> str | None:
    """A Deployment's pods on nodes with more of them go first. Its other ReplicaSets' count too.

    The controller counts them once a sync, so the first request of each is enough.
    """
    above, victims = case.workload(owner.first.controller or ""), request.views(request.pod)
    if not (above and isinstance(above.first, Deployment)):
        return None
    if request.since < case.lag(owner).oldest_view(request.t):
        return None
    worths = {_worth(pod, costs) for pod in victims}
    if len(worths) > 1 or any(spec.controller != above.uid for spec in request.specs(owner)):
        return None
    victim, kept = request.pod.last, _spared(case, owner, request)
    at_least = Counter(views[0].node for views in kept)
    rivals = [views for views in kept if {_worth(pod, costs) for pod in views} == worths]
    spared = max((views[0] for views in rivals), key=lambda pod: at_least[pod.node], default=None)
    if not (victim.node and spared and at_least[spared.node] > 1):
        return None
    selector = above.first.selector
    at_most_there = sum(
        any(pod and pod.active and selects(selector, pod.labels) for pod in request.views(life))
        for life in case.replay.pods_beside(owner)
        if life.last.node == victim.node
    )
    if at_most_there >= at_least[spared.node]:
        return None
    assert victims[-1]
    return _instead(victims[-1], spared, "was on a node with more of the Deployment's pods")


def _instead(victim: Pod, spared: Pod, why: str) -> str:
    return (
        f"the {victim.state} pod {victim.name} was scaled down in place of {spared.name}, "
        f"which {why}"
    )


def _worth(pod: Pod | None, costs: bool) -> tuple[float, ...]:
    """The lowest goes first."""
    if pod is None:
        return False, False, False, -FOREVER
    return bool(pod.node), pod.phase == "Running", pod.ready, pod.deletion_cost * costs


def _has_costs(owner: Life[Workload], replay: Replay) -> bool:
    return any(pod.deletion_cost for _, _, pod in owned(owner, replay, Pod))


def _unready(owner: Life[Workload], replay: Replay) -> Steps[int]:
    pods = owned(owner, replay, Pod)
    return at_most(Span(a, b, pod.name) for a, b, pod in pods if pod.active and not pod.ready)
