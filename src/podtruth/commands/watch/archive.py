"""The histories that a watch saves as findings open, within a bound on the disk."""

import gzip
from collections import Counter

from podtruth.check.finding import Finding
from podtruth.history.file import encode_history
from podtruth.history.records import History
from podtruth.report.folder import ResultsFolder, history_path

MAX_BYTES = 128 << 20
# Known bugs get a few files each, so that they cannot crowd a new one out.
FILES_A_BUG = 3


class Archive:
    def __init__(self, folder: ResultsFolder, scenario: str) -> None:
        self._folder, self._home = folder, history_path(scenario).rpartition("/")[0]
        self._bytes = 0
        self._files: Counter[object] = Counter()
        self._count = 0
        self.full = False

    def save(self, findings: list[Finding], history: History) -> str | None:
        sorts = {f.bug or (f.uid, f.rule, f.field) for f in findings}
        if self.full or all(self._files[sort] >= FILES_A_BUG for sort in sorts):
            return None
        packed = gzip.compress(encode_history(history), compresslevel=3)
        if self._bytes + len(packed) > MAX_BYTES:
            self.full = True
            return None
        self._files.update(sorts)
        self._count, self._bytes = self._count + 1, self._bytes + len(packed)
        name = f"{self._home}/evidence/{self._count}.jsonl.gz"
        self._folder.write(name, packed)
        return name
