"""`podtruth watch` on a real cluster, with the account of the example."""

import json
import signal
import subprocess
import threading
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil
import pytest
import yaml
from rich.console import Console

from podtruth.check.result import Results
from podtruth.commands.watch import engine, live, window
from podtruth.history.records import ClusterInfo, Header
from podtruth.kube.client import Api
from podtruth.kube.manifest.editing import merged, stock
from podtruth.kube.resources import path_of
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.state import StateDir
from podtruth.report.folder import ResultsFolder
from podtruth.shipped import ROOT
from podtruth.waiting import wait_until
from tests.accounts import account, rule
from tests.commands import PODTRUTH, podtruth, scenarios

READ_ONLY = list(yaml.safe_load_all((ROOT / "examples/watch/read-only.yaml").read_text()))[1][
    "rules"
]


def test_a_lie_is_shown_live_and_leaves_its_evidence(embedded, tmp_path):
    with Api(embedded.kubeconfig) as api:
        api.create(path_of("Namespace"), {"metadata": {"name": "watched"}})
        kubeconfig = account(api, embedded, "watched", READ_ONLY, tmp_path, everywhere=True)
        raw = merged(stock("replicaset.yaml"), {"spec": {"replicas": 0}})
        command = [*PODTRUTH, "watch", "-A", "--kubeconfig", kubeconfig, "--out=out", "--for=30s"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=tmp_path, **pipes) as watch:
            assert watch.stderr.readline() == "watching\n"
            api.create(path_of("ReplicaSet", "watched"), raw)
            api.patch(
                path_of("ReplicaSet", "watched", "worker", "status"), {"status": {"replicas": 7}}
            )
            assert "watched: ReplicaSet worker: replicas was set to 7" in watch.stdout.readline()
            assert "RECOVERED" in watch.stdout.readline()
            watch.send_signal(signal.SIGTERM)
            watch.communicate(timeout=60)

    (entry,) = scenarios(tmp_path / "out").values()
    assert (watch.returncode, [f["rule"] for f in entry["findings"]]) == (1, ["invented"])
    assert podtruth("check", tmp_path / "out" / entry["bundle"], cwd=tmp_path).returncode == 1


def test_a_short_watch_outlasts_a_standing_lie_and_tells_it_as_json(embedded, tmp_path):
    """Nothing rewrites the status of a Job that has finished."""
    with Api(embedded.kubeconfig) as api:
        api.create(path_of("Namespace"), {"metadata": {"name": "standing"}})
        job = merged(stock("job.yaml"), {"spec": {"completions": 0}})
        api.create(path_of("Job", "standing"), job)
        path = path_of("Job", "standing", "batch")
        assert wait_until(
            lambda: api.get(path)["status"].get("completionTime"), every=0.1, seconds=30
        )
        stray = job["spec"]["template"] | {
            "metadata": api.get(path)["spec"]["template"]["metadata"]
        }
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "batch", "controller": True}
        owner["uid"] = api.get(path)["metadata"]["uid"]
        stray["metadata"] |= {"name": "stray", "ownerReferences": [owner]}
        assert wait_until(
            lambda: api.list(path_of("ServiceAccount", "standing")).items, every=0.1, seconds=30
        )
        api.create(path_of("Pod", "standing"), stray)
    arguments = ["-n", "standing", "--kubeconfig", embedded.kubeconfig, "--for=1s", "-o", "json"]
    done = podtruth("watch", *arguments, "--out=out", cwd=tmp_path)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1, done.stderr
    assert [*dict.fromkeys(e["event"] for e in events)] == [
        "watching",
        "closing",
        "wrong",
        "verdict",
    ]
    evidence = tmp_path / "out" / events[-1]["result"]["findings"][0]["evidence"]
    assert podtruth("check", evidence, cwd=tmp_path).returncode == 1


@pytest.mark.slow
def test_a_history_that_is_cut_loses_no_finding(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "HISTORY_BYTES", 1)
    monkeypatch.setattr(window, "SPAN_SECONDS", 0)
    monkeypatch.setattr(live, "WINDOW_RECORDS", 0)
    cluster = ClusterInfo(provider="existing", version=embedded.version, nodes="simulated")
    header = Header(scenario="watch", cluster=cluster, namespace="cut", budget=1, passive=True)
    with Api(embedded.kubeconfig) as api, ResultsFolder(str(tmp_path)) as folder:
        api.create(path_of("Namespace"), {"metadata": {"name": "cut"}})
        raw = merged(stock("replicaset.yaml"), {"spec": {"replicas": 0}})
        path = path_of("ReplicaSet", "cut", "worker")

        def misbehave():
            api.create(path_of("ReplicaSet", "cut"), raw)
            api.patch(f"{path}/status", {"status": {"replicas": 7}})
            for beat in range(90):
                api.patch(path, {"metadata": {"labels": {"beat": str(beat)}}})
                time.sleep(0.1)

        actor = threading.Thread(target=misbehave)

        def tell(event):
            if event.event == "watching":
                actor.start()

        results = engine.Watcher(
            api, header, folder, Results(cluster=cluster, scenarios=()), tell
        ).run(10)
        actor.join()
    (result,) = results.scenarios
    assert (result.verdict, [f.reported for f in result.findings]) == ("fail", [7])
    assert (tmp_path / result.history).with_name("recent.jsonl").is_file()
    assert podtruth("check", tmp_path / result.bundle, cwd=tmp_path).returncode == 1


