"""A run's list of what it created, so that all of that, and nothing else, can be removed."""

from pathlib import Path

import msgspec

from podtruth import journal
from podtruth.history.selectors import Json
from podtruth.kube.client import Api


class _Entry(msgspec.Struct, frozen=True, array_like=True):
    path: str
    uid: str


class Ledger:
    """One file that every process of a run appends to, and that outlives a crash."""

    def __init__(self, state_dir: Path | str) -> None:
        self._file = Path(state_dir) / "created.jsonl"

    def create(self, api: Api, collection: str, body: Json) -> Json:
        stored = api.create(collection, body)
        self.add(f"{collection}/{stored['metadata']['name']}", stored["metadata"]["uid"])
        return stored

    def add(self, path: str, uid: str) -> None:
        journal.append(self._file, _Entry(path, uid))

    def delete_all(self, api: Api) -> None:
        # A name that was used again had lost its earlier owner by then.
        entries = {e.path: e for e in journal.read(self._file, _Entry)}
        for entry in entries.values():
            _, inside, rest = entry.path.partition("/namespaces/")
            namespace = f"/api/v1{inside}{rest.partition('/')[0]}"
            if (
                entry.path == namespace or namespace not in entries
            ):  # a namespace takes its contents
                api.delete(entry.path, entry.uid, propagationPolicy="Background")
