"""Finding out why a canary has no answer: is its controller held up, or has it dropped the change?

Silence alone proves nothing. The machine may be slow, the controller manager may be paused, or this
controller may be working through a backlog at its client's rate limit. So silence counts only while
the other controllers answer their canaries, which rules out the first two. And then it takes one of
two signs that there is no backlog:

- *Overtaken*. A work queue is first in, first out. If the controller at once serves a twin of the
  canary, made after the change, then its queue is short and the change is not in it.
- *Idle*. It serves neither, and does nothing else either, anywhere in the cluster. One that has a
  backlog writes all the time.

This file only draws the conclusion, from what a `Probe` saw.
"""

from typing import Literal

from podtruth.history.records import DEFAULT_BUDGET

Evidence = Literal["overtaken", "idle"]

# An answer is overdue after the default allowed lag, and a twin is prompt within it.
OVERDUE_SECONDS = DEFAULT_BUDGET
# A controller's workers may all be waiting for one request each. This is podtruth's own choice: it
# is longer than the 10 s for which an admission webhook may hold a request by default.
IDLE_SECONDS = 15.0
# The garbage collector and the quota controller stop their workers when the server's kinds change,
# and wait up to 30 s for the new caches (Sync in garbagecollector.go and in
# resource_quota_controller.go).
DISCOVERY_SECONDS = 30.0


class Inquiry:
    """Into one change that was sent to a canary. Times are on the monotonic clock."""

    def __init__(self, sent: float, *, stops_for_discovery: bool) -> None:
        self._sent = sent
        self._idle_seconds = IDLE_SECONDS + (DISCOVERY_SECONDS if stops_for_discovery else 0)
        self._overtaken_at: float | None = None
        self._quiet_since: float | None = None  # None while its work is out of sight
        self._found: Evidence | None = None
        # The others were silent too. Its sync may then have failed, and be waiting for a retry, so
        # only a new change can show anything.
        self.void = False

    def is_overdue(self, now: float) -> bool:
        return now - self._sent > OVERDUE_SECONDS

    def others_were_silent(self) -> None:
        if not self._found:
            self.void = True

    def twin_was_served(self, made: float, served: float) -> None:
        """After a twin that had to wait, the canary may be back in line for a second try."""
        if served - made <= OVERDUE_SECONDS and self._overtaken_at is None:
            self._overtaken_at = served

    def may_have_worked(self, until: float) -> None:
        """It did some work at this moment, or that is when its work came into sight."""
        self._quiet_since = until

    def evidence(self, now: float) -> Evidence | None:
        """That the change is being ignored. Once there is some, it stands until the answer."""
        if self.void or self._found:
            return self._found
        # Workers run side by side, so the twin may finish a moment before the canary does.
        if self._overtaken_at is not None and now - self._overtaken_at > OVERDUE_SECONDS:
            self._found = "overtaken"
        elif self._quiet_since is not None and now - self._quiet_since > self._idle_seconds:
            self._found = "idle"
        return self._found