@pytest.mark.slow
def test_kinds_that_it_may_not_read_are_named(embedded, tmp_path):
    with Api(embedded.kubeconfig) as api:
        api.create(path_of("Namespace"), {"metadata": {"name": "narrow"}})
        kubeconfig = account(
            api, embedded, "narrow", [rule("pods replicasets", "list watch")], tmp_path
        )
        watch = partial(
            podtruth, "watch", "-n", "narrow", "--kubeconfig", kubeconfig, "--for=1s", cwd=tmp_path
        )
        done = watch()
        assert (done.returncode, "nothing was judged" in done.stdout) == (3, True), done.stdout
        api.create(path_of("ReplicaSet", "narrow"), stock("replicaset.yaml"))
        done = watch()
        assert (done.returncode, "StatefulSets" in done.stdout) == (0, True), done.stdout
        assert "Judged: 1 ReplicaSet" in done.stdout
        assert "context limited" in done.stdout
        api.create(path_of("Deployment", "narrow"), stock("deployment.yaml"))
        done = watch()
        assert (done.returncode, "on deployments.apps" in done.stdout) == (3, True), done.stdout
    done = podtruth("watch", "-A", "--kubeconfig", kubeconfig, cwd=tmp_path)
    assert (done.returncode, "Cannot list pods" in done.stderr) == (3, True), done.stderr


def test_it_ends_when_its_reader_has_gone_though_it_has_nothing_to_say(embedded, tmp_path):
    command = [*PODTRUTH, "watch", "-n", "kube-public", "--kubeconfig", embedded.kubeconfig]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--out=out"], cwd=tmp_path, **pipes) as watch:
        try:
            assert watch.stderr.readline() == "watching\n"
            watch.stdout.close()
            watch.wait(timeout=60)
        finally:
            watch.kill()
    (entry,) = scenarios(tmp_path / "out").values()
    assert (watch.returncode, "nothing was judged" in entry["reasons"][0]) == (3, True), entry


@pytest.mark.parametrize("arguments", [[], ["-A", "--for=soon"], ["-A", "--kubeconfig=absent"]])
def test_bad_usage(tmp_path, arguments):
    assert podtruth("watch", *arguments, cwd=tmp_path).returncode == 2


def test_new_credentials_are_picked_up_when_the_old_are_refused(embedded, tmp_path):
    with Api(embedded.kubeconfig) as admin:
        admin.create(path_of("Namespace"), {"metadata": {"name": "expiring"}})
        kubeconfig = account(admin, embedded, "expiring", [rule("pods", "list")], tmp_path)
    valid = kubeconfig.read_text()
    expired = yaml.safe_load(valid) | {"users": [{"name": "limited", "user": {"token": "old"}}]}
    kubeconfig.write_text(yaml.safe_dump(expired))
    with Api(kubeconfig) as api:
        kubeconfig.write_text(valid)
        assert api.list(path_of("Pod", "expiring")).items == []


@pytest.mark.slow
def test_it_goes_on_after_the_api_server_restarts(kubernetes_version, tmp_path):
    provider = provider_for(ClusterRequest(kubernetes=kubernetes_version), Console(stderr=True))
    with ExitStack() as stack:
        stack.callback(provider.stop)
        cluster = provider.start()
        api = stack.enter_context(Api(cluster.kubeconfig))
        api.create(path_of("ReplicaSet", "default"), stock("replicaset.yaml"))
        command = [*PODTRUTH, "watch", "-A", "--kubeconfig", cluster.kubeconfig, "--for=90s"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        watch = stack.enter_context(
            subprocess.Popen([*command, "--out=out"], cwd=tmp_path, **pipes)
        )
        stack.callback(watch.kill)
        assert watch.stderr.readline() == "watching\n"

        supervisor = psutil.Process(StateDir(Path(cluster.state_dir)).record().supervisor.pid)
        (server,) = (child for child in supervisor.children() if child.name() == "kube-apiserver")
        arguments = server.cmdline()
        server.kill()
        assert "BLIND" in watch.stdout.readline()
        again = stack.enter_context(subprocess.Popen(arguments, stderr=subprocess.DEVNULL))
        stack.callback(again.kill)
        assert "BACK" in watch.stdout.readline()
        api.patch(
            path_of("ReplicaSet", "default", "worker"), {"metadata": {"labels": {"after": "it"}}}
        )
        watch.send_signal(signal.SIGTERM)
        watch.communicate(timeout=60)

    (entry,) = scenarios(tmp_path / "out").values()
    assert (watch.returncode, entry["findings"]) == (3, [])
    assert '"after":"it"' in (tmp_path / "out" / entry["history"]).read_text()
