"""What a dump leaves out is unknown, and what it holds is still judged."""

import pytest

from podtruth.errors import UsageError
from tests.status.dumped import SHOP, items, listed, one_of, sample, status_of

CALM = {"agent": "complete", "web": "complete", "db": "complete"}


def without(objects, *kinds):
    return [one for one in objects if one["kind"] not in kinds]


def test_one_attached_node_is_not_all_the_nodes(tmp_path):
    said = status_of(tmp_path, sample("get-all.yaml"), sample("one-node.yaml"))
    assert (said.code, said.states, said.doubted) == (3, CALM | {"agent": "unknown"}, [])
    assert "only some of the Nodes" in said.workloads["agent"]["cause"]


def test_an_attached_node_that_is_down_is_still_a_cause(tmp_path):
    objects = items("after.yaml")
    node = next(one for one in objects if one["kind"] == "Node")
    next(c for c in node["status"]["conditions"] if c["type"] == "Ready")["status"] = "Unknown"
    said = status_of(tmp_path, listed(without(objects, "Node")), listed([node]))
    assert (said.states["db"], said.workloads["db"]["reason"]) == ("stuck", "node")


def test_a_node_that_a_whole_list_lacks_is_gone(tmp_path):
    objects = items("after.yaml")
    objects.remove(next(one for one in objects if one["kind"] == "Node"))
    assert "is gone" in status_of(tmp_path, listed(objects)).workloads["db"]["cause"]


def test_a_dump_may_be_later_than_its_last_timestamp(tmp_path):
    said = status_of(tmp_path, sample("min-ready.yaml"))
    assert (said.code, said.states, said.doubted) == (0, CALM, [])
    assert "minReadySeconds has passed for 3 pods" in said.notes


@pytest.mark.parametrize("available", [0, 2])
def test_a_dump_may_be_as_early_as_its_last_timestamp(available, tmp_path):
    objects = items("min-ready.yaml")
    one_of(objects, "StatefulSet", "db")["status"]["availableReplicas"] = available
    said = status_of(tmp_path, listed(objects))
    assert (said.states["db"], said.doubted) == ("progressing", [])


def test_no_time_makes_an_unready_pod_available(tmp_path):
    objects = items("min-ready.yaml")
    conditions = one_of(objects, "Pod", "db-0")["status"]["conditions"]
    next(c for c in conditions if c["type"] == "Ready")["status"] = "False"
    said = status_of(tmp_path, listed(objects))
    assert (said.code, said.states["db"]) == (3, "progressing")
    assert "availableReplicas" in {f["field"] for f in said.workloads["db"]["undecided"]}


def test_a_status_that_was_written_too_early_is_in_doubt(tmp_path):
    objects = items("min-ready.yaml")
    written = {"subresource": "status", "time": "2026-12-31T03:11:43Z"}
    one_of(objects, "StatefulSet", "db")["metadata"]["managedFields"] = [written]
    said = status_of(tmp_path, listed(objects))
    assert (said.states["db"], said.doubted) == ("progressing", ["db"])


@pytest.mark.parametrize("joined", [False, True])
def test_two_moments_are_not_merged(joined, tmp_path):
    both = [sample("after.yaml"), sample("min-ready.yaml")]
    with pytest.raises(UsageError, match="two moments: Deployment calm/web changed between"):
        status_of(tmp_path, *([b"".join(both)] if joined else both))


def test_files_may_overlap(tmp_path):
    again = without(items("after.yaml"), "Pod")
    for node in (one for one in again if one["kind"] == "Node"):
        node["metadata"]["resourceVersion"] += "0"
        node["metadata"]["labels"]["seen"] = "later"
    assert status_of(tmp_path, sample("after.yaml"), listed(again)).states == CALM


