"""Which scenarios a pytest run has: their ids, their shard, and how they were chosen."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from podtruth.scenario.session.fixtures import uses
from podtruth.shipped import ROOT, shipped

USUAL_SECONDS = 12.0  # of a scenario that was not measured, and does not say what it `takes`


class Chosen(NamedTuple):
    scenarios: list[str]
    selection: str = ""
    shard: tuple[int, int] | None = None
    elsewhere: Sequence[str] = ()  # the scenarios of the other shards


_ELSEWHERE = pytest.StashKey[list[str]]()


def is_shipped(path: Path) -> bool:
    return path.resolve().is_relative_to(shipped("suites"))


def is_shipped_file(argument: str) -> bool:
    """Whether an argument of pytest names whole files of shipped scenarios, and no single test."""
    if "::" in argument:
        return False
    return argument.startswith("podtruth.suites") or is_shipped(Path(argument))


def shipped_module(path: Path, parent: pytest.Collector) -> pytest.Module | None:
    """pytest makes an id from the rootdir, so it would depend on where podtruth is installed."""
    if not is_shipped(path):
        return None
    name = path.resolve().relative_to(ROOT).as_posix()
    return pytest.Module.from_parent(parent, path=path, nodeid=name)


def seconds(item: pytest.Item) -> float:
    """What it took when that was last measured, or else what it says that it takes."""
    from podtruth.check.result import scenario_of  # not for every pytest run on the machine

    said = (
        mark.kwargs["seconds"] for mark in item.iter_markers("takes") if "seconds" in mark.kwargs
    )
    return float(_measured().get(scenario_of(item.nodeid)) or max(said, default=USUAL_SECONDS))


@cache
def _measured() -> dict[str, float]:
    times: dict[str, float] = json.loads((shipped("suites") / "seconds.json").read_bytes())
    return times


def keep_shard(config: pytest.Config, items: list[pytest.Item], number: int, count: int) -> None:
    """Deal them out, the longest first, each to the shard that has the least so far.

    Every shard works that out for itself, so it rests on nothing but the ids and shipped times.
    """
    loads, others = [0.0] * count, set()
    for item in sorted(items, key=lambda item: (-seconds(item), item.nodeid)):
        index = loads.index(min(loads)) if uses(item, "scenario") else 0
        loads[index] += seconds(item) if uses(item, "scenario") else 0
        if index != number - 1:
            others.add(item)
    config.stash[_ELSEWHERE] = sorted(item.nodeid for item in others if uses(item, "scenario"))
    items[:] = [item for item in items if item not in others]


def chosen(config: pytest.Config, items: Sequence[pytest.Item]) -> Chosen:
    return Chosen(
        [item.nodeid for item in items if uses(item, "scenario")],
        _selection(config),
        config.option.podtruth_shard,
        config.stash.get(_ELSEWHERE, []),
    )


def _selection(config: pytest.Config) -> str:
    """It is the same wherever podtruth is installed, and empty for all the shipped scenarios."""

    def portable(argument: str) -> str:
        name, separator, test = argument.partition("::")
        path = (config.invocation_params.dir / name).resolve()
        base = ROOT if is_shipped(path) else config.rootpath
        inside = path.relative_to(base).as_posix() if path.is_relative_to(base) else path.name
        return f"{'suites' if name == 'podtruth.suites' else inside}{separator}{test}"

    option = config.option
    words = sorted(map(portable, config.args))
    words = [] if words == ["suites"] else words
    flags = {"-k": option.keyword, "-m": option.markexpr, "--faults": option.podtruth_faults}
    words += [f"{flag} {value!r}" for flag, value in flags.items() if value]
    words += [f"--bug {bug}" for bug in option.podtruth_bug or ()]
    return " ".join(words)
