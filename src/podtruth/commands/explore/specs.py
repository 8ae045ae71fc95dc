"""The spec fields that a program may set, and the values that it draws for them."""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from podtruth.features import enabled
from podtruth.history.records import ClusterInfo
from podtruth.kube.manifest.editing import stock
from podtruth.providers.faults.spec import FaultSpec
from podtruth.providers.terms import Terms

Spec = dict[str, Any]

# Each kind's manifest has this name, which is also its pods' `app` label and the variable's name.
NAMES = {
    "StatefulSet": "web",
    "DaemonSet": "agent",
    "Deployment": "api",
    "ReplicaSet": "worker",
    "ReplicationController": "legacy",
    "Job": "batch",
}


class Target(NamedTuple):
    """What a program is about."""

    kind: str
    subject: str = ""  # in the user's manifest; empty for the one that podtruth ships
    scales: bool = True

    @property
    def custom(self) -> bool:
        return self.kind not in NAMES


class Scope(NamedTuple):
    """What the cluster offers and its owner allows."""

    cluster: ClusterInfo
    terms: Terms
    faults: tuple[FaultSpec, ...] = ()

    def has(self, gate: str) -> bool:
        return enabled(gate, self.cluster.controllers, self.cluster.feature_gates)

    def since(self, minor: int) -> bool:
        return self.cluster.controllers >= (1, minor)

    @property
    def own_nodes(self) -> bool:
        return self.terms.ours and self.cluster.nodes == "simulated"


class Setting(NamedTuple):
    kinds: str
    draw: Callable[[Random, Scope], Spec]
    mutable: bool = True
    offered: Callable[[Scope], bool] = lambda _: True


def _one(field: str, *values: Any) -> Callable[[Random, Scope], Spec]:
    return lambda random, _: {field: random.choice(values)}


def _rolling(field: str, other: str, *limits: Spec) -> Callable[[Random, Scope], Spec]:
    rolling = [{"type": "RollingUpdate", "rollingUpdate": limit} for limit in limits]
    return _one(field, {"type": other, "rollingUpdate": None}, *rolling)


def _stateful_strategy(random: Random, scope: Scope) -> Spec:
    limits: list[Spec] = [{"partition": n} for n in (0, 1, 2)]
    limits += [{"maxUnavailable": 2}] * scope.has("MaxUnavailableStatefulSet")
    return _rolling("updateStrategy", "OnDelete", *limits)(random, scope)


def _limits(*pairs: tuple[int | str, int | str]) -> list[Spec]:
    return [{"maxSurge": surge, "maxUnavailable": unavailable} for surge, unavailable in pairs]


def _daemon_strategy(random: Random, scope: Scope) -> Spec:
    limits: list[Spec] = [{"maxUnavailable": 2}]
    if scope.has("DaemonSetUpdateSurge"):
        limits = _limits((0, 2), (1, 0), ("100%", 0))
    return _rolling("updateStrategy", "OnDelete", *limits)(random, scope)


def _indexed(random: Random, scope: Scope) -> Spec:
    extras: list[Spec] = [{}]
    extras += [{"backoffLimitPerIndex": random.choice([0, 1])}] * scope.since(29)
    extras += [{"successPolicy": {"rules": [{"succeededCount": 1}]}}] * scope.since(31)
    return {"completionMode": "Indexed", "completions": random.randint(2, 4)} | random.choice(
        extras
    )


def _failure_policy(random: Random, _: Scope) -> Spec:
    rule = {"operator": "In", "values": [1]}
    rules = [{"action": random.choice(["Ignore", "FailJob", "Count"]), "onExitCodes": rule}]
    return {"podFailurePolicy": {"rules": rules}, "podReplacementPolicy": None}


def _claims(random: Random, _: Scope) -> Spec:
    policy = {when: random.choice(["Delete", "Retain"]) for when in ("whenDeleted", "whenScaled")}
    claim = {"metadata": {"name": "data"}, "spec": stock("claim.yaml")["spec"]}
    return {"volumeClaimTemplates": [claim], "persistentVolumeClaimRetentionPolicy": policy}


_MIN_READY = _one("minReadySeconds", 2, 7, 7, 10)
_DEPLOYMENT_LIMITS = _limits((1, 0), (0, 1), (2, 2), ("50%", "50%"))

SETTINGS = (
    Setting("DaemonSet Deployment ReplicaSet ReplicationController", _MIN_READY),
    Setting("StatefulSet", _MIN_READY, offered=lambda s: s.has("StatefulSetMinReadySeconds")),
    Setting("StatefulSet", _one("podManagementPolicy", "Parallel"), mutable=False),
    Setting("StatefulSet", _stateful_strategy),
    Setting(
        "StatefulSet",
        _one("ordinals", {"start": 1}, {"start": 2}),
        offered=lambda scope: scope.has("StatefulSetStartOrdinal"),
    ),
    Setting(
        "StatefulSet",
        _claims,
        mutable=False,
        offered=lambda scope: scope.own_nodes and scope.has("StatefulSetAutoDeletePVC"),
    ),
    Setting("DaemonSet", _daemon_strategy),
    Setting("Deployment", _rolling("strategy", "Recreate", *_DEPLOYMENT_LIMITS)),
    Setting("Deployment", _one("progressDeadlineSeconds", 12)),
    Setting("StatefulSet DaemonSet Deployment", _one("revisionHistoryLimit", 0, 1), mutable=False),
    Setting("Job", _one("completions", None, 1, 2, 5), mutable=False),
    Setting("Job", _indexed, mutable=False, offered=lambda scope: scope.has("IndexedJob")),
    Setting("Job", _one("backoffLimit", 0, 1, 2)),
    Setting("Job", _one("activeDeadlineSeconds", 6, 15)),
    Setting(
        "Job",
        _one("podReplacementPolicy", "Failed"),
        mutable=False,
        offered=lambda scope: scope.has("JobPodReplacementPolicy"),
    ),
    Setting("Job", _failure_policy, mutable=False, offered=lambda scope: scope.since(26)),
)


def settings_of(kind: str, scope: Scope) -> list[Setting]:
    return [s for s in SETTINGS if kind in s.kinds.split() and s.offered(scope)]


def disruption_limit(random: Random) -> Spec:
    field = random.choice(["minAvailable", "maxUnavailable"])
    return {"minAvailable": None, "maxUnavailable": None, field: random.choice([0, 1, 2, "50%"])}
