"""`missing-endpoints`: a Service with a selector had no Endpoints, or no EndpointSlice.

It gets both even if it selects no pod, and gets them again if they are deleted.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.overdue import overdue
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Namespace
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, combine, stretches
from podtruth.model.kinds import RECORDED
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.kinds.service import in_use, is_kept_up, lists_of
from podtruth.model.kinds.service.record import Service

_REFUSED = Reason(Code.NOT_JUDGED, "the API server may have refused to create their endpoints")
_WARNINGS = {"Endpoints": "FailedToCreateEndpoint", "EndpointSlice": "FailedToUpdateEndpointSlices"}


def check(case: Case, owner: Life[Service]) -> Iterator[Finding | Unjudged]:
    replay = case.replay
    # Nothing can be created in a namespace that is being deleted.
    closed = min((life.deleted for life in replay.beside(owner, Namespace)), default=FOREVER)
    for kind in _WARNINGS:
        lacking = combine(
            lambda service, *parts: is_kept_up(service) and not any(map(in_use, parts)),
            owner.state,
            *(life.state for life in lists_of(owner, replay, kind)),
        )
        text = f"it had a selector and no {kind}"
        found = ((a, min(b, closed), text) for a, b in stretches(lacking))
        for finding in overdue(case, owner, "missing-endpoints", kind, found, step=True):
            if _may_be_refused(replay, owner, kind, finding):
                yield Unjudged("missing-endpoints", owner, finding.start, finding.end, _REFUSED)
            else:
                yield finding


def _may_be_refused(replay: Replay, owner: Life[Service], kind: str, finding: Finding) -> bool:
    counted = f"count/{RECORDED[kind].resource.qualified}"
    quotas = replay.beside(owner, ResourceQuota)
    return any(counted in q.enforced for life in quotas for _, _, q in life.versions()) or any(
        # The warning about Endpoints names an object that does not exist, and so has no UID.
        (event.reason, event.about.name) == (_WARNINGS[kind], owner.name)
        and event.namespace == owner.first.namespace
        and max(t, replay.start) >= finding.start
        for t, event in replay.events
    )


RULE = Rule(
    check, Sort.STALL, "A Service with a selector should have Endpoints and a slice.", Service
)
