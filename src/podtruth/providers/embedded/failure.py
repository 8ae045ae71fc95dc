"""Telling the run that a part of the cluster has ended."""

import os
import signal
from pathlib import Path

from podtruth.providers.interface import failure_file
from podtruth.providers.state import StateDir, write_private

TAIL_LINES = 20
TAIL_BYTES = 16_384


def ending(returncode: int) -> str:
    if returncode >= 0:
        return f"exited with status {returncode}"
    return f"was killed by signal {-returncode} ({signal.strsignal(-returncode)})"


def describe(state: StateDir, component: str, what_happened: str) -> str:
    return f"{component} {what_happened}\n{_tail(state.log(component))}".rstrip()


def announce(state: StateDir, failure: str) -> None:
    """Only the first failure is announced, since later ones tend to follow from it."""
    if not failure_file(state.path).exists():
        write_private(failure_file(state.path), failure.encode())


def _tail(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
            return "\n".join(file.read().decode(errors="replace").splitlines()[-TAIL_LINES:])
    except FileNotFoundError:
        return ""
