"""A ReplicationController is a ReplicaSet with a plainer selector."""

import msgspec
from msgspec.structs import replace

from podtruth.history.selectors import Json, equalities
from podtruth.kinds import replicaset
from podtruth.truth.keeping import Keeper
from podtruth.truth.kind import Canary, Kind


class ReplicationController(replicaset.ReplicaSet, frozen=True, kw_only=True):
    pass


def _keep(raw: Json, keeper: Keeper) -> ReplicationController:
    kept = ReplicationController(**msgspec.structs.asdict(replicaset.keep(raw, keeper)))
    return replace(kept, selector=equalities(raw["spec"].get("selector")))


KIND = Kind(
    record=ReplicationController,
    keep=_keep,
    about="As for a ReplicaSet.",
    fields={k: v for k, v in replicaset.KIND.fields.items() if k != "terminatingReplicas"},
    truth=replicaset.truth,
    owes=replicaset.owes,
    goal=replicaset.goal,
    canary=Canary(),
)
