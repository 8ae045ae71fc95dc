"""The built-in scenarios on real control planes give the verdicts that were measured upstream."""

import pytest
from msgspec.structs import replace

from podtruth.history.file import read_history
from podtruth.history.replay import Replay
from podtruth.judging.verdict import judge
from podtruth.report import footprint
from tests.commands import podtruth, scenarios

pytestmark = pytest.mark.cluster

LATE = {
    "test_statefulset_counts_a_slow_starter_on_time": "statefulset-availability-late",
    "test_daemonset_counts_pods_that_turn_ready_apart_on_time": "daemonset-availability-late",
}
TIMER, FROZEN = "replicaset-availability-timer", "statefulset-frozen-by-quota"

# By test name, with or without its parameters. Every other scenario passes.
KNOWN = {
    "1.24.3": LATE
    | {
        "test_statefulset_counts_the_pods_a_quota_lets_through": FROZEN,
        "test_statefulset_counts_the_pods_a_cpu_quota_lets_through": FROZEN,
        "test_status_catches_up_when_the_quota_is_raised[statefulset]": FROZEN,
        "test_rolling_three_zones_under_a_quota": FROZEN,
        "test_daemonset_counts_the_pods_a_quota_lets_through": "daemonset-frozen-by-quota",
        "test_deployment_rolls_on_after_a_new_pod_restarts": TIMER,
        "test_replicaset_counts_a_pod_that_restarted": TIMER,
        "test_pods_that_turn_ready_apart_are_both_counted": TIMER,
        "test_replicaset_counts_its_only_pod_on_time": TIMER,
    },
    "1.34.3": LATE
    | {"test_statefulset_counts_the_pods_it_just_created": "statefulset-omits-own-creates"},
}


@pytest.fixture(scope="module", params=KNOWN)
def run(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    done = podtruth("run", "--kubernetes", request.param, "--out", out, cwd=out)
    return request.param, done, out


def test_each_bug_shows_where_it_should_and_nowhere_else(run):
    version, done, out = run
    assert done.returncode == 0, done.stdout
    for name, entry in scenarios(out).items():
        bug = KNOWN[version].get(name) or KNOWN[version].get(name.partition("[")[0])
        shown = {finding["bug"] for finding in entry["findings"]}
        expected = ("known", {bug}) if bug else ("pass", set())
        assert (entry["verdict"], shown) == expected, name


def test_each_history_gives_the_same_verdict_again(run):
    _, _, out = run
    for entry in scenarios(out).values():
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
