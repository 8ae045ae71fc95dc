"""A rollout replaces every pod, within its maxUnavailable and its maxSurge."""

import pytest

UPDATE = "podtruth.dev/update"  # the label that update() gives the new pods
daemonset_surge = pytest.mark.needs_feature("DaemonSetUpdateSurge")


@pytest.mark.takes(seconds=20)
@pytest.mark.parametrize(
    ("kind", "field"),
    [
        ("statefulset", "updatedReplicas"),
        ("daemonset", "updatedNumberScheduled"),
        ("deployment", "updatedReplicas"),
    ],
    ids=["statefulset", "daemonset", "deployment"],
)
def test_an_update_and_its_rollback_replace_every_pod(scenario, kind, field):
    """Status follows the pods to a new template, and back to the old one."""
    workload = scenario.apply(f"{kind}.yaml")
    count = scenario.nodes() if kind == "daemonset" else 3
    workload.wait_for_pods(ready=count)
    scenario.hold(scenario.budget + 0.5)  # or the controller may not yet know they are available
    for change in (workload.update, workload.roll_back):
        change()
        workload.wait_for_pods(total=count, ready=count, updated=count)
        workload.expect(**{field: count})


@pytest.mark.takes(seconds=15)
def test_a_partition_releases_ordinals_as_it_is_lowered(scenario):
    """Only the pods at or above the partition are updated."""
    web = scenario.apply("statefulset.yaml", replicas=3)
    web.wait_for_pods(ready=3)
    web.update(updateStrategy={"rollingUpdate": {"partition": 2}})
    web.wait_for_pods(ready=3, updated=1)
    scenario.hold(scenario.budget)
    web.expect(currentReplicas=2, updatedReplicas=1)

    web.patch(updateStrategy={"rollingUpdate": {"partition": 0}})
    web.wait_for_pods(ready=3, updated=3)
    web.expect(currentReplicas=3, updatedReplicas=3)


def test_deployment_surges_without_losing_a_pod(scenario):
    """With maxUnavailable 0, an old pod goes only once a new one is Ready."""
    strategy = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    api = scenario.apply("deployment.yaml", replicas=2, strategy=strategy)
    api.wait_for_pods(ready=2)
    scenario.never(lambda state: state[api].ready < 2, "a pod short", since=scenario.now())

    api.update(ready=False)
    api.wait_for_pods(running=3, updated=1)
    scenario.hold(scenario.budget)
    api.expect(replicas=3, updatedReplicas=1, unavailableReplicas=1, Available=True)
    for updated in (1, 2):
        api.wait_for_pods(running=3, updated=updated)
        for pod in api.pods(updated=True):
            pod.ready()
    api.wait_for_pods(total=2, old=0)
    api.expect(replicas=2, updatedReplicas=2, availableReplicas=2)


@pytest.mark.reproduces("deployment-removes-available-pod")
@pytest.mark.takes(seconds=25)
def test_a_rollout_removes_the_pod_that_is_not_yet_available_first(scenario):
    """With two of three pods available and one to spare, it is the third that must go."""
    pool = scenario.node_pool()
    (crowded,) = pool.add()
    strategy = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    api = scenario.apply("deployment.yaml", replicas=2, strategy=strategy, template=pool.template())
    api.wait_for_pods(ready=2)
    crowded.taint("full")  # a ReplicaSet would rather delete pods that share a node
    pool.add()
    scenario.hold(11)  # so that these pods are available under the new minReadySeconds
    api.patch(minReadySeconds=10)
    api.expect(observedGeneration=2)

    api.scale(3)
    api.wait_for_pods(ready=3)
    ready = scenario.now()
    scenario.hold(scenario.budget + 0.5)  # scaling keeps to no budget
    api.update(ready=False)
    api.wait_for_pods(old=2)
    scenario.require(scenario.now() - ready < 8, "an old pod removed before the third is available")


@daemonset_surge
def test_daemonset_surges_without_losing_a_node(scenario):
    """With maxSurge, each node's old pod stays until its new one is Ready."""
    nodes = scenario.nodes()
    surge = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    agent = scenario.apply("daemonset.yaml", updateStrategy=surge)
    agent.wait_for_pods(ready=nodes)
    scenario.never(lambda state: state[agent].ready < nodes, "a pod short", since=scenario.now())
    agent.update()
    agent.wait_for_pods(total=nodes, ready=nodes, updated=nodes)
    agent.expect(updatedNumberScheduled=nodes, numberAvailable=nodes)


