"""When a scenario may start. Its workers are processes, so they agree through file locks."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import psutil

# This many run whatever the load, which may well be somebody else's.
SEATS = 6
BUSY_PERCENT = 85
LOOK_SECONDS = 0.25


def machine_is_busy() -> bool:
    return psutil.cpu_percent(LOOK_SECONDS) > BUSY_PERCENT


@contextmanager
def turn(
    folder: Path, *, alone: bool, busy: Callable[[], bool] = machine_is_busy
) -> Iterator[None]:
    """Scenarios share the cluster, except that one that is `alone` has it to itself.

    More of them on a saturated machine would finish no sooner, and would lose verdicts to delay.
    """
    with ExitStack() as held:
        # One queue, or a worker that has just left its seat would always be first to take it again.
        with (folder / "door.lock").open("a") as door:
            fcntl.flock(door, fcntl.LOCK_EX)
            while not (seat := free_seat(folder, "seat", SEATS)) and busy():
                pass
            if seat:
                held.enter_context(seat)
            # Still in the door, or the others would pass one that waits to be alone for ever.
            lock = held.enter_context((folder / "turns.lock").open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


@contextmanager
def last_turn(folder: Path) -> Iterator[None]:
    """Alone, once nobody else runs. The others pass it meanwhile, so it is for the end of a run.

    Workers still have scenarios in hand then, and each wait in the door would empty the cluster.
    """
    with (folder / "turns.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def free_seat(folder: Path, row: str, seats: int) -> IO[str] | None:
    for number in range(seats):
        seat = (folder / f"{row}-{number}.lock").open("a")
        try:
            fcntl.flock(seat, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            seat.close()
        else:
            return seat
    return None
