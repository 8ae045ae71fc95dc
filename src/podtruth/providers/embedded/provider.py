"""The embedded provider: fetches the programs, and starts and ends a supervisor."""

import os
import shlex
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec
from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.binaries.cache import cache_errors
from podtruth.providers.binaries.control_plane import architecture
from podtruth.providers.binaries.digests import sha256_of
from podtruth.providers.embedded import failure
from podtruth.providers.embedded.programs import Programs
from podtruth.providers.embedded.protocol import KEEP, Launch, Outcome
from podtruth.providers.feature_gates import gate_flags
from podtruth.providers.interface import Cluster, ClusterRequest
from podtruth.providers.state import ProcessId, StateDir

STOP_SECONDS = 5


class EmbeddedProvider:
    def __init__(self, request: ClusterRequest, console: Console) -> None:
        self._request, self._console = request, console
        self._state: StateDir | None = None
        self._supervisor: subprocess.Popen[bytes] | None = None
        self._watcher: threading.Thread | None = None
        self._released = False

    def start(self) -> Cluster:
        architecture()  # refuses a platform that has no control plane
        if self._request.nodes < 1:
            raise UsageError(f"A cluster needs at least 1 node, not {self._request.nodes}.")
        programs = Programs(self._request, self._console)
        flags = gate_flags(self._request.feature_gates)
        programs.check_gates(flags)
        try:
            with cache_errors():
                state = self._state = StateDir.create("embedded")
                launch = Launch(
                    state_dir=str(state.path),
                    version=programs.version,
                    kubernetes=programs.kubernetes,
                    etcd=str(programs.etcd),
                    flags=flags,
                    nodes=self._request.nodes,
                )
                supervisor = self._supervisor = _spawn_supervisor(state, launch)
                state.update(supervisor=ProcessId.of(supervisor.pid))
            # While the cluster starts, which takes longer.
            binaries = {path.name: sha256_of(path) for path in programs.paths}
            version = _await_outcome(supervisor, state)
            self._watcher = threading.Thread(
                target=self._watch, args=(supervisor, state), name="supervisor", daemon=True
            )
            self._watcher.start()
        except BaseException:
            self.stop()
            raise
        return Cluster(
            provider="embedded",
            version=version,
            nodes="simulated",
            kubeconfig=str(state.kubeconfig),
            state_dir=str(state.path),
            controller_version=programs.controller_version(version),
            binaries=binaries,
        )

    def save_logs(self, directory: Path) -> None:
        if self._state:
            directory.mkdir(parents=True, exist_ok=True)
            for log in self._state.logs.glob("*.log"):
                shutil.copyfile(log, directory / log.name)

    def stop(self) -> None:
        self._released = True
        if supervisor := self._supervisor:
            supervisor.terminate()
            for pipe in (supervisor.stdin, supervisor.stdout):
                if pipe:
                    pipe.close()
            try:
                supervisor.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                supervisor.kill()
                supervisor.wait()
        if self._watcher and self._watcher.is_alive():
            self._watcher.join()
        if self._state:
            self._state.remove()

    def keep(self) -> str:
        state, supervisor = self._state, self._supervisor
        if not (state and supervisor and supervisor.stdin) or supervisor.poll() is not None:
            raise PodtruthError("The cluster cannot be kept, because it is not running.")
        if not self._released:
            with cache_errors():
                state.update(kept=True)
            self._released = True
            with supervisor.stdin, suppress(BrokenPipeError):
                supervisor.stdin.write(KEEP)
        return (
            "The cluster is still running, with its simulated nodes. Use it with:\n"
            f"  export KUBECONFIG={shlex.quote(str(state.kubeconfig))}\n"
            "  kubectl get pods --all-namespaces\n"
            "End it, and remove its files, with:\n"
            f"  kill {supervisor.pid}"
        )

    def _watch(self, supervisor: subprocess.Popen[bytes], state: StateDir) -> None:
        """Announce the one death that the supervisor cannot."""
        returncode = supervisor.wait()
        if self._released:
            return
        # It exits cleanly only on a signal to stop, and then takes the directory with it.
        ending = failure.ending(returncode) if returncode else "was told to stop by a signal"
        with suppress(OSError):
            state.path.mkdir(mode=0o700, exist_ok=True)
            failure.announce(state, failure.describe(state, "supervisor", ending))


def _spawn_supervisor(state: StateDir, launch: Launch) -> subprocess.Popen[bytes]:
    module = "podtruth.providers.embedded.supervisor"
    with open(state.log("supervisor"), "ab", opener=_private) as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, msgspec.json.encode(launch).decode()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            bufsize=0,
            # Ctrl-C must reach only the run, which still needs the cluster to wind down.
            start_new_session=True,
        )


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _await_outcome(supervisor: subprocess.Popen[bytes], state: StateDir) -> str:
    assert supervisor.stdout
    with supervisor.stdout:
        answer = supervisor.stdout.readline()
    if not answer:
        ending = failure.ending(supervisor.wait())
        raise PodtruthError(failure.describe(state, "supervisor", ending))
    outcome = msgspec.json.decode(answer, type=Outcome)
    if outcome.failure:
        raise PodtruthError(outcome.failure)
    return outcome.version
