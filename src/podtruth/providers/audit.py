"""The API server's audit log, on a cluster that podtruth made: what it holds, and how to read it.

The log quotes whole objects, with whatever secrets they hold. So it has a folder of its own in the
cluster's private directory, apart from the logs that a failed run copies into its results. The
folder exists only while the log can be followed.
"""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of

# A full log is renamed, and replaces the one that was renamed before it.
MAX_MEGABYTES = 32
_MARK = "podtruth-audit-mark"  # the name of a pod that does not exist
_PODS = {"group": "", "resources": ["pods"]}
_CREATED = [
    {"group": "", "resources": ["pods", "persistentvolumeclaims"]},
    {"group": "apps", "resources": ["replicasets", "controllerrevisions"]},
    {"group": "batch", "resources": ["jobs"]},
]
_EVICTIONS = {"group": "", "resources": ["pods/eviction"]}
# Reads and writes of a status are nearly all of a cluster's requests, and none is logged. The few
# writes that are need both bodies. The request names the owner of an object that was refused. The
# response names the pods that were deleted, and on old servers it alone says why a request failed.
_BODIES = {"level": "RequestResponse"}
_ONCE = {"omitStages": ["RequestReceived"]}
POLICY = json.dumps(
    {
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "rules": [
            {"level": "None", "namespaces": ["kube-system"]},
            # These are also logged as they arrive, since one may take effect and get no answer.
            {**_BODIES, "verbs": ["delete", "deletecollection"], "resources": [_PODS]},
            {**_BODIES, "verbs": ["create"], "resources": [_EVICTIONS]},
            {**_BODIES, **_ONCE, "verbs": ["create"], "resources": _CREATED},
            {**_BODIES, **_ONCE, "verbs": ["update", "patch"], "resources": [_PODS]},
            {
                "level": "Metadata",
                **_ONCE,
                "verbs": ["get"],
                "resources": [{**_PODS, "resourceNames": [_MARK]}],
            },
        ],
    }
)


def server_flags(policy: str, log: str) -> dict[str, str]:
    return {
        "audit-policy-file": policy,
        "audit-log-path": log,
        "audit-log-maxsize": str(MAX_MEGABYTES),
        "audit-log-maxbackup": "1",
    }


def log_file(state_dir: Path) -> Path:
    return state_dir / "audit" / "audit.log"


def create_log(state_dir: Path) -> Path:
    log = log_file(state_dir)
    log.parent.mkdir(mode=0o700)
    log.touch(mode=0o600)
    return log


def is_kept(state_dir: Path) -> bool:
    return log_file(state_dir).parent.is_dir()


def mark(api: Api, namespace: str) -> bytes:
    """Put a line in the log, and return a word in it. Whoever reads it has read all before it."""
    word = secrets.token_hex(8)
    try:
        api.get(path_of("Pod", namespace, _MARK), mark=word)
    except ApiError as error:
        if error.status != 404:
            raise
    return word.encode()


class Tail:
    """The lines that are added to the log from now on, also after a full file is renamed."""

    def __init__(self, log: Path) -> None:
        self.skipped_a_file = False
        self._log, self._unfinished = log, b""
        self._file: BinaryIO | None = None
        with suppress(FileNotFoundError):  # between a renaming and the new file
            self._file = log.open("rb")
            self._file.seek(0, os.SEEK_END)

    def lines(self) -> list[bytes]:
        *lines, self._unfinished = b"".join((self._unfinished, *self._read())).split(b"\n")
        return lines

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _read(self) -> Iterator[bytes]:
        # Looked up first: once there is a new file, the old one has all its lines.
        newest = _inode(self._log)
        ours = os.fstat(self._file.fileno()).st_ino if self._file else None
        if self._file:
            yield self._file.read()
        if newest in (ours, None):
            return
        if self._file:
            last_full = max(self._log.parent.glob("audit-*.log"), default=self._log)
            self.skipped_a_file |= _inode(last_full) != ours
        with suppress(FileNotFoundError):
            following = self._log.open("rb")
            self.close()
            self._file = following
            yield following.read()


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
