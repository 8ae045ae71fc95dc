"""What a real run leaves: Allure results, and nothing private."""

import json
import zipfile

import pytest
import yaml

from podtruth.kube.manifest.editing import stock
from tests.commands import podtruth, scenarios

pytestmark = pytest.mark.cluster

MARKER = "s3cr3t-m4rk3r"
SCENARIOS = f"""
def test_finding(scenario):
    worker = scenario.apply("mine.yaml", replicas=1)
    worker.wait_for_pods(ready=1)
    worker.update(template={{"metadata": {{"annotations": {{"later": "{MARKER}-later"}}}}}})
    print("{MARKER}")
    scenario.note("{MARKER}-env")
    assert False, "{MARKER}-arg"

def test_refused(scenario):
    bad = {{"controller.kubernetes.io/pod-deletion-cost": "{MARKER}-quoted"}}
    scenario.apply("mine.yaml", template={{"metadata": {{"annotations": bad}}}})
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    raw = stock("replicaset.yaml")
    template = raw["spec"]["template"]
    raw["metadata"]["annotations"] = template["metadata"]["annotations"] = {"a": f"{MARKER}-note"}
    template["spec"]["containers"][0] |= {
        "args": [f"--token={MARKER}-arg"],
        "env": [{"name": "TOKEN", "value": f"{MARKER}-env"}],
        "livenessProbe": {"exec": {"command": [f"{MARKER}-probe"]}},
    }
    (folder / "mine.yaml").write_text(yaml.safe_dump(raw))
    (folder / "test_mine.py").write_text(SCENARIOS)
    podtruth("run", "test_mine.py", "--kubernetes=1.34.3", "--out=out", cwd=folder)
    return folder / "out"


def test_nothing_private_is_anywhere_in_the_results(out):
    results = scenarios(out)
    assert [entry["verdict"] for entry in results.values()] == ["fail", "inconclusive"]
    assert "[redacted]" in results["test_refused"]["reasons"][0]
    assert (out / "logs/kube-controller-manager.log").is_file()
    for path in filter(lambda path: path.is_file(), out.rglob("*")):
        assert MARKER.encode() not in path.read_bytes(), path
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                assert not [n for n in archive.namelist() if MARKER.encode() in archive.read(n)]


def test_allure_gets_steps_attachments_and_parameters(out):
    tests = [json.loads(path.read_text()) for path in out.glob("allure-results/*-result.json")]
    assert {t["name"]: t["status"] for t in tests} == {
        "test_finding": "failed",
        "test_refused": "broken",
    }
    test = next(t for t in tests if t["status"] == "failed")
    assert test["steps"][0]["name"] == "apply ReplicaSet worker"
    assert {"name": "kubernetes", "value": "1.34.3"} in test["parameters"]
    attached = {a["name"]: out / "allure-results" / a["source"] for a in test["attachments"]}
    assert {"timeline.html", "history.txt", "manifests.yaml"} <= attached.keys()
    assert all(path.stat().st_size for path in attached.values())
