"""`leftover-endpoints`: a controller's Endpoints or slice outlived the reason for it.

A deleted Service's slices are its dependents, so `cascade` judges those. And once a Service has no
selector, its Endpoints are the user's to write.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.overdue import overdue, spells
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.history.selectors import NOTHING
from podtruth.history.steps import FOREVER, combine
from podtruth.model.kinds.service import in_use, lists_of
from podtruth.model.kinds.service.record import LISTED, Endpoints, Service


def check(case: Case, owner: Life[Service]) -> Iterator[Finding]:
    replay = case.replay
    if any(service.selector == NOTHING for _, _, service in owner.versions()):
        slices = (life.state for life in lists_of(owner, replay, "EndpointSlice"))
        found = spells(combine(_without_selector, owner.state, *slices))
        yield from overdue(case, owner, "leftover-endpoints", "EndpointSlice", found)
    if owner.gone < FOREVER and owner.last.selector != NOTHING:
        namesakes = (life for life in replay.beside(owner, Service) if life.name == owner.name)
        replaced = min((life.born for life in namesakes if life.born > owner.born), default=FOREVER)
        left = [
            (owner.gone, min(life.deleted, replaced), "it was gone while its Endpoints were not")
            for life in lists_of(owner, replay, "Endpoints")
            if life.born < owner.gone
        ]
        yield from overdue(case, owner, "leftover-endpoints", "Endpoints", left, step=True)


def _without_selector(service: Service | None, *slices: Endpoints | None) -> str:
    if service is None or service.deleting or service.selector != NOTHING:
        return ""
    if any(part and in_use(part) and part.pods.get(LISTED) for part in slices):
        return "it had no selector while its controller's EndpointSlice still listed pods"
    return ""


RULE = Rule(check, Sort.STALL, "Endpoints should go when the reason for them does.", Service)
