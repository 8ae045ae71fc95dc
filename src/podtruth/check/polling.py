"""Whether polling, as a user's script would do it, saw a finding."""

from bisect import bisect_left
from functools import cached_property

from podtruth.check.finding import Finding
from podtruth.history.records import Sample, Seen
from podtruth.history.replay import Replay


class Polling:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._samples = [sample.t for sample in replay.records(Sample)]

    @cached_property
    def _versions(self) -> set[tuple[str, int]]:
        seen = self._replay.records(Seen)
        return {(s.object.uid, s.object.version) for s in seen if s.via == "poll"}

    def saw(self, finding: Finding) -> bool | None:
        if not self._samples:
            return None
        index = bisect_left(self._samples, finding.start)
        within = [t for t in self._samples[index : index + 2] if t <= finding.end]
        life = self._replay.lives.get(finding.uid)
        if len(within) == 2 or life is None or finding.reported is None:
            return bool(within)
        # Too brief to hold a whole round: polling saw it only if it read that very write.
        version = life.state.at(finding.at)
        return version is not None and (version.uid, version.version) in self._versions
