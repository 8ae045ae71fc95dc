"""A child process that cannot outlive the one that started it."""

import ctypes
import os
import signal
import subprocess
from pathlib import Path

_PR_SET_PDEATHSIG = 1


def spawn(command: list[str], log: Path) -> subprocess.Popen[bytes]:
    """Call this from the main thread: the kernel ties the child to the calling thread.

    Other threads may hold locks at the fork, so the child takes none before it runs the program.
    """
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def die_with_parent() -> None:
        prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)

    with log.open("ab") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # ETCD_*, KUBE* and proxy variables would all reconfigure a component.
            # Collecting garbage a third as often trades spare memory for CPU, which is scarce.
            # Logs are in UTC, as they are in a container.
            env={"GOGC": "300", "TZ": "UTC"},
            process_group=0,
            preexec_fn=die_with_parent,
        )
