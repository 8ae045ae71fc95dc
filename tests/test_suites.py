"""The built-in scenarios on real control planes give the verdicts that were measured upstream."""

import re
from itertools import pairwise

import pytest

from podtruth.check.known.accounts import applicable
from podtruth.check.known.catalogue import catalogue
from podtruth.check.verdict import judge
from podtruth.history.file import read_history
from podtruth.history.objects import Pod, Workload
from podtruth.history.replay import Replay
from tests.commands import podtruth, scenarios
from tests.reach import idle_rules, unmoved_fields

pytestmark = pytest.mark.cluster

SELECTION = {"1.24.3": ["-k", "test_quota.py or slow_starter or moves_with"], "1.34.3": []}


@pytest.fixture(scope="module", params=SELECTION)
def run(request, tmp_path_factory):
    out, version = tmp_path_factory.mktemp("run"), request.param
    done = podtruth("run", "--kubernetes", version, *SELECTION[version], "--out", out, cwd=out)
    return version, done, out


def test_each_bug_shows_where_it_should_and_nowhere_else(run):
    """A race may show unasked, and may fail to show. Nothing else may."""
    _, done, out = run
    races = {bug.id for bug in catalogue() if bug.race}
    for name, entry in scenarios(out).items():
        assert entry["verdict"] in ("pass", "known", "skipped"), done.stdout
        if entry["verdict"] != "skipped" and "test_grid.py" not in entry["id"]:  # cells meet many
            replay = Replay(read_history(out / entry["history"]))
            asked = {bug.id for bug in applicable(replay) if bug.id in replay.header.reproduces}
            signs = entry["findings"] + entry["pitfalls"]
            shown = {bug for finding in signs for bug in (finding["bug"], *finding["also"])}
            assert shown - races == asked - races, name
    assert done.returncode == 0, done.stdout


def test_each_history_gives_the_same_verdict_again(run):
    _, _, out = run
    for entry in filter(lambda entry: entry["history"], scenarios(out).values()):
        again = judge(read_history(out / entry["history"]))
        assert again.verdict == entry["verdict"]
        assert [f.message for f in again.findings] == [f["message"] for f in entry["findings"]]


NEVER_FALL = """CronJob.lastScheduleTime CronJob.lastSuccessfulTime Job.Complete Job.Failed
    Job.FailureTarget Job.SuccessCriteriaMet Job.completedIndexes Job.failed Job.failedIndexes
    Job.startTime Job.succeeded DaemonSet.observedGeneration Deployment.observedGeneration
    PodDisruptionBudget.observedGeneration ReplicaSet.observedGeneration
    ReplicationController.observedGeneration StatefulSet.observedGeneration"""
# Two are raised only by a bug, and two are behind a gate that 1.34 has off.
NEVER_MOVE = """Job.wrongIndexes Service.wrongPods
    Deployment.terminatingReplicas ReplicaSet.terminatingReplicas"""
# These need a release that panics, a user's manifest, a fault or an upgrade, and an operator.
OTHER_RUNS = {"crash", "deadlock", "replaced", "operator-start", "phase"}


def test_the_default_run_moves_every_field_and_gives_every_rule_work(run):
    version, _, out = run
    if SELECTION[version]:
        pytest.skip("this is not a default run")
    histories = [read_history(out / e["history"]) for e in scenarios(out).values() if e["history"]]
    impossible = {f"{field} falls" for field in f"{NEVER_FALL} {NEVER_MOVE}".split()}
    impossible |= {f"{field} rises" for field in NEVER_MOVE.split()}
    assert unmoved_fields(histories) <= impossible
    assert idle_rules(histories) == OTHER_RUNS


def test_dry_run_knows_what_each_scenario_does(run):
    _, _, out = run
    lines = podtruth("run", "--dry-run", cwd=out).stdout.splitlines()
    told = dict(pairwise(lines))
    for entry in filter(lambda entry: entry["verdict"] != "skipped", scenarios(out).values()):
        replay = Replay(read_history(out / entry["history"]))
        objects, pods = re.match(r"  (.*); about (\d+) pods", told[entry["id"]]).groups()
        made = {life.first.kind for life in replay.of_kind(Workload) if not life.first.owners}
        assert made <= {one.split()[0] for one in objects.split(", ") if one}, entry["id"]
        lives = replay.of_kind(Pod)
        peak = max([0, *(sum(p.born <= q.born < p.gone for p in lives) for q in lives)])
        assert peak <= 2 * int(pods), entry["id"]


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
