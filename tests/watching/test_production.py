"""What a real cluster holds and does all day reaches no file, and raises no alarm."""

import gzip
import json
import signal
import subprocess
import zipfile
from contextlib import contextmanager

import pytest

from podtruth.kube.client import STRATEGIC, Api
from podtruth.kube.manifest.editing import merged, stock
from podtruth.kube.resources import path_of
from podtruth.waiting import wait_until
from tests.commands import PODTRUTH, podtruth, scenarios

PASSWORD = "hunter2"


@contextmanager
def watching(cluster, folder, *arguments):
    command = [*PODTRUTH, "watch", "--kubeconfig", cluster.kubeconfig, "--out=out", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, **pipes) as watch:
        try:
            assert watch.stderr.readline() == "watching\n"
            yield watch
            watch.wait(60)
        finally:
            watch.kill()


def unscheduled(api, namespace, kind, **spec):
    """A workload and its one pod, whose status no kubelet will touch."""
    api.create(path_of("Namespace"), {"metadata": {"name": namespace}})
    raw = merged(stock(f"{kind.lower()}.yaml"), {"spec": spec})
    raw["spec"]["template"]["spec"]["schedulerName"] = "nobody"
    made = api.create(path_of(kind, namespace), raw)
    assert wait_until(lambda: api.list(path_of("Pod", namespace)).items, every=0.1, seconds=30)
    pod = api.list(path_of("Pod", namespace)).items[0]["metadata"]
    return path_of(kind, namespace, made["metadata"]["name"]), pod


def container(name, **fields):
    return {"name": name, "image": "x", "imageID": "", "ready": False, "restartCount": 0} | fields


@pytest.mark.slow
def test_restarts_of_an_init_container_fail_a_job(embedded, tmp_path):
    template = {
        "spec": {"restartPolicy": "OnFailure", "initContainers": [{"name": "init", "image": "x"}]}
    }
    with Api(embedded.kubeconfig) as api:
        job, pod = unscheduled(api, "init", "Job", parallelism=1, backoffLimit=1, template=template)
        with watching(embedded, tmp_path, "-n", "init", "--for=9s") as watch:
            status = {"initContainerStatuses": [container("init", restartCount=2)]}
            api.patch(path_of("Pod", "init", pod["name"], "status"), {"status": status}, STRATEGIC)
        assert "Failed" in {c["type"] for c in api.get(job)["status"]["conditions"]}
    (entry,) = scenarios(tmp_path / "out").values()
    assert (watch.returncode, entry["findings"], entry["pitfalls"]) == (0, [], [])


@pytest.mark.parametrize("ending", ["SIGKILL", "SIGHUP", "a closed pipe"])
def test_however_a_watch_ends_its_bundle_is_safe_to_post(embedded, tmp_path, ending):
    name = ending.lower().replace(" ", "-")
    url = f"postgres://admin:{PASSWORD}@db/app"
    template = stock("replicaset.yaml")["spec"]["template"]
    template["metadata"]["annotations"] = {"database": url}
    template["spec"]["containers"][0]["args"] = [url]
    with Api(embedded.kubeconfig) as api:
        unscheduled(api, f"private-{name}", "ReplicaSet", replicas=1)
        with watching(embedded, tmp_path, "-A") as watch:
            path, pod = unscheduled(api, name, "ReplicaSet", replicas=1, template=template)
            ended = {"terminated": {"exitCode": 1, "message": url}}
            status = {"message": url, "containerStatuses": [container("main", lastState=ended)]}
            api.patch(path_of("Pod", name, pod["name"], "status"), {"status": status}, STRATEGIC)
            about = {"kind": "Pod", "name": pod["name"], "uid": pod["uid"], "namespace": name}
            for index, reason in enumerate(("Failed", "FailedCreate", url)):
                event = {"type": "Warning", "reason": reason, "message": f"cannot use {url}/other"}
                event |= {"metadata": {"name": f"e{index}"}, "involvedObject": about}
                api.create(path_of("Event", name), event)
            if ending == "a closed pipe":
                watch.stdout.close()
            api.patch(f"{path}/status", {"status": {"replicas": 7}})
            results = tmp_path / "out/results.json"
            assert wait_until(lambda: "set to 7" in results.read_text(), every=0.1, seconds=30)
            if ending != "a closed pipe":
                watch.send_signal(getattr(signal, ending))

    assert watch.returncode == (-9 if ending == "SIGKILL" else 1)
    assert podtruth("report", "out", cwd=tmp_path).returncode == 0
    (entry,) = json.loads(results.read_text())["scenarios"]
    with zipfile.ZipFile(tmp_path / "out" / entry["bundle"]) as archive:
        posted = b"".join(map(archive.read, archive.namelist()))
    assert (entry["verdict"], f"private-{name}".encode() in posted) == ("fail", False)
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    saved = [
        gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files
    ]
    assert not any(PASSWORD.encode() in content for content in (posted, *saved))
