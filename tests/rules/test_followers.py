"""The rules about Services, quotas, budgets and the collector's finalizers, with near misses."""

import pytest

from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.keeping import Keeper
from podtruth.model.kinds import RECORDED
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.replicationcontroller import ReplicationController
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.kinds.service.record import EndpointSlice, Service, Subset
from tests import derived
from tests.story import (
    SELECTOR,
    Story,
    counted,
    healthy_replica_set,
    honest,
    pod_limit,
    stateful_set,
)
from tests.tolerances.tables import outcome, table


def limits_written(after, enforced="2048", used=True, name="requests.storage"):
    story = Story()
    story.new(ResourceQuota, "cap")
    story.at(10).change("cap", hard={name: "2Ki"})
    story.at(10 + after).change("cap", enforced={name: enforced}, used={name: "0"} if used else {})
    return story.judge(30)


def limit_removed(after):
    story = Story()
    limit = {"services": "1"}
    story.new(ResourceQuota, "cap", hard=limit, enforced=limit, used=limit, status={"used.pods": 0})
    story.at(10).change("cap", hard={})
    story.at(10 + after).change("cap", enforced={}, used={})
    return story.judge(30)


def quota_awaited_in_vain():
    story = Story()
    story.new(ResourceQuota, "cap", hard={"pods": "1"})
    story.add(r.Wait(30, 1, "the quota to be in force", False, story.subject("cap")))
    return story.judge(30)


@table(
    (limits_written, 2.9, "inconclusive nothing_judged"),
    (limits_written, 3.1, "fail quota-limits"),
    (limits_written, 1, "2k", "fail quota-limits"),
    (limits_written, 1, "2Ki", False, "fail quota-limits"),
    (limits_written, 1, "2Ki", False, "count/absent.example.com", "inconclusive nothing_judged"),
    (limit_removed, 2.9, "pass"),
    (limit_removed, 3.1, "fail quota-limits"),
    (quota_awaited_in_vain, "fail quota-limits"),
)
def test_quotas(story, arguments, expected):
    assert outcome(story(*arguments)) == expected


def _served():
    return derived.service(Story(), "a").at(10)


def made_again(name, after):
    story = _served()
    story.remove(name)
    old = story.objects[name]
    story.at(10 + after).new(type(old), name, service="front", pods=old.pods)
    return story.judge(40)


def not_made_again(why):
    story = _served()
    if why == "namespace":
        story.new(o.Namespace, "ns", deleting=True)
    elif why == "warning":
        about = o.Owner("Endpoints", "front", "")
        story.at(11).new(o.Event, "event", about=about, reason="FailedToCreateEndpoint")
    story.at(10).remove("endpoints")
    return story.in_order_of_time().judge(40)


def endpoints_go(after, namesake=False):
    story = _served()
    story.remove("front")
    if namesake:
        story.new(Service, "front", selector=SELECTOR, targets=("",))
    else:
        story.at(10 + after).remove("endpoints")
    return story.judge(40)


def _with_targets():
    story = derived.service(Story(), "a", ports=(("web", 80),))
    story.change("a", addresses=("here",))
    _send(story, "here", 80)
    return story.at(10)


def _send(story, address, port, name="web"):
    subset = Subset(((name, port),), ((story.objects["a"].uid, address),))
    for part in ("endpoints", "slice"):
        story.change(part, subsets=(subset,))


def address_follows(after):
    story = _with_targets()
    story.change("a", addresses=("there",))
    _send(story.at(10 + after), "there", 80)
    return story.judge(40)


def port_follows(after, target, port, name="web"):
    story = _with_targets()
    story.change("a", ports=("http/TCP",), port_numbers=(("http/TCP", 8080),))
    story.change("front", ports=(("web", target),))
    _send(story.at(10 + after), "here", port, name)
    return story.judge(40)


def in_two_slices(seconds, held=False):
    story = _with_targets()
    first = story.objects["slice"]
    fields = {"service": "front", "pods": first.pods, "subsets": first.subsets, "deleting": held}
    story.new(EndpointSlice, "second", **fields)
    story.at(10 + seconds).remove("second")
    return story.judge(40)


def ready_pod_finishes(after):
    story = _served()
    story.change("a", phase="Failed", ready=False)
    derived.listing(story, "slice")
    derived.listing(story, "endpoints", unready=["a"])
    derived.listing(story.at(10 + after), "endpoints")
    return story.judge(40)


