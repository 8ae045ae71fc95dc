"""One private directory for each cluster, with a record of whose it is."""

import fcntl
import os
import secrets
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from podtruth.providers.binaries.cache import cache_dir

END_SECONDS = 5


class ProcessId(msgspec.Struct, frozen=True):
    """A process, told apart from a later one that gets the same number."""

    pid: int
    created: float

    @classmethod
    def of(cls, pid: int) -> "ProcessId":
        return cls(pid, psutil.Process(pid).create_time())

    def alive(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            # Creation times derive from the boot time, which moves when the clock is corrected.
            same = abs(process.create_time() - self.created) < 2
            return same and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def end(self) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self.alive():
                with suppress(ProcessLookupError):
                    os.kill(self.pid, number)
            deadline = time.monotonic() + END_SECONDS
            while self.alive() and time.monotonic() < deadline:
                time.sleep(0.02)


class Command(msgspec.Struct, frozen=True):
    arguments: tuple[str, ...]
    environment: dict[str, str] = {}  # added to our own


class Record(msgspec.Struct, frozen=True, kw_only=True):
    provider: str
    owner: ProcessId
    kept: bool = False
    supervisor: ProcessId | None = None
    shape: tuple[str, ...] = ()  # what a later run must ask for, to be given this cluster
    borrower: ProcessId | None = None  # the run that is using a kept cluster
    creator: ProcessId | None = None  # leads the process group that makes the cluster
    teardown: tuple[Command, ...] = ()  # removes what lives outside this directory

    def standing(self) -> Literal["live", "kept", "crashed"]:
        if self.supervisor and not self.supervisor.alive():
            return "crashed"
        if self.kept:
            return "live" if self.borrower and self.borrower.alive() else "kept"
        return "live" if self.owner.alive() else "crashed"


class StateDir:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.kubeconfig = path / "kubeconfig"
        self.logs = path / "logs"
        self._record = path / "record.json"
        self._lock = path / "borrow.lock"

    @classmethod
    def create(cls, provider: str) -> "StateDir":
        state = cls(cache_dir() / "clusters" / f"podtruth-{secrets.token_hex(4)}")
        state.path.mkdir(mode=0o700, parents=True)
        try:
            state.logs.mkdir(mode=0o700)
            state.save(Record(provider=provider, owner=ProcessId.of(os.getpid())))
        except BaseException:
            state.remove()
            raise
        return state

    @classmethod
    def recorded(cls) -> Iterator[tuple["StateDir", Record]]:
        """Every directory with a record. One without is still being made, or is not ours."""
        for path in sorted((cache_dir() / "clusters").glob("podtruth-*")):
            try:
                record = cls(path).record()
            except (OSError, msgspec.DecodeError):
                continue
            if not path.is_symlink():
                yield cls(path), record

    @property
    def name(self) -> str:
        return self.path.name

    def borrow(self) -> bool:
        """Take a kept cluster for this process alone. False if another has it, or it is gone."""
        try:
            with self._lock.open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if self.record().standing() != "kept":
                    return False
                self.update(borrower=ProcessId.of(os.getpid()))
        except FileNotFoundError:
            return False
        return True

    def forget_runs(self) -> None:
        """Remove the files that earlier runs put beside the cluster's own."""
        for path in set(self.path.iterdir()) - {
            self.kubeconfig,
            self.logs,
            self._record,
            self._lock,
        }:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def log(self, component: str) -> Path:
        return self.logs / f"{component}.log"

    def record(self) -> Record:
        return msgspec.json.decode(self._record.read_bytes(), type=Record)

    def save(self, record: Record) -> None:
        write_private(self._record, msgspec.json.encode(record))

    def update(self, **changes: object) -> None:
        self.save(msgspec.structs.replace(self.record(), **changes))

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


def write_private(path: Path, content: bytes) -> Path:
    """Write a file that only its owner can read, and that no reader sees half-written."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    with os.fdopen(descriptor, "wb") as file:
        file.write(content)
    return Path(draft).replace(path)
