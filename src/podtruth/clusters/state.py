"""One private directory for each cluster, with a record of whose it is."""

import os
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from podtruth.clusters.binaries.cache import cache_dir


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


class Record(msgspec.Struct, frozen=True, kw_only=True):
    provider: str
    owner: ProcessId
    kept: bool = False
    supervisor: ProcessId | None = None

    def standing(self) -> Literal["live", "kept", "crashed"]:
        if self.supervisor and not self.supervisor.alive():
            return "crashed"
        if self.kept:
            return "kept"
        return "live" if self.owner.alive() else "crashed"


class StateDir:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.kubeconfig = path / "kubeconfig"
        self.logs = path / "logs"
        self._record = path / "record.json"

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