def two_quick_changes(undone):
    """On a release that misses a change which undoes the one before it."""
    story = derived.service(Story("1.29.4"), "a", "b").at(10)
    story.unready("a")
    derived.listing(story, "endpoints", ready=["b"], unready=["a"])
    story.ready("a") if undone else story.unready("b")
    derived.listing(story, "slice", **{"ready" if undone else "unready": ["a", "b"]})
    return story.judge(40)


@table(
    (made_again, "slice", 8.9, "pass"),
    (made_again, "slice", 10.1, "fail missing-endpoints"),
    (made_again, "endpoints", 10.1, "fail missing-endpoints"),
    (not_made_again, "namespace", "pass"),
    (not_made_again, "warning", "pass"),
    (not_made_again, "", "fail missing-endpoints"),
    (endpoints_go, 9.9, "pass"),
    (endpoints_go, 10.1, "fail leftover-endpoints"),
    (endpoints_go, 0, True, "pass"),
    (address_follows, 3.9, "pass"),
    (address_follows, 4.1, "fail endpoint-targets"),
    (port_follows, 3.9, 81, 81, "pass"),
    (port_follows, 4.1, 81, 81, "fail endpoint-targets"),
    (port_follows, 1, "http/TCP", 8080, "pass"),
    (port_follows, 1, "http/TCP", 81, "fail endpoint-targets"),
    (port_follows, 1, 81, 81, "other", "fail endpoint-targets"),
    (in_two_slices, 9.9, "pass"),
    (in_two_slices, 10.1, "fail endpoint-targets"),
    (in_two_slices, 20, True, "pass"),
    (ready_pod_finishes, 3.9, "pass"),
    (ready_pod_finishes, 4.1, "fail stale"),
    (two_quick_changes, True, "known endpoints-miss-a-quick-change"),
    (two_quick_changes, False, "fail stale"),
)
def test_services(story, arguments, expected):
    assert outcome(story(*arguments)) == expected


@pytest.mark.parametrize(("manager", "edited"), [("kube-controller-manager", False), ("me", True)])
def test_endpoints_keep_no_address_and_no_name_of_a_port(manager, edited):
    writers = [{"manager": manager, "fieldsV1": {"f:subsets": {}}}]
    subset = {"addresses": [{"ip": "192.0.2.7"}], "ports": [{"name": "private", "port": 80}]}
    meta = {"uid": "u", "name": "front", "resourceVersion": "1", "managedFields": writers}
    kept = RECORDED["Endpoints"].resource.keep({"metadata": meta, "subsets": [subset]}, Keeper(b""))
    assert "192.0.2.7" not in repr(kept)
    assert "private" not in repr(kept)
    assert ([port for _, port in kept.subsets[0].ports], kept.edited) == ([80], edited)


def _guarded(min_available, pods="ab", version="1.34.3"):
    story = Story(version)
    for name in pods:
        story.pod(name, None, ready=True)
    story.workload(PodDisruptionBudget, "pdb", min_available=min_available)
    return honest(story, "pdb").at(10)


def entry_goes(after, deleted=True):
    story = _guarded(1)
    story.change("pdb", evicting=("a",))
    if deleted:
        story.terminate("a")
    honest(story, "pdb").at(10 + after).change("pdb", evicting=())
    return honest(story, "pdb").judge(200)


def evicted(min_available):
    story = _guarded(min_available)
    story.add(r.Action(10, "evict", story.subject("a")))
    story.terminate("a", disrupted=True)
    return honest(story, "pdb").judge(30)


def refused(min_available):
    story = _guarded(min_available)
    story.add(r.Action(10, "evict", story.subject("a")))
    return story.judge(30)


def without_condition(version):
    story = _guarded(2, version=version)
    story.change("pdb", lacks_condition=True)
    return story.judge(30)


def scale_of_a_replication_controller(expected):
    story = Story()
    story.workload(ReplicationController, "rc", replicas=1)
    story.pod("a", "rc", ready=True)
    story.workload(PodDisruptionBudget, "pdb", max_unavailable=1)
    honest(story, "rc", "pdb").status("pdb", expectedPods=expected)
    return story.judge(30)


def relabelled_after_a_missed_change(missed):
    story = _guarded(0, "abc")
    if missed:
        story.unready("b")
    story.at(11).change("a", labels={})
    return story.judge(30)


def scaled_up(pod_follows):
    story = healthy_replica_set(Story(), pods=1)
    story.workload(PodDisruptionBudget, "pdb", max_unavailable=1)
    honest(story, "pdb").at(10).scale("rs", 2)
    if pod_follows:
        story.pod("p1", "rs")
    else:
        story.keep_refusing("rs", 30, "admission webhook")
    honest(story, "rs")
    findings = story.judge(30).findings
    return {finding.bug for finding in findings if finding.name == "pdb"}


