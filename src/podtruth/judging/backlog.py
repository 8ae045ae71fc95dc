"""Telling a controller that is behind from one that is wrong, by the other objects of its kind.

A controller is behind while it writes without pause, and the objects that it gets to have waited.
One that is stopped, or that serves its other objects at once, has no backlog.
"""

from collections import defaultdict, deque
from typing import cast

from msgspec.structs import replace

from podtruth.history.objects import Object, Pod, Workload
from podtruth.history.records import COLLECTOR, Backlog, Seen
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER
from podtruth.kinds import KINDS
from podtruth.kinds.job import BATCH_SECONDS
from podtruth.kinds.service import Endpoints
from podtruth.text import duration
from podtruth.truth.pods import turned

PAUSE_SECONDS = 1.5  # a controller that writes nothing for longer is idle, or stopped
PROMPT_SECONDS = 1.0
WITNESSES = 5  # most of the last so many objects must have waited for longer than that
_FORGET_SECONDS = 600.0


class _Queue:
    def __init__(self, controller: str) -> None:
        self.controller = controller
        self.backlogs: list[Backlog] = []
        self._busy_since = self._wrote = -FOREVER
        self._waits: deque[tuple[float, float, str]] = deque(maxlen=WITNESSES)
        self._served: set[str] = set()

    def wrote(self, t: float) -> None:
        if t - self._wrote > PAUSE_SECONDS:
            self._busy_since = t
            self._waits.clear()
        elif self.backlogs and self.backlogs[-1].t == self._wrote:
            self.backlogs[-1] = replace(self.backlogs[-1], t=t)
        self._wrote = t

    def served(self, t: float, uid: str, woken: float) -> None:
        last = self.backlogs[-1] if self.backlogs else None
        self.wrote(t)
        woken = max(woken, self._busy_since)
        batch = BATCH_SECONDS if self.controller == "Job" else 0
        self._waits.append((t - woken - batch, woken, uid))
        slow = [wait for wait in self._waits if wait[0] > PROMPT_SECONDS]
        if 2 * len(slow) < WITNESSES:
            if last:
                self.backlogs[-1] = last  # it has caught up
            return
        since, longest = min(wait[1] for wait in slow), max(slow)[0]
        if last and since <= last.t:
            self.backlogs.pop()
            since, longest = min(since, last.since), max(longest, last.longest)
        else:
            self._served.clear()
        self._served.update(wait[2] for wait in slow)
        self.backlogs.append(Backlog(t, since, self.controller, len(self._served), longest))


class _ByController(dict[str, _Queue]):
    def __missing__(self, controller: str) -> _Queue:
        return self.setdefault(controller, _Queue(controller))


class Queues:
    """Give it every write, in order of time."""

    def __init__(self) -> None:
        self._queues = _ByController()
        self._latest: dict[str, Object] = {}
        self._woken: dict[str, float] = {}  # since when each workload has been owed a status
        self._followers: dict[str, dict[str, Workload]] = defaultdict(dict)  # by namespace
        self._gone: dict[str, float] = {}

    def backlogs(self) -> list[Backlog]:
        """One object that is slow to be served is no backlog."""
        return [b for queue in self._queues.values() for b in queue.backlogs if b.objects > 1]

    def forget(self, before: float) -> None:
        for queue in self._queues.values():
            queue.backlogs = [backlog for backlog in queue.backlogs if backlog.t >= before]
        self._gone = {uid: t for uid, t in self._gone.items() if t > before - _FORGET_SECONDS}

    def add(self, seen: Seen) -> None:
        t, now = seen.t, seen.object
        if isinstance(now, Endpoints) and seen.via != "list":
            self._endpoints(t, now)
        if not isinstance(now, Pod | Workload):
            return
        before = self._latest.get(now.uid)
        if seen.gone:
            self._latest.pop(now.uid, None)
            self._woken.pop(now.uid, None)
        else:
            self._latest[now.uid] = now
        if (
            isinstance(now, Workload)
            and now.kind in KINDS
            and KINDS[now.kind].controller.enqueued_by_pod
        ):
            self._followers[now.namespace][now.uid] = now
            if seen.gone:
                del self._followers[now.namespace][now.uid]
        if seen.via == "list":
            return
        deleted = (seen.gone or now.deleting) and not (before and before.deleting)
        if deleted and (orphaned := self._gone.get(now.controller or "")):
            self._queues[COLLECTOR].served(t, now.uid, orphaned)
        if isinstance(now, Pod):
            self._pod(t, cast(Pod | None, before), now, seen.gone, deleted)
        elif seen.gone:
            self._gone[now.uid] = t
        else:
            self._workload(t, cast(Workload | None, before), now)

    def _endpoints(self, t: float, now: Endpoints) -> None:
        """Their write is how a Service is served."""
        for service in self._followers.get(now.namespace, {}).values():
            if (service.kind, service.name) == ("Service", now.service):
                if (woken := self._woken.pop(service.uid, None)) is None:
                    self._queues[service.kind].wrote(t)
                else:
                    self._queues[service.kind].served(t, service.uid, woken)

    def _pod(self, t: float, before: Pod | None, now: Pod, gone: bool, deleted: bool) -> None:
        stepped = before is None or deleted
        if (owner := self._latest.get(now.controller or "")) and (stepped or turned(before, now)):
            self._woken.setdefault(owner.uid, t)
            if stepped:
                self._queues[owner.kind].wrote(t)
        for follower in self._followers.get(now.namespace, {}).values():
            woken = KINDS[follower.kind].controller.enqueued_by_pod
            if woken and woken(follower, before, None if gone else now):
                self._woken.setdefault(follower.uid, t)

    def _workload(self, t: float, before: Workload | None, now: Workload) -> None:
        parent = self._latest.get(now.controller or "")
        if before is None or before.generation != now.generation:
            self._woken.setdefault(now.uid, t)
            if parent:
                self._queues[parent.kind].wrote(t)
        elif before.status != now.status:
            if (woken := self._woken.pop(now.uid, None)) is None:
                self._queues[now.kind].wrote(t)
            else:
                self._queues[now.kind].served(t, now.uid, woken)
            if parent:
                self._woken.setdefault(parent.uid, t)


def backlogs(replay: Replay) -> list[Backlog]:
    """Those that the history carries, or else those that its own objects show."""
    if carried := replay.records(Backlog):
        return carried
    queues = Queues()
    for change in replay.changes:
        queues.add(change)
    return queues.backlogs()


def describe(backlog: Backlog) -> str:
    name = backlog.controller
    who = "the garbage collector" if name == COLLECTOR else f"the {name} controller"
    return (
        f"{who} was behind for {duration(backlog.t - backlog.since)}, and {backlog.objects} "
        f"objects waited up to {duration(backlog.longest)} for their turn"
    )


def unseen_backlogs(replay: Replay, controller: str) -> list[tuple[float, float]]:
    return []
