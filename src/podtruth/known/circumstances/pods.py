"""What several circumstances ask about a workload's pods."""

from podtruth.history.objects import Pod, StatefulSet, Workload, selects
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.rules.case import Case
from podtruth.truth.pods import owns


def pods_at(case: Case, owner: Life[Workload], t: float) -> list[Pod]:
    return [pod for life in case.pods(owner) if (pod := life.state.at(t))]


def next_wake(case: Case, owner: Life[Workload], after: float) -> float:
    """Any write to a pod that it controls brings a sync, which repairs what the last one missed."""
    writes = (
        t
        for life in case.pods(owner)
        for t in life.state.times
        if t > after
        and any(p and p.controller == owner.uid for p in (life.state.before(t), life.state.at(t)))
    )
    return min(writes, default=FOREVER)


def lacks_a_name(case: Case, owner: Life[Workload], start: float, end: float) -> bool:
    """Whether a StatefulSet wanted the name of a pod that it could not adopt, between two times."""

    def foreign(spec: StatefulSet, pod: Pod) -> bool:
        adoptable = not (pod.controller or pod.deleting) and selects(spec.selector, pod.labels)
        return not (adoptable or owns(spec, pod))

    specs = [spec for spec in owner.state.during(start, end) if isinstance(spec, StatefulSet)]
    return any(
        pod and spec.wants(pod.name) and foreign(spec, pod)
        for spec in specs
        for life in case.replay.pods_beside(owner)
        for pod in life.state.during(start, end)
    )