def test_a_pod_that_follows_the_scale_must_wake_the_budget():
    assert scaled_up(pod_follows=False) == {"budget-misses-scaling"}
    assert scaled_up(pod_follows=True) == {None}


def shared_pod_changes(one_is_woken):
    story = _guarded(0)
    story.workload(PodDisruptionBudget, "other", min_available=0)
    honest(story, "other").at(15).unready("a")
    if one_is_woken:
        honest(story, "other")
    return story.judge(30)


@table(
    (entry_goes, 2.9, "pass"),
    (entry_goes, 3.1, "fail disrupted-pods"),
    (entry_goes, 122.9, False, "pass"),
    (entry_goes, 123.1, False, "fail disrupted-pods"),
    (evicted, 1, "pass"),
    (evicted, 2, "fail eviction"),
    (refused, 2, "pass"),
    (refused, 1, "fail eviction"),
    (without_condition, "1.20.0", "pass"),
    (without_condition, "1.21.2", "fail disruption-condition"),
    (scale_of_a_replication_controller, 1, "pass"),
    (scale_of_a_replication_controller, 2, "fail invented stale"),
    (relabelled_after_a_missed_change, False, "known budget-misses-relabelled-pod"),
    (relabelled_after_a_missed_change, True, "fail stale"),
    (shared_pod_changes, True, "known budget-misses-shared-pod"),
    (shared_pod_changes, False, "fail stale"),
)
def test_budgets(story, arguments, expected):
    assert outcome(story(*arguments)) == expected


def _deleted(finalizer, **header):
    story = healthy_replica_set(Story(**header), pods=1).at(10)
    story.terminate("rs", finalizers=(finalizer,))
    return story


def foreground_ends(after, passive=False):
    """Its pod takes 20 s to stop."""
    story = _deleted("foregroundDeletion", passive=passive)
    story.terminate("p0")
    story.at(30).remove("p0")
    story.at(30 + after).remove("rs")
    return story


def foreground_begins(after):
    story = _deleted("foregroundDeletion", passive=True)
    story.at(10 + after).remove("p0")
    story.remove("rs")
    return story


def orphaning_ends(after):
    story = _deleted("orphan", passive=True)
    story.at(15).change("p0", owners=())
    story.at(15 + after).remove("rs")
    return story


@pytest.mark.parametrize(
    ("story", "found"),
    [
        (foreground_ends(8.9), False),
        (foreground_ends(9.1), True),
        (foreground_ends(20, passive=True), False),  # it may have a dependent that is not recorded
        (foreground_begins(8.9), False),
        (foreground_begins(9.1), True),
        (orphaning_ends(8.9), False),
        (orphaning_ends(9.1), True),
    ],
)
def test_the_collector_takes_its_finalizer_off(story, found):
    assert [f.field for f in story.findings(60, "cascade")] == (["finalizer"] if found else [])


@pytest.mark.parametrize(("said", "bug"), [(4, "quota-charges-failed-creates"), (2, None)])
def test_a_quotas_own_count_holds_no_failed_create(said, bug):
    story = stateful_set(Story(), 1)
    story.pod("goes", None)
    story.pod("goes too", None)
    story.new(ResourceQuota, "cap", status={"used.pods": 3}, **pod_limit(9))
    story.at(10).change("web-0", labels={}, owners=())
    honest(story, "web")
    if said < 3:
        story.remove("goes")
        story.remove("goes too")
    story.status("cap", **{"used.pods": said})
    assert {f.bug for f in story.findings(60, "stale")} == {bug}


@pytest.mark.parametrize("finalizer", ["orphan", "foregroundDeletion"])
@pytest.mark.parametrize(("pace", "verdict"), [(0.3, "inconclusive"), (0.01, "fail")])
def test_a_collector_with_a_backlog_is_not_blamed(finalizer, pace, verdict):
    """Fifty owners are deleted at once, and the last waits 15 s. The others may not have."""
    story = Story(passive=True)
    names = [f"rs{index}" for index in range(50)]
    for name in names:
        story.workload(ReplicaSet, name, replicas=1)
        story.pod(f"{name}-pod", name, ready=True)
        story.status(name, **counted(1))
    for name in names:
        story.at(max(story.t, 10)).terminate(name, finalizers=(finalizer,))
    for index, name in enumerate(names):
        story.at(25 if name == names[-1] else 10.1 + index * pace)
        if finalizer == "orphan":
            story.change(f"{name}-pod", owners=())
        else:
            story.remove(f"{name}-pod")
        story.remove(name)
    assert story.judge(40).verdict == verdict
