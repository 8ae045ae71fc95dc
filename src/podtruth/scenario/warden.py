"""Runs another's program so that it, and all that it starts, ends with podtruth.

A process group does not hold such a program: `timeout`, `setsid` and a daemon each leave theirs. So
a warden process stands between podtruth and the program. On Linux it inherits every descendant
whose parent has gone. It ends them all when the program exits, or when its own input ends, which
the kernel sees to however podtruth ends.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36


class Ward:
    """The program, as podtruth holds it."""

    def __init__(
        self, words: Sequence[str], env: Mapping[str, str], cwd: str | Path | None, *, piped: bool
    ) -> None:
        self._warden = subprocess.Popen(
            [sys.executable, "-P", __file__, *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if piped else None,
            stderr=subprocess.STDOUT if piped else None,
            env=env,
            cwd=cwd,
            process_group=0,
        )
        self.output = self._warden.stdout
        self.poll = self._warden.poll

    def signal(self, number: signal.Signals) -> None:
        """The warden is left out, so that it can still end them."""
        if self.poll() is None:
            _signal_descendants(self._warden.pid, number)

    def end(self, grace: float = 0) -> int:
        if grace:
            self.signal(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self._warden.wait(grace)
        assert self._warden.stdin
        self._warden.stdin.close()
        return self._warden.wait()


def _signal_descendants(pid: int, number: signal.Signals) -> int:
    """Return how many there were."""
    count = 0
    with suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                count += descendant.status() != psutil.STATUS_ZOMBIE
                descendant.send_signal(number)
    return count


def _keep(words: list[str]) -> int:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)  # the program would inherit SIG_IGN
    try:
        program = subprocess.Popen(words, stdin=subprocess.DEVNULL, process_group=0)
    except OSError as error:
        print(f"error: cannot run {words[0]}: {error.strerror}", file=sys.stderr)
        return 127

    def end_all() -> None:
        while _signal_descendants(os.getpid(), signal.SIGKILL):  # one may have forked meanwhile
            pass

    def await_podtruth() -> None:
        os.read(0, 1)
        end_all()

    threading.Thread(target=await_podtruth, daemon=True).start()
    code = program.wait()
    end_all()
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(_keep(sys.argv[1:]))
