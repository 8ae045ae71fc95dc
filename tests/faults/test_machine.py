"""Faults of the control plane and of the machine, and runs that share one."""

import shlex
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
from rich.console import Console

from podtruth.check.verdict import judge
from podtruth.history.file import read_history
from podtruth.kube.client import Api
from podtruth.kube.manifest.editing import stock
from podtruth.kube.resources import path_of
from podtruth.providers.choice import provider_for
from podtruth.providers.embedded import health
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.state import StateDir
from tests.commands import PODTRUTH, scenarios
from tests.providers.waiting import eventually

# It tells the test when to strike, and acts once that is done.
UNREADY = """
from pathlib import Path

def test_it(scenario):
    worker = scenario.apply("replicaset.yaml", replicas=1, ready=False)
    worker.wait_for_pods(running=1)
    worker.pods()[0].ready()
    worker.expect(readyReplicas=1)
    Path("draft").write_text(scenario.namespace)
    Path("draft").rename("now")
    scenario.wait_until(lambda _: Path("struck").exists())
    worker.pods()[0].unready()
    scenario.hold(7)
    Path("over").touch()
"""

RESTING = """
from pathlib import Path

def test_it(scenario):
    api = scenario.apply("deployment.yaml", replicas=1)
    api.wait_for_pods(ready=1)
    Path("now").touch()
    scenario.wait_until(lambda _: Path("struck").exists())
    api.update(ready=False)
    api.come_to_rest()
    api.wait_for_pods(total=1, ready=1, old=0)
"""


def component(cluster, name):
    supervisor = psutil.Process(StateDir(Path(cluster.state_dir)).record().supervisor.pid)
    return next(child for child in supervisor.children() if child.name() == name)


