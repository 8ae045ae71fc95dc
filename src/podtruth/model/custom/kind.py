"""The public definition of a custom kind. docs/custom-kinds.md describes each argument."""

from collections.abc import Mapping

import msgspec

from podtruth.history.objects import key_of
from podtruth.model.custom.belonging import Owned
from podtruth.model.fields import Meaning, Reading


class Updated(msgspec.Struct, frozen=True):
    """A pod is up to date if this label has the value at this path of the resource."""

    label: str = "controller-revision-hash"
    equals: str = "status.updateRevision"


class Kind(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    group: str = ""
    name: str = ""
    fields: Mapping[str, Meaning] = {}
    pods: Owned = Owned()
    ignored: tuple[str, ...] = ()  # fields that do not mean what convention says
    terminating: Reading = "either"
    finished: Reading = "either"
    lag: float | None = None
    replicas: str = ""  # the path of the wanted number, if the scale subresource names none
    min_ready: str = "spec.minReadySeconds"
    updated: Updated = Updated()

    @property
    def key(self) -> str:
        return key_of(self.group, self.name)
