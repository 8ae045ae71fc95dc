"""What a run's user allows and demands of its scenarios."""

from typing import Any

import msgspec


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    ours: bool = True  # podtruth made the cluster, so scenarios may change its nodes
    namespace: str | None = None  # work in this one, instead of making one a scenario
    daemon_sets: bool = True
    pod_patch: dict[str, Any] = {}
    manifest: tuple[str, ...] = ()  # the sources of --manifest
    operator: str | None = None


class LackingError(Exception):
    """The provider or the account cannot do what a scenario needs, which is skipped."""
