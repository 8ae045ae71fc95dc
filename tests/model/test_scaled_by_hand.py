"""A ReplicaSet that somebody else scales up is no surge of its Deployment's."""

import pytest

from podtruth.model.keeping import Keeper
from podtruth.model.kinds import replicaset
from tests.rules.test_budget import fields, rolling_deployment

NOTE = {"f:metadata": {"f:annotations": {"f:deployment.kubernetes.io/desired-replicas": {}}}}
REPLICAS = {"f:spec": {"f:replicas": {}}}


@pytest.mark.parametrize(("scaler", "found"), [("manager", ["maxSurge"]), ("kubectl", [])])
def test_only_its_deployments_controller_is_held_to_max_surge(scaler, found):
    managed = [{"manager": "manager", "fieldsV1": NOTE}, {"manager": scaler, "fieldsV1": REPLICAS}]
    metadata = {"uid": "u", "name": "new", "resourceVersion": "1", "managedFields": managed}
    kept = replicaset.keep({"metadata": metadata, "spec": {}}, Keeper(b""))
    story = rolling_deployment(max_surge=1)
    story.spec("new", replicas=2, scaled_by_hand=kept.scaled_by_hand)
    assert fields(story) == found
