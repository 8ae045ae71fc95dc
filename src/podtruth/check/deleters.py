"""Who deleted an object. A watch event does not say, and a rule must not blame the wrong party."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto

from podtruth.check.reasons import Code, Reason
from podtruth.history.objects import Node, Object, Pod
from podtruth.history.records import COLLECTOR, Action, Deletion
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.lag import Lag

WHO_DELETED = Reason(
    Code.NOT_JUDGED,
    "only the audit log of a cluster that podtruth made says who deleted a pod, and another "
    "program may have",
)


class Deleter(Enum):
    CONTROLLER = auto()  # by the audit log, or because nobody else was at work
    COLLECTOR = auto()  # by the audit log
    EVICTION = auto()  # or a verb of the scenario
    OUTSIDER = auto()  # by the audit log: any other program, such as an operator
    UNKNOWN = auto()


class Deleters:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        actions = replay.records(Action)
        self._by_scenario = {one.subject.uid for one in replay.asked("delete", "evict")}
        shared = min((action.t for action in actions if action.verb == "share"), default=FOREVER)
        self._shared_since = -FOREVER if replay.header.passive else shared
        self._logged: dict[str, list[Deletion]] = defaultdict(list)
        for record in replay.records(Deletion):
            self._logged[record.pod].append(record)
        self._nodes = {life.name: life for life in replay.of_kind(Node)}
        self._lag = Lag.allowed_in(replay.header)

    def of(self, life: Life[Object]) -> Deleter:
        logged = self._logged_for(life)
        if logged and logged.by:
            return Deleter.COLLECTOR if logged.by == COLLECTOR else Deleter.CONTROLLER
        if life.uid in self._by_scenario or self._evicted(life):
            return Deleter.EVICTION
        if logged:
            return Deleter.OUTSIDER
        return Deleter.UNKNOWN if life.deleted > self._shared_since else Deleter.CONTROLLER

    def may_be_controller(self, life: Life[Object]) -> bool:
        return self.of(life) in (Deleter.CONTROLLER, Deleter.UNKNOWN)

    def node_views(self, pod: Pod, t: float, lag: Lag) -> Sequence[Node | None]:
        """The pod's node, as a cache may hold it at `t`. Empty if nodes are not known."""
        life = self._nodes.get(pod.node or pod.aimed_at)
        return lag.views(life.state, t) if life else ()

    def _logged_for(self, life: Life[Object]) -> Deletion | None:
        """The log has only names, and a StatefulSet's pods share them. So go by the time too."""
        if not isinstance(life.first, Pod) or life.deleted == FOREVER:
            return None
        records = self._logged.get(life.name, ())
        nearest = min(records, key=lambda record: abs(record.t - life.deleted), default=None)
        if nearest and not self._lag.is_late(*sorted((nearest.t, life.deleted))):
            return nearest
        return None

    def _evicted(self, life: Life[Object]) -> bool:
        """Before 1.26 only its node tells, by going or by getting a new NoExecute taint."""
        pod = life.last
        if not isinstance(pod, Pod) or life.deleted == FOREVER:
            return False
        views = self.node_views(pod, life.deleted, self._lag)
        at_birth = self.node_views(pod, life.born, self._lag)
        first = at_birth[-1] if at_birth and self._replay.saw_creation(life) else None
        tolerated = first.taints if first else ()
        taints = (taint for node in views if node for taint in node.taints)
        return (
            pod.disrupted
            or bool(views and views[-1] is None)
            or any(taint.effect == "NoExecute" and taint not in tolerated for taint in taints)
        )
