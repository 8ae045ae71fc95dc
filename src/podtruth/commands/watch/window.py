"""The recent past of each namespace, which is all that a watch keeps in memory."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from podtruth.check.backlog import Queues
from podtruth.history.records import Header, History, Record, Seen, Synced
from podtruth.history.trimming import collapsed
from podtruth.model.custom.sources import longest_lag

# Long enough to hold the cause of a finding: a refusal, a failed pod, a timer that was set.
SPAN_SECONDS = 120.0


class Windows:
    def __init__(self, header: Header) -> None:
        self._header = header
        self.span = longest_lag(header).decided(SPAN_SECONDS)
        self._records: dict[str, list[Record]] = defaultdict(list)  # "" holds what all share
        self._queues = Queues()
        self._synced: list[Synced] = []
        self.since: dict[str, float] = {}  # from when each namespace's window is whole
        self._shared_since = 0.0
        self.changed: dict[str, float] = {}  # when each namespace last did

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            if isinstance(record, Synced):
                self._synced.append(record)
                continue
            namespace = ""
            if isinstance(record, Seen):
                namespace = record.object.namespace
                self._queues.add(record)
            self._records[namespace].append(record)
            if namespace:
                self.changed[namespace] = record.t
                self.since.setdefault(namespace, self._shared_since)

    def collapse(self, namespace: str, before: float) -> None:
        self.since[namespace] = before
        self._records[namespace] = collapsed(self._records[namespace], before)
        if not self._records[namespace]:
            del self._records[namespace], self.changed[namespace], self.since[namespace]

    def collapse_shared(self, now: float) -> None:
        before = min([now - self.span, *self.since.values()])
        if before - self._shared_since > self.span / 2:
            self._shared_since = before
            self._records[""] = collapsed(self._records[""], before)
            self._queues.forget(before)

    def history(self, namespace: str) -> History:
        """Of one namespace, or with "" of none. It carries the backlogs of them all."""
        own = self._records.get(namespace, ()) if namespace else ()
        since = self.since.get(namespace, self._shared_since)
        return History(self._header, [*self._common(since), *own, *self._queues.backlogs()])

    def everything(self) -> list[Record]:
        """From the moment since which every window is whole."""
        own = (record for name, held in self._records.items() if name for record in held)
        since = max([self._shared_since, *self.since.values()])
        return collapsed([*self._common(since), *own], since)

    def _common(self, since: float) -> list[Record]:
        return [*(replace(s, t=max(s.t, since)) for s in self._synced), *self._records[""]]
