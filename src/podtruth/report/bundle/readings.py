"""How repro.sh reads one status field with kubectl, and compares it with a recorded number."""

import re
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.model.fields import Condition, Count, Generation, Quantity, Reason, Time
from podtruth.model.kinds.service.record import ADDRESSES, LISTED, NOT_READY
from podtruth.report.bundle.nodes import Nodes
from podtruth.report.bundle.words import BeyondKubectlError, named, word

# The counts of a DaemonSet to which each further node adds one.
_BY_NODE = """desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberReady
    numberAvailable"""


class Reading(NamedTuple):
    target: str  # as kubectl takes it, and quoted
    path: str
    sort: str = "number"  # or else items, millis, flag or time
    true_text: str = ""  # of a flag
    selector: str = ""

    @property
    def look(self) -> str:
        output = f"-o {word(f'jsonpath={{{self.path}}}')}"
        return " ".join(filter(None, ["kubectl get", self.target, self.selector, output]))

    def is_wrong(self, reported: int, truth: int, nodes: Nodes) -> str:
        """The shell's test that it is on the same side of the truth as it was in the history."""
        field, side = f"{self.target} {word(self.path)}", "-lt" if reported < truth else "-gt"
        if self.sort == "flag":
            return f"says {field} {'=' if reported else '!='} {word(self.true_text)}"
        if self.sort == "time":
            if reported:
                raise BeyondKubectlError("it is a time, which differs from run to run")
            return f"says {field} = 0"
        if self.sort == "millis":
            return f"says {field} != {self._shown(truth, nodes)}"
        if self.sort == "items":
            return f"lists {field} {side} {truth} {self.selector}".rstrip()
        return f"says {field} {side} {self._shown(truth, nodes)}"

    def instead(self, truth: int, nodes: Nodes) -> str:
        """To follow "it said 3,", within double quotes."""
        if self.sort == "flag":
            text = re.sub(r"\W", "", self.true_text)
            return f"and should say {text}" if truth else "and should not"
        if self.sort == "time":
            return "and should give a time"
        return f"and should say {self._shown(truth, nodes)}"

    def is_written(self, reported: int) -> str:
        """As a condition of awk."""
        if self.sort == "flag":
            text = re.sub(r"\W", "", self.true_text)
            return f'$1 {"==" if reported else "!="} "{text}"'
        if self.sort != "number":
            raise BeyondKubectlError("it is wrong for a moment, in a field that is not a count")
        return f"$1 + 0 == {reported}"

    def _shown(self, truth: int, nodes: Nodes) -> str:
        if self.sort == "millis":
            return f"{truth}m" if truth % 1000 else str(truth // 1000)
        by_node = self.path.removeprefix(".status.") in _BY_NODE.split()
        return nodes.amount(truth) if by_node else str(truth)


def condition(name: str) -> str:
    return f'.status.conditions[?(@.type=="{name}")]'


def reading_of(case: Case, finding: Finding, *, name: str = "", field: str = "") -> Reading:
    """Of the finding's object and field, unless another is named."""
    name, field = name or finding.name, field or finding.field or ""
    target, meaning = named(finding.kind, name), case.meaning(finding.uid, field)
    first, _, rest = field.partition(".")
    if finding.kind == "Service" and field in (ADDRESSES, NOT_READY):
        return Reading(word(f"endpoints/{name}"), f".subsets[*].{rest}[*].ip", "items")
    if finding.kind == "Service" and first == "EndpointSlices":
        which = "*" if field == LISTED else f"?(@.conditions.{rest}==true)"
        selector = word(f"--selector=kubernetes.io/service-name={name}")
        path = f".items[*].endpoints[{which}].targetRef.name"
        return Reading("endpointslices", path, "items", selector=selector)
    if finding.kind == "ResourceQuota" and not re.search("memory|storage|hugepages", field):
        milli = isinstance(meaning, Quantity) and meaning.milli
        path = ".status.used." + rest.replace(".", r"\.")
        return Reading(target, path, "millis" if milli else "number")
    if (finding.kind, field) == ("CronJob", "active"):
        return Reading(target, ".status.active[*].name", "items")
    if isinstance(meaning, Condition):
        return Reading(target, f"{condition(first)}.status", "flag", "True")
    if isinstance(meaning, Reason):
        return Reading(target, f"{condition(first)}.reason", "flag", meaning.reason)
    if isinstance(meaning, Time) and not rest:
        return Reading(target, f".status.{field}", "time")
    if isinstance(meaning, Count | Generation) and not rest and not field.endswith("Indexes"):
        return Reading(target, f".status.{field}")
    raise BeyondKubectlError(f"{field} is not a value that a script can compare")
