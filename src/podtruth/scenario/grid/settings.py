"""The ways in which a workload, or what stands beside it, may be set up.

A kind as its manifest has it meets every event. Any other setting meets those that it bears on.
"""

from typing import Any, NamedTuple

from podtruth.kube.manifest.editing import stock
from podtruth.scenario.grid.events.words import ALL, LASTING, ROLLED

Spec = dict[str, Any]


class Setting(NamedTuple):
    name: str
    kinds: str
    meets: str  # the names of events; empty for all that are not special
    spec: Spec = {}  # for `apply`
    needs: str = ""  # a feature gate
    size: int = 2
    guard: Spec = {"minAvailable": 1}  # for its disruption budget
    service: Spec = {}
    pool: bool = False  # it has simulated nodes of its own, one for each pod
    volumes: bool = False  # which only simulated nodes are sure to have


def _rolling(field: str, **limits: int | str) -> Spec:
    return {field: {"rollingUpdate": limits}}


_SLOW = {"stop_seconds": 5}  # for longer than the allowed lag
_INDEXED = {"completionMode": "Indexed", "completions": 4}
_CLAIMS = {
    "volumeClaimTemplates": [
        {"metadata": {"name": "data", "labels": {"disk": "a"}}, "spec": stock("claim.yaml")["spec"]}
    ],
    "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete", "whenScaled": "Delete"},
}
_DETAILED = stock("replicaset.yaml")["spec"]["template"]["spec"]["containers"][0] | {
    "ports": [{"name": "web", "containerPort": 8080}],
    "resources": {
        "requests": {"cpu": "10m", "memory": "8Mi", "ephemeral-storage": "1Mi"},
        "limits": {"cpu": "500m", "memory": "64Mi"},
    },
}
_IGNORE_DISRUPTION = {
    "action": "Ignore",
    "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}],
}
_PORTS = [
    {"name": "named", "port": 80, "targetPort": "web"},
    {"name": "udp", "port": 53, "targetPort": 5353, "protocol": "UDP"},
    {"name": "absent", "port": 81, "targetPort": "absent"},
]


def _on_failure(action: str) -> Spec:
    rule = {"action": action, "onExitCodes": {"operator": "In", "values": [1]}}
    return {"podFailurePolicy": {"rules": [rule]}}


