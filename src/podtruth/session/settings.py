"""What the user asked of a run, and what its parent process tells the workers."""

from collections.abc import Callable
from typing import Any

import msgspec

from podtruth.clusters.interface import Cluster, ClusterRequest

DEFAULT_POLL = 0.1


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    cluster: ClusterRequest
    out: str | None
    strict: bool
    budget: float
    poll: float

    @classmethod
    def read(cls, option: Callable[[str], Any]) -> "Settings":
        """From the parsed options of either `podtruth run` or pytest."""
        request = {field: option(field) for field in ClusterRequest.__struct_fields__}
        return cls(
            cluster=msgspec.convert(request, ClusterRequest),
            out=option("out"),
            strict=option("strict"),
            budget=option("budget"),
            poll=DEFAULT_POLL if option("poll") is None else option("poll"),
        )

    @property
    def workers(self) -> int:
        """How many scenarios run side by side. They share each controller's request rate."""
        return 12


class Briefing(msgspec.Struct, frozen=True, kw_only=True):
    settings: Settings
    cluster: Cluster
    out: str
    canaries: tuple[str, ...]
    canary_file: str
