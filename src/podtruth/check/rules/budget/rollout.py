"""What both halves of the rule ask about a workload's pods."""

from podtruth.check.case import Case
from podtruth.history.objects import ControllerRevision, Pod, Workload, selects
from podtruth.history.replay import Life
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.pods import deadline


class Rollout:
    def __init__(self, case: Case, owner: Life[Workload]) -> None:
        self.case, self.replay, self.owner = case, case.replay, owner
        self.pods, self.lag = case.pods(owner), case.lag(owner)
        self._templates: dict[str | None, str] = {
            rs.uid: rs.first.template for rs in self.replay.dependents(owner, ReplicaSet)
        }
        for life in self.replay.dependents(owner, ControllerRevision):
            revision = life.first  # a StatefulSet's pods hold its name, and a DaemonSet's its hash
            self._templates[revision.name] = revision.template
            self._templates[revision.labels.get("controller-revision-hash", "-")] = (
                revision.template
            )

    def specs(self, t: float) -> list[Workload]:
        """Each version of the workload that a step at `t` may rest on."""
        return [spec for spec in self.lag.views(self.owner.state, t) if spec]

    def template(self, pod: Pod) -> str | None:
        return self._templates.get(pod.controller) or self._templates.get(pod.revision)

    def holds(self, pod: Pod, *, surely: bool) -> bool:
        """One that was relabelled is about to be let go, and an orphan about to be adopted."""
        signs = (bool(pod.controller), selects(self.owner.first.selector, pod.labels))
        return all(signs) if surely else any(signs)

    def available(self, pod: Pod | None, t: float, *, surely: bool, at_once: bool = True) -> bool:
        """Whether a controller that holds this version of a pod at `t` calls it available.

        Unless it acts `at_once`, it may have read its clock as long ago as its oldest view.
        """
        if pod is None or not (pod.ready and pod.active and self.holds(pod, surely=surely)):
            return False
        parent = self.case.workload(pod.controller or "") or self.owner
        waits = [w.min_ready for w in self.lag.views(parent.state, t) if w] or [0]
        now = t if at_once else self.lag.oldest_view(t)
        return deadline(pod, max(waits) if surely else min(waits), self.replay)[surely] <= now
