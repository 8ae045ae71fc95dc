"""A small operator that rolls StatefulSets one zone at a time. It knows nothing of podtruth.

Usage: python rollout_operator.py KUBECONFIG NAMESPACE unsafe|safe
"""

import sys
import time

from kubernetes import client, config

GATES = {
    # A zone that a quota keeps short has all of its few pods ready, and so looks healthy.
    "unsafe": lambda zone: (zone.status.ready_replicas or 0) == zone.status.replicas,
    "safe": lambda zone: (
        (zone.status.ready_replicas or 0) == max(zone.spec.replicas, zone.status.replicas)
    ),
}


def outdated_pods(core, zone):
    selector = ",".join(f"{k}={v}" for k, v in zone.spec.selector.match_labels.items())
    pods = core.list_namespaced_pod(zone.metadata.namespace, label_selector=selector).items
    latest = zone.status.update_revision
    return [pod for pod in pods if pod.metadata.labels["controller-revision-hash"] != latest]


def reconcile(core, apps, namespace, healthy):
    """Restart the first zone with outdated pods, if every other zone is healthy."""
    zones = apps.list_namespaced_stateful_set(namespace).items
    if any(zone.status.observed_generation != zone.metadata.generation for zone in zones):
        return False
    for zone in zones:
        if pods := outdated_pods(core, zone):
            if not all(healthy(other) for other in zones if other is not zone):
                return False
            for pod in pods:
                core.delete_namespaced_pod(pod.metadata.name, namespace)
            return True
    return False


def main(kubeconfig, namespace, gate):
    config.load_kube_config(kubeconfig)
    core, apps = client.CoreV1Api(), client.AppsV1Api()
    while True:
        restarted = reconcile(core, apps, namespace, GATES[gate])
        time.sleep(3 if restarted else 0.3)  # status takes a moment to show a restart


if __name__ == "__main__":
    main(*sys.argv[1:])
