"""`deadlock`: a rollout or a drain of a user's own objects came to a stop that nothing will end."""

from collections.abc import Iterator

from podtruth.history.records import Wait
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, Rule, about
from podtruth.rules.state import States


def check(case: Case) -> Iterator[Finding]:
    for wait in case.replay.records(Wait):
        if wait.met or not (wait.promised and wait.subject):
            continue
        owner, why = case.replay.lives[wait.subject.uid], wait.reason
        workload = case.workload(owner.uid)
        if workload and case.kind(workload).makes_pods:
            cause = States(case, wait.t).of(workload).cause
            why = f"{cause.text}. {cause.advice}" if cause else why
        yield about(owner, "deadlock", f"{wait.what} can never finish: {why}", start=wait.t)


RULE = Rule(check, "A rollout, and a drain of any node, should be able to finish.", whole=True)
