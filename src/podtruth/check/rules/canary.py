"""`canary`: a controller ignored a change to its canary, and nothing was holding it up.

The canary is in no history. So this is told of the first object that depends on that controller,
and a scenario that has none is not affected.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.graces.ignored import ignored
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Object, Workload
from podtruth.history.records import COLLECTOR
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.text import duration

_EVIDENCE = {"overtaken": "it served a newer object at once", "idle": "it did no other work"}


def check(case: Case) -> Iterator[Finding]:
    replay = case.replay
    for record in replay.indexed(ignored):
        if not (life := next(_depending_on(record.controller, replay), None)):
            continue
        who = "the garbage collector" if record.controller == COLLECTOR else "its controller"
        start = min(max(record.since, replay.start, life.born), replay.end)
        yield about(
            life,
            "canary",
            f"{who} ignored a change to podtruth's canary for {duration(record.t - record.since)}, "
            f"while the other controllers answered theirs and {_EVIDENCE[record.evidence]}",
            start=start,
            seconds=max(min(record.t, replay.end) - start, 0),
        )


def _depending_on(controller: str, replay: Replay) -> Iterator[Life[Workload]]:
    for life in replay.of_kind(Workload):
        collected = life.deleted < FOREVER and replay.dependents(life, Object)
        if life.first.kind == controller or (controller == COLLECTOR and collected):
            yield life


RULE = Rule(None, Sort.FACT, "A controller should react to a change.", check_history=check)
