"""A first definition of a custom kind, from what a history shows, for its user to correct."""

from collections import Counter
from typing import Any

import yaml

from podtruth.history.objects import Custom, Object, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import parsed_selector
from podtruth.model.custom.lookup import judged_as, recorded_kind
from podtruth.model.custom.phases import phases_of, pods_of
from podtruth.model.custom.words import Sense, sense_of

# So that a draft fits into one line of a report.
_MAX_FIELDS = 5
_MAX_WORDS = 5
_STATES = ("unready", "unavailable", "notready", "updated", "ready", "available", "running")


def offer_of_draft(owner: Life[Custom], replay: Replay) -> str:
    """The draft is YAML in one line, so that every report can carry it."""
    text = yaml.safe_dump(
        draft(owner, replay), default_flow_style=True, sort_keys=False, width=9999
    )
    return f"Save this draft in a file, correct it, and give it with --kinds: `{text.strip()}`"


def draft(owner: Life[Custom], replay: Replay) -> dict[str, Any]:
    name, _, group = owner.first.kind.partition(".")
    labels = tying_label(owner, replay)
    found: dict[str, Any] = {"group": group, "kind": name}
    found["pods"] = {"labels": labels} if labels else "owned"
    versions = [version for version in owner.state.values if version]
    counters = sorted({counter for version in versions for counter in version.counters})
    status: dict[str, Any] = {counter: _guess(counter) for counter in counters[:_MAX_FIELDS]}
    kind = recorded_kind(owner, replay)
    pods = pods_of(kind, owner, replay)
    for field, phase in phases_of(kind).items():
        words = [word for word in dict.fromkeys(v.words.get(field) for v in versions) if word]
        if words and not phase.condition:
            values: dict[str, Any] = dict.fromkeys(words[-_MAX_WORDS:], "any")
            # The word that it came to rest on with its pods ready is probably the one for that.
            up = pods.at(min(replay.end, owner.deleted) - 1e-7).all_ready
            last = versions[-1].words.get(field)
            for word in values:
                sense = sense_of(field, phase, word)
                if sense is Sense.UP or (up and word == last and sense is None):
                    values[word] = {"count": "ready", "atLeast": 1}
                elif sense is Sense.PENDING and word == last:
                    values[word] = {"count": "ready", "atMost": 0}
            status[field] = {"values": values}
    return found | ({"status": status} if status else {})


def _guess(counter: str) -> str:
    state = next((state for state in _STATES if state in counter.lower()), "existing")
    return "unready" if state in _STATES[:3] else state


def tying_label(owner: Life[Custom], replay: Replay) -> str:
    """For one that has no pods: the label by which pods that no resource owns bear its name."""
    if judged_as(owner, replay).pods(owner, replay):
        return ""
    votes = Counter(
        f"{key}={value.replace(owner.name, '{name}', 1)}"
        for pod in strays(owner, replay)
        for key, value in pod.last.labels.items()
        if f"-{owner.name}-" in f"-{value}-" and parsed_selector(f"{key}={value}")
        if not key.endswith(("-hash", "/pod-name"))
    )
    return min(
        votes, key=lambda text: (-votes[text], not text.endswith("={name}"), text), default=""
    )


def strays(owner: Life[Custom], replay: Replay) -> list[Life[Pod]]:
    """The pods of its namespace that have no custom resource above them."""
    return [pod for pod in replay.pods_beside(owner) if not _has_custom_owner(pod.first, replay)]


def _has_custom_owner(version: Object, replay: Replay, left: int = 4) -> bool:
    parent = version.parent
    if parent is None or "." in parent.key:
        return parent is not None
    above = replay.lives.get(parent.uid)
    return bool(above and left and _has_custom_owner(above.first, replay, left - 1))
