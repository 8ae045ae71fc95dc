"""The words in which operators usually say how a resource is doing, and where they put them."""

import re
from enum import Enum, auto

from podtruth.model.fields import Phase

# By convention, each of these is True only while the resource is up.
UP_CONDITIONS = ("Ready", "Available", "Running")
# What a history may keep of a phase. With no digit and no space, it is no token and no sentence.
WORD = re.compile(r"[A-Za-z][A-Za-z_-]{0,31}")
_BATCH = re.compile(r".*(Job|Run|Task|Workflow|Backup|Restore|Build)")


class Sense(Enum):
    UP = auto()  # it has a ready pod
    PENDING = auto()  # as of a pod: what it needs is not running yet
    WAITING = auto()  # it is not up, and may be waiting for anything
    DONE = auto()
    FAILED = auto()


_SENSES = {
    word: sense
    for sense, words in {
        Sense.UP: "running ready available",
        Sense.PENDING: "pending",
        Sense.WAITING: "created creating starting initializing provisioning deploying progressing "
        "reconciling updating upgrading scaling restarting waiting notready unavailable unhealthy "
        "degraded paused",
        Sense.DONE: "succeeded successful complete completed finished",
        Sense.FAILED: "failed failure error aborted",
    }.items()
    for word in words.split()
}
# These say nothing exact about pods. They only tell `podtruth status` whether the work is done.
_OTHER_CONDITIONS = {
    ("Complete", "True"): Sense.DONE,
    ("Succeeded", "True"): Sense.DONE,
    ("Failed", "True"): Sense.FAILED,
    ("Stalled", "True"): Sense.FAILED,
    ("Reconciling", "True"): Sense.WAITING,
    ("Reconciled", "False"): Sense.WAITING,
}
OTHER_CONDITIONS = tuple(name for name, _ in _OTHER_CONDITIONS)


def usual_phases(kind_name: str) -> dict[str, Phase]:
    """A DaskJob's `jobStatus` is about the whole of it. Its `backupStatus` would not be."""
    noun = "".join(re.findall(r"[A-Z][a-z]+", kind_name)[-1:]).lower()
    own = [f"{noun}{ending}" for ending in ("Phase", "State", "Status")]
    fields = {name: Phase() for name in ("phase", "state", "status", *own)}
    return fields | {name: Phase(condition=True) for name in UP_CONDITIONS}


def sense_of(name: str, phase: Phase, word: str) -> Sense | None:
    """What a field's value means by convention, if anything."""
    if not phase.condition:
        return _SENSES.get(re.sub("[_-]", "", word).lower())
    if name not in UP_CONDITIONS or not word:
        return None
    return Sense.UP if word.lower() == "true" else Sense.WAITING


def sense_of_other(condition: str, word: str) -> Sense | None:
    return _OTHER_CONDITIONS.get((condition, word))


def is_named_as_scheduled(kind_name: str) -> bool:
    return "Cron" in kind_name or "Schedule" in kind_name


def is_named_as_batch(kind_name: str) -> bool:
    return bool(_BATCH.fullmatch(kind_name)) and not is_named_as_scheduled(kind_name)
