"""`crash`: the controller manager panicked while this scenario had the cluster to itself."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.history.records import Crash
from podtruth.text import one_line


def check(case: Case) -> Iterator[Finding]:
    for crash in case.replay.records(Crash):
        if not crash.alone:
            continue
        text = f"the controller manager crashed: {one_line(crash.trace.partition(chr(10))[0], 200)}"
        acted_on = (case.workload(a.subject.uid) for a in reversed(case.replay.asked()))
        if owner := next(filter(None, acted_on), None) or next(iter(case.workloads), None):
            yield about(owner, "crash", text, start=crash.t)
        else:
            yield Finding(rule="crash", what=text.capitalize(), start=crash.t, at=crash.t)


RULE = Rule(None, Sort.FACT, "The controller manager should keep running.", check_history=check)
