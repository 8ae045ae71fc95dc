"""A StatefulSet wants a pod for each ordinal, and a DaemonSet one for each node."""

from collections import defaultdict

from podtruth.check.case import Case
from podtruth.check.rules.headcount.requests import Request
from podtruth.history.objects import ControllerRevision, Namespace, Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import confined, eligible
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import owns


def objection(case: Case, owner: Life[Workload], request: Request) -> str | None:
    specs, pod = request.specs(owner), request.pod
    sets = [spec for spec in specs if isinstance(spec, StatefulSet)]
    if not specs:
        return None
    if request.creates and sets:
        # Where its gate is off, a controller ignores `ordinals.start`.
        unwanted = not any(spec.wants(pod.name) or spec.first_ordinal for spec in sets)
        return f"{pod.name} was created, though it wanted no such ordinal" if unwanted else None
    if request.creates:
        for other in _on_the_same_node(case, owner, request):
            if _steady(owner, request, other) and other.first.revision == pod.first.revision:
                return f"{pod.name} was created for the node that {other.name} was on"
        return None
    if not (_steady(owner, request, pod) and _is_to_stay(case, owner, pod.last, specs)):
        return None
    if sets:
        wanted = all(spec.wants(pod.name) for spec in sets)
    else:
        wanted = _is_eligible(case, owner, request) and not _on_the_same_node(case, owner, request)
    return f"{pod.name} was deleted, though it was wanted as it was" if wanted else None


def _steady(owner: Life[Workload], request: Request, life: Life[Pod]) -> bool:
    """Every view holds it, as one and the same active pod of this workload."""
    return all(
        pod and pod.active and owns(owner.first, pod) and pod.revision == life.first.revision
        for pod in request.views(life)
    )


def _is_to_stay(case: Case, owner: Life[Workload], pod: Pod, specs: list[Workload]) -> bool:
    """No update is due for it. Two revisions of one template are for the rule `revision`."""
    if all(spec.strategy == "OnDelete" for spec in specs):
        return True
    templates = {spec.template for spec in specs}
    lives = case.replay.dependents(owner, ControllerRevision)
    current = [life.first for life in lives if life.first.template in templates]
    if len(templates) > 1 or len(current) != 1:
        return False
    return pod.revision in (current[0].name, current[0].labels.get("controller-revision-hash"))


def _is_eligible(case: Case, owner: Life[Workload], request: Request) -> bool:
    nodes = case.deleters.node_views(request.pod.last, request.t, case.lag(owner))
    homes = [life.as_of(request.t) for life in case.replay.beside(owner, Namespace)]
    return bool(nodes) and all(
        node and isinstance(spec, DaemonSet) and eligible(node, confined(spec.placement, homes))
        for node in nodes
        for spec in request.specs(owner)
    )


def _on_the_same_node(case: Case, owner: Life[Workload], request: Request) -> list[Life[Pod]]:
    """Its other pods there, in any view."""
    node = request.pod.last.node or request.pod.last.aimed_at
    there = case.replay.remembered(_by_node, owner).get(node, ())
    return [life for life in there if life is not request.pod and any(request.views(life))]


def _by_node(owner: Life[Workload], replay: Replay) -> dict[str, list[Life[Pod]]]:
    found = defaultdict(list)
    for life in replay.dependents(owner, Pod):
        if node := life.last.node or life.last.aimed_at:
            found[node].append(life)
    return found
