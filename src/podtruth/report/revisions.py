"""Revisions by number, as a finding about `currentRevision` names them.

A workload's templates are numbered from 1 in the order in which they first appear. Those that only
its ControllerRevisions or ReplicaSets still have come first.
"""

from podtruth.history.objects import ControllerRevision, Object, Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.model.kinds.replicaset import ReplicaSet


class Revisions:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._numbers: dict[str, dict[str, int]] = {}

    def of(self, version: Pod | ReplicaSet | ControllerRevision) -> str:
        """As in "revision 2". Empty if that is not known."""
        key, owner = version.name, self._replay.lives.get(version.controller or "")
        if isinstance(version, Pod):
            key = version.revision
            if owner and isinstance(owner.first, ReplicaSet):
                return self.of(owner.first)
        number = self._of_owner(owner).get(key) if owner else None
        return f"revision {number}" if number else ""

    def _of_owner(self, owner: Life[Object]) -> dict[str, int]:
        if owner.uid not in self._numbers:
            templates = {}
            for life in self._replay.dependents(owner, Object):
                if isinstance(held := life.first, ControllerRevision | ReplicaSet):
                    # A StatefulSet's pods have the revision's name, and a DaemonSet's its hash.
                    for key in (held.name, held.labels.get("controller-revision-hash", held.name)):
                        templates[key] = held.template
            specs = [v.template for _, _, v in owner.versions() if isinstance(v, Workload)]
            earlier = [template for template in templates.values() if template not in specs]
            numbers = {template: n for n, template in enumerate(dict.fromkeys(earlier + specs), 1)}
            self._numbers[owner.uid] = {key: numbers[one] for key, one in templates.items()}
        return self._numbers[owner.uid]
