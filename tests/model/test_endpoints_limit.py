"""Endpoints are cut off at 1,000 addresses, and a pod has one in each subset that it is in."""

import pytest

from podtruth.history import objects as o
from podtruth.model.keeping import Keeper
from podtruth.model.kinds import RECORDED
from podtruth.model.kinds.service.record import ADDRESSES, NOT_READY, Endpoints, Service
from tests.story import SELECTOR, Story

BOTH = {"web": 80, "admin": 81}
WEB = {"web": 80}
MOVED = {"web": 80, "admin": 82}
NAMED = ("web", "admin")


def one_left_out(targets, ready, unready=(), version="1.34.3", numbers=True):
    """The fields that are found wrong, when each leaves out one of its pods."""
    story = Story(version)
    story.new(Service, "front", selector=SELECTOR, targets=targets)
    listed = {}
    for field, groups in ((ADDRESSES, ready), (NOT_READY, unready)):
        pods = [
            story.new(
                o.Pod,
                f"p{story.version}",
                phase="Running",
                ready=field == ADDRESSES,
                families=("IPv4",),
                ports=tuple(ports),
                port_numbers=tuple(ports.items()) if numbers else (),
            )
            for size, ports in groups
            for _ in range(size)
        ]
        listed[field] = tuple(pod.uid for pod in pods[1:] if {"", *pod.ports} & set(targets))
    story.new(Endpoints, "endpoints", service="front", pods=listed)
    result = story.judge(300)
    found = {finding.field for finding in result.findings if finding.rule == "stale"}
    said = any("cut off" in one.reason for one in result.not_judged)
    assert said is (found != {field for field, pods in listed.items() if pods})
    return found


@pytest.mark.parametrize(
    ("targets", "ready", "cut_off"),
    [
        (("",), [(1000, {})], False),
        (("",), [(1001, {})], True),
        (("", "", *NAMED), [(1000, BOTH)], False),  # one subset holds every port
        (NAMED, [(499, BOTH), (2, WEB)], False),
        (NAMED, [(500, BOTH), (1, WEB)], True),
        (NAMED, [(499, BOTH), (1, MOVED)], False),
        (NAMED, [(500, BOTH), (1, MOVED)], True),
        (("", "admin"), [(500, BOTH), (1, WEB)], True),
        (("admin",), [(1000, BOTH), (5, WEB)], False),  # those without the port are not listed
    ],
    ids=str,
)
def test_a_missing_pod_is_found_up_to_the_limit(targets, ready, cut_off):
    assert one_left_out(targets, ready) == (set() if cut_off else {ADDRESSES})


def test_pods_that_are_not_ready_are_cut_off_first():
    assert one_left_out(("",), [(900, {})], [(100, {})]) == {ADDRESSES, NOT_READY}
    assert one_left_out(("",), [(900, {})], [(101, {})]) == {ADDRESSES}


def test_a_pod_that_is_not_ready_can_split_the_subsets_of_the_ready_ones():
    assert not one_left_out(NAMED, [(501, BOTH)], [(2, WEB)])


def test_nothing_is_cut_off_before_1_22():
    assert one_left_out(("",), [(1001, {})], version="1.21.2") == {ADDRESSES}


def test_a_port_whose_number_was_not_recorded_may_have_its_own_subset():
    assert one_left_out(NAMED, [(500, BOTH)], numbers=False) == {ADDRESSES}
    assert not one_left_out(NAMED, [(501, BOTH)], numbers=False)


def test_the_numbers_of_named_ports_are_kept():
    def container(name, number, **more):
        return {"ports": [{"name": name, "containerPort": number}, {"containerPort": 1}]} | more

    spec = {
        "containers": [container("web", 80)],
        "initContainers": [container("once", 81), container("proxy", 82, restartPolicy="Always")],
    }
    raw = {"metadata": {"uid": "u", "name": "p", "resourceVersion": "1"}, "spec": spec}
    pod = RECORDED["Pod"].resource.keep(raw, Keeper(b""))
    assert pod.port_numbers == (("web/TCP", 80), ("proxy/TCP", 82))
