"""Running another program, out of the user's sight, and never for longer than we want it."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from podtruth.errors import PodtruthError
from podtruth.providers.state import Command

TAIL_LINES = 20


class CommandError(PodtruthError):
    """A program failed. The message holds the end of what it said."""


def run(
    command: Command,
    *,
    seconds: float,
    log: Path | None = None,
    stdin: IO[bytes] | None = None,
    cwd: Path | None = None,
    on_start: Callable[[int], None] = lambda _: None,
) -> str:
    """Return the program's output, or append it to `log`."""
    name = Path(command.arguments[0]).name
    # Files rather than pipes, which a daemon started by the program would hold open.
    with (
        log.open("a+b") if log else tempfile.TemporaryFile() as errors,
        tempfile.TemporaryFile() as output,
    ):
        begin = errors.tell()
        try:
            process = subprocess.Popen(
                command.arguments,
                env=os.environ | command.environment,
                cwd=cwd,
                stdin=stdin or subprocess.DEVNULL,
                stdout=errors if log else output,
                stderr=errors,
                # Ctrl-C must not cut a removal short, and we end the whole group ourselves.
                start_new_session=True,
            )
        except OSError as error:
            raise CommandError(f"{command.arguments[0]} cannot run: {error.strerror}") from error
        try:
            on_start(process.pid)
            returncode = process.wait(seconds)
        except subprocess.TimeoutExpired:
            returncode = None
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if returncode is None:
            raise CommandError(f"{name} gave no answer in {seconds:g} s\n{_tail(errors, begin)}")
        if returncode:
            raise CommandError(_tail(errors, begin) or f"{name} exited with status {returncode}")
        output.seek(0)
        return output.read().decode(errors="replace")


def _tail(file: IO[bytes], begin: int) -> str:
    file.seek(begin)
    said = file.read().decode(errors="replace").splitlines()
    # minikube ends with a box that asks for a bug report, whatever went wrong.
    lines = [line for line in said if line.strip("* ") and not line.startswith(("╭", "│", "╰"))]
    return "\n".join(line[:400] for line in lines[-TAIL_LINES:])
