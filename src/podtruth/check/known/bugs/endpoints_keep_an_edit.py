from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.services import (
    left_as_they_are,
    looks,
    out_of_date,
)
from podtruth.check.known.causes.wakes import CACHE_SKEW
from podtruth.check.known.entry import Bug, Excuse, Function, issue
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, following
from podtruth.model.kinds.service import lists_of
from podtruth.model.kinds.service.record import Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    replay = case.replay
    for life in lists_of(owner, replay, "Endpoints"):
        edits = {t for t, _, version in life.versions() if version.edited}
        # An edit that only removes addresses leaves no trace in managedFields.
        for action in replay.asked("edit"):
            if action.subject.uid == life.uid:
                edits.add(following(life.state.times, action.t))
        for t in sorted(edits - {FOREVER}):
            # A sync that comes at once may compare with the Endpoints from before the edit.
            woken = following(replay.remembered(looks, owner), t + CACHE_SKEW)
            end = min(woken, following(life.state.times, t))
            yield from left_as_they_are(case, owner, "Endpoints", max(t, owner.born), end)


BUG = Bug(
    title="An edit of a Service's Endpoints stays until the Service or one of its pods changes",
    harm="Clients that read the Endpoints use the edited addresses, until some unrelated "
    "change undoes the edit.",
    cause="The Endpoints controller hears when Endpoints are deleted, and not when they are "
    "changed.",
    function=Function("NewEndpointController", "pkg/controller/endpoint/endpoints_controller.go"),
    status="by-design",
    url=issue(98066),
    workaround="Do not edit the Endpoints of a Service that has a selector. Delete them to undo "
    "it.",
    symptoms=out_of_date("Endpoints"),
    excuses=excuses,
)
