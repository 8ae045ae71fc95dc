"""Secrets that are planted around a real run reach nothing that gets attached or published."""

import base64
import os
import shlex
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
import yaml

from podtruth.shipped import ROOT
from podtruth.waiting import wait_until
from tests.commands import PODTRUTH, podtruth, scenarios
from tests.status.stuck import Place, workload

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

FLEET = ROOT / "examples/fleet"
PLANTED = {
    "data": "QuartzOwlData91",
    "token": "VelvetFoxToken27",
    "inherited": "amberlynxshell",
    "spec": "CobaltYakSpec44",
    "env": "MarbleElkEnv58",
}
# It prints all that it can see, and then is an operator whose status is wrong.
OPERATOR = f"""
import base64, os, runpy, sys
from podtruth.kube.client import Api
from podtruth.kube.kubeconfig import target_to_read

namespace = os.environ["PODTRUTH_NAMESPACE"]
with Api(target_to_read(os.environ["KUBECONFIG"], None)) as api:
    secrets = api.get(f"/api/v1/namespaces/{{namespace}}/secrets")["items"]
    print("kopf.objects", sys.argv, os.environ["INHERITED"], secrets)
    print([base64.b64decode(value) for one in secrets for value in one["data"].values()])
    print(api.get(f"/apis/example.com/v1/namespaces/{{namespace}}/fleets"), "all said")
sys.argv = [{str(FLEET / "fleet_operator.py")!r}, namespace, "copied-count"]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
SCENARIO = """
def test_quotes(scenario):
    scenario.quota(pods=1)
    fleet = scenario.apply("app.yaml")
    operator = scenario.operate()
    fleet.wait_for_pods(ready=1)
    scenario.settle()
    scenario.note(operator.log)
    assert operator.log.splitlines() == [], operator.log[30:]
