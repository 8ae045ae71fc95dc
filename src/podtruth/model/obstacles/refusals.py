"""The writes that the API server refused to a workload's controller, and how far we can tell.

On a cluster that podtruth made, the audit log has every one. Elsewhere there are only Events, which
come late, and which a controller stops sending when it has sent too many about one object.
"""

import re
from typing import Any, NamedTuple

from podtruth.history.objects import Object, Pod, Workload
from podtruth.history.records import Refused
from podtruth.history.replay import Life, Replay
from podtruth.model.controller import RefusalSort
from podtruth.model.cost import thousandths
from podtruth.model.kinds.replicaset import ReplicaSet

# Events wait in a queue of their own, behind the client's rate limit. So one may be stored this
# long after its refusal. Kubernetes sets no limit, so this is podtruth's own choice: it is the time
# for 600 Events at the default --kube-api-qps.
EVENT_DELAY = 30.0
# client-go's spam filter (tools/record/events_cache.go) lets a controller send so many Events about
# one object, and then one in each five minutes: defaultSpamBurst and defaultSpamQPS.
EVENT_BURST, EVENT_REFILL = 25, 300.0
# It also sends a few that leave no trace in a history, such as for an adoption. The number is
# podtruth's own choice, as a margin of a fifth of the burst.
UNCOUNTED_EVENTS = 5
# From this release on, warnings have a filter of their own, which normal Events do not use up.
_WARNINGS_APART = (1, 32)

_OF_A_CREATE = "FailedCreate"
_OF_OTHER_WRITES = ("FailedDelete", "FailedUpdate", "ReplicaSetCreateError")
# The words of the quota admission plugin.
_EXCEEDED = re.compile(r"exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: ([^\s;]+)")
_AMOUNT = re.compile(r"([^=,]+)=(\d+(?:\.\d+)?(?:[KMGTPE]i|[numkMGTPE])?)(?:,|$)")


class Charge(NamedTuple):
    """A pod set against a quota. The amounts are in thousandths."""

    quota: str
    asked: dict[str, int]
    used: dict[str, int]
    hard: dict[str, int]

    @property
    def lacking(self) -> list[str]:
        """The resources that the quota has too little of."""
        return [
            name
            for name in sorted(self.hard)
            if self.asked.get(name) and self.used.get(name, 0) + self.asked[name] > self.hard[name]
        ]


class Refusal(NamedTuple):
    t: float  # when it was seen
    creates: bool
    message: str  # the API server's

    @property
    def sort(self) -> RefusalSort:
        if "already exists" in self.message:
            return "name taken"
        return "quota" if "quota" in self.message or not self.message else "other"

    @property
    def charge(self) -> Charge | None:
        if not (found := _EXCEEDED.search(self.message)):
            return None
        asked, used, hard = (
            {name: thousandths(amount) for name, amount in _AMOUNT.findall(text)}
            for text in found.groups()[1:]
        )
        return Charge(found[1], asked, used, hard)


def refusals(owner: Life[Workload], replay: Replay) -> list[Refusal]:
    """In order of time."""
    if replay.header.audited:
        logged = (record for record in replay.records(Refused) if record.owner == owner.uid)
        return [Refusal(record.t, record.verb == "create", record.message) for record in logged]
    pods = replay.dependents(owner, Pod)
    newest = max((pod.first.created for pod in pods if pod.born <= replay.start), default=0)
    events = sorted(
        replay.events_about(owner),
        key=lambda told: (max(told[0], replay.start), told[1].last or told[1].created),
    )
    found = [
        Refusal(max(t, replay.start), event.reason == _OF_A_CREATE, event.message)
        for t, event in events
        if event.reason in (_OF_A_CREATE, *_OF_OTHER_WRITES)
        # One that was there before we looked is over, if a pod has been created since.
        and (t > replay.start or (event.last or event.created) >= newest)
    ]
    # The condition ReplicaFailure says the same as an Event, and is set only by the first refusal.
    failing = owner.state.map(lambda w: w.failure if isinstance(w, ReplicaSet) else "")
    found += (Refusal(max(t, replay.start), True, text) for t, _, text in failing.pieces() if text)
    return sorted(found, key=lambda refusal: refusal.t)


def news_delay(replay: Replay) -> float:
    """How long after a refusal we may hear of it."""
    return 0 if replay.header.audited else EVENT_DELAY


def events_rate_limited(owner: Life[Any], replay: Replay, t: float) -> bool:
    """Whether the spam filter may drop the Event of a refusal at `t`."""
    if replay.header.audited:
        return False
    warnings = [moment for moment, _ in replay.events_about(owner)]
    if warnings and warnings[0] <= replay.start:  # nothing says how often it had been repeated
        return True
    sent = [moment for moment in warnings if moment <= t + EVENT_DELAY]
    if replay.version < _WARNINGS_APART:  # each object that it creates or deletes takes an Event
        for child in replay.dependents(owner, Object):
            seen = replay.saw_creation(child)
            born = child.born if seen else min(replay.local(child.first.created)[1], child.born)
            sent += (moment for moment in (born, child.deleted) if moment <= t)
    used, last = 0.0, min([t, *sent])
    for moment in sorted([*sent, t]):
        used = min(max(0, used - (moment - last) / EVENT_REFILL) + 1, EVENT_BURST)
        last = moment
    return used > EVENT_BURST - UNCOUNTED_EVENTS
