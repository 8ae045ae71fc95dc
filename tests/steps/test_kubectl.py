"""A reporter's steps on a real control plane, as a script and through the verbs."""

import base64
import json
import zipfile

import pytest

from tests.commands import podtruth, scenarios

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

SECRET = "hunter2-4711"
SCRIPT = f"""
DB_PASSWORD={SECRET}-a
kubectl create namespace demo
kubectl -n demo create secret generic db --from-literal=password=$DB_PASSWORD
kubectl apply -f app.yaml
kubectl apply -f - <<END
apiVersion: v1
kind: Secret
metadata: {{name: more, namespace: demo}}
data: {{a: {base64.b64encode(f"{SECRET}-b".encode()).decode()}}}
END
kubectl -n demo rollout status deployment/web
kubectl set env deployment/web GREETING={SECRET}-c
kubectl rollout status deployment/web
kubectl delete pod -l app=web --wait=false
kubectl rollout status deployment/web
kubectl patch deployment web --subresource=status --type=merge -p '{{"status": {{"replicas": 9}}}}'
"""
APP = f"""
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web, namespace: demo}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers: [{{name: web, image: web, env: [{{name: A, value: {SECRET}-d}}]}}]
"""
SCENARIOS = """
import json

def test_verbs(scenario):
    api = scenario.apply("deployment.yaml", replicas=1, minReadySeconds=1)
    api.wait_for_pods(ready=1)
    assert scenario.apply("deployment.yaml", replicas=2).uid == api.uid
    api.wait_for_pods(ready=2)
    api.update(template={"spec": {"containers": [{"name": "main", "image": "other"}]}})
    api.wait_for_pods(total=2, updated=2, ready=2)
    spec = json.loads(scenario.kubectl("get", "deploy/api", "-o", "json"))["spec"]
    (main,) = spec["template"]["spec"]["containers"]
    assert main["image"] == "other" and main["command"] and "minReadySeconds" not in spec
    old = {pod.name for pod in api.pods()}
    scenario.kubectl("rollout", "restart", "deploy/api")
    api.wait_for_pods(total=2, updated=2, ready=2)
    assert old.isdisjoint(pod.name for pod in api.pods())
    scenario.kubectl("delete", "replicaset", "--all")
    assert "NotFound" in scenario.kubectl("delete", "pod", "none", check=False)

def test_a_shared_node_is_never_changed(scenario):
    scenario.apply("replicaset.yaml", replicas=1).wait_for_pods(ready=1)
    node = scenario.kubectl("get", "nodes", "-o", "name").split()[0]
    scenario.kubectl("label", node, "mine=yes")
    assert "mine=yes" in scenario.kubectl("get", node, "--show-labels")

def test_the_others_do_not_see_it(scenario):
    scenario.apply("replicaset.yaml", replicas=1).wait_for_pods(ready=1)
    (node,) = scenario.node_pool().add(taint="key")
    scenario.kubectl("taint", "node", node.name, "key-")
    scenario.hold(4)
    assert "mine=yes" not in scenario.kubectl("get", "nodes", "--show-labels")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    files = {"steps.sh": SCRIPT, "app.yaml": APP, "test_own.py": SCENARIOS}
    files["wrong.sh"] = "kubectl scale deployment/none --replicas=1\nkubectl apply -f app.yaml\n"
    for name, text in files.items():
        (folder / name).write_text(text)
    names = ["steps.sh", "wrong.sh", "test_own.py"]
    podtruth("run", *names, "--kubernetes=1.34.3", "--retries=0", "--out=out", cwd=folder)
    return folder


def result(folder, name):
    results = json.loads((folder / "out/results.json").read_text())["scenarios"]
    return next(entry for entry in results if entry["id"].startswith(name))


def test_the_verbs_pass_with_every_rule_on(folder):
    results = {name: r for name, r in scenarios(folder / "out").items() if name != "test_steps"}
    assert {entry["verdict"] for entry in results.values()} == {"pass"}, results
    assert "another program" not in json.dumps(results)


def test_a_script_that_stops_is_no_pass(folder):
    entry = result(folder, "wrong.sh")
    assert entry["verdict"] == "inconclusive"
    assert "`kubectl scale deployment/none --replicas=1` failed" in entry["reasons"][0]


def test_a_script_is_judged_and_no_controller_is_blamed_for_its_steps(folder):
    findings = result(folder, "steps.sh")["findings"]
    assert {(finding["field"], finding["reported"]) for finding in findings} == {("replicas", 9)}


def test_no_secret_of_a_script_is_in_the_results(folder):
    words = [SECRET.encode(), base64.b64encode(SECRET.encode())]
    with zipfile.ZipFile(folder / "out" / result(folder, "steps.sh")["bundle"]) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    assert b"# Left out: spec.template.spec.containers[0].env" in contents["scenario/app.yaml"]
    contents |= {p: p.read_bytes() for p in (folder / "out").rglob("*") if p.is_file()}
    assert not [name for name, data in contents.items() if any(w in data for w in words)]


def test_a_bundle_runs_again_from_its_contents(folder, tmp_path):
    with zipfile.ZipFile(folder / "out" / result(folder, "steps.sh")["bundle"]) as archive:
        archive.extractall(tmp_path)
    assert "scenario/steps.sh" in (tmp_path / "issue.md").read_text()
    podtruth("run", "scenario/steps.sh", "--kubernetes=1.34.3", "--out=out", cwd=tmp_path)
    assert result(tmp_path, "")["findings"][0]["reported"] == 9