"""


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def forms(secret):
    """Plain, and in base64 wherever it may stand in a longer text."""
    shifted = (encoded("x" * shift + secret)[4 * bool(shift) : -4] for shift in range(3))
    return [form.encode() for form in (secret, *shifted)]


def contents(folder):
    for path in filter(Path.is_file, folder.rglob("*")):
        yield str(path), path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from ((f"{path}:{name}", archive.read(name)) for name in archive.namelist())


def leaks(folder):
    return {
        (name, place)
        for name, content in contents(folder)
        for place, secret in PLANTED.items()
        if any(form in content for form in forms(secret))
    }


@pytest.fixture
def planted(tmp_path):
    """The arguments and the environment of a run."""
    crd, fleet = yaml.safe_load_all((FLEET / "fleet.yaml").read_text())
    schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["properties"]["spec"]["properties"]["password"] = {"type": "string"}
    fleet["spec"]["password"] = PLANTED["spec"]
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}}
    secret["data"] = {"password": encoded(PLANTED["data"])}
    (tmp_path / "app.yaml").write_text(yaml.safe_dump_all([crd, secret, fleet]))
    (tmp_path / "talkative.py").write_text(OPERATOR)
    (tmp_path / "test_it.py").write_text(SCENARIO)
    (tmp_path / "tmp").mkdir()
    words = [sys.executable, "talkative.py", "{namespace}", f"--token={PLANTED['token']}"]
    env = {"INHERITED": PLANTED["inherited"], "XDG_STATE_HOME": str(tmp_path / "state")}
    arguments = ["test_it.py", "--kubernetes=1.34.3", "--operator", shlex.join(words), "--out=out"]
    return arguments, os.environ | env | {"TMPDIR": str(tmp_path / "tmp")}


def test_what_an_operator_sees_stays_in_a_private_log(tmp_path, planted):
    arguments, env = planted
    chosen = ["--manifest=app.yaml", "-k", "quotes or quota_cap"]
    done = podtruth("run", *arguments, *chosen, cwd=tmp_path, env=env)
    results = scenarios(tmp_path / "out")
    assert [entry["verdict"] for entry in results.values()] == ["fail", "fail"], done.stdout
    for entry in results.values():
        log = Path(entry["log"])
        assert str(log) in done.stdout
        assert log.is_relative_to(tmp_path / "state")
        assert log.stat().st_mode & 0o777 == 0o600
        assert "kopf.objects" in log.read_text()
    assert {place for _, place in leaks(tmp_path / "state")} == PLANTED.keys() - {"env"}
    bundle = tmp_path / "out" / results["test_quotes"]["bundle"]
    podtruth("report", "out", "--out=copy", cwd=tmp_path, env=env)
    podtruth("check", bundle, "--out=checked", cwd=tmp_path, env=env)
    names = " ".join(name for name, _ in contents(tmp_path / "out"))
    for wanted in ("zip:issue.md", "timeline.html", "junit.xml", "-result.json", "summary.md"):
        assert wanted in names
    for folder in ("out", "copy", "checked"):
        assert any((tmp_path / folder / "bundles").iterdir())
        assert not leaks(tmp_path / folder)


def test_the_log_is_attached_for_whoever_asks(tmp_path, planted):
    arguments, env = planted
    chosen = ["--manifest=app.yaml", "-k", "quotes", "--attach-operator-log"]
    podtruth("run", *arguments, *chosen, cwd=tmp_path, env=env)
    entry = scenarios(tmp_path / "out")["test_quotes"]
    with zipfile.ZipFile(tmp_path / "out" / entry["bundle"]) as bundle:
        assert bundle.read("operator.log") == (tmp_path / "out" / entry["log"]).read_bytes()
        assert b"kopf.objects" in bundle.read("operator.log")
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize("command", ["run", "matrix"])
def test_a_killed_run_leaves_no_manifest_behind(tmp_path, planted, command):
    arguments, env = planted
    words = [*PODTRUTH, command, *arguments, "--manifest=-", "-k", "quota_cap"]
    with (
        (tmp_path / "app.yaml").open() as manifest,
        subprocess.Popen(words, cwd=tmp_path, env=env, stdin=manifest, process_group=0) as run,
    ):

        def operating():
            return any(b"Operator" in p.read_bytes() for p in tmp_path.rglob("history.jsonl"))

        reached = wait_until(operating, every=0.1, seconds=90)
        children = psutil.Process(run.pid).children(recursive=True)
        on_disk = {name for name, _ in leaks(tmp_path / "tmp") if not Path(name).is_symlink()}
        os.killpg(run.pid, signal.SIGKILL)
    assert reached
    assert not on_disk  # even while it ran, so it does not matter what else is killed with it
    psutil.wait_procs(children, timeout=10)
    assert not leaks(tmp_path / "tmp")
    assert not list((tmp_path / "tmp").glob("podtruth-*"))


def test_status_does_not_quote_what_a_policy_said(embedded, tmp_path):
    place = Place(embedded, "status-policy")
    admission = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic"
    meta = {"metadata": {"name": "status-policy"}}
    pods = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["CREATE"],
        "resources": ["pods"],
    }
    said = "'bad value ' + object.spec.containers[0].env[0].value"
    policy = {
        "matchConstraints": {"resourceRules": [pods]},
        "validations": [{"expression": "false", "messageExpression": said}],
    }
    only_here = {"matchLabels": {"kubernetes.io/metadata.name": place.name}}
    binding = {
        "policyName": "status-policy",
        "validationActions": ["Deny"],
        "matchResources": {"namespaceSelector": only_here},
    }
    place.api.create(f"{admission}ies", meta | {"spec": policy})
    place.api.create(f"{admission}ybindings", meta | {"spec": binding})
    raw = workload("Deployment", "web", 0)
    raw["spec"]["template"]["spec"]["containers"][0]["env"] = [
        {"name": "A", "value": PLANTED["env"]}
    ]
    place.create(raw)
    sizes = iter(range(1, 1000))

    def refused():  # a policy takes a moment to come into force
        place.kubectl("scale", "deployment/web", f"--replicas={next(sizes)}")
        return (
            f"bad value {PLANTED['env']}"
            in place.kubectl("get", "replicasets", "-o", "json").stdout
        )

    assert wait_until(refused, every=0.5, seconds=30)
    (tmp_path / "dump.json").write_text(
        place.kubectl("get", "all,events,quota,pvc,nodes", "-o", "json").stdout
    )
    live = ["--kubeconfig", embedded.kubeconfig, "-n", place.name]
    for source in (live, ["--from", tmp_path / "dump.json"]):
        for output in ([], ["-o", "json"]):
            shown = podtruth("status", *source, *output).stdout
            assert "ValidatingAdmissionPolicy 'status-policy'" in shown
            assert "kubectl get events -n status-policy" in shown
            assert PLANTED["env"] not in shown
    place.kubectl("delete", "namespace", place.name, "--wait=false")
    place.api.close()
