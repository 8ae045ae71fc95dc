"""The built-in scenarios on real control planes give the verdicts that were measured upstream."""

import pytest
from msgspec.structs import replace

from podtruth.history.file import read_history
from podtruth.history.replay import Replay
from podtruth.judging.verdict import judge
from podtruth.report import footprint
from tests.commands import podtruth, scenarios

pytestmark = pytest.mark.cluster

SELECTION = {"1.24.3": ["-m", "core"], "1.34.3": []}
LATE = {"statefulset-availability-late", "daemonset-availability-late"}
FROZEN = "statefulset-frozen-by-quota"
BUGS = {
    "1.24.3": LATE | {FROZEN, "daemonset-frozen-by-quota", "replicaset-availability-timer"},
    "1.34.3": LATE
    | {
        "statefulset-omits-own-creates",
        "statefulset-on-delete-revision",
        "statefulset-quota-blocks-scale-down",
        "statefulset-zero-forgets-partition",
        "deployment-recreate-waits",
        "daemonset-ignores-taint",
        "job-inactive-during-backoff",
        "availability-timer-skipped",
        "budget-misses-relabelled-pod",
        "budget-misses-scaling",
        "statefulset-miscounts-current",
        "quota-charges-failed-creates",
        "status-written-to-namesake",
        "deployment-removes-available-pod",
        "statefulset-availability-stuck",
    },
}


@pytest.fixture(scope="module", params=BUGS)
def run(request, tmp_path_factory):
    out, version = tmp_path_factory.mktemp("run"), request.param
    done = podtruth("run", "--kubernetes", version, *SELECTION[version], "--out", out, cwd=out)
    return version, done, out


def test_each_bug_shows_where_it_should_and_nowhere_else(run):
    """A slow moment may cost a scenario its verdict or its trigger; scripts/soak gives the rate."""
    version, done, out = run
    shown, lost = set(), {}
    for name, entry in scenarios(out).items():
        assert entry["verdict"] != "fail", done.stdout
        if entry["verdict"] == "skipped":
            continue
        # The gates are under a quota too, without being about that bug.
        bugs = {finding["bug"] for finding in entry["findings"]}
        asked = set(read_history(out / entry["history"]).header.reproduces) & BUGS[version]
        assert bugs - {FROZEN} <= asked, name
        shown |= bugs | asked
        if entry["verdict"] == "inconclusive" or asked - bugs:
            lost[name] = entry["reasons"] + entry["warnings"]
    assert shown == BUGS[version]
    assert len(lost) <= 2, lost
    assert done.returncode == 0 or (lost and done.returncode == 3), done.stdout


def test_each_history_gives_the_same_verdict_again(run):
    _, _, out = run
    for entry in filter(lambda entry: entry["history"], scenarios(out).values()):
        again = judge(read_history(out / entry["history"]))
        assert again.verdict == entry["verdict"]
        assert [f.message for f in again.findings] == [f["message"] for f in entry["findings"]]


def test_dry_run_knows_what_each_scenario_does(run):
    _, _, out = run
    recorded = footprint.recorded()
    for entry in scenarios(out).values():
        if entry["history"]:
            measured = footprint.measure(Replay(read_history(out / entry["history"])))
            known = recorded[entry["id"]]
            # How many terminating pods overlap with their replacements varies from run to run.
            both = replace(known | measured, pods=known.pods, seconds=known.seconds)
            assert both == known, f"run scripts/footprints: {entry['id']}"


def test_strict_exits_1_on_a_known_bug(run, tmp_path):
    _, _, out = run
    history = out / scenarios(out)["test_statefulset_counts_a_slow_starter_on_time"]["history"]
    assert podtruth("check", history, cwd=tmp_path).returncode == 0
    assert podtruth("check", history, "--strict", cwd=tmp_path).returncode == 1


def test_the_numbers_are_those_of_the_reports(run):
    version, _, out = run
    results = scenarios(out)

    def said(name, field):
        return {
            (f["reported"], f["truth"]) for f in results[name]["findings"] if f["field"] == field
        }

    if version == "1.24.3":
        name = "test_statefulset_counts_the_pods_a_quota_lets_through[OrderedReady]"
        assert said(name, "readyReplicas") == {(1, 2)}
    else:
        assert (1, 4) in said(
            "test_statefulset_counts_the_pods_it_just_created[Parallel]", "replicas"
        )
        gate = results["test_rolling_three_zones_under_a_quota[status_only]"]
        assert "2 of 3 zones" in gate["notes"][0]
