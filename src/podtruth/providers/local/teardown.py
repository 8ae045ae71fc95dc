"""Removing a cluster by what its record says, so that any later process can."""

import os
import signal
from contextlib import suppress

from podtruth.errors import PodtruthError
from podtruth.providers.local.commands import CommandError, run
from podtruth.providers.state import StateDir

SECONDS = 300


def tear_down(state: StateDir) -> None:
    """The record goes last, and stays if the cluster does, so that `podtruth clean` finds it."""
    try:
        record = state.record()
    except FileNotFoundError:
        return
    if record.creator and record.creator.alive():  # it outlived a killed run, and would rebuild
        with suppress(ProcessLookupError):
            os.killpg(record.creator.pid, signal.SIGKILL)
    for command in record.teardown:
        try:
            run(command, seconds=SECONDS)
        except CommandError as error:
            raise PodtruthError(
                f"Cannot remove the {record.provider} cluster {state.name}. Once the cause is "
                f"gone, run `podtruth clean{' --kept' if record.kept else ''}`.\n{error}"
            ) from error
    state.remove()
