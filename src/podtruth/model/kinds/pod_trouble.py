"""Reading why a pod is not Ready, or may not stay so, out of its status."""

import re

from podtruth.history.objects import Crash, Trouble
from podtruth.history.selectors import Json, dig
from podtruth.model.keeping import Keeper, condition, epoch
from podtruth.model.kinds.event import quoted

CRASHING = "CrashLoopBackOff"
# These reasons are podtruth's own, for states that Kubernetes has no word for.
NOT_READY = "NotReady"  # it runs
RESTARTED = "Restarted"  # it is Ready, but a container has crashed before
MOUNTED = "Mounted"  # it is still starting, and has its volumes
UNSCHEDULED = "Unscheduled"  # it has claims, and no word from a scheduler
NOMINATED = "Nominated"  # the scheduler is making room for it; the message is the node
_ON_ITS_WAY = ("ContainerCreating", "PodInitializing")
# The kubelet forgets a container's crashes once it has run for this long: twice the default
# MaxContainerBackOff, in pkg/kubelet/kubelet.go.
STABLE_SECONDS = 600.0


def trouble(raw: Json, keeper: Keeper) -> Trouble | None:
    spec, status = raw["spec"], raw.get("status") or {}
    if condition(raw, "Ready").get("status") == "True":
        crash = _crash(raw) if keeper.verbatim else None
        return Trouble(RESTARTED, crash=crash) if crash else None
    if not spec.get("nodeName"):
        return _unscheduled(raw, keeper)
    if status.get("phase") == "Failed" and (reason := _word(status.get("reason"))):
        return Trouble(reason, quoted(status.get("message", ""), keeper))
    containers = (
        *(status.get("initContainerStatuses") or ()),
        *(status.get("containerStatuses") or ()),
    )
    for one in containers:
        waiting = dig(one, "state", "waiting") or {}
        reason, message = _word(waiting.get("reason")), waiting.get("message", "")
        if reason == CRASHING:
            return Trouble(CRASHING, _how(_last_exit(one)), one["name"])
        if reason and reason not in _ON_ITS_WAY:
            return Trouble(reason, quoted(message or one.get("image", ""), keeper), one["name"])
    if status.get("phase") == "Running":
        said = condition(raw, "Ready")
        return Trouble(
            NOT_READY,
            said.get("message", "") if keeper.verbatim else "",
            since=epoch(said.get("lastTransitionTime")) or 0,
            patience=max(map(_probing, spec["containers"]), default=0),
            crash=_crash(raw),
        )
    # The kubelet makes a pod's sandbox, and starts its containers, only after it has mounted all.
    has_sandbox = condition(raw, "PodReadyToStartContainers").get("status") == "True"
    has_run = any(dig(one, "state", "running") or _last_exit(one) for one in containers)
    if status.get("phase") == "Pending" and (has_run or (has_sandbox and keeper.verbatim)):
        return Trouble(MOUNTED, crash=_crash(raw))
    return None


def _unscheduled(raw: Json, keeper: Keeper) -> Trouble | None:
    spec, said = raw["spec"], condition(raw, "PodScheduled")
    claims = tuple(filter(None, (_claim(raw, volume) for volume in spec.get("volumes") or ())))
    if spec.get("schedulingGates"):
        gates = ", ".join(gate["name"] for gate in spec["schedulingGates"])
        return Trouble("SchedulingGated", gates if keeper.verbatim else "")
    if not (reason := _word(said.get("reason"))):
        return Trouble(UNSCHEDULED, claims=claims) if claims else None
    if node := dig(raw, "status", "nominatedNodeName"):
        return Trouble(NOMINATED, node)
    return Trouble(reason, quoted(said.get("message", ""), keeper), claims=claims)


def _claim(raw: Json, volume: Json) -> str | None:
    if "ephemeral" in volume:
        return f"{raw['metadata']['name']}-{volume['name']}"
    name: str | None = dig(volume, "persistentVolumeClaim", "claimName")
    return name


def _crash(raw: Json) -> Crash | None:
    """Of the containers whose last run was short, the one that has been restarted most."""
    spec, status = raw["spec"], raw.get("status") or {}
    sidecars = {c["name"] for c in spec.get("initContainers") or () if c.get("restartPolicy")}
    stays = spec.get("restartPolicy", "Always") == "Always"
    # With each, whether it is meant to run for ever, so that even exit code 0 is a crash.
    containers = [(one, stays) for one in status.get("containerStatuses") or ()]
    containers += [(c, c["name"] in sidecars) for c in status.get("initContainerStatuses") or ()]
    crashes = []
    for one, for_ever in containers:
        exit_, restarts = _last_exit(one), one.get("restartCount", 0)
        if not (restarts and exit_ and (for_ever or exit_.get("exitCode"))):
            continue
        started, ended = epoch(exit_.get("startedAt")), epoch(exit_.get("finishedAt"))
        ran = ended - started if started and ended else 0
        if ran < STABLE_SECONDS:
            back = epoch(dig(one, "state", "running", "startedAt")) or ended or 0
            crashes.append(Crash(one["name"], restarts, _how(exit_), ran, back))
    # One that crashed often long ago must not hide one that crashes now.
    latest = max((crash.back for crash in crashes), default=0)
    recent = (crash for crash in crashes if latest - crash.back < STABLE_SECONDS)
    return max(recent, key=lambda crash: crash.restarts, default=None)


def _last_exit(container: Json) -> Json:
    return dig(container, "state", "terminated") or dig(container, "lastState", "terminated") or {}


def _how(exit_: Json) -> str:
    if not exit_:
        return ""
    return f"{_word(exit_.get('reason')) or 'Error'}, exit code {exit_.get('exitCode')}"


def _word(reason: str | None) -> str:
    return reason if reason and re.fullmatch("[A-Z][A-Za-z]{0,60}", reason) else ""


def _probing(container: Json) -> float:
    probes = filter(None, map(container.get, ("startupProbe", "readinessProbe")))
    return float(
        sum(
            p.get("initialDelaySeconds", 0)
            + p.get("failureThreshold", 3) * p.get("periodSeconds", 10)
            for p in probes
        )
    )
