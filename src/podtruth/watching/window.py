"""The recent past of each namespace, which is all that a watch keeps in memory."""

from collections import defaultdict
from collections.abc import Iterable

from podtruth.history.records import (
    AnyRecord,
    Header,
    History,
    Seen,
)
from podtruth.history.trimming import collapsed

# Long enough to hold the cause of a finding: a refusal, a failed pod, a timer that was set.
SPAN_SECONDS = 120.0


class Windows:
    def __init__(self, header: Header) -> None:
        self._header = header
        self._records: dict[str, list[AnyRecord]] = defaultdict(list)  # "" holds what all share
        self._collapsed = 0.0
        self.changed: dict[str, float] = {}  # when each namespace last did

    def add(self, records: Iterable[AnyRecord], now: float) -> None:
        for record in records:
            namespace = record.object.namespace if isinstance(record, Seen) else ""
            self._records[namespace].append(record)
            if namespace:
                self.changed[namespace] = record.t
        if now - self._collapsed > 2 * SPAN_SECONDS:
            self._collapsed = now - SPAN_SECONDS
            for namespace, held in list(self._records.items()):
                self._records[namespace] = collapsed(held, self._collapsed)
                if namespace and not self._records[namespace]:
                    del self._records[namespace], self.changed[namespace]

    def history(self, namespace: str) -> History:
        return History(self._header, [*self._records[""], *self._records.get(namespace, ())])
