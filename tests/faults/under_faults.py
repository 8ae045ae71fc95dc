"""Scenarios for test_observer.py: a ReplicaSet grows, and may lie, while the observer suffers."""

import os
import signal
import subprocess
import time

import pytest
import time_machine

from podtruth.kube.client import Api
from podtruth.kube.resources import path_of

LONG = 7  # over twice the budget


def proxy(scenario, seconds, *faults):
    with Api(os.environ["PROXIED"]) as api:
        for fault in faults:
            order = {"namespace": scenario.namespace, "fault": fault, "seconds": seconds}
            api.create("/fault", order)


def freeze(_):
    pid = os.getpid()
    subprocess.run(["sh", "-c", f"kill -STOP {pid}; sleep {LONG}; kill -CONT {pid}"], check=True)


BEFORE = {
    "skew": lambda s: None,
    "cut": lambda s: proxy(s, 0.5, "cut"),
    "cut_for_long": lambda s: proxy(s, LONG, "cut", "500 to watches"),
    "stall": lambda s: proxy(s, LONG, "stall"),
    "stall_of_status": lambda s: proxy(s, LONG, "stall status"),
    "stall_for_good": lambda s: proxy(s, 600, "stall"),
    "expire": lambda s: proxy(s, 0.5, "expire"),
    "429": lambda s: proxy(s, 2, "429"),
    "500": lambda s: proxy(s, 2, "500"),
    "cluster_clock_steps": lambda s: proxy(s, 600, "step"),
}
AFTER = {
    "stopped": freeze,
    "killed": lambda s: os.kill(os.getpid(), signal.SIGKILL),
}


@pytest.mark.parametrize("status", ["true", "false"])
@pytest.mark.parametrize("fault", [*BEFORE, *AFTER, "own_clock_steps"])
def test(scenario, fault, status):
    worker = scenario.apply("replicaset.yaml", replicas=1, minReadySeconds=1)
    worker.wait_for_pods(available=1)
    BEFORE.get(fault, BEFORE["skew"])(scenario)
    with time_machine.travel(time.time() + 3600 * (fault == "own_clock_steps")):
        with Api(os.environ["DIRECT"]) as api:
            path = path_of("ReplicaSet", scenario.namespace, worker.name)
            api.patch(path, {"spec": {"replicas": 2}})
            if status == "false":
                api.patch(f"{path}/status", {"status": {"replicas": 7}})
        AFTER.get(fault, BEFORE["skew"])(scenario)
        worker.patch(minReadySeconds=0)
        scenario.hold(LONG + 1 if fault.startswith(("stall", "cut_")) else 2)