@contextmanager
def paused(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def command(cluster):
    context = f"--context={Path(cluster.state_dir).name}"
    target = ["--provider=existing", f"--kubeconfig={cluster.kubeconfig}", context]
    return [*PODTRUTH, "run", "test_it.py", *target, "--retries=0", "--out=out"]


@contextmanager
def running(arguments, folder, scenario=UNREADY):
    folder.mkdir(exist_ok=True)
    (folder / "test_it.py").write_text(scenario)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(arguments, cwd=folder, **pipes) as run:
        try:
            eventually((folder / "now").exists, seconds=120)
            children = psutil.Process(run.pid).children(recursive=True)
            yield run
            (folder / "output").write_text(output := run.communicate(timeout=180)[0])
        finally:
            run.kill()
    assert "Traceback" not in output, output
    alive = psutil.wait_procs(children, timeout=30)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.slow
def test_two_runs_beside_a_paused_controller_manager(embedded, tmp_path):
    """The canary shows that the controller was at fault, which excuses lag and no false write."""
    slow, false = tmp_path / "slow", tmp_path / "false"
    with (
        running(command(embedded), slow),
        running(command(embedded), false),
        paused(component(embedded, "kube-controller-manager")),
        Api(embedded.kubeconfig) as api,
    ):
        status = path_of("ReplicaSet", (false / "now").read_text(), "worker", "status")
        api.patch(status, {"status": {"replicas": 7}})
        for folder in (slow, false):
            (folder / "struck").touch()
        eventually(lambda: (slow / "over").exists() and (false / "over").exists(), seconds=120)

    late, lying = (scenarios(folder / "out")["test_it"] for folder in (slow, false))
    assert late["verdict"] == "inconclusive"
    assert ("stale", "readyReplicas") in {(f["rule"], f["field"]) for f in late["undecided"]}
    assert lying["verdict"] == "fail"
    assert ("invented", 7) in {(f["rule"], f["reported"]) for f in lying["findings"]}


@pytest.mark.slow
def test_a_slow_controller_has_not_come_to_rest(embedded, tmp_path):
    with (
        running([*command(embedded), "--budget=5"], tmp_path, RESTING),
        paused(component(embedded, "kube-controller-manager")),
    ):
        (tmp_path / "struck").touch()
        time.sleep(4)
    assert scenarios(tmp_path / "out")["test_it"]["verdict"] == "pass"


def test_a_watch_fails_the_status_of_a_paused_controller_manager(embedded, tmp_path):
    arguments = [*PODTRUTH, "watch", "-n=paused", "--kubeconfig", embedded.kubeconfig, "--out=out"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        api = stack.enter_context(Api(embedded.kubeconfig))
        api.create(path_of("Namespace"), {"metadata": {"name": "paused"}})
        watch = stack.enter_context(
            subprocess.Popen([*arguments, "--for=60s"], cwd=tmp_path, **pipes)
        )
        assert watch.stderr.readline() == "watching\n"
        with paused(component(embedded, "kube-controller-manager")):
            api.create(path_of("ReplicaSet", "paused"), stock("replicaset.yaml"))
            assert "observedGeneration said 0" in watch.stdout.readline()
            watch.send_signal(signal.SIGINT)
            watch.communicate(timeout=60)
    assert watch.returncode == 1


@pytest.mark.slow
def test_the_api_server_restarts(kubernetes_version, tmp_path):
    provider = provider_for(ClusterRequest(kubernetes=kubernetes_version), Console(stderr=True))
    with ExitStack() as stack:
        stack.callback(provider.stop)
        cluster = provider.start()
        with running(command(cluster), tmp_path) as run, Api(cluster.kubeconfig) as api:
            server = component(cluster, "kube-apiserver")
            arguments = server.cmdline()
            server.kill()
            again = stack.enter_context(subprocess.Popen(arguments, stderr=subprocess.DEVNULL))
            stack.callback(again.kill)
            eventually(lambda: health.serves(api, "/readyz"), seconds=120)
            (tmp_path / "struck").touch()
    entry = scenarios(tmp_path / "out")["test_it"]
    assert (run.returncode, entry["verdict"]) == (3, "inconclusive")
    assert judge(read_history(tmp_path / "out" / entry["history"])).verdict == "inconclusive"


@pytest.mark.slow
def test_the_disk_fills(embedded, tmp_path):
    """The results are on a small disk that only this run sees, and are copied off afterwards."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mkdir -p out && mount -t tmpfs -o size=4m small out"
    if subprocess.run([*private, mount], cwd=tmp_path, check=False).returncode:
        pytest.skip("this account may not mount a disk in a namespace of its own")
    script = f"""{mount} || exit
        {shlex.join(command(embedded))} & run=$!
        until [ -e now ]; do sleep 0.1; done
        cat /dev/zero >out/filler 2>/dev/null
        touch struck; wait $run; code=$?
        rm out/filler; cp -r out copy; exit $code"""
    with running([*private, script], tmp_path) as run:
        pass
    assert run.returncode == 3
    assert "No space left on device" in (tmp_path / "output").read_text()
    assert scenarios(tmp_path / "copy")["test_it"]["verdict"] == "inconclusive"
    (history,) = tmp_path.glob("copy/scenarios/*/history.jsonl")
    assert judge(read_history(history)).verdict == "inconclusive"


@pytest.mark.slow
def test_two_runs_with_clusters_of_their_own_do_not_collide(kubernetes_version, tmp_path):
    chosen = "follows_a_scale_up and not budget"
    arguments = [*PODTRUTH, "run", "--kubernetes", kubernetes_version, "-k", chosen]
    with ExitStack() as stack:
        runs = [
            stack.enter_context(
                subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.DEVNULL)
            )
            for _ in range(2)
        ]
    assert [run.returncode for run in runs] == [0, 0]
    verdicts = [
        [entry["verdict"] for entry in scenarios(folder).values()]
        for folder in (tmp_path / "podtruth-results").iterdir()
    ]
    assert verdicts == [["pass", "pass"]] * 2
