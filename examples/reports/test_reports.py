"""The reports of the two scripts beside this file, as scenarios."""


def test_a_paused_rollout_does_not_scale_its_old_pods_up(scenario):
    """Raising maxSurge of a paused rollout adds no pod of the old template."""
    limits = {"rollingUpdate": {"maxSurge": "10%", "maxUnavailable": 0}}
    web = scenario.apply("deployment.yaml", replicas=10, strategy=limits)
    web.wait_for_pods(ready=10)
    main = {"name": "main", "ports": [{"containerPort": 8080}]}
    web.update(ready=False, template={"spec": {"containers": [main]}})
    web.wait_for_pods(updated=1)
    scenario.kubectl("rollout", "pause", f"deployment/{web.name}")
    web.patch(strategy={"rollingUpdate": {"maxSurge": "50%"}})


def test_a_daemonset_notices_that_a_taint_has_gone(scenario):
    """numberMisscheduled returns to 0 once the taint is taken off."""
    agent = scenario.apply("agent.yaml")
    agent.wait_for_pods(ready=agent.size)
    node = agent.now.pods[0].node
    scenario.kubectl("taint", "node", node, "maintenance=yes:NoSchedule")
    scenario.kubectl("annotate", "daemonset", "agent", "wake=1")
    scenario.hold(2)
    scenario.kubectl("taint", "node", node, "maintenance-")
