"""The life of a kind or minikube cluster: made or borrowed, made ready, then kept or removed."""

import shlex
import shutil
from abc import ABC, abstractmethod
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.kube.client import Api
from podtruth.providers.binaries.cache import cache_errors
from podtruth.providers.interface import Cluster, ClusterRequest, failure_file
from podtruth.providers.local.audit import Relay, Shell, delivering_policy
from podtruth.providers.local.commands import CommandError, run
from podtruth.providers.local.logs import save_node_logs
from podtruth.providers.local.monitor import Monitor
from podtruth.providers.local.programs import program
from podtruth.providers.local.readiness import await_nodes
from podtruth.providers.local.teardown import tear_down
from podtruth.providers.state import Command, ProcessId, StateDir
from podtruth.versions import Version, newest_matching

CREATE_SECONDS = 1200
BORROWED_READY_SECONDS = 5


class LocalProvider(ABC):
    name: str

    def __init__(self, request: ClusterRequest, console: Console) -> None:
        self._request, self._console = request, console
        self._state: StateDir | None = None
        self._monitor: Monitor | None = None
        self._relay: Relay | None = None
        # Where the API server is told to find its audit policy, on its node. None: it keeps no log.
        self._audit_policy: str | None = None
        self._nodes: list[str] = []
        self._borrowed = False
        self._kubectl = "kubectl"

    @abstractmethod
    def _prepare(self) -> tuple[str, ...]:
        """Find programs and images. Return all that sets the cluster apart, its size aside."""

    @abstractmethod
    def _creation(self, state: StateDir) -> Command:
        """The command that makes the cluster `state.name`, and writes `state.kubeconfig`."""

    @abstractmethod
    def _teardown(self, state: StateDir) -> tuple[Command, ...]:
        """The commands that remove the cluster, or any part of it that was made."""

    @abstractmethod
    def _load(self, state: StateDir, image: str, archive: Path) -> None:
        """Put the image on every node. `archive` is a file to use on the way."""

    @abstractmethod
    def _shell(self, state: StateDir, node: str, script: str) -> Command:
        """The command that runs a script as root on a node."""

    @abstractmethod
    def _control_plane(self, state: StateDir) -> str:
        """The name of the node that runs the API server."""

    def _working_directory(self, state: StateDir) -> Path | None:
        """Where the creation runs. By default the user's own, since flags may name files."""
        return None

    def start(self) -> Cluster:
        if self._request.nodes < 1:
            raise UsageError(f"A cluster needs at least 1 node, not {self._request.nodes}.")
        newest_matching(self._request.kubernetes or "latest", ())  # refuses a malformed version
        shape = (str(self._request.nodes), *self._prepare())
        if not shutil.which("kubectl"):
            self._kubectl = str(program("kubectl", self._console))
        try:
            with cache_errors():
                state = self._borrow(shape) or self._make(shape)
                with Api(state.kubeconfig) as api:
                    version = self._checked_version(api)
                    self._nodes = await_nodes(api, self._request.nodes)
                    self._relay_audit_log(state, api)
                self._load_images(state)
            self._monitor = Monitor(state, self._nodes)
        except BaseException:
            try:
                self.stop()
            except PodtruthError as error:  # the first failure is the one to raise
                self._say(str(error))
            raise
        return Cluster(
            provider=self.name,
            version=version,
            nodes="real",
            kubeconfig=str(state.kubeconfig),
            state_dir=str(state.path),
            lasting=self._borrowed,
        )

    def save_logs(self, directory: Path) -> None:
        if (state := self._state) and self._nodes:
            directory.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(state.log(self.name), directory / f"{self.name}.log")
            save_node_logs(directory, self._nodes, lambda *task: self._shell(state, *task))

    def stop(self) -> None:
        if self._monitor:
            self._monitor.stop()
        self._stop_relay()
        if state := self._state:
            if self._borrowed and not failure_file(state.path).exists():
                state.update(borrower=None)
                self._say(f"{state.name} stays kept. End it with `podtruth clean --kept`.")
            else:
                tear_down(state)
            self._state = None

    def keep(self) -> str:
        if not (self._monitor and (state := self._state)):
            raise PodtruthError("The cluster cannot be kept, because it is not running.")
        self._monitor.stop()
        self._stop_relay()
        with cache_errors():
            state.update(kept=True, borrower=None)
        self._state = None  # another run may take it from here on
        return (
            f"The {self.name} cluster {state.name} is still running, and the next run with the "
            "same version and shape reuses it. Use it with:\n"
            f"  export KUBECONFIG={shlex.quote(str(state.kubeconfig))}\n"
            f"  {shlex.quote(self._kubectl)} get pods --all-namespaces\n"
            "End it, and every other kept cluster, with:\n"
            "  podtruth clean --kept"
        )

    def _borrow(self, shape: tuple[str, ...]) -> StateDir | None:
        for state, record in StateDir.recorded():
            if (record.provider, record.shape) != (self.name, shape) or not state.borrow():
                continue
            try:
                with Api(state.kubeconfig) as api:
                    await_nodes(api, self._request.nodes, BORROWED_READY_SECONDS)
            except PodtruthError:
                # Its owner may have stopped or changed it on purpose, so it is not ours to remove.
                state.update(borrower=None)
                self._say(f"The kept cluster {state.name} is not ready, so it is not reused.")
                continue
            self._state, self._borrowed = state, True
            state.forget_runs()
            self._say(f"Reusing the kept {self.name} cluster {state.name}")
            return state
        return None

    def _make(self, shape: tuple[str, ...]) -> StateDir:
        state = self._state = StateDir.create(self.name)
        state.update(shape=shape, teardown=self._teardown(state))
        self._say(f"Starting the {self.name} cluster {state.name}, which takes a minute or more")
        policy, shell = self._audit_policy, self._control_plane_shell(state)
        try:
            with delivering_policy(shell, policy) if policy else nullcontext():
                run(
                    self._creation(state),
                    seconds=CREATE_SECONDS,
                    log=state.log(self.name),
                    cwd=self._working_directory(state),
                    on_start=lambda pid: state.update(creator=ProcessId.of(pid)),
                )
        except CommandError as error:
            raise PodtruthError(
                f"{self.name} could not start the cluster. Check the options, `podtruth doctor`, "
                f"and that there are 2 GB of memory to spare. It said:\n{error}"
            ) from error
        return state

    def _control_plane_shell(self, state: StateDir) -> Shell:
        return partial(self._shell, state, self._control_plane(state))

    def _relay_audit_log(self, state: StateDir, api: Api) -> None:
        if not self._audit_policy:
            return
        self._relay = Relay(self._control_plane_shell(state), state.path)
        if not self._relay.works(api):
            self._stop_relay()
            self._say(
                "The audit log cannot be followed, so histories will not say who deleted a pod."
            )

    def _stop_relay(self) -> None:
        if self._relay:
            self._relay.stop()
            self._relay = None

    def _checked_version(self, api: Api) -> str:
        version = str(api.get("/version")["gitVersion"]).removeprefix("v")
        wanted = self._request.kubernetes or "latest"
        if not newest_matching(wanted, [Version.parse(version)]):
            raise UsageError(
                f"The cluster runs Kubernetes {version}, and --kubernetes asks for {wanted}. "
                "Choose a node image of that version, or leave --kubernetes out."
            )
        return version

    def _load_images(self, state: StateDir) -> None:
        archive = state.path / "image.tar"
        for image in self._request.images:
            try:
                self._load(state, image, archive)
            except CommandError as error:
                raise PodtruthError(
                    f"Cannot load {image} into the nodes. Check the image's name and platform, "
                    f"and the free disk space.\n{error}"
                ) from error
            finally:
                archive.unlink(missing_ok=True)

    def _say(self, text: str) -> None:
        self._console.print(text, markup=False)
