"""One moment of a scenario's namespace, as predicates see it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from podtruth.history.objects import Custom, Object, Pod, Workload, selects
from podtruth.history.replay import Replay


class HasUid(Protocol):
    @property
    def uid(self) -> str: ...


class WorkloadState(NamedTuple):
    """A workload at one moment. Before it exists and once it is gone, its numbers are zero."""

    exists: bool
    replicas: int  # spec.replicas
    status: Counter[str]  # the counters under their API names; an absent one reads 0
    pods: list[Pod]

    @property
    def ready(self) -> int:
        """How many pods are Ready and not on their way out."""
        return sum(pod.ready and pod.active for pod in self.pods)

    @property
    def terminating(self) -> int:
        return sum(pod.deleting for pod in self.pods)


class State:
    def __init__(self, t: float, objects: Iterable[Object], parents: dict[str, str]) -> None:
        """`parents` maps workloads to their owners, and remembers those that are gone."""
        self.t = t
        self._objects = {version.uid: version for version in objects}
        self._parents = parents
        for version in self._objects.values():
            _remember(version, parents)

    @property
    def pods(self) -> list[Pod]:
        """Every pod in the namespace, by name."""
        pods = (version for version in self._objects.values() if isinstance(version, Pod))
        return sorted(pods, key=lambda pod: (len(pod.name), pod.name))

    def __getitem__(self, workload: HasUid) -> WorkloadState:
        uid = workload.uid
        version = self._objects.get(uid)
        if isinstance(version, Custom) and version.selecting:
            pods = [pod for pod in self.pods if selects(version.selector, pod.labels)]
        else:
            pods = self.owned_by(workload)
        if not isinstance(version, Workload):
            return WorkloadState(False, 0, Counter(), pods)
        return WorkloadState(True, version.replicas, Counter(version.status), pods)

    def owned_by(self, workload: HasUid) -> list[Pod]:
        """The pods that the garbage collector takes for its own, whatever it selects."""
        return [pod for pod in self.pods if workload.uid in self._owners(pod)]

    def _owners(self, pod: Pod) -> list[str]:
        chain = [pod.parent.uid] if pod.parent else []
        while chain and (above := self._parents.get(chain[-1])) and above not in chain:
            chain.append(above)
        return chain


def _remember(version: Object, parents: dict[str, str]) -> None:
    if isinstance(version, Workload):
        parents[version.uid] = version.parent.uid if version.parent else ""


def recorded_states(replay: Replay, since: float = 0) -> Iterator[State]:
    """The state at `since`, then the state after each later write, in the order stored."""
    since = max(since, replay.start)
    objects: dict[str, Object] = {}
    parents: dict[str, str] = {}
    begun = False
    for change in replay.changes:
        t, version = change.t, change.object
        if t > since and not begun:
            begun = True
            yield State(since, objects.values(), parents)
        _remember(version, parents)
        if change.gone:
            objects.pop(version.uid, None)
        else:
            objects[version.uid] = version
        if begun:
            yield State(t, objects.values(), parents)
    if not begun:
        yield State(since, objects.values(), parents)
