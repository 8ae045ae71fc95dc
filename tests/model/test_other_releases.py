"""What was read in the source of OpenShift and of Kubernetes 1.35 to 1.38, and could not be run."""

import pytest

from podtruth.check.result import Results
from podtruth.features import enabled
from podtruth.history import objects as o
from podtruth.history.records import ClusterInfo, Unwatched
from podtruth.history.selectors import placement
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.options import versions
from podtruth.record.extract import Extractor
from podtruth.report.wording import run_notes
from podtruth.versions import Version
from tests.story import Story, healthy_replica_set, honest, revision, stateful_set

KUBE, PROJECT = "scheduler.alpha.kubernetes.io/node-selector", "openshift.io/node-selector"


@pytest.mark.parametrize(
    ("annotations", "default", "desired"),
    [
        ({}, "", 3),
        ({KUBE: "role=infra"}, None, 3),  # not OpenShift
        ({}, "role=worker", 2),
        ({PROJECT: ""}, "role=worker", 3),
        ({PROJECT: "role=infra"}, "role=worker", 1),
        ({PROJECT: "role=infra", KUBE: "role in (worker, edge),!gpu"}, "", 1),
        ({PROJECT: "role!=infra"}, "", 2),
        ({PROJECT: "not a selector"}, "role=worker", 3),
    ],
)
def test_on_openshift_a_daemon_set_keeps_to_its_namespaces_nodes(annotations, default, desired):
    story, extract = Story(), Extractor()
    for index, labels in enumerate(
        [{"role": "infra"}, {"role": "worker"}, {"role": "worker", "gpu": ""}]
    ):
        story.new(o.Node, f"n{index}", labels=labels)
    extract.node_selector = default
    metadata = {"name": "ns", "uid": "ns", "resourceVersion": "1", "annotations": annotations}
    story.put(extract("Namespace", {"metadata": metadata}))
    story.workload(DaemonSet, "ds", namespace="ns")
    story.workload(DaemonSet, "elsewhere", namespace="other")
    assert [story.truth(name, 2)["desiredNumberScheduled"] for name in ("ds", "elsewhere")] == [
        desired,
        3,
    ]


@pytest.mark.parametrize(("operator", "desired"), [("Gt", 1), ("Lt", 0), ("Equal", 0)])
def test_a_toleration_may_compare_numbers(operator, desired):
    story = Story("1.36.3")
    story.new(o.Node, "n", taints=(o.Taint("sla", "NoSchedule", "950"),))
    where = placement({"tolerations": [{"key": "sla", "operator": operator, "value": "900"}]})
    story.workload(DaemonSet, "ds", placement=where)
    assert story.truth("ds", 2)["desiredNumberScheduled"] == desired


@pytest.mark.parametrize(("version", "on"), [("1.35.3", True), ("1.36.3", False), ("1.37.0", True)])
def test_max_unavailable_comes_and_goes(version, on):
    assert enabled("MaxUnavailableStatefulSet", Version.parse(version), {}) is on


@pytest.mark.parametrize(
    ("version", "ordered", "broken", "verdict"),
    [
        ("1.37.0", False, True, "pass"),
        ("1.37.0", False, False, "fail"),
        ("1.37.0", True, True, "fail"),
        ("1.36.3", False, True, "fail"),
    ],
)
def test_a_parallel_update_may_take_an_unavailable_pod_first(version, ordered, broken, verdict):
    story = stateful_set(Story(version), 3, ordered=ordered)
    if broken:
        story.unready("web-0")
    honest(story, "web").at(20).spec("web", template="t2")
    story.change("web", update_revision=revision(story, "web", "t2"))
    story.remove("web-0")
    story.pod("web-0", "web", revision="web-t2")
    assert honest(story, "web").judge(30).verdict == verdict


@pytest.mark.parametrize(
    ("version", "name", "replicas"),
    [
        ("1.37.0", "web-01", 2),
        ("1.38.0", "web-01", 1),
        ("1.38.0", "web-10", 2),
        ("1.34.3", "web-2147483648", 1),
    ],
)
def test_which_names_belong_to_a_stateful_set(version, name, replicas):
    story = stateful_set(Story(version), 1)
    story.pod(name, "web")
    assert story.truth("web", 2)["replicas"] == replicas


@pytest.mark.parametrize(
    ("version", "words"),
    [("1.35.6", None), ("1.37.1", "not run on it"), ("1.39.0", "newer than podtruth knows")],
)
def test_a_result_says_how_well_its_release_is_known(version, words):
    cluster = ClusterInfo(provider="existing", version=version, nodes="real")
    assert [words in note for note in run_notes(Results(cluster=cluster, scenarios=()))] == [
        True
    ] * bool(words)


def test_other_ways_to_write_a_minor():
    assert versions("1.33.x,v1.32, v1.31.4,1.30.*,latest") == "1.33,1.32, 1.31.4,1.30,latest"


def test_an_api_that_is_not_served_is_no_missing_permission():
    story = healthy_replica_set(Story("1.20.3"))
    story.add(Unwatched(0.1, "PodDisruptionBudget", False, "not found", served=False))
    (entry,) = story.judge(10).not_judged
    assert (entry.what, entry.reason) == (
        "PodDisruptionBudgets",
        "the server does not serve their API",
    )
