"""What both halves of the rule ask about a workload's pods."""

from podtruth.history.objects import ControllerRevision, Pod, Workload, selects
from podtruth.history.replay import Life
from podtruth.kinds.replicaset import ReplicaSet
from podtruth.rules.case import Case
from podtruth.truth.pods import deadline


class Rollout:
    def __init__(self, case: Case, owner: Life[Workload]) -> None:
        self.case, self.replay, self.owner = case, case.replay, owner
        self.pods = case.pods(owner)
        self._templates: dict[str | None, str] = {
            rs.uid: rs.first.template for rs in self.replay.dependents(owner, ReplicaSet)
        }
        for life in self.replay.dependents(owner, ControllerRevision):
            revision = life.first  # a StatefulSet's pods hold its name, and a DaemonSet's its hash
            self._templates[revision.name] = revision.template
            self._templates[revision.labels.get("controller-revision-hash", "-")] = (
                revision.template
            )

    def specs(self, start: float, end: float) -> list[Workload]:
        return [spec for spec in self.owner.state.during(start, end) if spec]

    def template(self, pod: Pod) -> str | None:
        return self._templates.get(pod.controller) or self._templates.get(pod.revision)

    def holds(self, pod: Pod, *, surely: bool) -> bool:
        """One that was relabelled is about to be let go, and an orphan about to be adopted."""
        signs = (bool(pod.controller), selects(self.owner.first.selector, pod.labels))
        return all(signs) if surely else any(signs)

    def available(self, pod: Pod | None, t: float, *, surely: bool, ago: float = 0) -> bool:
        """Whether a controller that holds this version of a pod at `t` calls it available.

        It may have read its clock `ago` seconds earlier, and its spec at any time in the budget.
        """
        if pod is None or not (pod.ready and pod.active and self.holds(pod, surely=surely)):
            return False
        parent = self.case.workload(pod.controller or "") or self.owner
        waits = [w.min_ready for w in parent.state.during(t - self.replay.budget, t) if w] or [0]
        return deadline(pod, max(waits) if surely else min(waits), self.replay)[surely] <= t - ago
