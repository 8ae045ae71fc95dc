"""How xdist workers tell the parent that they need a cluster, and learn of it.

Only workers collect tests, so only they know whether any uses a podtruth fixture. Until one does,
nothing is created.
"""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path

from podtruth.scenario.session.choice import Chosen
from podtruth.transient import private_file, removed_after


class Rendezvous:
    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self._held = ExitStack()

    def request(self, worker: str, chosen: Chosen) -> None:
        self.path.mkdir(mode=0o700, exist_ok=True)
        (self.path / f"{worker}.json").write_text(json.dumps(chosen))

    def requested(self, worker: str) -> Chosen | None:
        """The scenarios that a worker collected; None if it needs no cluster."""
        path = self.path / f"{worker}.json"
        return Chosen(*json.loads(path.read_text())) if path.exists() else None

    def brief(self, briefing: bytes) -> None:
        """It holds the pod patch and the operator's command, so it must not outlive a kill."""
        self._held.enter_context(removed_after(self.path))
        (self.path / "briefing").symlink_to(self._held.enter_context(private_file(briefing)))

    def briefing(self) -> bytes | None:
        path = self.path / "briefing"
        return path.read_bytes() if path.exists() else None

    def remove(self) -> None:
        self._held.close()
        shutil.rmtree(self.path, ignore_errors=True)
