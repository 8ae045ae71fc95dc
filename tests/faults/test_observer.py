"""Whatever befalls the observer, a true status is not accused and a false one does not pass."""

import os
import shutil
from pathlib import Path

import pytest

from podtruth.check.verdict import judge
from podtruth.history.file import read_history
from podtruth.kube.client import Api
from podtruth.kube.resources import path_of
from tests.commands import podtruth, scenarios
from tests.faults.proxy import proxied

pytestmark = pytest.mark.slow  # .ci/run runs them all the same

# Nothing is lost or late for long, so the verdict must be the right one.
HARMLESS = ["skew", "cut", "429", "own_clock_steps"]
BLINDING = {
    "cut_for_long": "saw nothing",
    "stall": "saw nothing",
    "stall_of_status": "saw nothing",
    "stall_for_good": "fell behind",
    "expire": "listed again",
    "500": "answered 500",
    "cluster_clock_steps": "clock moved",
    "stopped": "saw nothing",
    "killed": "died",
}


@pytest.fixture(scope="module")
def out(embedded, tmp_path_factory):
    """Polling is off on an existing cluster, so no second witness helps out."""
    folder = tmp_path_factory.mktemp("faults")
    shutil.copy(Path(__file__).with_name("under_faults.py"), folder / "test_it.py")
    config = folder / "kubeconfig"
    env = os.environ | {"PROXIED": str(config), "DIRECT": embedded.kubeconfig}
    target = ["--provider=existing", "--kubeconfig", config, "--context=proxied", "--retries=0"]
    with proxied(embedded, config):
        podtruth("run", "test_it.py", *target, "--workers=8", "--out=out", cwd=folder, env=env)
    return folder / "out"


@pytest.mark.parametrize("fault", HARMLESS)
def test_a_harmless_fault_changes_no_verdict(out, fault):
    true, false = (scenarios(out)[f"test[{fault}-{status}]"] for status in ("true", "false"))
    assert (true["verdict"], false["verdict"]) == ("pass", "fail"), (true, false)
    assert [(f["rule"], f["reported"]) for f in false["findings"]] == [("invented", 7)]


@pytest.mark.parametrize("fault", BLINDING)
def test_a_blinding_fault_is_named_and_nothing_passes(out, fault):
    true, false = (scenarios(out)[f"test[{fault}-{status}]"] for status in ("true", "false"))
    assert (true["verdict"], true["attempts"]) == ("inconclusive", []), true
    assert BLINDING[fault] in " ".join(true["reasons"])
    assert false["verdict"] in ("fail", "inconclusive")


def test_every_history_gives_its_verdict_again_and_its_namespace_is_deleted(out, embedded):
    with Api(embedded.kubeconfig) as api:
        namespaces = [raw["metadata"] for raw in api.list(path_of("Namespace")).items]
    kept = {meta["name"] for meta in namespaces if "deletionTimestamp" not in meta}
    for entry in scenarios(out).values():
        history = read_history(out / entry["history"])
        assert judge(history).verdict == entry["verdict"]
        assert history.header.namespace not in kept
