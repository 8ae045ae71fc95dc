"""The ways in which a user, a terminal or a pipe ends a command."""

import io
import select
import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

# Set once nobody reads standard output any more.
reader_gone = threading.Event()


def on_ending(handler: Callable[[int, FrameType | None], object]) -> Callable[[], None]:
    """Handle SIGTERM, and SIGHUP unless under nohup. Returns what undoes that."""
    ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    numbers = [signal.SIGTERM] if ignored else [signal.SIGTERM, signal.SIGHUP]
    before = {number: signal.signal(number, handler) for number in numbers}

    def undo() -> None:
        for number, earlier in before.items():
            signal.signal(number, earlier)

    return undo


def wait_until_unread() -> None:
    """Return once nobody reads standard output, even if there is nothing to write to it."""
    output = select.poll()
    output.register(1, 0)  # an error or a hang-up is reported without being asked for
    while not reader_gone.wait(0.2):
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll(0)):
            return


class _Outlet(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BlockingIOError:
            raise
        except OSError:  # a closed pipe, a terminal that hung up, or a full disk
            reader_gone.set()
            return len(data)


def outlet(descriptor: int) -> io.TextIOWrapper:
    """A stream on which a failed write changes nothing. It leaves the descriptor open."""
    raw = io.BufferedWriter(_Outlet(descriptor, "w", closefd=False))
    return io.TextIOWrapper(raw, errors="replace", line_buffering=True)
