"""What every provider takes and gives."""

from pathlib import Path
from typing import Literal, Protocol

import msgspec


class ClusterRequest(msgspec.Struct, frozen=True, kw_only=True):
    """The cluster that the user asked for."""

    provider: str = "embedded"
    kubernetes: str | None = None  # 1.34.3, 1.34 or latest; None leaves it to the provider
    nodes: int = 3
    keep: bool = False
    feature_gates: dict[str, bool] = {}
    binaries: str | None = None  # embedded: a folder of programs that replace the release's
    # kind and minikube
    node_image: str | None = None
    images: tuple[str, ...] = ()  # what the scenarios' pods run
    minikube_driver: str | None = None
    minikube_args: tuple[str, ...] = ()
    # existing
    kubeconfig: str | None = None
    context: str | None = None
    namespace: str | None = None


class Cluster(msgspec.Struct, frozen=True, kw_only=True):
    """A running cluster. This is the `cluster` fixture, and it travels to workers as JSON."""

    provider: str
    version: str  # what /version said, less the leading v
    nodes: Literal["simulated", "real"]
    kubeconfig: str
    context: str | None = None
    state_dir: str  # private to the user; holds credentials and component logs
    lasting: bool = False  # it was there before the run, and will be there after it
    controller_version: str | None = None  # where a local build's differs from the server's
    binaries: dict[str, str] = {}  # the SHA-256 of each program, where podtruth runs them itself

    def failure(self) -> str | None:
        """What broke the cluster, with the end of the component's log; None while it is well."""
        try:
            return failure_file(Path(self.state_dir)).read_text()
        except FileNotFoundError:
            return None


def failure_file(state_dir: Path) -> Path:
    """Where a provider announces, in one atomic write, that the cluster is broken."""
    return state_dir / "failure.txt"


def secrets_file(state_dir: Path) -> Path:
    """Where a run's processes pool the private text that must stay out of its results."""
    return state_dir / "secrets.jsonl"


class Provider(Protocol):
    """Owns one cluster for one run. Built from a ClusterRequest and a rich Console."""

    def start(self) -> Cluster:
        """Return once pods can be scheduled. Raise PodtruthError, leaving nothing, otherwise."""

    def save_logs(self, directory: Path) -> None:
        """Copy the logs of the cluster's components, where the provider can read them."""

    def stop(self) -> None:
        """Remove the cluster. Safe to repeat, and after a failed start."""

    def keep(self) -> str:
        """Leave the cluster running past this process; return how to use it and how to end it."""
