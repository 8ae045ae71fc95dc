"""What a workload says of itself. With no pods to check it by, it is quoted, never believed."""

from collections.abc import Iterator

from podtruth.history.selectors import Json
from podtruth.text import one_line

_CONDITIONS = {
    ("Failed", "True"): "it has failed",
    ("FailureTarget", "True"): "it is about to fail",
    ("Complete", "True"): "it has completed",
    ("ReplicaFailure", "True"): "the API server refused its pods",
    ("Progressing", "False"): "it does not progress",
    ("Available", "False"): "it is not available",
}


def own_account(raw: Json) -> str:
    said = list(_said(raw))
    return f"by its own spec and status, {'; '.join(said)}" if said else ""


def _said(raw: Json) -> Iterator[str]:
    spec, status = (
        part if isinstance(part := raw.get(k), dict) else {} for k in ("spec", "status")
    )
    if spec.get("paused") is True or spec.get("suspend") is True:
        yield "it is paused" if spec.get("paused") else "it is paused by spec.suspend"
    conditions = status.get("conditions")
    conditions = (
        [c for c in conditions if isinstance(c, dict)] if isinstance(conditions, list) else []
    )
    by_state = {(str(c.get("type")), str(c.get("status"))): c for c in conditions}
    if ("Failed", "True") in by_state:
        by_state.pop(("FailureTarget", "True"), None)
    for state, text in _CONDITIONS.items():
        if condition := by_state.get(state):
            reason = one_line(str(condition.get("reason") or ""), 60)
            if reason == "ProgressDeadlineExceeded":
                text = "its rollout is past its deadline"
            # Only a refusal's message adds to its reason, and only a built-in kind's is redacted.
            if state[0] == "ReplicaFailure" and "." not in raw["apiVersion"]:
                reason = ": ".join(filter(None, (reason, str(condition.get("message") or ""))))
            yield f"{text} ({reason})" if reason else text
    wanted = status.get("desiredNumberScheduled", spec.get("replicas"))
    ready = status.get("numberReady", status.get("readyReplicas", 0))
    if type(wanted) is int and type(ready) is int and "." not in raw["apiVersion"]:
        yield f"{ready} of {wanted} pods are ready"
