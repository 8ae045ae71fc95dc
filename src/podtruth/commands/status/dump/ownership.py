"""Who owns whom in a dump, indexed once so that a large one takes linear time."""

from collections import defaultdict
from collections.abc import Iterator

from podtruth.commands.status.choice import SHOWN
from podtruth.history.objects import Custom, Object, Pod, Workload

# The kind through which a workload makes its pods.
MAKES = {"Deployment": "ReplicaSet", "CronJob": "Job"}


class Ownership:
    def __init__(self, objects: list[Object]) -> None:
        self._by_uid = {one.uid: one for one in objects}
        self._below: dict[str | None, list[Object]] = defaultdict(list)
        for one in objects:
            self._below[one.controller].append(one)
        self.workloads = [
            one
            for one in objects
            if isinstance(one, Workload) and (one.kind in SHOWN or isinstance(one, Custom))
        ]

    def owners(self, it: Object) -> Iterator[Object]:
        seen = {it.uid}  # owners may form a circle
        while it.parent and it.parent.uid in self._by_uid and it.parent.uid not in seen:
            it = self._by_uid[it.parent.uid]
            seen.add(it.uid)
            yield it

    def between(self, it: Workload) -> list[Workload]:
        """A Deployment's ReplicaSets, or a CronJob's Jobs."""
        below = self._below.get(it.uid, ())
        return [o for o in below if isinstance(o, Workload) and o.kind == MAKES.get(it.kind)]

    def pods(self, it: Workload) -> list[Pod]:
        parents = (it, *self.between(it))
        return [p for one in parents for p in self._below.get(one.uid, ()) if isinstance(p, Pod)]
