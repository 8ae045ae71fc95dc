"""An operator's process and its output, with no cluster."""

import os
import subprocess
import sys

import psutil
import pytest

from podtruth.kube.manifest.plan import read_plan
from podtruth.results.operator_log import MAX_LOG_BYTES
from podtruth.scenario.operator_output import Output, calls_a_container, errors_in
from podtruth.scenario.warden import Ward
from podtruth.waiting import wait_until

# It leaves the process group, the session and its parent, and ignores SIGTERM.
ESCAPES = ["timeout", "99", "sh", "-c", "trap '' TERM; (setsid sleep 99 & echo $!); sleep 99"]


def has_ended(pid):
    return wait_until(lambda: not psutil.pid_exists(pid), every=0.02, seconds=20)


def test_whatever_an_operator_starts_ends_with_it():
    ward = Ward(ESCAPES, os.environ, None, piped=True)
    with ward.output:
        stray = int(ward.output.readline())
        ward.end(grace=0.1)
    assert has_ended(stray)


def test_it_also_ends_with_a_podtruth_that_is_killed():
    code = "import os, time; from podtruth.scenario.warden import Ward; "
    code += f"ward = Ward({ESCAPES!r}, os.environ, None, piped=False); time.sleep(99)"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as run:
        stray = int(run.stdout.readline())
        run.kill()
    assert has_ended(stray)


def test_a_log_keeps_its_beginning_and_its_end():
    output = Output()
    output.add(b"ERROR the first\n")
    for _ in range(100):
        output.add(b"ERROR again\n" * 10_000)
    output.add(b"the last\n")
    log = bytes(output)
    assert len(log) < MAX_LOG_BYTES and log.endswith(b"the last\n")
    assert errors_in(log.decode())[0] == "ERROR the first"


@pytest.mark.parametrize(
    ("line", "is_error"),
    [
        ("E0101 10:00:00.000000 1 main.go:3] no", True),
        ('ts=1 level=error msg="no"', True),
        ('{"level":"ERROR","msg":"no"}', True),
        ("[2026-01-01] kopf.objects [ERROR   ] no", True),
        ("ModuleNotFoundError: No module named 'a'", True),
        ("panic: runtime error", True),
        ("level=info msg=started errors=0", False),
    ],
)
def test_an_error_is_told_from_other_lines(line, is_error):
    assert bool(errors_in(line)) is is_error


def plan_of(tmp_path, text, operator=False):
    (tmp_path / "app.yaml").write_text(text)
    return read_plan([str(tmp_path / "app.yaml")], operator)


def test_a_resource_with_no_namespace_goes_beside_the_one_under_test(tmp_path):
    crd = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: flavors.example.com}
spec: {group: example.com, scope: Cluster, names: {kind: Flavor},
       versions: [{name: v1, subresources: {status: {}}}]}
---
{apiVersion: example.com/v1, kind: Flavor, metadata: {name: small}}
---
{apiVersion: example.com/v1, kind: Box, metadata: {name: dev}}
"""
    (subject,) = plan_of(tmp_path, crd, operator=True).subjects
    assert subject.id == "Box-dev" and subject.beside[-1]["kind"] == "Flavor"


@pytest.mark.parametrize(
    ("given", "target", "started"),
    [("null", "web", 2), (1, "web", 2), (3, "web", 3), (9, "web", 5), (0, "web", 0), (1, "db", 1)],
)
def test_a_workload_starts_within_its_autoscalers_bounds(tmp_path, given, target, started):
    text = f"""
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  replicas: {given}
  selector: {{matchLabels: {{app: web}}}}
  template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: c, image: c}}]}}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{name: web}}
spec: {{minReplicas: 2, maxReplicas: 5, scaleTargetRef: {{kind: Deployment, name: {target}}}}}
"""
    assert plan_of(tmp_path, text).shipments[0].workloads[0]["spec"]["replicas"] == started


@pytest.mark.parametrize(
    ("line", "calls"),
    [
        ("[INFO] GET https://host/api/v1/namespaces/a/pods/db-0/portforward?ports=8787", True),
        ("[ERROR] 500, url='wss://host/api/v1/namespaces/a/pods/db-0/exec?command=curl'", True),
        ('level=warn msg="dial tcp 10.244.0.3:5432: i/o timeout"', True),
        ("ClientConnectorError: Cannot connect to host db:80", True),
        ("[INFO] GET https://host/api/v1/namespaces/a/pods/db-0?timeout=5s", False),
        ("[INFO] GET https://host/api/v1/namespaces/a/pods/exec", False),
        ('level=info msg="connection established"', False),
        ("[ERROR] KeyError: 'replicas'", False),
    ],
)
def test_a_call_to_a_container_is_heard_at_any_level_of_the_log(line, calls):
    assert calls_a_container(f"started\n{line}\n") == calls
