"""All that podtruth knows about one kind of API object, in three parts.

The resource says how to reach its objects, and what a history keeps of them. The status says what
its fields should be. The controller says how the program behind them behaves.
"""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec.structs import force_setattr

from podtruth.history.objects import Object, Pod, key_of
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json
from podtruth.model.controller import ControllerModel
from podtruth.model.counting import Truth
from podtruth.model.fields import Count, Meaning
from podtruth.model.keeping import Keeper
from podtruth.model.pods import descendants


class ResourceModel(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    record: type[Object]
    keep: Callable[[Json, Keeper], Object]  # picks the fields that a history may hold
    group: str = ""
    name: str = ""  # by default that of its record
    version: str = "v1"
    plural: str = ""
    namespaced: bool = True
    # An account need not be able to read it, and a scenario records it only once it may be there.
    optional: bool = False
    manifest: str = ""  # in manifests/, if not named after it. Its canary is made from that.

    def __post_init__(self) -> None:
        force_setattr(self, "name", self.name or self.record.__name__)
        force_setattr(self, "plural", self.plural or f"{self.name.lower()}s")
        force_setattr(self, "manifest", self.manifest or f"{self.name.lower()}.yaml")

    @property
    def qualified(self) -> str:
        """As a Role or kubectl names it, such as `deployments.apps`."""
        return f"{self.plural}.{self.group}".rstrip(".")


class StatusModel(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    fields: Mapping[str, Meaning] = {}
    truth: Callable[[Life[Any], Replay], dict[str, Truth]] = lambda *_: {}
    pods: Callable[[Life[Any], Replay], list[Life[Pod]]] = descendants  # all that ever count
    reads: tuple[str, ...] = ("Pod",)  # the other kinds that its truth needs
    about: str = ""  # which pods count, for `podtruth kinds`
    why_not: str = ""  # why an object may have no field that can be judged
    # For fields whose names a user chooses: the one of `fields` that stands for such a name.
    stands_for: Callable[[str], str] = str
    # Pairs of fields. In no write is the first above the second.
    at_most: tuple[tuple[str, str], ...] = ()
    spans_objects: bool = False  # its fields are put together from the writes of several objects
    written_by_admission: bool = False  # so it counts a pod before that pod is stored

    def meaning(self, field: str | None) -> Meaning:
        return self.fields.get(self.stands_for(field or ""), Count())


class KindModel(msgspec.Struct, frozen=True, eq=False):
    resource: ResourceModel
    status: StatusModel = StatusModel()  # with no fields, it is recorded and not judged
    controller: ControllerModel = ControllerModel()

    @property
    def name(self) -> str:
        return self.resource.name

    @property
    def key(self) -> str:
        return key_of(self.resource.group, self.name)
