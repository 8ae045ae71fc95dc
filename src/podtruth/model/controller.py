"""How a kind's controller behaves: the steps that it owes, its caches, and the time it needs."""

from collections.abc import Callable, Container, Iterable
from typing import Any, Literal, NamedTuple

import msgspec

from podtruth.history.marks import WOKEN
from podtruth.history.objects import Object, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json
from podtruth.history.steps import FOREVER, Steps
from podtruth.model.lag import Grace
from podtruth.model.pods import own_pods_written

RefusalSort = Literal["quota", "name taken", "name too long", "other"]


def _acknowledged(sent: Json, seen: Json) -> bool:
    return bool(seen["status"].get("observedGeneration", 0) >= sent["metadata"]["generation"])


class Canary(NamedTuple):
    """How to prod a controller, on an object with no pods, and what counts as its answer."""

    spec: Callable[[int], Json] = lambda n: {"minReadySeconds": n}  # of the nth prod
    answered: Callable[[Json, Json], bool] = _acknowledged
    anew: bool = False  # each prod makes a new object


class OwedStep(NamedTuple):
    """What a controller should do next, with no pod, node or pause to wait for."""

    text: str  # as in "create web-1"
    creates: bool = False
    due: float = -FOREVER  # when a back-off or a wait ends, or the nodes last changed
    regardless: bool = False  # once due, neither a refused create nor minReadySeconds holds it up


class Hold(NamedTuple):
    """Something that keeps a workload from its goal, as `podtruth status` words it."""

    sort: str
    text: str
    advice: str


ON_DELETE = Hold(
    "pause",
    "its update is paused by the strategy OnDelete, and old pods are left",
    "Delete the old pods, or set updateStrategy.type to RollingUpdate.",
)


class Goal(NamedTuple):
    """What a workload's pods are to become, which is so many available ones that are up to date."""

    wanted: int
    pods: list[Pod]  # those that bear on it
    updated: list[Pod]
    hold: Hold | None = None
    reached: bool | None = None  # for a kind that is done by another measure


class Retries(NamedTuple):
    """After each failed sync, a work queue doubles its delay for that object."""

    # DefaultTypedControllerRateLimiter, in client-go's util/workqueue/default_rate_limiters.go
    first: float = 0.005
    longest: float = 1000.0


class OtherCache(NamedTuple):
    """The informer cache of a kind besides pods. It may be older than the cache of pods."""

    kind: type[Object]
    # A field whose truth moves only if the controller has acted on a newer state of that cache.
    refuted_by: str


class ControllerModel(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    # Its steps

    makes_pods: bool = False  # itself, or through other workloads. Or else it only follows them.
    has_revisions: bool = False  # a change of its template begins a rollout
    # The step that it owes at a moment, given the pods that it has then.
    owes: Callable[[Life[Any], list[Pod], Replay, float], OwedStep | None] | None = None
    # Its goal at a moment, given the same.
    goal: Callable[[Life[Any], list[Pod], Replay, float], Goal] | None = None
    # When a sync would try to create a pod.
    creating: Callable[[Life[Any], Replay], Steps[bool]] | None = None
    # Each (from, until, why) in which its own objects show that such a create cannot succeed.
    cannot_create: Callable[[Life[Any], Replay], Iterable[tuple[float, float, RefusalSort]]] = (
        lambda *_: ()
    )

    # A patch that puts the object on its work queue, and asks for nothing. It must differ by n.
    wake: Callable[[int], Json] = lambda n: {"metadata": {"annotations": {WOKEN: str(n)}}}

    # Its views

    # When an object that it follows for this one was written to, which enqueues this one.
    follows: Callable[[Life[Any], Replay], Iterable[float]] = own_pods_written
    # Whether a pod's change puts the object on the work queue, for one that only follows pods.
    enqueued_by_pod: Callable[[Any, Pod | None, Pod | None], bool] | None = None
    # The values of a field that it can derive, from several caches of any age between two times.
    derivable: Callable[[Life[Any], Replay, str, float, float], Container[int] | None] | None = None
    other_cache: OtherCache | None = None
    # A sync adds the pods that it creates to its counts, and takes off those that it deletes.
    counts_own_steps: bool = False
    reads_own_status: bool = False  # so an old version of the object differs even in a steady spec

    # Its time

    canary: Canary | None = None
    through: tuple[str, ...] = ()  # the other controllers whose delay holds it up
    graces: Callable[[Replay], Iterable[Grace]] = lambda _: ()  # that all its objects get
    retries: Callable[[Replay], Retries] = lambda _: Retries()
    backoff: Callable[[int], float] = lambda _: 0  # before it replaces the nth failed pod
    # The most pods that one sync creates and deletes: BurstReplicas in replica_set.go, twice that
    # of daemon_controller.go, and MaxPodCreateDeletePerSync in job_controller.go.
    pods_a_sync: float = 500
