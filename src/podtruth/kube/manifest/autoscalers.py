"""A workload starts where its autoscaler would put it at once.

Most charts leave `replicas` out when they render an autoscaler. The workload alone would then have
one pod, which it never has on a real cluster, and a disruption budget would seem to block a drain.
"""

from podtruth.history.selectors import dig
from podtruth.kube.manifest.editing import key_in, merged
from podtruth.kube.manifest.reading import Found, expect

# By kind: the fields of its least and its most replicas.
_BOUNDS = {
    "HorizontalPodAutoscaler": ("spec.minReplicas", "spec.maxReplicas"),
    "ScaledObject": ("spec.minReplicaCount", "spec.maxReplicaCount"),  # KEDA's
}


def is_autoscaler(one: Found) -> bool:
    return one.raw["kind"] in _BOUNDS


def within_bounds(workload: Found, found: list[Found]) -> Found:
    raw = workload.raw
    if key_in(raw) not in ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"):
        return workload
    for scaler in filter(is_autoscaler, found):
        target = expect(scaler.raw, "spec.scaleTargetRef", dict, scaler.place) or {}
        homes = {dig(one, "metadata", "namespace") for one in (raw, scaler.raw)} - {None, ""}
        named = target.get("kind", "Deployment"), target.get("name")
        replicas = expect(raw, "spec.replicas", int, workload.place)
        # At 0 replicas, an autoscaler leaves its target alone.
        if named == (raw["kind"], raw["metadata"]["name"]) and len(homes) < 2 and replicas != 0:
            least, most = (
                expect(scaler.raw, p, int, scaler.place) for p in _BOUNDS[scaler.raw["kind"]]
            )
            replicas = max(replicas or 1, least or 1)
            return workload._replace(
                raw=merged(raw, {"spec": {"replicas": min(replicas, most or replicas)}})
            )
    return workload
