"""Restarts of an embedded cluster's components: asking for one, and learning of past ones."""

import os
import signal
from pathlib import Path

import msgspec
import psutil

from podtruth import journal
from podtruth.errors import PodtruthError
from podtruth.providers.embedded.protocol import Program
from podtruth.providers.interface import Cluster
from podtruth.providers.state import StateDir
from podtruth.waiting import wait_until

RESTART_SIGNAL = signal.SIGUSR1  # to the supervisor
_RESTARTS, _ORDERS = "restarts.jsonl", "orders.jsonl"
API_SERVER, MANAGER, SCHEDULER = "kube-apiserver", "kube-controller-manager", "kube-scheduler"


class Order(msgspec.Struct, frozen=True):
    """To kill a component and run it again."""

    component: str = MANAGER
    program: Program | None = None  # which takes its place from now on
    kubeconfig: str = ""  # by which the controller manager reaches the server from now on


class Restart(msgspec.Struct, frozen=True):
    """A component ended and was started again. An API server also answers again."""

    t: float  # on the monotonic clock, which every process shares
    trace: str = ""  # of its panic; empty if a scenario asked for the restart
    component: str = MANAGER


def note_restart(state_dir: Path, restart: Restart) -> None:
    journal.append(state_dir / _RESTARTS, restart)


def restarts(cluster: Cluster, component: str = MANAGER) -> list[Restart]:
    noted = journal.read(Path(cluster.state_dir, _RESTARTS), Restart)
    return [restart for restart in noted if restart.component == component]


def orders(state_dir: Path) -> list[Order]:
    return journal.read(state_dir / _ORDERS, Order)


def restart(cluster: Cluster, order: Order) -> Restart:
    """Return once it has been carried out."""
    earlier = len(restarts(cluster, order.component))
    journal.append(Path(cluster.state_dir, _ORDERS), order)
    supervisor = StateDir(Path(cluster.state_dir)).record().supervisor
    if supervisor and supervisor.alive():
        os.kill(supervisor.pid, RESTART_SIGNAL)

    def done() -> list[Restart]:
        return restarts(cluster, order.component)[earlier:]

    wait_until(lambda: done() or cluster.failure(), every=0.05, seconds=180)
    if not done():
        cause = (cluster.failure() or "it took over 180 s").splitlines()[0]
        raise PodtruthError(f"{order.component} did not start again: {cause}")
    return done()[0]


def manager(cluster: Cluster) -> psutil.Process:
    supervisor = StateDir(Path(cluster.state_dir)).record().supervisor
    for child in (
        psutil.Process(supervisor.pid).children() if supervisor and supervisor.alive() else ()
    ):
        if child.name() == MANAGER:
            return child
    raise PodtruthError("the controller manager is not running")


def panic_trace(log_file: Path) -> str:
    """The last panic in a log, and the top of its stack."""
    with log_file.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - (1 << 20)))
        _, marker, rest = file.read().decode(errors="replace").rpartition("\npanic: ")
    return "\n".join(f"panic: {rest}".splitlines()[:40]) if marker else ""
