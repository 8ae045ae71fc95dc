"""Who says what a custom kind means: the user, a package, or podtruth, in that order."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

import msgspec

from podtruth.documents import Lines, read_with_lines
from podtruth.errors import UsageError
from podtruth.history.records import Header, Served
from podtruth.history.selectors import Json
from podtruth.model.custom.belonging import Owned
from podtruth.model.custom.convention import completed
from podtruth.model.custom.definitions import defined
from podtruth.model.custom.keeping import counts_of
from podtruth.model.custom.kind import Kind
from podtruth.model.fields import STATES, Count, Flag, Generation, Phase
from podtruth.model.lag import Lag
from podtruth.text import one_line

ENTRY_POINT = "podtruth.kinds"
USER, SHIPPED = "--kinds", "podtruth"


class Offer(NamedTuple):
    kind: Kind
    source: str  # USER, SHIPPED or a package's name


def offers(definitions: Sequence[Json]) -> dict[str, Offer]:
    return _shipped() | _packaged() | _users(msgspec.json.encode(definitions))


def longest_lag(header: Header) -> Lag:
    """That of the field which may trail its pods the most, of any kind."""
    kinds = (completed(o.kind, Served(t=0, kind="")) for o in offers(header.kinds).values())
    own = (Lag(meaning.lag) for kind in kinds for meaning in kind.fields.values() if meaning.lag)
    return max([Lag.allowed_in(header), *own], key=lambda lag: lag.due(0))


@lru_cache(maxsize=8)
def _users(encoded: bytes) -> dict[str, Offer]:
    at = Lines("The history's `kinds`", None, 0)
    kinds = (defined(content, at) for content in msgspec.json.decode(encoded))
    return {kind.key: Offer(kind, USER) for kind in kinds}


@cache
def _shipped() -> dict[str, Offer]:
    documents = read_with_lines(Path(__file__).with_name("shipped.yaml"))
    return {kind.key: Offer(kind, SHIPPED) for kind in (defined(*one) for one in documents)}


@cache
def _packaged() -> dict[str, Offer]:
    found = {}
    for point in entry_points(group=ENTRY_POINT):
        package = point.dist.name if point.dist else point.module
        try:
            kind = point.load()
            _check(kind)
        except Exception as error:
            raise UsageError(
                f"The package {package} offers the kind {point.name}, which cannot be used: "
                f"{one_line(str(error), 200)}. Correct or uninstall that package."
            ) from error
        found[kind.key] = Offer(kind, package)
    return found


def _check(kind: object) -> None:
    if not isinstance(kind, Kind) or "." not in kind.group or not kind.name:
        raise ValueError("it must be a podtruth.Kind with a name, and a group that has a dot")
    if not isinstance(kind.pods, Owned):
        raise ValueError("its `pods` must be owned() or selected()")
    for name, meaning in kind.fields.items():
        if not isinstance(meaning, Count | Flag | Generation | Phase):
            raise ValueError(f"{name} must be a Count, Flag, Condition, Phase or Generation")
        if any(not callable(c.pods) and c.pods not in STATES for c in counts_of(meaning)):
            raise ValueError(f"{name} must count one of {', '.join(STATES)}, or take a function")
