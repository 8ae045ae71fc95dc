# Known upstream bugs. docs/known-bugs.md describes the keys.
#
# A symptom matches one rule, kind, field and direction, and only in its circumstance, which also
# caps the finding's size and duration (circumstances.py).

- id: statefulset-omits-own-creates
  title: A StatefulSet omits the pods that it just created
  url: https://github.com/kubernetes/kubernetes/issues/120732
  introduced: [1.28.0, 1.27.4, 1.26.7, 1.25.12]
  symptoms:
    - {rule: own-creates, kind: StatefulSet, field: replicas, direction: low, circumstance: just-created}

- id: statefulset-partition-crossed
  title: A pod below the partition comes back on the new revision
  url: https://github.com/kubernetes/kubernetes/issues/119685
  # It needs a status that omits the pod. The report's came with 120732, but one is also written
  # after a failed create ever since the fix for 112010.
  introduced: [1.25.0, 1.24.10, 1.23.16]
  fixed: [1.29.0, 1.28.4, 1.27.8]
  symptoms:
    - {rule: order, kind: StatefulSet, field: partition, circumstance: revision-advanced-while-short}

- id: statefulset-frozen-by-quota
  title: A StatefulSet's status freezes while a quota refuses its pods
  url: https://github.com/kubernetes/kubernetes/issues/112010
  fixed: [1.25.0, 1.24.10, 1.23.16]
  symptoms:
    - {rule: stale, kind: StatefulSet, field: readyReplicas, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: availableReplicas, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: replicas, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: currentReplicas, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: updatedReplicas, direction: low, circumstance: creates-refused}
    # The same freeze, when pods go and their replacements are refused.
    - {rule: stale, kind: StatefulSet, field: replicas, direction: high, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: readyReplicas, direction: high, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: availableReplicas, direction: high, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: observedGeneration, direction: low, circumstance: creates-refused}

- id: daemonset-frozen-by-quota
  title: A DaemonSet's status freezes while a quota refuses its pods
  url: https://github.com/kubernetes/kubernetes/issues/112010
  fixed: [1.27.0, 1.26.1, 1.25.6]
  symptoms:
    - {rule: stale, kind: DaemonSet, field: numberReady, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: DaemonSet, field: numberAvailable, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: DaemonSet, field: numberUnavailable, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: DaemonSet, field: numberUnavailable, direction: high, circumstance: creates-refused}
    - {rule: stale, kind: DaemonSet, field: currentNumberScheduled, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: DaemonSet, field: desiredNumberScheduled, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: DaemonSet, field: updatedNumberScheduled, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: DaemonSet, field: observedGeneration, direction: low, circumstance: creates-refused}

- id: replicaset-availability-timer
  title: A ReplicaSet drops a pod's minReadySeconds timer while another is pending
  url: https://github.com/kubernetes/kubernetes/issues/108266
  fixed: [1.34.0]
  symptoms:
    - {rule: stale, kind: ReplicaSet, field: availableReplicas, direction: low, circumstance: timer-dropped}
    - {rule: stale, kind: Deployment, field: availableReplicas, direction: low, circumstance: timer-dropped}
    - {rule: stale, kind: Deployment, field: unavailableReplicas, direction: high, circumstance: timer-dropped}
    - {rule: progress, kind: Deployment, circumstance: timer-dropped}

- id: statefulset-availability-late
  title: A StatefulSet counts a pod as available up to minReadySeconds late
  url: https://github.com/kubernetes/kubernetes/issues/113878
  fixed: [1.36.0, 1.35.1]
  symptoms:
    - {rule: stale, kind: StatefulSet, field: availableReplicas, direction: low, circumstance: timer-postponed}

- id: daemonset-availability-late
  title: A DaemonSet counts a pod as available up to minReadySeconds late
  # We found no report about DaemonSets. This one is about the same dropped timer in ReplicaSets.
  url: https://github.com/kubernetes/kubernetes/issues/108266
  symptoms:
    - {rule: stale, kind: DaemonSet, field: numberAvailable, direction: low, circumstance: timer-postponed}
    - {rule: stale, kind: DaemonSet, field: numberUnavailable, direction: high, circumstance: timer-postponed}
