"""`deadlock`: a rollout or a drain of a user's own objects came to a stop that nothing will end."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.check.state import States
from podtruth.history.records import Wait


def check(case: Case) -> Iterator[Finding]:
    for wait in case.replay.records(Wait):
        if wait.met or not (wait.promised and wait.subject):
            continue
        owner, why = case.replay.lives[wait.subject.uid], wait.reason
        workload = case.workload(owner.uid)
        if workload and case.kind(workload).controller.makes_pods:
            cause = States(case, wait.t).of(workload).cause
            why = f"{cause.text}. {cause.advice}" if cause else why
        yield about(owner, "deadlock", f"{wait.what} can never finish: {why}", start=wait.t)


_PROMISE = "A rollout, and a drain of any node, should be able to finish."
RULE = Rule(None, Sort.FACT, _PROMISE, check_history=check)
