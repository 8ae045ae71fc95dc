"""All that a watch has found, over windows that forget.

Each look at a namespace replaces the last. Before its window is cut, the findings that are over are
archived. Those that are open are carried over the cut. Their standing is not: each later look has
to earn it again, from the excuses that were carried over too (known/carrying.py).
"""

import copy
from collections import defaultdict
from collections.abc import Callable
from heapq import nlargest
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from podtruth.check.coverage import Coverage
from podtruth.check.finding import Finding
from podtruth.check.reasons import Code
from podtruth.check.result import Granted
from podtruth.check.rules import in_order
from podtruth.check.verdict import MAX_GRACES
from podtruth.check.weighing import Weighed, gravity
from podtruth.history.records import Backlog
from podtruth.history.steps import FOREVER

# A finding that comes back more often than this, in the same field of the same object, is counted.
MAX_REPEATS = 10
# So is one that has been archived this often in all the objects of its kind, which come and go.
MAX_ALIKE = 200

Key = tuple[str, str, str | None]


def key_of(finding: Finding) -> Key:
    return finding.uid, finding.rule, finding.field


class Look(NamedTuple):
    end: float
    weighed: Weighed

    def is_open(self, finding: Finding) -> bool:
        return finding.end >= self.end - 0.001


class Ledger:
    def __init__(self) -> None:
        self.looks: dict[str, Look] = {}
        self._cuts: dict[str, float] = {}  # up to when each namespace's findings were archived
        self._carried: dict[str, dict[Key, Finding]] = {}  # those that were open then
        self._graces: list[Granted] = []
        self._closed: dict[tuple[object, ...], list[Finding]] = defaultdict(list)
        self._coverage = Coverage()
        self._backlogs: dict[str, Backlog] = {}

    def enter(self, namespace: str, end: float, weighed: Weighed) -> Look:
        cut, carried = self._cuts.get(namespace, -FOREVER), self._carried.get(namespace, {})
        recent = [f for f in weighed.findings if f.end >= cut - 0.001]
        spanning = {key_of(f): f for f in recent if f.start <= cut}
        findings = [f for f in recent if f.start > cut or key_of(f) not in carried]
        for key, earlier in carried.items():
            # The write that made a value is forgotten in time. That the value stands is not.
            later = spanning.get(key) or spanning.get((earlier.uid, "stale", earlier.field))
            findings.append(_continued(earlier, later) if later else earlier)
        look = self.looks[namespace] = Look(end, weighed._replace(findings=in_order(findings)))
        return look

    def archive(
        self, namespace: str, before: float, evidence_of: Callable[[Finding], str | None]
    ) -> None:
        """The namespace's window is about to lose what came before that moment."""
        look = self.looks[namespace]
        self._cuts[namespace], self._carried[namespace] = look.end, {}
        for finding in look.weighed.findings:
            if look.is_open(finding):
                self._carried[namespace][key_of(finding)] = finding
            else:
                self._close(replace(finding, evidence=evidence_of(finding)))
        over = [grace for grace in look.weighed.graces if grace.start + grace.seconds < before]
        self._graces = nlargest(MAX_GRACES, self._graces + over, key=attrgetter("seconds"))
        for backlog in look.weighed.backlogs:
            worst = self._backlogs.setdefault(backlog.controller, backlog)
            self._backlogs[backlog.controller] = max(worst, backlog, key=attrgetter("longest"))
        for item in look.weighed.items.values():
            self._coverage.add(item, count=int(item.end < before))
        items = {uid: item for uid, item in look.weighed.items.items() if item.end >= before}
        still = list(self._carried[namespace].values())
        self.looks[namespace] = Look(look.end, look.weighed._replace(findings=still, items=items))

    def _close(self, finding: Finding) -> None:
        alike = self._closed[
            finding.key, finding.rule, finding.field, finding.bug, finding.standing.name
        ]
        own = [index for index, other in enumerate(alike) if other.uid == finding.uid]
        if len(own) < MAX_REPEATS and len(alike) < MAX_ALIKE:
            alike.append(finding)
        else:
            last = own[-1] if own else -1
            alike[last] = replace(alike[last], repeats=alike[last].repeats + 1)

    def forget(self, namespace: str) -> None:
        """Nothing is left in it, and all was archived."""
        del self.looks[namespace], self._cuts[namespace], self._carried[namespace]

    def total(self) -> tuple[Weighed, Coverage]:
        coverage = copy.deepcopy(self._coverage)
        findings = [finding for alike in self._closed.values() for finding in alike]
        backlogs, graces, questions = list(self._backlogs.values()), list(self._graces), []
        for look in self.looks.values():
            findings += look.weighed.findings
            backlogs += look.weighed.backlogs
            graces += look.weighed.graces
            questions += look.weighed.questions
            for item in look.weighed.items.values():
                coverage.add(item)
        return Weighed(in_order(findings), {}, backlogs, questions, graces), coverage


def _continued(earlier: Finding, later: Finding) -> Finding:
    """One finding, from its parts before and after a cut. It is as grave as the graver of them."""
    # More time may settle a doubt about slowness. It cannot bring back a cause that was forgotten.
    doubt = earlier.standing.reason
    final = doubt is None or doubt.code is Code.CAUSE_FORGOTTEN
    settled = final and gravity(earlier) >= gravity(later)
    kept = earlier if settled or earlier.rule != later.rule else later
    other_values = (earlier.reported, earlier.truth) != (later.reported, later.truth)
    return replace(
        kept,
        start=earlier.start,
        seconds=later.end - earlier.start,
        ending=later.ending,
        varied=earlier.varied or later.varied or other_values,
    )
