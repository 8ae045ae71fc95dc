"""Telling a controller that is behind from one that is wrong, by the other objects of its kind.

A controller is behind while it writes without pause, and the objects that it gets to have waited.
One that is stopped, or that serves its other objects at once, has no backlog.

Nobody can see a controller's work queue, so `Queues` infers it. An object is *woken* by a write
that calls for a new status, such as a new spec or a pod that turns Ready. It is *served* when that
status is written. The time between the two is its wait.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple, cast

from msgspec.structs import replace

from podtruth.history.label_index import BySelector
from podtruth.history.objects import Object, Pod, Workload
from podtruth.history.records import COLLECTOR, Backlog, Confined, Seen
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER
from podtruth.model.kinds import KINDS
from podtruth.model.kinds.job.status import BATCH_SECONDS
from podtruth.model.kinds.service.record import Endpoints
from podtruth.model.pods import turned
from podtruth.text import duration

PAUSE_SECONDS = 1.5  # a controller that writes nothing for longer is idle, or stopped
# A controller that is behind before and after a pause this short has one backlog: its queue was
# still there. Such pauses come from a slow write to etcd, or from CPU throttling.
BRIDGED_SECONDS = 5.0
PROMPT_SECONDS = 1.0
# For so long after a prompt answer, a queue is taken to be short. A backlog can begin at any time,
# so this and a prompt wait together must not exceed the default allowed lag.
CLEAR_SECONDS = 2.0
WITNESSES = 5  # most of the last so many objects must have waited for longer than that
_FORGET_SECONDS = 600.0


class _Wait(NamedTuple):
    seconds: float
    woken: float
    uid: str
    over: bool  # or else a worker is still busy with that object


class _Queue:
    def __init__(self, controller: str) -> None:
        self.controller = controller
        self.backlogs: list[Backlog] = []
        self._busy_since = self._wrote = -FOREVER
        self._waits: deque[_Wait] = deque(maxlen=WITNESSES)
        self.prompt: list[float] = []  # when it served an object that had not waited
        self.batch = BATCH_SECONDS if controller == "Job" else 0
        self._served: set[str] = set()

    def wrote(self, t: float) -> None:
        pause = t - self._wrote
        behind = bool(self.backlogs) and self.backlogs[-1].t == self._wrote
        if pause > PAUSE_SECONDS:
            self._waits.clear()  # the next objects have to show again that it is behind
            if not behind or pause > BRIDGED_SECONDS:
                self._busy_since = t
        elif behind:
            self.backlogs[-1] = replace(self.backlogs[-1], t=t)
        self._wrote = t

    def served(self, t: float, uid: str, woken: float, *, over: bool = True) -> None:
        last = self.backlogs[-1] if self.backlogs else None
        self.wrote(t)
        woken = max(woken, self._busy_since)
        for earlier in [wait for wait in self._waits if wait.uid == uid and not wait.over]:
            self._waits.remove(earlier)
        self._waits.append(_Wait(t - woken - self.batch, woken, uid, over))
        slow = [wait for wait in self._waits if wait.seconds > PROMPT_SECONDS]
        if 2 * len(slow) < WITNESSES:
            if last:
                self.backlogs[-1] = last  # it has caught up
            return
        since, longest = min(wait.woken for wait in slow), max(slow).seconds
        if last and since <= last.t:
            self.backlogs.pop()
            since, longest = min(since, last.since), max(longest, last.longest)
        else:
            self._served.clear()
        self._served.update(wait.uid for wait in slow)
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
        self._woken_unseen: set[str] = set()  # these were woken earlier than that
        # By namespace, the workloads that follow pods which they do not make.
        self._followers: dict[str, BySelector[Workload]] = defaultdict(BySelector)
        self._services: dict[tuple[str, str], str] = {}  # UIDs by namespace and name
        self._gone: dict[str, float] = {}

    def backlogs(self) -> list[Backlog]:
        """One object that is slow to be served is no backlog."""
        return [b for queue in self._queues.values() for b in queue.backlogs if b.objects > 1]

    def prompt_answers(self, controller: str) -> list[float]:
        return self._queues[controller].prompt

    def knows(self, uid: str) -> bool:
        return uid in self._latest

    def forget(self, before: float) -> None:
        for queue in self._queues.values():
            queue.prompt = [t for t in queue.prompt if t >= before]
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
            self._woken_unseen.discard(now.uid)
        else:
            self._latest[now.uid] = now
        if (
            isinstance(now, Workload)
            and now.kind in KINDS
            and KINDS[now.kind].controller.enqueued_by_pod
        ):
            self._follower(now, seen.gone)
        if seen.via == "list":
            if not seen.gone and _unacknowledged(now):
                self._wake_unseen(t, now.uid)
            return
        deleted = (seen.gone or now.deleting) and not (before and before.deleting)
        if deleted and (orphaned := self._gone.get(now.controller or "")):
            self._queues[COLLECTOR].served(t, now.uid, orphaned)
        self._finalizing(t, before, now, seen.gone)
        if isinstance(now, Pod):
            self._pod(t, cast(Pod | None, before), now, seen.gone, deleted)
        elif seen.gone:
            self._gone[now.uid] = t
        else:
            self._workload(t, cast(Workload | None, before), now)

    def _finalizing(self, t: float, before: Object | None, now: Object, gone: bool) -> None:
        """The collector's work for an owner that one of its finalizers holds."""
        queue = self._queues[COLLECTOR]
        if isinstance(now, Workload) and now.deleting and not gone:
            if {"orphan", "foregroundDeletion"}.intersection(now.finalizers):
                self._gone.setdefault(now.uid, t)
        elif gone and (asked := self._gone.get(now.uid)) and before:
            if "orphan" in before.finalizers:
                queue.served(t, now.uid, asked)
            else:  # it may rightly have waited for its dependents
                queue.wrote(t)
        if before and before.controller in self._gone and before.controller != now.controller:
            queue.served(t, now.uid, self._gone[before.controller])

    def _follower(self, now: Workload, gone: bool) -> None:
        followers, place = self._followers[now.namespace], (now.namespace, now.name)
        if gone:
            followers.remove(now.uid)
            if not followers:
                del self._followers[now.namespace]
            if self._services.get(place) == now.uid:
                del self._services[place]
        else:
            followers.put(now.uid, now.selector, now)
            if now.kind == "Service":
                self._services[place] = now.uid

    def _wake_unseen(self, t: float, uid: str) -> None:
        if uid not in self._woken:
            self._woken[uid] = t
            self._woken_unseen.add(uid)

    def _answered(self, t: float, controller: str, uid: str) -> None:
        queue = self._queues[controller]
        if (woken := self._woken.pop(uid, None)) is None:
            queue.wrote(t)
            return
        queue.served(t, uid, woken)
        if uid in self._woken_unseen:
            self._woken_unseen.remove(uid)
        elif t - woken - queue.batch <= PROMPT_SECONDS:
            queue.prompt.append(t)

    def _endpoints(self, t: float, now: Endpoints) -> None:
        """Their write is how a Service is served."""
        if uid := self._services.get((now.namespace, now.service)):
            self._answered(t, "Service", uid)

    def _pod(self, t: float, before: Pod | None, now: Pod, gone: bool, deleted: bool) -> None:
        owner = self._latest.get(now.controller or "")
        if owner and before is None:
            self._wake_unseen(t, owner.uid)  # its controller is at work on it already
        elif owner and (deleted or turned(before, now)):
            self._woken.setdefault(owner.uid, t)
        if owner and (before is None or deleted):
            queue = self._queues[owner.kind]
            if _unacknowledged(owner):
                # One sync creates up to 500 pods before it writes a status, and keeps a worker
                # for minutes. A few such syncs hold up the whole queue, and nobody is served.
                queue.served(t, owner.uid, self._woken[owner.uid], over=False)
            else:
                queue.wrote(t)
        followers = self._followers.get(now.namespace)
        for follower in followers.candidates(now.labels) if followers else ():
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
            self._answered(t, now.kind, now.uid)
            if parent:
                self._woken.setdefault(parent.uid, t)


