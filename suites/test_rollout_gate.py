"""An operator rolls one zone at a time, and moves on when its gate calls the zone healthy.

A gate that compares status with status opens for a zone that a quota keeps short. The status is
true there, and its reader is wrong. See https://github.com/grafana/rollout-operator/pull/245.
"""

import pytest

pytestmark = pytest.mark.core

REPLICAS = 5


def status_only(zone):
    return zone.status["readyReplicas"] == zone.status["replicas"]


def spec_replicas(zone):
    return zone.status["readyReplicas"] == zone.replicas


def larger_of_both(zone):
    return zone.status["readyReplicas"] == max(zone.replicas, zone.status["replicas"])


def restart(zone):
    """Replace a zone's pods, as an operator does under OnDelete."""
    zone.update()
    pods = zone.pods()
    for pod in reversed(pods):
        pod.delete()
    for pod in pods:
        pod.wait_until_gone()


@pytest.mark.reproduces("statefulset-frozen-by-quota")
@pytest.mark.parametrize("gate", [status_only, spec_replicas, larger_of_both])
@pytest.mark.takes(seconds=15, pods=15)
def test_rolling_three_zones_under_a_quota(scenario, gate):
    """With room for two of a zone's five pods, only the status-only gate rolls a second zone."""
    on_delete = {"type": "OnDelete"}
    zones = [
        scenario.apply("statefulset.yaml", name=name, replicas=REPLICAS, updateStrategy=on_delete)
        for name in ("zone-a", "zone-b", "zone-c")
    ]
    for zone in zones:
        zone.wait_for_pods(ready=REPLICAS)
    healthy = scenario.now()

    # The room is given once the old pods are gone and the quota has been counted again. A count
    # that is made while pods are being created can miss one, and so let another in.
    first, second, _ = zones
    cap = scenario.quota(pods=2 * REPLICAS)
    restart(first)
    cap.expect(**{"used.pods": 2 * REPLICAS})
    scenario.hold(1)  # each pod that went has queued a count
    scenario.quota(pods=2 * REPLICAS + 2)
    first.update()  # wakes its controller, which may be backing off by now
    first.wait_for_pods(total=2, ready=2)
    scenario.wait_for_refusal()
    status_is_true = first.expect(replicas=2, readyReplicas=2)
    opened = scenario.hold(scenario.budget, until=lambda state: gate(state[first]))
    scenario.require(len(first.pods()) == 2, "a zone of two pods")
    if opened:
        # The next zone has room for two pods too, and not for the five that it gives up.
        scenario.quota(pods=REPLICAS + 2 + 2)
        restart(second)

    def two_zones_short(state):
        return sum(state[zone].ready < REPLICAS for zone in zones) >= 2

    # Where a quota freezes the status, that bug keeps even the status-only gate shut.
    if gate is status_only and status_is_true:
        scenario.sometime(two_zones_short, since=healthy)
    else:
        scenario.never(two_zones_short, since=healthy)
    most = max(
        sum(state[zone].ready < REPLICAS for zone in zones)
        for state in scenario.states(since=healthy)
    )
    scenario.note(f"behind the {gate.__name__} gate, {most} of 3 zones were short at once")


@pytest.mark.takes(seconds=10)
def test_gates_differ_while_a_surplus_pod_terminates(scenario):
    """During a scale-down, comparing with spec.replicas opens before the surplus pod is gone."""
    zone = scenario.apply("statefulset.yaml", replicas=3, ready=False, stop_seconds=5)
    for ordinal in range(2):
        zone.wait_for_pods(running=ordinal + 1)
        zone.pods()[ordinal].ready()
    zone.wait_for_pods(running=3)  # the third never turns Ready
    zone.expect(replicas=3, readyReplicas=2)

    scaled = scenario.now()
    zone.scale(2)
    zone.wait_for_pods(total=2)
    zone.expect(replicas=2, readyReplicas=2)

    def open_beside_the_surplus_pod(gate):
        return lambda state: state[zone].terminating and gate(state[zone])

    opened = open_beside_the_surplus_pod
    scenario.sometime(
        opened(spec_replicas), "the spec gate open beside a surplus pod", since=scaled
    )
    scenario.never(
        opened(larger_of_both), "the larger gate open beside a surplus pod", since=scaled
    )
