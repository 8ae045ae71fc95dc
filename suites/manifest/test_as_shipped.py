"""All of a file's objects together and unchanged, with their disruption budgets and quotas."""

import pytest

# Draining or losing a node would disturb every other scenario.
own_nodes = pytest.mark.own_cluster(faults=False)


@pytest.fixture
def release(scenario, shipment):
    return lambda: scenario.ship(shipment.workloads, shipment.beside)


def test_install_as_shipped(scenario, release):
    """Every workload gets its pods."""
    release()


def test_rollout_and_rollback_as_shipped(scenario, release):
    """A change of every pod template finishes, and so does the way back."""
    installed = release()
    installed.roll_out()
    installed.roll_back()


@own_nodes
@pytest.mark.alone
def test_drain_as_shipped(scenario, release):
    """Each node in turn can be drained."""
    release().drain_each_node()


@own_nodes
def test_node_loss_as_shipped(scenario, release):
    """The pods of a node that is lost are replaced."""
    release().lose_a_node()