def test_recreate_stops_every_old_pod_first(scenario):
    """Under Recreate, no new pod is made while an old one still runs."""
    api = scenario.apply("deployment.yaml", strategy={"type": "Recreate"}, stop_seconds=2)
    api.wait_for_pods(ready=3)
    api.update()
    api.wait_for_pods(total=3, ready=3, updated=3)
    scenario.never(
        lambda state: len({UPDATE in pod.labels for pod in state.pods if not pod.terminal}) == 2,
        "old and new pods together",
    )
    api.expect(updatedReplicas=3, Available=True)


@pytest.mark.takes(seconds=20)
@pytest.mark.reproduces("deployment-recreate-waits", "deployment-recreate-called-complete")
def test_recreate_is_not_held_up_by_a_failed_pod(scenario):
    """A failed pod that was left over does not keep the new pod from being made."""
    # The old pod must outlast its ReplicaSet's last status write, which would wake the Deployment.
    recreate, stop = {"type": "Recreate"}, 2 * round(scenario.budget)
    api = scenario.apply("deployment.yaml", replicas=1, strategy=recreate, stop_seconds=stop)
    api.wait_for_pods(ready=1)
    api.pods()[0].fail()
    api.wait_for_pods(ready=1, failed=1)
    scenario.hold(scenario.budget)  # until now, a ready count of 1 may be of the pod that failed
    api.expect(readyReplicas=1)
    api.update()
    api.wait_for_pods(ready=1, updated=1)
    api.expect(updatedReplicas=1)


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces("deployment-recreate-stuck-on-scaling")
def test_recreate_ends_a_stalled_rollout_and_scales_it(scenario):
    """One write gives a stalled Deployment another template, Recreate, and a new size."""
    api = scenario.apply("deployment.yaml", replicas=2)
    api.wait_for_pods(ready=2)
    api.update(ready=False)
    api.wait_for_pods(running=3)
    api.update(replicas=1, strategy={"type": "Recreate", "rollingUpdate": None})
    api.wait_for_pods(total=1, updated=1)


@pytest.mark.reproduces("daemonset-exceeds-max-unavailable")
@pytest.mark.takes(seconds=20)
def test_broken_updates_in_a_row_take_down_one_node_only(scenario):
    """With maxUnavailable 1, templates that never turn Ready cost one node, however many follow."""
    nodes = scenario.nodes(at_least=3)
    agent = scenario.apply("daemonset.yaml")
    agent.wait_for_pods(ready=nodes)
    scenario.never(
        lambda state: state[agent].ready < nodes - 1,
        "two nodes without a ready pod",
        since=scenario.now(),
        about=agent,
    )
    for _ in range(3):
        agent.update(ready=False)
        scenario.hold(scenario.budget + 2)
    scenario.require(agent.pods(updated=True), "a pod of the last template")


@daemonset_surge
@pytest.mark.reproduces("daemonset-surges-onto-excluded-node")
def test_daemonset_surges_only_where_its_new_template_fits(scenario):
    """When an update drops the toleration that four of six nodes need, they get no new pod."""
    pool = scenario.node_pool()
    pool.add(2)
    tainted = {node.name for node in pool.add(4, taint="dedicated")}
    surge = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    agent = scenario.apply(
        "daemonset.yaml", template=pool.template("dedicated"), updateStrategy=surge
    )
    agent.wait_for_pods(ready=6)

    def misplaced(state):
        return any(UPDATE in pod.labels and pod.aimed_at in tainted for pod in state.pods)

    agent.update(template=pool.template())
    if not scenario.hold(2 * scenario.budget, until=misplaced):
        agent.wait_for_pods(updated=2)
    scenario.never(misplaced, "a new pod aimed at a tainted node", about=agent)


@pytest.mark.needs_feature("StatefulSetMinReadySeconds")
@pytest.mark.reproduces("statefulset-parallel-skips-min-ready")
@pytest.mark.takes(seconds=25)
def test_parallel_statefulset_waits_for_each_pod_to_be_available(scenario):
    """An update leaves two of three pods available throughout, also under Parallel."""
    web = scenario.apply("statefulset.yaml", replicas=3, podManagementPolicy="Parallel")
    web.wait_for_pods(ready=3)
    scenario.hold(12)  # so that these pods are available under the new minReadySeconds

    began = scenario.now()
    web.update(minReadySeconds=10, updateStrategy={"rollingUpdate": {"partition": 1}})

    def second_pod_gone(state):
        old = sum(pod.active and UPDATE not in pod.labels for pod in state.pods)
        return old < 2 and state.t < began + 9 and state[web].exists

    scenario.hold(7)
    scenario.require(web.pods(updated=True), "an updated pod")
    web.delete()  # the rest of the rollout would take half a minute, and show nothing more
    web.wait_until_gone()
    what = "a second old pod gone before the first new one is available"
    scenario.never(second_pod_gone, what, since=began, about=web)
