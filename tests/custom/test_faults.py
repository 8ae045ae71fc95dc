"""Each fault leaves a correct operator alone, and brings out the bug that was planted for it."""

from pathlib import Path

import pytest

from podtruth.check.verdict import judge
from podtruth.history.file import read_history
from tests.commands import podtruth, scenarios
from tests.custom.test_operators import FLEET, OPERATOR

PLANTED = {
    "kill:Fleet@1": "early-note",
    "pause:Pod@1": "drops-late-work",
    "stale:Pod": "trusts-cache",
    "refuse:Pod@1": "no-retry",
    "conflict:Fleet@1": "ignores-conflict",
    "lose:Pod@1": "blind-retry",
    "restart-api:Pod@1": "stops-after-outage",
}


@pytest.mark.cluster
@pytest.mark.slow
@pytest.mark.parametrize(("fault", "bug"), PLANTED.items())
def test_a_fault_brings_out_its_bug_and_no_other(tmp_path, fault, bug):
    (tmp_path / "test_fleet.py").write_text(f"""
from pathlib import Path

import pytest

def work(scenario, *bug):
    fleet = scenario.apply({str(FLEET / "fleet.yaml")!r}, replicas=1)
    scenario.start({OPERATOR!r} + [scenario.namespace, *bug])
    fleet.wait_for_pods(ready=1)
    scenario.settle()
    fleet.scale(3)
    fleet.wait_for_pods(ready=3)
    scenario.settle()
    fleet.pods()[0].unready()
    scenario.settle()

@pytest.mark.faults({fault!r})
def test_correct(scenario):
    work(scenario)

@pytest.mark.faults({fault!r})
def test_planted(scenario):
    work(scenario, {bug!r})

def test_planted_with_no_fault(scenario):
    work(scenario, {bug!r})
""")
    done = podtruth("run", "test_fleet.py", "--kubernetes=1.34.3", "--out=out", cwd=tmp_path)
    results = scenarios(tmp_path / "out").items()
    assert {name.partition("[")[0]: entry["verdict"] for name, entry in results} == {
        "test_correct": "pass",
        "test_planted": "fail",
        "test_planted_with_no_fault": "pass",
    }, done.stdout


def test_an_old_view_is_no_reason_to_replace_a_pod_that_was_made_for_this_spec():
    history = read_history(Path(__file__).with_name("deleted-under-a-stale-cache.jsonl.gz"))
    assert [finding.rule for finding in judge(history).findings] == ["replaced"] * 2
