"""What an operator prints: its beginning and its end, however long it goes on."""

import os
import re
import threading
from typing import IO

from podtruth.results.operator_log import MAX_LOG_BYTES

HEAD_BYTES = MAX_LOG_BYTES // 4  # the first error is the one that tells
TAIL_BYTES = MAX_LOG_BYTES // 2

# As klog, logfmt, JSON, zap, Python's logging and a crash each mark one.
_ERROR = re.compile(
    r"^[EF]\d{4} |level\W{1,3}(?i:error|fatal)|\b(ERROR|FATAL|CRITICAL)\b|^(?i:panic|fatal|error)\b"
    r"|^[\w.]+(Error|Exception):|: (?i:error):|^flag provided but not defined"
)
# A request that the API server passes on to a container, or a connection that Go or Python could
# not make. An operator that keeps trying often logs these below the level of an error.
_UNANSWERED = re.compile(
    r"/(pods|services)/[^/\s]+/(exec|attach|portforward|proxy)\b|\bdial (tcp|udp)\b|i/o timeout"
    r"|connection refused|cannot connect|connect(ion)?(error|timeout)|connect call failed"
    r"|name resolution|name or service not known",
    re.IGNORECASE,
)


class Output:
    def __init__(self) -> None:
        self._head, self._tail, self._dropped = bytearray(), bytearray(), 0
        self._lock = threading.Lock()
        self._reader: threading.Thread | None = None

    def follow(self, pipe: IO[bytes]) -> None:
        def read() -> None:
            with pipe:
                while chunk := os.read(pipe.fileno(), 1 << 16):
                    self.add(chunk)

        self._reader = threading.Thread(target=read, name="operator's output", daemon=True)
        self._reader.start()

    def drain(self) -> None:
        """Once the operator has ended."""
        if self._reader:
            self._reader.join(timeout=2)

    def add(self, chunk: bytes) -> None:
        with self._lock:
            room = HEAD_BYTES - len(self._head)
            self._head += chunk[:room]
            self._tail += chunk[room:]
            excess = max(0, len(self._tail) - TAIL_BYTES)
            self._dropped += excess
            del self._tail[:excess]

    def __bytes__(self) -> bytes:
        with self._lock:
            gap = f"\n--- {self._dropped:,} bytes are left out\n" if self._dropped else ""
            return bytes(self._head) + gap.encode() + bytes(self._tail)


def errors_in(log: str) -> list[str]:
    return [line for line in log.splitlines() if _ERROR.search(line[:1000])]


def calls_a_container(log: str) -> bool:
    """Whether an operator may be waiting for an answer, which no simulated node gives."""
    return bool(_UNANSWERED.search(log))
