"""No revision without a change of template, and claims that follow their policy."""

import pytest

from podtruth.history import objects as o
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story, daemon_set, healthy_replica_set, honest, stateful_set


def rolled(kind):
    story = Story(passive=True)
    if kind == "d":
        story.workload(Deployment, "d", replicas=2)
        return healthy_replica_set(story, owner="d"), ReplicaSet
    return (stateful_set if kind == "web" else daemon_set)(story, 2), o.ControllerRevision


@pytest.mark.parametrize("kind", ["d", "web", "ds"])
@pytest.mark.parametrize(("t", "template", "found"), [(9, "t1", 1), (9, "t2", 0), (2, "t1", 0)])
def test_a_second_revision_of_one_template_is_found(kind, t, template, found):
    story, record = rolled(kind)
    story.at(t).new(record, "again", kind, template=template)
    assert len(story.findings(20, "revision")) == found


def with_claim(policy, *, owned):
    story = stateful_set(
        Story(passive=True), 1, claims=("data",), deletes_claims=policy, replicas=2
    )
    story.pod("web-1", "web", revision="r1")
    story.new(o.PersistentVolumeClaim, "data-web-1", "web" if owned else None)
    story.ready("web-1")
    return honest(story, "web")


@pytest.mark.parametrize("deletes", [True, False])
@pytest.mark.parametrize("owned", [True, False])
def test_a_set_owns_its_claims_only_if_it_deletes_them(deletes, owned):
    story = with_claim(("whenDeleted",) * deletes, owned=owned)
    assert [f.field for f in story.findings(20, "retention")] == ["whenDeleted"] * (
        deletes != owned
    )


@pytest.mark.parametrize("deletes", [True, False])
@pytest.mark.parametrize("owned", [True, False])
def test_a_claim_goes_with_a_scale_down_only_if_it_is_to(deletes, owned):
    story = with_claim(("whenScaled",) * deletes, owned=False)
    story.at(10).spec("web", replicas=1)
    if owned:
        story.change("data-web-1", owners=(o.Owner("Pod", "web-1", story.objects["web-1"].uid),))
    story.terminate("web-1")
    story.remove("web-1")
    assert [f.field for f in story.findings(20, "retention")] == ["whenScaled"] * (deletes != owned)
