"""What a pod's imaginary containers do, and when. Pure: no clock and no requests."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from podtruth.history.marks import COMMAND, HOLD_START, STOP_SECONDS
from podtruth.history.selectors import Json

START_SECONDS = 0.25
RESTART_SECONDS = 1.0
MIN_STOP_SECONDS = 0.1
KILLED = 137


class Exit(NamedTuple):
    code: int
    started: float
    finished: float


@dataclass(frozen=True, kw_only=True)
class Life:
    """What a kubelet would learn from its container runtime."""

    # new: nothing to report yet. crashed: the first container is down. ended: by itself, for good.
    # stopped: because the pod was deleted. rejected: by the kubelet's admission, so it never ran.
    stage: Literal["new", "held", "running", "crashed", "ended", "stopped", "rejected"] = "new"
    bound: float
    started: float | None = None
    restarted: float | None = None  # only the first container ever restarts
    restarts: int = 0
    crash: Exit | None = None
    earlier_crash: Exit | None = None
    end: Exit | None = None
    deleted: float | None = None
    unready: bool = False  # its readiness probe fails
    obeyed: str = ""
    pending: tuple[str, float] = ("", 0)  # a command with a delay, and when that ends


class Step(NamedTuple):
    life: Life
    wake: float | None = None  # when to ask again, if the pod does not change before then


def advance(life: Life, pod: Json, now: float, *, admits: bool = True) -> Step:
    """At most one transition, so that each gets a status of its own."""
    annotations = pod["metadata"].get("annotations") or {}
    command = annotations.get(COMMAND, "")
    if life.stage in ("ended", "stopped", "rejected"):
        return Step(life)
    if pod["metadata"].get("deletionTimestamp"):
        return _terminate(life, pod, command, now)
    if life.stage == "running":
        return _obey(life, pod, command, now)
    if life.stage == "crashed" and life.crash:
        if now < (due := life.crash.finished + RESTART_SECONDS):
            return Step(life, due)
        return Step(replace(life, stage="running", restarted=now, restarts=life.restarts + 1), now)
    if now < (due := life.bound + START_SECONDS):
        return Step(life, due)
    if life.stage == "new" and not admits:
        return Step(replace(life, stage="rejected", end=Exit(1, now, now)))
    # Any command releases the hold, since it may have overwritten a `start` that we never saw.
    if annotations.get(HOLD_START) == "true" and not command:
        return Step(replace(life, stage="held"))
    return Step(replace(life, stage="running", started=now), now)


def _obey(life: Life, pod: Json, command: str, now: float) -> Step:
    if command == life.obeyed:
        return Step(life)
    if (delay := "".join(command.split("/")[2:3])[:6]).isdecimal():
        if life.pending[0] != command:
            life = replace(life, pending=(command, now + int(delay)))
        if now < life.pending[1]:
            return Step(life, life.pending[1])
    life = replace(life, obeyed=command)
    verb = command.partition("/")[0]
    if verb in ("ready", "unready"):
        return Step(replace(life, unready=verb == "unready"))
    if verb == "crash" and pod["spec"].get("restartPolicy") != "Never":
        crash = Exit(1, life.restarted or life.started or now, now)
        crashed = replace(life, stage="crashed", crash=crash, earlier_crash=life.crash)
        return Step(crashed, now + RESTART_SECONDS)
    if verb in ("crash", "fail", "succeed"):
        end = Exit(0 if verb == "succeed" else 1, life.started or now, now)
        return Step(replace(life, stage="ended", end=end))
    return Step(life)


def _terminate(life: Life, pod: Json, command: str, now: float) -> Step:
    deleted = now if life.deleted is None else life.deleted
    life = replace(life, deleted=deleted)
    grace = pod["metadata"].get("deletionGracePeriodSeconds", 0)
    wanted = _stop_seconds(pod) if life.started is not None else 0
    due = deleted + max(MIN_STOP_SECONDS, min(wanted, grace))
    if now < due:
        # A container can still exit while it is being stopped, but nothing restarts it.
        if life.stage == "running":
            life = _obey(life, pod, command, now).life
        return Step(life, due)
    code = KILLED if life.started is None or wanted > grace else 0
    return Step(replace(life, stage="stopped", end=Exit(code, life.started or now, now)))


def _stop_seconds(pod: Json) -> float:
    try:
        return max(0.0, float(pod["metadata"]["annotations"][STOP_SECONDS]))
    except (KeyError, ValueError):
        return 0.0
