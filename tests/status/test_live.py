"""`podtruth status` on real control planes, live and from what kubectl dumps of them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from podtruth.kube.resources import path_of
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from tests.commands import podtruth
from tests.status.stuck import NOWHERE, Place, workload

EXPECTED = {
    "capped": ("stuck", "quota"),
    "unplaced": ("stuck", "scheduling"),
    "rolled-back": ("stuck", "known-bug"),
    "healthy": ("complete", None),
}


def status(*arguments):
    done = podtruth("status", *arguments, "-o", "json")
    assert done.stdout, done.stderr
    return done.returncode, {one["name"]: one for one in json.loads(done.stdout)["workloads"]}


def states(answers):
    return {name: (answers[name]["state"], answers[name]["reason"]) for name in EXPECTED}


@pytest.fixture(scope="module")
def place(embedded):
    capped, place = Place(embedded, "status-capped"), Place(embedded, "status-others")
    capped.quota(pods=2)
    capped.create(workload("StatefulSet", "capped", 5), ready=2)
    place.create(workload("Deployment", "healthy"), ready=2)
    place.create(workload("Deployment", "unplaced"), ready=2)
    place.change("Deployment", "unplaced", NOWHERE)
    place.roll_back_from_a_broken_template("rolled-back")
    yield place
    for one in (capped, place):
        one.kubectl("delete", "namespace", one.name, "--wait=false")
        one.api.close()


def test_each_workload_gets_its_state_and_cause(place):
    code, answers = status("-A", "--kubeconfig", place.kubeconfig)
    assert (code, states(answers)) == (1, EXPECTED)
    assert "the quota cap" in answers["capped"]["cause"]
    assert "3 short" in answers["capped"]["cause"]
    assert "/67250" in answers["rolled-back"]["cause"]
    assert not answers["healthy"]["findings"]


@pytest.mark.parametrize("form", ["yaml", "json", "files", "cluster-info"])
def test_a_dump_gives_the_same_answers(place, tmp_path, form):
    kinds = ["all", "controllerrevisions,quota,events,nodes"]
    if form == "cluster-info":
        place.kubectl("cluster-info", "dump", "-A", "--output-directory", tmp_path / "dump")
        (tmp_path / "rest").write_text(place.kubectl("get", "sts,quota", "-A", "-oyaml").stdout)
    else:
        for index, some in enumerate(kinds if form == "files" else [",".join(kinds)]):
            listed = place.kubectl("get", some, "-A", "-o", form.replace("files", "yaml"))
            (tmp_path / str(index)).write_text(listed.stdout)
    code, answers = status("-A", "--from", *tmp_path.iterdir())
    assert (code, states(answers)) == (1, EXPECTED)


def test_a_dump_without_pods_is_unknown(place, tmp_path):
    (tmp_path / "dump.yaml").write_text(place.kubectl("get", "deploy,rs", "-oyaml").stdout)
    code, answers = status("--from", tmp_path / "dump.yaml")
    assert (code, answers["healthy"]["state"]) == (3, "unknown")
    assert "holds no Pods" in answers["healthy"]["cause"]


def test_it_is_a_kubectl_plugin_too(place):
    plugin = Path(sys.executable).with_name("kubectl-podtruth")
    arguments = ["status", "deploy/healthy", "-n", place.name, "--kubeconfig", place.kubeconfig]
    done = subprocess.run([plugin, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[0]) == (0, "COMPLETE"), done.stderr


@pytest.mark.slow
def test_the_gate_stays_shut_where_kubectl_wait_opens(embedded):
    place = Place(embedded, "status-gate")
    place.quota(pods=3)
    place.create(workload("Deployment", "web", 4), ready=3)
    place.kubectl("wait", "--for=condition=Available", "deploy/web", "--timeout=10s")
    arguments = ("deploy/web", "-n", place.name, "--kubeconfig", place.kubeconfig)
    code, answers = status(*arguments, "--wait=2s")
    assert (code, answers["web"]["reason"]) == (1, "quota")
    place.api.patch(path_of("ResourceQuota", place.name, "cap"), {"spec": {"hard": {"pods": 4}}})
    code, answers = status(*arguments, "--wait=2m")
    assert (code, answers["web"]["state"]) == (0, "complete")
    place.kubectl("delete", "namespace", place.name, "--wait=false")


@pytest.mark.cluster
@pytest.mark.slow
def test_an_old_release_shows_the_frozen_count_with_its_link(tmp_path):
    provider = provider_for(ClusterRequest(kubernetes="1.24.3"), Console(quiet=True))
    try:
        place = Place(provider.start(), "frozen")
        place.quota(pods=2)
        place.create(workload("StatefulSet", "web", 5), ready=2)
        code, answers = status("-A", "--kubeconfig", place.kubeconfig)
        (tmp_path / "dump").write_text(place.kubectl("get", "all,quota,nodes", "-oyaml").stdout)
    finally:
        provider.stop()
    assert (code, answers["web"]["reason"]) == (1, "quota")
    live = {f["field"]: f["known"] for f in answers["web"]["findings"]}
    dumped = status("--from", tmp_path / "dump")[1]["web"]
    assert live["readyReplicas"].startswith("https://github.com/kubernetes/kubernetes/")
    assert {f["field"]: f["known"] for f in dumped["undecided"]} == live
