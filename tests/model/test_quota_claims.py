"""From 1.35 on, a quota can charge ResourceClaims to an extended resource."""

import pytest
from msgspec.structs import replace

from podtruth.history import objects as o
from podtruth.history.records import Unwatched
from podtruth.model.keeping import Keeper
from podtruth.model.kinds.resourceclaim import CLAIMS, GATE, DeviceClass, ResourceClaim
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.story import Story

GPU = "requests.example.com/gpu"
FIELD = f"used.{GPU}"


def cluster(version="1.36.2", gates=None, resource="example.com/gpu", **claim):
    """A pod asks for one device by name, and a claim for two of a class."""
    story = Story(version)
    info = replace(story.header.cluster, feature_gates=gates or {})
    story.header = replace(story.header, cluster=info)
    story.new(DeviceClass, "gpu", resource=resource)
    story.new(ResourceClaim, "two", **{"devices": {"gpu": 2, "other": 4}} | claim)
    story.pod("p", None, cost=o.Cost(((GPU, 1000),), scopes=(("NotTerminating", ""),)))
    return story


def accepted(make, field=FIELD, sees_claims=True, **quota):
    """The values from 0 to 5 that pass, and whether the result says what it could not judge."""
    values = []
    for value in range(6):
        story = make().at(30)
        story.new(ResourceQuota, "cap", status={field: value}, sees_claims=sees_claims, **quota)
        result = story.judge(60)
        assert result.verdict in ("pass", "fail")
        if result.verdict == "pass":
            values.append(value)
    return values, any("ResourceClaims may add" in one.reason for one in result.not_judged)


@pytest.mark.parametrize(
    ("setting", "right"),
    [
        ({}, [3]),
        ({"version": "1.35.0", "gates": {GATE: True}}, [3]),
        ({"version": "1.35.0"}, [1]),
        ({"version": "1.34.3", "gates": {GATE: True}}, [1]),
        ({"gates": {GATE: False}}, [1]),
        ({"resource": "example.com/other"}, [1]),
        ({"namespace": "elsewhere"}, [1]),
        ({"for_a_pod": True}, [1, 2, 3]),
    ],
    ids=str,
)
def test_claims_are_added_only_where_they_are_charged(setting, right):
    assert accepted(lambda: cluster(**setting)) == (right, False)


def test_a_deleted_claim_is_charged_no_more():
    story = cluster()
    story.new(ResourceQuota, "cap", status={FIELD: 3}, sees_claims=True)
    story.at(10).remove("two")
    assert story.judge(60).verdict == "fail"
    story.status("cap", **{FIELD: 1})
    assert story.judge(60).verdict == "pass"


def test_a_class_that_loses_the_name_leaves_its_claims_in_doubt():
    def renamed():
        story = cluster()
        story.change("gpu", resource="")
        return story

    assert accepted(renamed) == ([1, 2, 3], False)


def test_without_the_claims_only_too_low_a_value_is_found():
    def forbidden():
        story = cluster()
        story.add(Unwatched(0.9, "ResourceClaim", False, "forbidden"))
        return story

    assert accepted(cluster, sees_claims=False) == ([1, 2, 3, 4, 5], True)
    assert accepted(forbidden) == ([1, 2, 3, 4, 5], True)


def test_what_no_claim_is_charged_to_is_exact_without_the_claims():
    scoped = {"scopes": (o.Requirement("NotTerminating", "Exists"),)}
    assert accepted(cluster, sees_claims=False, **scoped) == ([1], False)
    assert accepted(lambda: cluster("1.34.3"), sees_claims=False) == ([1], False)
    assert accepted(cluster, "used.count/pods", sees_claims=False) == ([1], False)


def test_a_claim_is_charged_for_its_worst_case():
    def asks(name, count=None):
        mode = {"allocationMode": "ExactCount", "count": count} if count else {}
        return {"deviceClassName": name, "allocationMode": "All"} | mode

    requests = [
        {"exactly": asks("gpu", 2)},
        {"exactly": asks("nic")},
        {"firstAvailable": [asks("gpu", 1), asks("gpu", 3), asks("tpu", 4)]},
    ]
    meta = {"uid": "u", "name": "c", "resourceVersion": "1"}
    claim = CLAIMS.resource.keep(
        {"metadata": meta, "spec": {"devices": {"requests": requests}}}, Keeper(b"")
    )
    assert claim.devices == {"gpu": 5, "nic": 32, "tpu": 4}
