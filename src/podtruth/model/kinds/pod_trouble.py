"""Reading why a pod is not Ready out of its status."""

import re

from podtruth.history.objects import Trouble
from podtruth.history.selectors import Json, dig
from podtruth.model.keeping import Keeper, condition, epoch
from podtruth.model.kinds.event import quoted

CRASHING = "CrashLoopBackOff"
_ON_ITS_WAY = ("ContainerCreating", "PodInitializing")
# A container may crash this often as it starts, such as while its database is not up yet, and not
# be in a crash loop. This is podtruth's own choice. The kubelet's own word counts at once.
HARMLESS_RESTARTS = 2


def trouble(raw: Json, keeper: Keeper) -> Trouble | None:
    spec, status = raw["spec"], raw.get("status") or {}
    if not spec.get("nodeName"):
        said = condition(raw, "PodScheduled")
        reason = "SchedulingGated" if spec.get("schedulingGates") else _word(said.get("reason"))
        volumes = (dig(v, "persistentVolumeClaim", "claimName") for v in spec.get("volumes") or ())
        message, claims = quoted(said.get("message", ""), keeper), tuple(filter(None, volumes))
        return Trouble(reason, message, claims=claims) if reason else None
    containers = (
        *(status.get("initContainerStatuses") or ()),
        *(status.get("containerStatuses") or ()),
    )
    for one in containers:
        waiting = dig(one, "state", "waiting") or {}
        reason, message = _word(waiting.get("reason")), waiting.get("message", "")
        exit_ = dig(one, "state", "terminated") or dig(one, "lastState", "terminated") or {}
        # Between two back-offs it runs for a moment, and nothing says that it waits.
        restarts = one.get("restartCount", 0)
        down = not one.get("ready") and restarts > HARMLESS_RESTARTS and exit_.get("exitCode")
        if reason == CRASHING or down:
            how = f"{_word(exit_.get('reason')) or 'Error'}, exit code {exit_.get('exitCode')}"
            return Trouble(CRASHING, how if exit_ else "", one["name"])
        if reason and reason not in _ON_ITS_WAY:
            return Trouble(reason, quoted(message or one.get("image", ""), keeper), one["name"])
    if status.get("phase") != "Running":
        return None
    said = condition(raw, "Ready")
    return Trouble(
        "NotReady",
        said.get("message", "") if keeper.verbatim else "",
        since=epoch(said.get("lastTransitionTime")) or 0,
        patience=max(map(_probing, spec["containers"]), default=0),
    )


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