SETTINGS = (
    Setting("plain", f"{ALL} CronJob", ""),
    Setting("slow-stop", "ReplicaSet DaemonSet", "delete", _SLOW),
    Setting("slow-stop", "ReplicaSet StatefulSet", "remove-unready", _SLOW),
    Setting("slow-stop", "StatefulSet", "delete evict", _SLOW),
    Setting("slow-stop", "Job", "suspend", _SLOW),
    Setting("init", "ReplicaSet StatefulSet Job", "start-late", {"started": False}),
    Setting(
        "min-ready",
        LASTING.replace("ReplicationController", ""),
        "unready",
        {"minReadySeconds": 2},
        needs="StatefulSetMinReadySeconds",
    ),
    Setting("min-ready", "Deployment DaemonSet", "paced-update", {"minReadySeconds": 2}),
    # Budgets and Services. Three pods, so that a half must be rounded.
    Setting("budget-percent", "Deployment", "crowd", size=3, guard={"minAvailable": "50%"}),
    Setting(
        "budget-max-percent", "StatefulSet", "scale-up", size=3, guard={"maxUnavailable": "50%"}
    ),
    Setting("budget-max", "ReplicationController", "delete", guard={"maxUnavailable": 1}),
    Setting(
        "headless",
        "StatefulSet",
        "unready",
        {"serviceName": "front"},  # so that each pod is listed with its hostname
        guard={"minAvailable": 2},
        service={"clusterIP": "None"},
    ),
    Setting(
        "publish-all",
        "ReplicaSet",
        "unready force-delete scale-down",
        _SLOW,
        service={"publishNotReadyAddresses": True},
    ),
    Setting(
        "detailed",
        "ReplicaSet",
        "quota-everything",
        {"template": {"spec": {"containers": [_DETAILED]}}},
        service={"ports": _PORTS},
    ),
    Setting("short-history", ROLLED, "prune", {"revisionHistoryLimit": 1}, size=1),
    Setting("three", "Deployment DaemonSet", "update-unready", size=3),
    Setting("small", "ReplicaSet", "delete-empty", size=1),
    # Deployments
    Setting("short-deadline", "Deployment", "stalled-update", {"progressDeadlineSeconds": 1}),
    Setting("recreate", "Deployment", "update", {"strategy": {"type": "Recreate"}} | _SLOW),
    Setting(
        "percent",
        "Deployment",
        "stalled-update",
        _rolling("strategy", maxSurge=0, maxUnavailable="50%"),
        size=3,
    ),
    Setting(
        "surge-percent",
        "Deployment",
        "stalled-update",
        _rolling("strategy", maxSurge="50%", maxUnavailable=0) | {"revisionHistoryLimit": 0},
        size=3,
        guard={"maxUnavailable": 1},  # of the Deployment's size, which the surge does not raise
    ),
    # StatefulSets
    Setting(
        "parallel",
        "StatefulSet",
        "scale-to-zero stalled-update",
        {"podManagementPolicy": "Parallel", "revisionHistoryLimit": 0},
    ),
    # So the last pod is the unready one. Its budget can spare more pods than there are.
    Setting("small", "StatefulSet", "stalled-update", size=1, guard={"maxUnavailable": 3}),
    Setting("slow-ordered", "StatefulSet", "scale-to-zero", _SLOW),
    Setting("partition", "StatefulSet", "lower-partition", _rolling("updateStrategy", partition=1)),
    Setting(
        "slow-partition",
        "StatefulSet",
        "delete-unready-midway",
        _rolling("updateStrategy", partition=1) | _SLOW,
    ),
    Setting(
        "claims",
        "StatefulSet",
        "scale-up retention",
        _CLAIMS,
        needs="StatefulSetAutoDeletePVC",
        volumes=True,
    ),
    # DaemonSets
    Setting(
        "on-delete",
        "DaemonSet",
        "delete-outdated lose-refused",
        {"updateStrategy": {"type": "OnDelete"}},
    ),
    Setting("pool", "DaemonSet", "evicting-taint taint relabel-node join", pool=True),
    Setting("one-node", "DaemonSet", "fail-again", size=1, pool=True),
    Setting(
        "percent",
        "DaemonSet",
        "stalled-update",
        _rolling("updateStrategy", maxUnavailable="50%") | {"revisionHistoryLimit": 0},
        size=3,
        pool=True,
    ),
    Setting(
        "surge",
        "DaemonSet",
        "stalled-update update-unready",
        _rolling("updateStrategy", maxSurge=1, maxUnavailable=0),
        needs="DaemonSetUpdateSurge",
    ),
    Setting(
        "surge-min-ready",
        "DaemonSet",
        "update",
        _rolling("updateStrategy", maxSurge="100%", maxUnavailable=0) | {"minReadySeconds": 2},
        needs="DaemonSetUpdateSurge",
    ),
    # Jobs
    Setting("short", "Job", "finish", {"completions": 2, "ttlSecondsAfterFinished": 5}),
    Setting("queue", "Job", "finish", {"completions": None}),
    Setting("no-retry", "Job", "exceed", {"backoffLimit": 0} | _SLOW),
    Setting("one-retry", "Job", "fail-again", {"backoffLimit": 1}),
    Setting(
        "restarting",
        "Job",
        "crash-again",
        {"backoffLimit": 3, "template": {"spec": {"restartPolicy": "OnFailure"}}},
    ),
    Setting("indexed", "Job", "succeed delete surplus", _INDEXED, needs="IndexedJob"),
    Setting(
        "per-index",
        "Job",
        "fail-again",
        _INDEXED | {"backoffLimitPerIndex": 0, "maxFailedIndexes": 1},
        needs="JobBackoffLimitPerIndex",
    ),
    Setting(
        "index-retry",
        "Job",
        "fail-index",
        _INDEXED | {"backoffLimitPerIndex": 1},
        needs="JobBackoffLimitPerIndex",
        size=1,  # beside a ready pod, a known bug has the sync retried, which hides a lost timer
    ),
    Setting(
        "success-policy",
        "Job",
        "finish",
        _INDEXED | {"successPolicy": {"rules": [{"succeededCount": 2}]}},
        needs="JobSuccessPolicy",
    ),
    Setting(
        "success-among",
        "Job",
        "finish",
        _INDEXED | {"successPolicy": {"rules": [{"succeededIndexes": "0-2", "succeededCount": 2}]}},
        needs="JobSuccessPolicy",
    ),
    Setting("patient", "Job", "fail-then-succeed"),
    Setting(
        "index-policy",
        "Job",
        "fail-index",
        _INDEXED | {"backoffLimitPerIndex": 1} | _on_failure("FailIndex"),
        needs="JobBackoffLimitPerIndex",
    ),
    Setting(
        "disruptable",
        "Job",
        "evict",
        {"backoffLimit": 0, "podFailurePolicy": {"rules": [_IGNORE_DISRUPTION]}},
        needs="JobPodFailurePolicy",
    ),
    Setting("fail-fast", "Job", "exceed", _on_failure("FailJob"), needs="JobPodFailurePolicy"),
    Setting(
        "replace-failed",
        "Job",
        "delete",
        {"podReplacementPolicy": "Failed"} | _SLOW,
        needs="JobPodReplacementPolicy",
    ),
    # CronJobs
    Setting("replace", "CronJob", "tick-again", {"concurrencyPolicy": "Replace"}),
    Setting(
        "forbid", "CronJob", "tick-again", {"concurrencyPolicy": "Forbid", "timeZone": "Asia/Tokyo"}
    ),
    Setting(
        "keep-no-failure",
        "CronJob",
        "last-job-fails",
        {"failedJobsHistoryLimit": 0, "startingDeadlineSeconds": 30},
    ),
)
