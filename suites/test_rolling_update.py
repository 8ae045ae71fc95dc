"""A rollout replaces every pod, within its maxUnavailable and its maxSurge."""

import pytest

UPDATE = "podtruth.dev/update"  # the label that update() gives the new pods
daemonset_surge = pytest.mark.needs_feature("DaemonSetUpdateSurge")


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
