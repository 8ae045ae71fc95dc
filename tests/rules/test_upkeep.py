"""The rules about owners that do not exist, what is pruned or scaled down first, and homes."""

from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.kinds.service.record import Subset
from tests import derived
from tests.rules.test_jobs import job
from tests.story import Story, counted, daemon_set, healthy_replica_set, honest, old_pod, revision
from tests.tolerances.tables import outcome, table


def dangling(after, name="rs", uid="other", kind="ReplicaSet", beside=False):
    story = healthy_replica_set(Story()).at(10)
    true = o.Owner("ReplicaSet", "rs", story.objects["rs"].uid, group="apps")
    reference = o.Owner(kind, name, uid or true.uid, group="apps")
    story.new(o.Pod, "stray", labels={}, owners=(reference, *[true] * beside))
    story.at(10 + after)
    story.change("stray", owners=(true,)) if beside else story.remove("stray")
    return story.judge(40)


def spared(after):
    story = healthy_replica_set(Story(), pods=1)
    story.new(
        o.Pod, "aside", labels={}, owners=(o.Owner("ReplicaSet", "rs", story.objects["rs"].uid),)
    )
    story.at(10).terminate("rs", finalizers=("foregroundDeletion",))
    story.terminate("p0")
    story.status("rs", **counted(0))
    story.at(10 + after).remove("aside")
    story.remove("p0")
    story.remove("rs")
    return story.judge(40)


@table(
    (dangling, 8.9, "pass"),
    (dangling, 9.1, "fail dangling-owner"),
    (dangling, 9.1, "misnamed", "", "fail dangling-owner"),
    (dangling, 20, "rs", "", "pass"),
    (dangling, 20, "web", "other", "StatefulSet", "pass"),  # nothing shows that those are recorded
    (dangling, 8.9, "rs", "other", "ReplicaSet", True, "pass"),
    (dangling, 9.1, "rs", "other", "ReplicaSet", True, "fail dangling-owner"),
    (spared, 8.9, "pass"),
    (spared, 9.1, "fail cascade"),
)
def test_the_collector(story, arguments, expected):
    assert outcome(story(*arguments)) == expected


def pruned(victim):
    """The templates go t1, t2, t1, t3, with room for one old revision."""
    story = daemon_set(Story(), 1, history_limit=1)
    for t, template in ((10, "t2"), (20, "t1"), (30, "t3")):
        story.at(t).spec("ds", template=template)
        if f"ds-{template}" not in story.objects:
            revision(story, "ds", template)
        story.remove("ds-0")
        old_pod(story, "ds-0", "ds", node="n0", revision=f"ds-{template}")
        honest(story, "ds")
    story.remove(f"ds-{victim}")
    return story.judge(50)


def scaled_down(costs, changed_at=5):
    story = healthy_replica_set(Story(audited=True)).at(changed_at)
    for index, cost in enumerate(costs):
        story.change(f"p{index}", deletion_cost=cost)
    story.at(10).scale("rs", 1)
    story.add(r.Deletion(story.t, "p0", "ReplicaSet"))
    story.remove("p0")
    story.status("rs", **counted(1))
    return story.judge(30)


@table(
    (pruned, "t2", "pass"),
    (pruned, "t1", "fail pruning-order"),
    (scaled_down, (0, 9), "pass"),
    (scaled_down, (9, 9), "pass"),
    (scaled_down, (9, 0), "fail headcount"),
    (scaled_down, (9, 0), 8, "pass"),
)
def test_what_goes_first(story, arguments, expected):
    assert outcome(story(*arguments)) == expected


def listed_as(node, zone, hostname, dns_name="a.front"):
    story = Story()
    story.new(o.Node, "n", labels={"topology.kubernetes.io/zone": "east"})
    derived.service(story, "a")
    story.change("a", node="n", dns_name=dns_name)
    address = story.objects["a"].uid, "here"
    story.change("slice", subsets=(Subset((), (address,), ((node, zone, hostname),)),))
    return story.judge(30)


def usage_lingers(after):
    story, limit = Story(), {"services": "1"}
    story.new(ResourceQuota, "cap", hard=limit, enforced=limit, used=limit, status={"used.pods": 0})
    story.at(10).change("cap", hard={}, enforced={})
    story.at(10 + after).change("cap", used={})
    return story.judge(30)


def suspended(after):
    story = job(pods=0, replicas=0)
    story.at(10).spec("job", suspended=True)
    story.at(10 + after).status("job", Suspended=1)
    return story.judge(30)


@table(
    (listed_as, "n", "east", "a", "pass"),
    (listed_as, "n", "east", "", "a.other", "pass"),
    (listed_as, "m", "east", "a", "fail endpoint-targets"),
    (listed_as, "n", "", "a", "fail endpoint-targets"),
    (listed_as, "n", "east", "", "fail endpoint-targets"),
    (usage_lingers, 2.9, "pass"),
    (usage_lingers, 3.1, "fail quota-limits"),
    (suspended, 3.9, "pass"),
    (suspended, 4.1, "fail stale"),
)
def test_what_is_reported(story, arguments, expected):
    assert outcome(story(*arguments)) == expected
