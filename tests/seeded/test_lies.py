"""No lie is missed. The histories are from real runs, and most are in format 1."""

import gzip
from functools import cache
from pathlib import Path

import pytest

from podtruth.check.verdict import judge
from podtruth.history.file import parse_history
from podtruth.model.kinds import KINDS
from tests.seeded import lies
from tests.seeded.misdeeds import misdeeds

PATHS = sorted(Path(__file__).with_name("histories").glob("*.jsonl.gz"))


@cache
def recorded(path):
    with gzip.open(path) as file:
        return parse_history(file, path.name)


@cache
def seeded(path):
    history = recorded(path)
    return [*lies.status_lies(history), *lies.action_lies(history), *misdeeds(history)]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.name.partition(".")[0])
def test_a_real_history_passes_and_every_lie_in_it_is_caught(path):
    assert judge(recorded(path)).verdict == "pass"
    assert judge(lies.prolonged(recorded(path))[0]).verdict == "pass"
    assert [lie[:3] for lie in seeded(path) if not lies.caught(lie, judge(lie.history))] == []


def test_the_lies_cover_every_kind_and_every_fault():
    every = [lie for path in PATHS for lie in seeded(path)]
    assert {lie.kind for lie in every} == {"Pod", *KINDS}
    assert len({lie.fault for lie in every}) == 15
