# Applied wherever a cluster has these kinds. Each follows its API's own description of the fields.
group: apps.kruise.io
kind: CloneSet
pods: direct
terminating: excluded
finished: excluded
status:
  observedGeneration: generation
  replicas: existing
  readyReplicas: ready
  availableReplicas:
    count: available
    # A pod that a lifecycle hook holds is not available, however long it has been Ready.
    labels: >-
      lifecycle.apps.kruise.io/state notin
      (PreparingNormal, PreparingUpdate, Updating, Updated, PreparingDelete)
---
# Advanced StatefulSet. As in Kubernetes' own, a pod counts until it is gone.
group: apps.kruise.io
kind: StatefulSet
pods: direct
terminating: counted
finished: counted
minReadySeconds: spec.updateStrategy.rollingUpdate.minReadySeconds
status:
  observedGeneration: generation
  replicas: existing
  readyReplicas: ready
  availableReplicas:
    count: available
    labels: >-
      lifecycle.apps.kruise.io/state notin
      (PreparingNormal, PreparingUpdate, Updating, Updated, PreparingDelete)
---
group: argoproj.io
kind: Rollout
pods: {through: ReplicaSet}
updated: {label: rollouts-pod-template-hash, equals: status.currentPodHash}
terminating: excluded
finished: excluded
status:
  observedGeneration: generation
  replicas: existing
  # Under blue-green these count only the pods that take traffic, which status.selector names.
  HPAReplicas: {count: existing, selector: status.selector}
  readyReplicas: {count: ready, selector: status.selector}
  availableReplicas: {count: available, selector: status.selector}
