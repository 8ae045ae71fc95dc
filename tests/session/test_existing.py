"""`--provider existing`, against a real cluster that it does not own."""

import http.server
import json
import os
import secrets
import threading

import pytest
import yaml
from rich.console import Console

from podtruth.kube.client import Api
from podtruth.kube.manifest.editing import merged, stock
from podtruth.kube.resources import path_of
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from tests.accounts import account, rule
from tests.commands import podtruth, scenarios

WORKLOADS = "pods statefulsets deployments replicasets controllerrevisions configmaps"
DEVELOPER = [rule(WORKLOADS, "*"), rule("events resourcequotas daemonsets", "get list watch")]


@pytest.fixture
def api(embedded):
    with Api(embedded.kubeconfig) as api:
        yield api


def namespace(api, labels=None):
    name = f"team-{secrets.token_hex(3)}"
    api.create(path_of("Namespace"), {"metadata": {"name": name, "labels": labels or {}}})
    return name


def run(kubeconfig, folder, *arguments, context="limited"):
    target = ["--provider=existing", "--kubeconfig", kubeconfig, "--context", context]
    return podtruth("run", *target, "--out", "out", *arguments, cwd=folder)


def contents(api, name):
    kinds = ("ConfigMap", "ReplicaSet", "StatefulSet", "Deployment", "ControllerRevision", "Pod")
    return {
        (
            kind,
            item["metadata"]["name"],
            item["metadata"]["uid"],
            item["metadata"].get("generation"),
        )
        for kind in kinds
        for item in api.list(path_of(kind, name)).items
        if "deletionTimestamp" not in item["metadata"]
        and item["metadata"]["name"] != "kube-root-ca.crt"
    }


@pytest.mark.slow
def test_a_namespace_only_account_runs_what_it_may_and_leaves_nothing(api, embedded, tmp_path):
    ours, neighbour = namespace(api), namespace(api)
    api.create(path_of("ConfigMap", ours), {"metadata": {"name": "settings"}})
    raw = stock("replicaset.yaml")
    api.create(path_of("ReplicaSet", neighbour), merged(raw, {"spec": {"replicas": 0}}))
    kubeconfig = account(api, embedded, ours, DEVELOPER, tmp_path)
    before = contents(api, ours), contents(api, neighbour), kubeconfig.read_bytes()

    chosen = (
        "orphan and (deployment or daemonset) or just_created and Parallel "
        "or cpu_quota or its_only_pod"
    )
    done = run(kubeconfig, tmp_path, "-n", ours, "-k", chosen, "-m", "core")
    results = scenarios(tmp_path / "out")
    assert [(entry["verdict"], *entry["reasons"]) for entry in results.values()] == [
        ("skipped", "a DaemonSet puts a pod on every node; allow it with --daemonsets"),
        ("pass",),
        ("skipped", "the account may not patch pods/status"),
        ("skipped", "the account may not create resourcequotas"),
        ("known",),
    ], done.stdout
    assert "with simulated nodes" in done.stdout
    assert (contents(api, ours), contents(api, neighbour), kubeconfig.read_bytes()) == before

    assert (
        "is not empty"
        in run(embedded.kubeconfig, tmp_path, "-n", neighbour, context=context_of(embedded)).stderr
    )
    assert "may not create namespaces" in run(kubeconfig, tmp_path).stderr


def context_of(cluster):
    with open(cluster.kubeconfig) as file:  # noqa: PTH123
        return yaml.safe_load(file)["current-context"]


@pytest.mark.slow
def test_the_manifests_are_restricted_and_a_refusal_is_quoted(api, embedded, tmp_path):
    strict = namespace(api, {"pod-security.kubernetes.io/enforce": "restricted"})
    arguments = ["-n", strict, "-k", "pending_pods"]
    context = context_of(embedded)
    assert run(embedded.kubeconfig, tmp_path, *arguments, context=context).returncode == 0

    (tmp_path / "patch.yaml").write_text("spec: {hostPID: true}")
    done = run(embedded.kubeconfig, tmp_path, *arguments, "--pod-patch=patch.yaml", context=context)
    (entry,) = scenarios(tmp_path / "out").values()
    assert (done.returncode, entry["verdict"]) == (3, "inconclusive")
    assert 'violates PodSecurity "restricted' in entry["reasons"][0]


def test_its_own_namespaces_are_removed(api, embedded, tmp_path):
    done = run(embedded.kubeconfig, tmp_path, "-k", "pending_pods", context=context_of(embedded))
    assert done.returncode == 0, done.stdout
    ours = api.list(path_of("Namespace"), labelSelector="app.kubernetes.io/managed-by=podtruth")
    assert [ns for ns in ours.items if "deletionTimestamp" not in ns["metadata"]] == []


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--provider=existing"], "--context"),
        (["--provider=existing", "--context=prod"], "--kubeconfig"),
        (["--context=prod"], "is for --provider existing"),
        (["--provider=existing", "--context=prod", "--kubeconfig=absent"], "no kubeconfig"),
    ],
)
def test_no_cluster_is_picked_by_default(tmp_path, arguments, complaint):
    env = {k: v for k, v in os.environ.items() if k != "KUBECONFIG"} | {"HOME": str(tmp_path)}
    done = podtruth("run", *arguments, cwd=tmp_path, env=env)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


def test_a_dry_run_lists_objects_pods_and_permissions(tmp_path):
    done = podtruth("run", "--provider=existing", "--dry-run", "-k", "cpu_quota", cwd=tmp_path)
    assert "ResourceQuota cap, StatefulSet web" in done.stdout
    assert "Peak: 2 pods" in done.stdout
    assert "statefulsets create, delete, list, patch, watch" in " ".join(done.stdout.split())
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("version", ["v1.34.6-eks-bbe087e", "v1.34.4+k3s1", "v1.34.1-gke.1200"])
def test_a_vendors_version_is_understood(tmp_path, monkeypatch, version):
    """A mock, because a real API server cannot be made to claim a vendor's version."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"gitVersion": version, "items": []}).encode())

    monkeypatch.setenv("PODTRUTH_CACHE", str(tmp_path))
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cluster = {"server": f"http://127.0.0.1:{server.server_port}"}
        config = {
            "clusters": [{"name": "c", "cluster": cluster}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        request = ClusterRequest(
            provider="existing",
            kubernetes="1.34",
            kubeconfig=str(tmp_path / "config"),
            context="c",
            namespace="team",
        )
        try:
            assert provider_for(request, Console()).start().version == version[1:]
        finally:
            server.shutdown()
