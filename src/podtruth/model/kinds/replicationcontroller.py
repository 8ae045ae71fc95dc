"""A ReplicationController is a ReplicaSet with a plainer selector."""

import msgspec
from msgspec.structs import replace

from podtruth.history.selectors import Json, equalities
from podtruth.model.controller import Canary, ControllerModel
from podtruth.model.keeping import Keeper
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds import replicaset
from podtruth.model.pods import creating


class ReplicationController(replicaset.ReplicaSet, frozen=True, kw_only=True):
    pass


def _keep(raw: Json, keeper: Keeper) -> ReplicationController:
    kept = ReplicationController(**msgspec.structs.asdict(replicaset.keep(raw, keeper)))
    return replace(kept, selector=equalities(raw["spec"].get("selector")))


KIND = KindModel(
    ResourceModel(record=ReplicationController, keep=_keep),
    StatusModel(
        about="As for a ReplicaSet.",
        fields={
            k: v for k, v in replicaset.KIND.status.fields.items() if k != "terminatingReplicas"
        },
        truth=replicaset.truth,
    ),
    ControllerModel(
        makes_pods=True,
        creating=creating,
        owes=replicaset.owes,
        goal=replicaset.goal,
        canary=Canary(),
    ),
)