def _unacknowledged(version: Object) -> bool:
    """Whether its controller has yet to answer its spec, for a kind whose status says so."""
    if not isinstance(version, Workload) or version.kind not in KINDS:
        return False
    says = "observedGeneration" in KINDS[version.kind].status.fields
    return says and version.reported("observedGeneration") < version.generation


def _queues(replay: Replay) -> Queues:
    queues = Queues()
    for change in replay.changes:
        queues.add(change)
    return queues


def backlogs(replay: Replay) -> list[Backlog]:
    """Those that the history carries, and those that its own objects show.

    Where it carries some and is not of one namespace, they were measured on all of its objects.
    """
    found = replay.records(Backlog)
    if replay.header.namespace or not found:
        found = [*found, *replay.indexed(_queues).backlogs()]
    return _joined(found)


def _joined(parts: Iterable[Backlog]) -> list[Backlog]:
    """A backlog is recorded again and again as it grows, and a short pause may have split it."""
    whole: list[Backlog] = []
    for part in sorted(parts, key=attrgetter("controller", "since")):
        last = whole[-1] if whole else None
        if last and last.controller == part.controller and part.since - last.t <= BRIDGED_SECONDS:
            whole[-1] = replace(
                last,
                t=max(last.t, part.t),
                objects=max(last.objects, part.objects),  # they may well be the same ones
                longest=max(last.longest, part.longest),
            )
        else:
            whole.append(part)
    return whole


def unseen_backlogs(replay: Replay, controller: str) -> list[tuple[float, float]]:
    """When a backlog in a namespace that could not be read may have held a controller up.

    That is at any time, except just after it served an object of this namespace at once. A work
    queue is first in, first out, so nothing had been waiting in it for long then.
    """
    if not replay.records(Confined):
        return []
    stretches, since = [], 0.0
    for t in replay.indexed(_queues).prompt_answers(controller):
        if t > since:
            stretches.append((since, t))
        since = t + CLEAR_SECONDS
    if since < replay.end:
        stretches.append((since, replay.end))
    return stretches


def describe(backlog: Backlog) -> str:
    name = backlog.controller
    who = "the garbage collector" if name == COLLECTOR else f"the {name} controller"
    return (
        f"{who} was behind for {duration(backlog.t - backlog.since)}, and {backlog.objects} "
        f"objects waited up to {duration(backlog.longest)} for their turn"
    )
