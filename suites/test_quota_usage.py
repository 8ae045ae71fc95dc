"""A ResourceQuota counts the pods in its namespace."""


def test_used_pods_follows_the_pods(scenario):
    """A pod is charged from its creation until it has ended or gone."""
    worker = scenario.apply("replicaset.yaml", replicas=2)
    worker.wait_for_pods(ready=2)
    cap = scenario.quota(pods=10)
    cap.expect(**{"used.pods": 2})

    worker.scale(4)
    worker.wait_for_pods(ready=4)
    cap.expect(**{"used.pods": 4})

    worker.scale(1)
    worker.wait_for_pods(total=1)
    cap.expect(**{"used.pods": 1})
