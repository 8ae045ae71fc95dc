"""The status that a kubelet would report for a pod. Pure: no clock and no requests."""

from hashlib import sha256

from podtruth.history.selectors import Json
from podtruth.providers.simulated.lifecycle import Exit, Life
from podtruth.providers.simulated.timestamps import timestamp
from podtruth.versions import Version

TERMINAL = ("Succeeded", "Failed")
DELETED_PODS_END_SINCE = Version(1, 27)
SANDBOX_CONDITION_SINCE = Version(1, 29)
RESIZE_SINCE = Version(1, 33)


def status_patch(pod: Json, life: Life, now: float, version: Version) -> Json | None:
    """A strategic merge patch for the pod's status, or None if that says all this already."""
    current = pod.get("status") or {}
    if life.stage == "new" or current.get("phase") in TERMINAL:
        return None
    if life.stage == "rejected":  # a kubelet says nothing of containers that it never made
        return {"phase": "Failed", "reason": "SysctlForbidden", "startTime": timestamp(now)}
    spec = pod["spec"]
    phase = _phase(life, version)
    containers = [
        _container(pod, container, life, first=index == 0)
        for index, container in enumerate(spec["containers"])
    ]
    if version >= RESIZE_SINCE and life.started is not None:
        # The API server takes a resize only for a container whose kubelet reports what it holds.
        for status, container in zip(containers, spec["containers"], strict=True):
            if resources := container.get("resources"):
                status["resources"] = resources
    wanted: Json = {
        "phase": phase,
        "startTime": current.get("startTime") or timestamp(life.bound),
        "containerStatuses": containers,
    }
    if life.started is not None and not current.get("podIP"):
        address = ".".join(map(str, (10, *sha256(pod["metadata"]["uid"].encode()).digest()[:3])))
        wanted |= {"podIP": address, "podIPs": [{"ip": address}]}
    if spec.get("initContainers"):
        wanted["initContainerStatuses"] = [_init(pod, c, life) for c in spec["initContainers"]]
    patch = {key: value for key, value in wanted.items() if not _says(current.get(key), value)}

    known = {condition["type"]: condition for condition in current.get("conditions") or ()}
    for kind, reason in _objections(pod, known, life, phase, version).items():
        condition = {"type": kind, "status": "False" if reason else "True", "reason": reason}
        before = known.get(kind, {})
        if before.get("status") != condition["status"]:
            condition["lastTransitionTime"] = timestamp(now)
        if not _says(before, condition):
            patch.setdefault("conditions", []).append(condition)
    return patch or None


def _phase(life: Life, version: Version) -> str:
    if life.end and (life.stage == "ended" or version >= DELETED_PODS_END_SINCE):
        return "Failed" if life.end.code or _down_since_crash(life) else "Succeeded"
    return "Pending" if life.started is None else "Running"


def _objections(
    pod: Json, known: dict[str, Json], life: Life, phase: str, version: Version
) -> dict[str, str | None]:
    """Each of the kubelet's conditions, with the reason why it is false, or None if it is true."""
    containers = None
    if life.stage != "running" or life.unready:
        ended = {"Succeeded": "PodCompleted", "Failed": "PodFailed"}
        containers = ended.get(phase, "ContainersNotReady")
    gates_open = all(
        known.get(gate["conditionType"], {}).get("status") == "True"
        for gate in pod["spec"].get("readinessGates") or ()
    )
    initializing = life.started is None and pod["spec"].get("initContainers")
    objections = {
        "PodScheduled": None,
        "Initialized": "ContainersNotInitialized" if initializing else None,
        "ContainersReady": containers,
        "Ready": containers or (None if gates_open else "ReadinessGatesNotReady"),
    }
    if version >= SANDBOX_CONDITION_SINCE:
        has_sandbox = life.stage in ("running", "crashed")
        objections["PodReadyToStartContainers"] = None if has_sandbox else "PodSandboxNotReady"
    return objections


def _container(pod: Json, container: Json, life: Life, *, first: bool) -> Json:
    status: Json = {
        "name": container["name"],
        "image": container.get("image", ""),
        "imageID": "",
        "restartCount": life.restarts if first else 0,
        "ready": False,
        "started": False,
    }
    if life.started is None:
        return status | {"state": {"waiting": {"reason": "ContainerCreating"}}}
    status["containerID"] = (
        f"simulated://{pod['metadata']['uid']}-{container['name']}-{status['restartCount']}"
    )
    started = (life.restarted if first else None) or life.started
    ended = life.end._replace(started=started) if life.end else None
    previous = life.crash if first else None
    if first and _down_since_crash(life):
        ended, previous = life.crash, life.earlier_crash
    if previous:
        status["lastState"] = _terminated(previous)
    if ended:
        return status | {"state": _terminated(ended)}
    running = {"running": {"startedAt": timestamp(started)}}
    return status | {"state": running, "ready": not (first and life.unready), "started": True}


def _init(pod: Json, container: Json, life: Life) -> Json:
    status = _container(pod, container, life, first=False)
    is_sidecar = container.get("restartPolicy") == "Always"
    if is_sidecar or life.started is None:
        return status
    completed = _terminated(Exit(0, life.started, life.started))
    return status | {"state": completed, "ready": True, "started": False}


def _down_since_crash(life: Life) -> bool:
    return life.crash is not None and life.crash.started == (life.restarted or life.started)


def _terminated(ended: Exit) -> Json:
    return {
        "terminated": {
            "exitCode": ended.code,
            "reason": "Error" if ended.code else "Completed",
            "startedAt": timestamp(ended.started),
            "finishedAt": timestamp(ended.finished),
        }
    }


def _says(actual: object, wanted: object) -> bool:
    """Equality, but for the fields that the API server fills in by itself."""
    if isinstance(actual, dict) and isinstance(wanted, dict):
        return all(_says(actual.get(key), value) for key, value in wanted.items())
    if isinstance(actual, list) and isinstance(wanted, list):
        return len(actual) == len(wanted) and all(map(_says, actual, wanted))
    return actual == wanted
