"""What do `kubectl rollout status`, `kubectl wait` and `helm install --wait` make of a status?

Each one's conclusion is measured and reported. Only `rollout status` promises a complete rollout.
"""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from podtruth.errors import PodtruthError

N = 10


def tool(name):
    from rich.console import Console

    from podtruth.providers.local.programs import program  # with the downloader, which few need

    try:
        return program(name, Console(quiet=True))
    except PodtruthError:
        pytest.skip(f"{name} is not on PATH, and could not be downloaded")


@contextmanager
def installed_and_read(scenario, folder, manifest, **options):
    """Have helm install a workload, and let all three wait for it until the block ends."""
    (raw,) = scenario.render(manifest, **options)
    kubectl, helm = tool("kubectl"), tool("helm")
    (folder / "templates").mkdir()
    (folder / "templates/workload.yaml").write_text(json.dumps(raw).replace("{{", '{{"{{"}}'))
    (folder / "Chart.yaml").write_text("{apiVersion: v2, name: workload, version: 1.0.0}")
    home = folder.with_suffix(".home")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "KUBECONFIG": scenario.kubeconfig}
    target, readers = f"{raw['kind']}/{raw['metadata']['name']}", {}

    with ExitStack() as stack:

        def start(name, *command):
            streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            readers[name] = stack.enter_context(subprocess.Popen(command, env=env, **streams))
            stack.callback(readers[name].kill)

        start("helm install --wait", helm, "install", "workload", folder, "--wait")
        workload = scenario.workload(raw["kind"], raw["metadata"]["name"])
        start("kubectl rollout status", kubectl, "rollout", "status", target)
        if workload.kind == "Deployment":  # the other kinds have no condition to wait for
            wait = ["wait", "--for=condition=Available", "--timeout=5m"]
            start("kubectl wait --for=condition=Available", kubectl, *wait, target)
        yield workload

        scenario.hold(2 * scenario.budget)
        for name, reader in readers.items():
            if code := reader.poll():
                scenario.require(False, f"an answer from {name} ({reader.stderr.read().strip()})")
            conclusion = "was still waiting" if code is None else "reported success"
            scenario.note(
                f"{name} {conclusion}, with {workload.now.ready} of {workload.size} ready"
            )
        assert readers["kubectl rollout status"].poll() is None, (
            "a short rollout was called complete"
        )


@pytest.mark.parametrize("kind", ["deployment", "statefulset"])
@pytest.mark.takes(seconds=25)
def test_readers_under_a_quota(scenario, tmp_path, kind):
    """A quota lets three of four pods through, which is enough for a Deployment to be Available."""
    scenario.quota(pods=3)
    with installed_and_read(scenario, tmp_path, f"{kind}.yaml", replicas=4) as workload:
        workload.wait_for_pods(ready=3)
        scenario.wait_for_refusal()
        workload.expect(readyReplicas=3)


@pytest.mark.reproduces("replicaset-availability-timer")
@pytest.mark.takes(seconds=35)
def test_readers_of_a_stuck_availability(scenario, tmp_path):
    """Two of three pods turn Ready 3 s apart, which is enough for a Deployment to be Available."""
    spec = {"minReadySeconds": N, "strategy": {"rollingUpdate": {"maxUnavailable": 1}}}
    with installed_and_read(scenario, tmp_path, "deployment.yaml", ready=False, **spec) as api:
        api.wait_for_pods(running=3)
        first, second, _ = api.pods()
        began = scenario.now()
        first.ready()
        scenario.hold(3)
        second.ready()
        scenario.require(scenario.now() - began < N - 3, "a second pod behind the first's timer")
        api.wait_for_pods(available=2)
