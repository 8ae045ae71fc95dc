"""The plugin, through real inner pytest runs."""

import pytest

from podtruth.check.verdict import judge
from podtruth.history.file import read_history
from tests.commands import scenarios

EVERY_VERDICT = """
import pytest
from podtruth.kube.client import Api
from podtruth.kube.resources import path_of

def test_pass(scenario):
    worker = scenario.apply("replicaset.yaml", replicas=2)
    worker.wait_for_pods(ready=2)
    first, second = worker.pods()
    first.fail()
    second.succeed()
    worker.wait_for_pods(ready=2, total=4)
    assert worker.expect(replicas=2)

@pytest.mark.extra_rules("own-creates")
def test_known(scenario):
    scenario.apply("statefulset.yaml", replicas=1).wait_for_pods(ready=1)

def test_false_status(scenario, cluster):
    worker = scenario.apply("replicaset.yaml", replicas=1)
    worker.wait_for_pods(ready=1)
    with Api(cluster.kubeconfig) as api:
        path = path_of("ReplicaSet", scenario.namespace, "worker", "status")
        api.patch(path, {"status": {"replicas": 7}})
    raise RuntimeError("judged all the same")

def test_never(scenario):
    worker = scenario.apply("replicaset.yaml", replicas=1)
    worker.wait_for_pods(ready=1)
    scenario.never(lambda state: any(not pod.ready for pod in state.pods), "an unready pod")

def test_assertion(scenario):
    assert scenario.namespace == "default"

def test_missed_trigger(scenario):
    scenario.require(False, "the trigger")

def test_misspelt_field(scenario):
    scenario.apply("replicaset.yaml", replicas=0).expect(readyReplica=0)

@pytest.mark.min_kubernetes("9.0.0", "time travel")
def test_too_old(scenario):
    raise AssertionError

def test_worker_dies(scenario):
    import os
    os._exit(1)
"""


@pytest.mark.cluster
def test_every_verdict_reaches_pytest_and_results(pytester):
    pytester.makepyfile(EVERY_VERDICT)
    run = pytester.runpytest_subprocess("-n3", "--podtruth-kubernetes=1.34.3", "--podtruth-out=out")
    results = scenarios(pytester.path / "out")
    assert {name: entry["verdict"] for name, entry in results.items()} == {
        "test_pass": "pass",
        "test_known": "known",
        "test_false_status": "fail",
        "test_never": "fail",
        "test_assertion": "fail",
        "test_missed_trigger": "inconclusive",
        "test_misspelt_field": "inconclusive",
        "test_too_old": "skipped",
        "test_worker_dies": "inconclusive",
    }
    assert [f["rule"] for f in results["test_false_status"]["findings"]] == ["invented"]
    assert "readyReplicas" in results["test_misspelt_field"]["reasons"][0]
    assert "time travel" in results["test_too_old"]["reasons"][0]
    outcomes = {"failed": 3, "passed": 1, "skipped": 1, "xfailed": 1, "inconclusive": 3}
    assert (run.ret, run.parseoutcomes()) == (1, outcomes)


@pytest.mark.cluster
@pytest.mark.slow
def test_strict_fails_a_known_bug_without_xdist(pytester):
    pytester.makepyfile(EVERY_VERDICT)
    run = pytester.runpytest_subprocess(
        "-k", "test_known", "--podtruth-kubernetes=1.34.3", "--podtruth-strict"
    )
    run.assert_outcomes(failed=1)
    run.stdout.fnmatch_lines(["*issues/120732*", "1 known on*simulated nodes"])


@pytest.mark.parametrize("xdist", [[], ["-n1"]])
def test_a_project_that_does_not_use_the_fixtures_is_left_alone(pytester, xdist):
    pytester.makepyfile("""
        import sys, pytest

        @pytest.fixture
        def scenario():
            return "its own"

        def test_it(scenario):
            assert scenario == "its own"
            heavy = {"kubernetes", "msgspec", "podtruth.scenario.session.wiring"}
            assert not heavy & sys.modules.keys()
    """)
    pytester.runpytest_subprocess(*xdist).assert_outcomes(passed=1)
    assert not (pytester.path / "podtruth-results").exists()


UNLUCKY_ONCE = """
import collections

runs = collections.Counter()

def test_unlucky_once(scenario):
    runs["unlucky"] += 1
    scenario.apply("replicaset.yaml", replicas=0)
    scenario.require(runs["unlucky"] > 1, "a lucky moment")

def test_fails_once(scenario):
    runs["fails"] += 1
    assert runs["fails"] > 1
"""


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("flags", "verdict"),
    [([], "pass"), pytest.param(["--podtruth-retries=0"], "inconclusive", marks=pytest.mark.slow)],
)
def test_only_an_inconclusive_scenario_is_run_again(pytester, flags, verdict):
    pytester.makepyfile(UNLUCKY_ONCE)
    pytester.runpytest_subprocess("--podtruth-kubernetes=1.34.3", "--podtruth-out=out", *flags)
    out = pytester.path / "out"
    unlucky, failing = scenarios(out).values()
    assert (unlucky["verdict"], failing["verdict"], failing["attempts"]) == (verdict, "fail", [])
    kept = [
        judge(read_history(out / run["history"])).verdict for run in (*unlucky["attempts"], unlucky)
    ]
    assert kept == ["inconclusive", "pass"][: 2 - len(flags)]
    assert len(list(out.glob("allure-results/*-result.json"))) == 2
