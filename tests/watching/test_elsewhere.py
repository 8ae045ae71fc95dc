"""`-n` on a real control plane whose controllers are busy in another namespace."""

import json
import subprocess

import pytest
from rich.console import Console

from podtruth.history.file import read_history
from podtruth.history.records import Backlog, Confined
from podtruth.kube.resources import path_of
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from tests.accounts import account, rule
from tests.commands import PODTRUTH, podtruth, scenarios
from tests.status.stuck import Place, workload


@pytest.mark.slow
def test_a_backlog_in_another_namespace_accuses_nobody(kubernetes_version, tmp_path):
    request = ClusterRequest(kubernetes=kubernetes_version, nodes=8)
    provider = provider_for(request, Console(quiet=True))
    try:
        cluster = provider.start()
        mine, other = Place(cluster, "mine"), Place(cluster, "other-team")
        mine.create(workload("Deployment", "web", 1), ready=1)
        names = [f"private-{n}" for n in range(70)]
        for name in names:
            other.create(workload("Deployment", name, 0))

        def sets():
            return other.api.list(path_of("ReplicaSet", other.name)).items

        other.until(lambda: sum("observedGeneration" in s["status"] for s in sets()) == 70)
        where = ["-n", "mine", "--kubeconfig", cluster.kubeconfig]
        command = [*PODTRUTH, "watch", *where, "--for=25s", "--out=out"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=tmp_path, **pipes) as watch:
            assert watch.stderr.readline() == "watching\n"
            for name in names:
                other.api.patch(path_of("Deployment", other.name, name), {"spec": {"replicas": 10}})
            other.until(lambda: all(s["spec"]["replicas"] for s in sets()))
            mine.api.patch(path_of("Deployment", "mine", "web"), {"spec": {"replicas": 2}})
            own_sets = path_of("ReplicaSet", "mine")
            mine.until(lambda: mine.api.list(own_sets).items[0]["spec"]["replicas"] == 2)
            status = podtruth("status", *where, "-o", "json")
            said = watch.communicate(timeout=120)[0]
    finally:
        provider.stop()

    (web,) = json.loads(status.stdout)["workloads"]
    assert (status.returncode, web["state"], web["findings"]) == (3, "progressing", []), web
    assert web["undecided"]
    (entry,) = scenarios(tmp_path / "out").values()
    assert (watch.returncode, entry["findings"]) == (3, []), said
    path = tmp_path / "out" / entry["history"]
    records = read_history(path).records
    assert "ReplicaSet" in {r.controller for r in records if isinstance(r, Backlog)}
    assert not [r for r in records if isinstance(r, Confined)]
    assert "private-" not in path.read_text()
    assert "other-team" not in path.read_text()
    assert podtruth("check", path, cwd=tmp_path).returncode == 3


def test_an_account_of_one_namespace_leaves_word_that_it_is_confined(embedded, tmp_path):
    place = Place(embedded, "confined")
    place.create(workload("Deployment", "web"), ready=2)
    kubeconfig = account(place.api, embedded, place.name, [rule("*", "list watch")], tmp_path)
    arguments = ["-n", place.name, "--kubeconfig", kubeconfig, "--for=1s", "--out=out"]
    done = podtruth("watch", *arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    (entry,) = scenarios(tmp_path / "out").values()
    records = read_history(tmp_path / "out" / entry["history"]).records
    assert [r.reason for r in records if isinstance(r, Confined)] == [
        "this account may not list and watch Pods in all namespaces"
    ]
