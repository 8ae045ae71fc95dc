import random

import pytest

from podtruth.check.bisection import Bisection, Sign
from podtruth.check.finding import Finding
from podtruth.check.result import ScenarioResult
from podtruth.versions import Version

RELEASES = [Version(1, minor) for minor in range(24, 35)]


def change(verdict_of):
    def run(release, times):
        for _ in range(times):
            verdict = verdict_of(release.minor)
            found = (Finding(rule="stale", what="wrong", start=0, at=0),) * (verdict == "fail")
            yield ScenarioResult(id="a.py::test_a", verdict=verdict, findings=found)

    bisection = Bisection(RELEASES, run)
    if not bisection.differs(Sign(), ends := bisection.ends(3)):
        return None
    found = bisection.change(Sign(), ends)
    return found.before.minor, found.after.minor, [r.minor for r in found.passed_over]


@pytest.mark.parametrize("at", range(25, 35))
def test_it_finds_where_a_bug_begins_and_where_it_ends(at):
    assert change(lambda minor: "fail" if minor >= at else "pass") == (at - 1, at, [])
    assert change(lambda minor: "pass" if minor >= at else "fail") == (at - 1, at, [])


def test_it_steps_round_releases_that_cannot_tell():
    def verdict(minor):
        return "inconclusive" if minor in (24, 29, 30) else "fail" if minor < 30 else "pass"

    assert change(verdict) == (28, 31, [29, 30])


def test_it_repeats_a_race_often_enough():
    luck = random.Random(1)
    found = [
        change(lambda minor: "fail" if minor < 30 and luck.random() < 0.4 else "pass")
        for _ in range(100)
    ]
    assert found.count((29, 30, [])) >= 93
