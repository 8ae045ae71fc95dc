"""Restarts of an embedded controller manager: asking for one, and learning of those there were."""

import os
import signal
from pathlib import Path

import msgspec
import psutil

from podtruth import journal
from podtruth.clusters.interface import Cluster
from podtruth.clusters.state import StateDir
from podtruth.errors import PodtruthError

RESTART_SIGNAL = signal.SIGUSR1  # to the supervisor
_RESTARTS = "restarts.jsonl"


class Restart(msgspec.Struct, frozen=True):
    """The embedded controller manager ended and was started again."""

    t: float  # on the monotonic clock, which every process shares
    trace: str = ""  # of its panic; empty if a scenario asked for the restart


def note_restart(state_dir: Path, restart: Restart) -> None:
    journal.append(state_dir / _RESTARTS, restart)


def restarts(cluster: Cluster) -> list[Restart]:
    return journal.read(Path(cluster.state_dir, _RESTARTS), Restart)


def request_restart(cluster: Cluster) -> None:
    supervisor = StateDir(Path(cluster.state_dir)).record().supervisor
    if supervisor and supervisor.alive():
        os.kill(supervisor.pid, RESTART_SIGNAL)


def manager(cluster: Cluster) -> psutil.Process:
    supervisor = StateDir(Path(cluster.state_dir)).record().supervisor
    for child in (
        psutil.Process(supervisor.pid).children() if supervisor and supervisor.alive() else ()
    ):
        if child.name() == "kube-controller-manager":
            return child
    raise PodtruthError("the controller manager is not running")


def panic_trace(log_file: Path) -> str:
    """The last panic in a log, and the top of its stack."""
    with log_file.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - (1 << 20)))
        _, marker, rest = file.read().decode(errors="replace").rpartition("\npanic: ")
    return "\n".join(f"panic: {rest}".splitlines()[:40]) if marker else ""
