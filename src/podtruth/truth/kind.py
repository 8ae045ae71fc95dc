"""A kind: all that podtruth knows about one sort of API object."""

from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import force_setattr

from podtruth.history.objects import Custom, Object, Pod, Workload, key_of
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json
from podtruth.history.steps import FOREVER
from podtruth.truth.counting import Truth
from podtruth.truth.fields import Count, Meaning, Reading
from podtruth.truth.keeping import Keeper
from podtruth.truth.pods import descendants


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
    """Something in a workload's own spec or status that keeps it from its goal."""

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


class Kind(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    """The first part is public, and is all that a custom kind gives: see docs/custom-kinds.md."""

    group: str = ""
    name: str = ""  # for a built-in kind, that of its record
    fields: Mapping[str, Meaning] = {}
    pods: Callable[[Life[Any], Replay], list[Life[Pod]]] = descendants
    ignored: tuple[str, ...] = ()  # fields that do not mean what convention says
    terminating: Reading = "either"
    finished: Reading = "either"
    lag: float | None = None
    replicas: str = ""  # the path of the wanted number, if the scale subresource names none
    min_ready: str = "spec.minReadySeconds"

    version: str = "v1"
    plural: str = ""
    namespaced: bool = True
    about: str = ""  # which pods count, for `podtruth kinds`
    record: type[Object] = Custom
    keep: Callable[[Json, Keeper], Object] | None = None  # the fields that a history may hold
    truth: Callable[[Life[Any], Replay], dict[str, Truth]] = lambda *_: {}
    # For fields whose names a user chooses: the one of `fields` that stands for such a name.
    stands_for: Callable[[str], str] = str
    # Pairs of fields. In no write is the first above the second.
    at_most: tuple[tuple[str, str], ...] = ()
    # An account need not be able to read it, and a scenario records it only once it may be there.
    optional: bool = False
    piecemeal: bool = False  # its fields are put together from several objects' writes
    why_not: str = ""  # an object has no field that can be judged
    reads: tuple[str, ...] = ("Pod",)  # the other kinds that its truth needs
    through: tuple[str, ...] = ()  # the kinds of workload by which it owns its pods
    manifest: str = ""  # in manifests/, if not named after it. Its canary is made from that.
    canary: Canary | None = None
    # For a kind that follows pods which it does not make: whether a pod's change wakes it.
    woken: Callable[[Any, Pod | None, Pod | None], bool] | None = None
    # For a controller that combines several caches: what it can derive from them between two times.
    derivable: Callable[[Life[Any], Replay, str, float, float], Container[int] | None] | None = None
    # The lag that its controller is known to need between two times, beyond the allowed lag.
    allowance: Callable[[Life[Any], Replay, float, float], float] = lambda *_: 0
    # The step that its controller owes at a moment, given the pods that it has then.
    owes: Callable[[Life[Any], list[Pod], Replay, float], OwedStep | None] | None = None
    # Its goal at a moment, given the pods that it has then.
    goal: Callable[[Life[Any], list[Pod], Replay, float], Goal] | None = None
    backoff: Callable[[int], float] = lambda _: 0  # before it replaces the nth failed pod
    # Its controller adds the pods that a sync creates, and takes off those that it deletes.
    counts_own_steps: bool = False
    leads: bool = False  # its status is written before the pod is

    def __post_init__(self) -> None:
        force_setattr(self, "name", self.name or self.record.__name__)
        force_setattr(self, "plural", self.plural or f"{self.name.lower()}s")
        force_setattr(self, "manifest", self.manifest or f"{self.name.lower()}.yaml")

    @property
    def key(self) -> str:
        return key_of(self.group, self.name)

    @property
    def makes_pods(self) -> bool:
        return issubclass(self.record, Workload) and not self.woken

    def meaning(self, field: str | None) -> Meaning:
        return self.fields.get(self.stands_for(field or ""), Count())
