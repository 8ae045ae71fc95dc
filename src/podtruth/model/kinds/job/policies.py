"""A Job's failure and success policies, and its lists of indexes."""

import re
from collections.abc import Collection

from podtruth.history.objects import Pod, Value
from podtruth.history.selectors import Json, dig

Indexes = tuple[tuple[int, int], ...]  # ranges, with both ends


class FailureRule(Value, frozen=True):
    action: str
    container: str = ""
    codes: tuple[int, ...] = ()
    among: bool = True  # or else it matches the codes that are not listed
    conditions: tuple[str, ...] = ()

    def matches(self, pod: Pod) -> bool:
        if not self.codes:
            return any(condition in pod.conditions for condition in self.conditions)
        codes = (code for name, code in pod.exits if self.container in ("", name))
        return any((code in self.codes) == self.among for code in codes)


class SuccessRule(Value, frozen=True):
    indexes: Indexes = ()
    count: int = 0

    def counts(self, index: int) -> bool:
        return not self.indexes or any(low <= index <= high for low, high in self.indexes)

    @property
    def needed(self) -> int:
        return self.count or size(self.indexes)


def failure_rules(spec: Json) -> tuple[FailureRule, ...]:
    return tuple(
        FailureRule(
            rule["action"],
            dig(rule, "onExitCodes", "containerName") or "",
            tuple(dig(rule, "onExitCodes", "values") or ()),
            dig(rule, "onExitCodes", "operator") != "NotIn",
            tuple(
                f"{c['type']}={c.get('status', 'True')}" for c in rule.get("onPodConditions") or ()
            ),
        )
        for rule in dig(spec, "podFailurePolicy", "rules") or ()
    )


def success_rules(spec: Json) -> tuple[SuccessRule, ...]:
    return tuple(
        SuccessRule(indexes(rule.get("succeededIndexes")), rule.get("succeededCount") or 0)
        for rule in dig(spec, "successPolicy", "rules") or ()
    )


def action(rules: Collection[FailureRule], pod: Pod) -> str:
    """The first rule that matches decides."""
    return next((rule.action for rule in rules if rule.matches(pod)), "Count")


def indexes(text: str | None) -> Indexes:
    """From a list such as 1,3-5."""
    ranges = re.findall(r"(\d{1,10})(?:-(\d{1,10}))?", text or "")
    return tuple((int(low), int(high or low)) for low, high in ranges)


def size(listed: Indexes) -> int:
    return sum(high - low + 1 for low, high in listed)