@pytest.mark.parametrize("status", [None, {}])
@pytest.mark.parametrize("kinds", [("Pod",), ("Deployment", "StatefulSet"), ()])
def test_an_export_is_unknown(kinds, status, tmp_path):
    objects = items("clean.yaml")
    for one in (one for one in objects if one["kind"] in kinds or not kinds):
        one.pop("status", None)
        one |= {} if status is None else {"status": status}
        for key in ("uid", "resourceVersion", "creationTimestamp", "generation"):
            one["metadata"].pop(key, None)
    said = status_of(tmp_path, listed(objects))
    assert (said.code, said.states, said.doubted) == (3, dict.fromkeys(SHOP, "unknown"), [])
    assert all("has no status" in one["cause"] for one in said.workloads.values())


@pytest.mark.parametrize("version", ["extensions/v1beta1", "apps/v1beta1", "apps/v1beta2"])
def test_an_old_api_version_is_unknown(version, tmp_path):
    objects = items("clean.yaml")
    web = one_of(objects, "Deployment", "web")
    web["apiVersion"] = version
    del web["spec"]["selector"]  # it was optional then
    said = status_of(tmp_path, listed(objects))
    assert (said.states, said.doubted) == (SHOP | {"web": "unknown"}, [])
    assert f"old API version {version}" in said.workloads["web"]["cause"]


def test_the_pods_of_one_workload_say_nothing_of_another(tmp_path):
    objects = items("clean.yaml")
    chosen = [o for o in objects if o["kind"] != "Pod" or o["metadata"]["labels"]["app"] == "big"]
    said = status_of(tmp_path, listed(chosen))
    assert (said.states, said.doubted) == ({"big": "stuck", "web": "unknown", "db": "unknown"}, [])


@pytest.mark.parametrize("name", ["bad-workloads.yaml", "forbidden.yaml"])
def test_without_pods_a_workload_is_quoted(name, tmp_path):
    said = status_of(tmp_path, sample(name))
    assert (said.code, set(said.states.values()), said.doubted) == (3, {"unknown"}, [])
    causes = {name: one["cause"] for name, one in said.workloads.items()}
    assert "it is paused" in causes["paused"]
    assert 'serviceaccount "nobody" not found' in causes["refused"]
    assert "past its deadline" in causes["slow"]
    assert all("holds no Pods" in cause for cause in causes.values())
    if name == "forbidden.yaml":
        assert "kubectl could not list them" in causes["slow"]
    else:
        assert "it has failed (DeadlineExceeded)" in causes["report"]


def test_with_pods_the_same_workloads_are_judged(tmp_path):
    said = status_of(tmp_path, sample("bad.yaml"))
    reasons = {name: one["reason"] for name, one in said.workloads.items()}
    assert reasons == {
        "paused": "pause",
        "refused": "refused",
        "slow": "scheduling",
        "report": "failed",
    }


def test_cluster_info_lacks_revisions_and_nothing_is_in_doubt(tmp_path):
    said = status_of(tmp_path, sample("cluster-info-yaml.txt"))
    assert (said.states, said.doubted) == (SHOP | {"agent": "complete", "db": "unknown"}, [])


@pytest.mark.parametrize(
    ("observed", "updated", "state"),
    [(3, 3, "complete"), (3, 0, "progressing"), (1, 3, "progressing")],
    ids=["rolled-back", "updating", "not-observed"],
)
def test_a_daemonset_without_its_revisions(observed, updated, state, tmp_path):
    objects = without(items("shop.yaml"), "ControllerRevision")
    agent = one_of(objects, "DaemonSet", "agent")
    agent["metadata"]["generation"] = 3
    agent["metadata"]["annotations"]["deprecated.daemonset.template.generation"] = "3"
    agent["status"] |= {"observedGeneration": observed, "updatedNumberScheduled": updated}
    assert status_of(tmp_path, listed(objects)).states["agent"] == state


@pytest.mark.parametrize(
    "kind", ["ControllerRevision", "Event", "Node", "ReplicaSet", "Pod", "Deployment", "DaemonSet"]
)
def test_no_missing_kind_makes_a_healthy_workload_look_wrong(kind, tmp_path):
    said = status_of(tmp_path, listed(without(items("shop.yaml"), kind)))
    stuck = [name for name, state in said.states.items() if state not in ("complete", "unknown")]
    assert said.doubted == []
    assert all(name.startswith("big") for name in stuck)
