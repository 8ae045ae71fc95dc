"""The audit log of an API server that runs on a node: its policy goes in, and its lines come out.

Both go through a shell on the node. A mount would not do: it works differently under each driver,
and root's files in it could not be read by the user.
"""

import os
import shlex
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from podtruth.kube.client import Api, ApiError
from podtruth.providers import audit
from podtruth.providers.local.commands import CommandError, run
from podtruth.providers.state import Command
from podtruth.waiting import wait_until

Shell = Callable[[str], Command]  # runs a script as root on the control plane's node

SHELL_SECONDS = 20
DELIVERY_PAUSE_SECONDS = 2
_LOG = "/podtruth-audit.log"  # in the API server's container, which is given no writable mount
_LOG_ON_NODE = f"/proc/$(pidof kube-apiserver)/root{_LOG}"


def server_flags(policy: str) -> dict[str, str]:
    return audit.server_flags(policy, _LOG)


@contextmanager
def delivering_policy(shell: Shell, path: str) -> Iterator[None]:
    """Put the policy on the node while the cluster is made, since the API server needs it to start.

    The node appears at some point, and may be made anew after a failure. So this goes on until the
    API server runs. One that comes too early exits, and the kubelet starts it again.
    """
    script = (
        f"mkdir -p {PurePosixPath(path).parent} && echo {shlex.quote(audit.POLICY)} >{path}.new"
        f" && mv {path}.new {path} && pidof kube-apiserver"
    )
    made = threading.Event()

    def deliver() -> None:
        while not made.wait(DELIVERY_PAUSE_SECONDS):
            with suppress(CommandError):
                run(shell(script), seconds=SHELL_SECONDS)
                return

    thread = threading.Thread(target=deliver, name="audit policy", daemon=True)
    thread.start()
    try:
        yield
    finally:
        made.set()
        thread.join()


class Relay:
    """Copies the node's log into the cluster's directory, and removes the copy once it cannot."""

    def __init__(self, shell: Shell, state_dir: Path) -> None:
        self._log = audit.create_log(state_dir)
        # The end of its input ends `tail`, which would otherwise stay behind on a kept cluster.
        command = shell(
            f"log={_LOG_ON_NODE}; [ -e $log ] || exit; tail -n 0 -s 0.05 -F $log & read _; kill $!"
        )
        self._process = subprocess.Popen(
            command.arguments,
            env=os.environ | command.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._thread = threading.Thread(target=self._copy, name="audit relay", daemon=True)
        self._thread.start()

    def works(self, api: Api) -> bool:
        """Whether a line that the server logs now arrives."""
        marks: list[bytes] = []

        def decided() -> bool:
            marks.append(audit.mark(api, "default"))  # each time, since `tail` may not run yet
            copied = self._log.read_bytes()
            return any(mark in copied for mark in marks)

        try:
            return wait_until(decided, every=0.2, seconds=SHELL_SECONDS)
        except (ApiError, FileNotFoundError):
            return False

    def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(1)
        except subprocess.TimeoutExpired:  # ssh passes on no end of input, but it does a hang-up
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._thread.join(SHELL_SECONDS)

    def _copy(self) -> None:
        assert self._process.stdout
        with suppress(OSError), self._process.stdout as lines:
            for line in lines:
                if self._log.stat().st_size > audit.MAX_MEGABYTES << 20:
                    self._log.replace(self._log.with_name("audit-full.log"))
                with self._log.open("ab") as file:
                    file.write(line)
        shutil.rmtree(self._log.parent, ignore_errors=True)
        self._process.wait()
