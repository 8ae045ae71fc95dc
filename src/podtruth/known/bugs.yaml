# Known upstream bugs. docs/known-bugs.md describes the keys.
#
# A symptom matches one rule, kind, field and direction, and only in its circumstance, which also
# caps the finding's size and duration (circumstances/). A list stands for one symptom an element.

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
    - {rule: stale, kind: StatefulSet, field: currentReplicas, direction: high, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: updatedReplicas, direction: high, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: observedGeneration, direction: low, circumstance: creates-refused}
    - {rule: stale, kind: StatefulSet, field: updateRevision, direction: low, circumstance: creates-refused}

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
    # The same freeze, when pods go and their replacements are refused.
    - rule: stale
      kind: DaemonSet
      field: [currentNumberScheduled, updatedNumberScheduled, numberReady, numberAvailable]
      direction: high
      circumstance: creates-refused

- id: replicaset-availability-timer
  title: A ReplicaSet drops a pod's minReadySeconds timer while another is pending
  url: https://github.com/kubernetes/kubernetes/issues/108266
  fixed: [1.34.0]
  symptoms:
    - {rule: stale, kind: ReplicaSet, field: availableReplicas, direction: low, circumstance: timer-dropped}
    - {rule: stale, kind: Deployment, field: availableReplicas, direction: low, circumstance: timer-dropped}
    - {rule: stale, kind: Deployment, field: unavailableReplicas, direction: high, circumstance: timer-dropped}
    - {rule: stale, kind: Deployment, field: Available, direction: low, circumstance: timer-dropped}
    - {rule: progress, kind: Deployment, circumstance: timer-dropped}
    - {rule: stale, kind: ReplicationController, field: availableReplicas, direction: low, circumstance: timer-dropped}

- id: statefulset-availability-late
  title: A StatefulSet counts a pod as available up to minReadySeconds late
  url: https://github.com/kubernetes/kubernetes/issues/113878
  fixed: [1.36.0, 1.35.1]
  symptoms:
    - {rule: stale, kind: StatefulSet, field: availableReplicas, direction: low, circumstance: timer-postponed}

- id: daemonset-availability-late
  title: A DaemonSet counts a pod as available up to minReadySeconds late
  # This one is about the same dropped timer in ReplicaSets.
  url: https://github.com/kubernetes/kubernetes/issues/108266
  reported: false
  symptoms:
    - {rule: stale, kind: DaemonSet, field: numberAvailable, direction: low, circumstance: timer-postponed}
    - {rule: stale, kind: DaemonSet, field: numberUnavailable, direction: high, circumstance: timer-postponed}

- id: job-inactive-during-backoff
  title: A Job reports no active pods, or stops reporting, while it backs off
  url: https://github.com/kubernetes/kubernetes/issues/139428
  # It was backported to patch releases that we have not identified.
  introduced: [1.27.0]
  fixed: [1.37.0]
  symptoms:
    - {rule: stale, kind: Job, field: [active, ready, terminating], direction: [low, high], circumstance: backing-off}
    - {rule: stale, kind: Job, field: [failed, succeeded], direction: low, circumstance: backing-off}
    - {rule: invented, kind: Job, field: active, direction: low, circumstance: backing-off}

- id: job-forgets-deleted-pods
  title: A Job forgets a finished pod once it is deleted
  url: https://github.com/kubernetes/kubernetes/issues/81227
  fixed: [1.26.0]
  gates: {JobTrackingWithFinalizers: false}
  symptoms:
    - {rule: stale, kind: Job, field: succeeded, direction: low, circumstance: finished-pod-removed}
    - {rule: invented, kind: Job, field: succeeded, direction: low, circumstance: finished-pod-removed}
    - {rule: stale, kind: Job, field: failed, direction: low, circumstance: finished-pod-removed}
    - {rule: invented, kind: Job, field: failed, direction: low, circumstance: finished-pod-removed}

- id: job-suspended-never-completes
  title: A suspended Job with no completions never completes
  url: https://github.com/kubernetes/kubernetes/issues/132144
  introduced: [1.32.0]
  fixed: [1.34.0, 1.33.3, 1.32.7]
  symptoms:
    - {rule: stale, kind: Job, field: Complete, direction: low, circumstance: suspended-with-nothing-to-do}

- id: job-ignores-backoff
  title: A Job replaces failing pods with no back-off
  url: https://github.com/kubernetes/kubernetes/issues/114391
  # It was backported to patch releases that we have not identified.
  introduced: [1.23.0]
  fixed: [1.27.0]
  symptoms:
    - {rule: backoff, kind: Job, circumstance: failing-repeatedly}
    - {rule: claim, kind: Job, field: a third pod within 4 s of the second failure, circumstance: failing-repeatedly}

- id: job-deadline-lost
  title: A Job outlives its deadline after the controller manager restarts
  url: https://github.com/kubernetes/kubernetes/issues/62134
  # The first release that we measured without it.
  fixed: [1.24.3]
  symptoms:
    - {rule: stale, kind: Job, field: Failed, direction: low, circumstance: deadline-after-a-restart}

- id: daemonset-exceeds-max-unavailable
  title: A DaemonSet loses another node with each broken update
  url: https://github.com/kubernetes/kubernetes/issues/123232
  # It was backported to patch releases that we have not identified.
  fixed: [1.31.0]
  symptoms:
    - {rule: budget, kind: DaemonSet, field: maxUnavailable, circumstance: broken-pod-replaced}
    - {rule: claim, kind: DaemonSet, field: two nodes without a ready pod, circumstance: broken-pod-replaced}

- id: daemonset-surges-onto-excluded-node
  title: A DaemonSet surges onto a node that its template rules out
  url: https://github.com/kubernetes/kubernetes/issues/118823
  # It was backported to patch releases that we have not identified.
  fixed: [1.29.0]
  gates: {DaemonSetUpdateSurge: true}
  symptoms:
    - {rule: budget, kind: DaemonSet, field: placement, circumstance: surge-beside-a-stray}
    - {rule: claim, kind: DaemonSet, field: a new pod aimed at a tainted node, circumstance: surge-beside-a-stray}

- id: daemonset-keeps-succeeded-pod
  title: A DaemonSet never replaces a pod that succeeded
  url: https://github.com/kubernetes/kubernetes/issues/117018
  # It was backported to patch releases that we have not identified.
  fixed: [1.27.0]
  symptoms:
    - {rule: progress, kind: DaemonSet, circumstance: succeeded-pod-kept}

- id: daemonset-waits-for-held-pod
  title: A DaemonSet does not replace a failed pod that a finalizer holds
  url: https://github.com/kubernetes/kubernetes/issues/118587
  fixed: [1.28.0, 1.27.4, 1.26.7]
  symptoms:
    - {rule: progress, kind: DaemonSet, circumstance: failed-pod-held}

- id: statefulset-keeps-succeeded-pod
  title: A StatefulSet never replaces a pod that succeeded
  url: https://github.com/kubernetes/kubernetes/issues/118310
  fixed: [1.29.0, 1.28.5, 1.27.9]
  symptoms:
    - {rule: progress, kind: StatefulSet, circumstance: succeeded-pod-kept}

- id: statefulset-parallel-skips-min-ready
  title: A Parallel StatefulSet's update ignores minReadySeconds
  url: https://github.com/kubernetes/kubernetes/issues/119234
  fixed: [1.34.0]
  gates: {StatefulSetMinReadySeconds: true}
  symptoms:
    - {rule: budget, kind: StatefulSet, field: maxUnavailable, circumstance: ready-taken-for-available}
    - {rule: claim, kind: StatefulSet, field: a second old pod gone before the first new one is available, circumstance: ready-taken-for-available}

- id: statefulset-scale-down-waits
  title: A StatefulSet's scale-down waits for the surplus pod to be available
  url: https://github.com/kubernetes/kubernetes/issues/123918
  fixed: [1.34.0]
  gates: {StatefulSetMinReadySeconds: true}
  symptoms:
    - {rule: progress, kind: StatefulSet, circumstance: surplus-not-yet-available}
    - {rule: stale, kind: StatefulSet, field: availableReplicas, direction: low, circumstance: surplus-never-rechecked}

- id: statefulset-scale-down-crashes
  title: A StatefulSet's scale-down under minReadySeconds crashes the controller manager
  url: https://github.com/kubernetes/kubernetes/issues/123918
  # 1.24.3 is the first release that we measured without it.
  fixed: [1.24.3]
  gates: {StatefulSetMinReadySeconds: true}
  symptoms:
    - {rule: crash, kind: StatefulSet, circumstance: surplus-not-yet-available}

- id: statefulset-on-delete-revision
  title: Under OnDelete a StatefulSet's current revision never advances
  url: https://github.com/kubernetes/kubernetes/issues/73492
  fixed: [1.37.0]
  symptoms:
    - {rule: stale, kind: StatefulSet, field: currentRevision, direction: low, circumstance: replaced-by-hand}
    - {rule: claim, kind: StatefulSet, field: currentReplicas, direction: low, circumstance: replaced-by-hand}

- id: statefulset-quota-blocks-scale-down
  title: A refused pod keeps a Parallel StatefulSet from scaling down
  url: https://github.com/kubernetes/kubernetes/issues/140858
  # A fix is merged. We do not know its release.
  symptoms:
    - {rule: progress, kind: StatefulSet, circumstance: surplus-behind-a-refusal}

- id: statefulset-zero-forgets-partition
  title: Scaling a StatefulSet to zero completes its partitioned update
  url: https://github.com/kubernetes/kubernetes/issues/121534
  symptoms:
    - {rule: order, kind: StatefulSet, field: partition, circumstance: revision-advanced-at-zero}
    - {rule: claim, kind: StatefulSet, field: a pod on the new template, circumstance: revision-advanced-at-zero}

- id: deployment-recreate-waits
  title: A failed pod stalls a Recreate rollout until its progress deadline
  url: https://github.com/kubernetes/kubernetes/issues/128798
  # A fix is merged. We do not know its release. With this gate on, the pod's end changes its
  # ReplicaSet's status, which wakes the Deployment.
  gates: {DeploymentReplicaSetTerminatingReplicas: false}
  symptoms:
    - {rule: progress, kind: Deployment, circumstance: finished-pod-left}

- id: budget-gives-up-on-bare-pod
  title: One ownerless pod zeroes a disruption budget
  url: https://github.com/kubernetes/kubernetes/issues/78427
  fixed: [1.22.0]
  symptoms:
    - {rule: stale, kind: PodDisruptionBudget, field: expectedPods, direction: low, circumstance: ownerless-pod-selected}
    - {rule: stale, kind: PodDisruptionBudget, field: currentHealthy, direction: low, circumstance: ownerless-pod-selected}
    - {rule: stale, kind: PodDisruptionBudget, field: desiredHealthy, direction: low, circumstance: ownerless-pod-selected}
    - {rule: stale, kind: PodDisruptionBudget, field: disruptionsAllowed, direction: low, circumstance: ownerless-pod-selected}
    - {rule: stale, kind: PodDisruptionBudget, field: observedGeneration, direction: low, circumstance: ownerless-pod-selected}

- id: budget-erases-conditions
  title: A disruption budget erases other controllers' conditions
  url: https://github.com/kubernetes/kubernetes/pull/122056
  # 1.29.4 is the first patch that we measured without it.
  fixed: [1.30.0, 1.29.4]
  symptoms:
    - {rule: claim, kind: PodDisruptionBudget, field: the foreign condition erased, circumstance: status-rewritten}

- id: daemonset-ignores-taint
  title: A DaemonSet's status ignores a new taint that evicts none of its pods
  # This one is about removing a taint, and has the same cause: a node's change wakes a DaemonSet
  # only if a pod must be created or deleted there.
  url: https://github.com/kubernetes/kubernetes/issues/132459
  reported: false
  introduced: [1.33.0]
  symptoms:
    - {rule: stale, kind: DaemonSet, field: desiredNumberScheduled, direction: high, circumstance: node-tainted}
    - {rule: stale, kind: DaemonSet, field: currentNumberScheduled, direction: high, circumstance: node-tainted}
    - {rule: stale, kind: DaemonSet, field: updatedNumberScheduled, direction: high, circumstance: node-tainted}
    - {rule: stale, kind: DaemonSet, field: numberReady, direction: high, circumstance: node-tainted}
    - {rule: stale, kind: DaemonSet, field: numberAvailable, direction: high, circumstance: node-tainted}
    - {rule: stale, kind: DaemonSet, field: numberUnavailable, direction: high, circumstance: node-tainted}
    - {rule: stale, kind: DaemonSet, field: numberMisscheduled, direction: low, circumstance: node-tainted}

- id: job-frozen-after-resume
  title: A Job's status freezes once it is suspended and resumed
  url: https://github.com/kubernetes/kubernetes/issues/134521
  introduced: [1.32.0]
  fixed: [1.35.0, 1.34.2, 1.33.6, 1.32.10]
  symptoms:
    - {rule: stale, kind: Job, field: active, direction: low, circumstance: resumed}
    - {rule: stale, kind: Job, field: ready, direction: low, circumstance: resumed}
    - {rule: stale, kind: Job, field: terminating, direction: high, circumstance: resumed}

- id: availability-timer-skipped
  title: A refused pod keeps the others from being counted as available
  url: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/replicaset/replica_set.go
  reported: false
  symptoms:
    - rule: stale
      kind: [ReplicaSet, ReplicationController, Deployment, StatefulSet]
      field: availableReplicas
      direction: low
      circumstance: timer-skipped
    - {rule: stale, kind: Deployment, field: unavailableReplicas, direction: high, circumstance: timer-skipped}
    - {rule: stale, kind: Deployment, field: Available, direction: low, circumstance: timer-skipped}

- id: budget-misses-relabelled-pod
  title: A disruption budget goes on counting a pod that was relabelled out of it
  url: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/disruption/disruption.go
  reported: false
  symptoms:
    - rule: stale
      kind: PodDisruptionBudget
      field: [expectedPods, currentHealthy, desiredHealthy, disruptionsAllowed]
      direction: high
      circumstance: pod-deselected

- id: budget-misses-scaling
  title: A disruption budget ignores a change of replicas until a pod changes
  url: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/disruption/disruption.go
  reported: false
  symptoms:
    - rule: stale
      kind: PodDisruptionBudget
      field: [expectedPods, desiredHealthy, disruptionsAllowed]
      direction: [low, high]
      circumstance: owner-scaled

- id: statefulset-miscounts-current
  title: An update lowers a StatefulSet's currentReplicas for a pod of another revision
  url: https://github.com/kubernetes/kubernetes/pull/75498
  symptoms:
    - {rule: invented, kind: StatefulSet, field: currentReplicas, direction: low, circumstance: other-revision-deleted}

- id: quota-charges-failed-creates
  title: A quota is charged for each create that fails on a taken name
  url: https://github.com/kubernetes/kubernetes/issues/70563
  symptoms:
    - {rule: [stale, invented], kind: ResourceQuota, field: used.pods, direction: high, circumstance: name-taken}

- id: status-written-to-namesake
  title: A deleted workload's status is written to a new one of the same name
  url: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/replicaset/replica_set_utils.go
  reported: false
  symptoms:
    - rule: invented
      kind: [ReplicaSet, ReplicationController]
      field: [observedGeneration, replicas, fullyLabeledReplicas, readyReplicas, availableReplicas]
      direction: high
      circumstance: namesake-just-deleted
    - rule: invented
      kind: StatefulSet
      field: [observedGeneration, replicas, readyReplicas, availableReplicas, currentReplicas, updatedReplicas]
      direction: high
      circumstance: namesake-just-deleted
    # A StatefulSet's controller rewrites a generation that is behind, and not one that is ahead.
    - {rule: stale, kind: StatefulSet, field: observedGeneration, direction: high, circumstance: namesake-just-deleted}

- id: deployment-removes-available-pod
  title: A rollout removes an available pod in place of one that is not yet available
  url: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/deployment/rolling.go
  reported: false
  symptoms:
    - {rule: budget, kind: Deployment, field: maxUnavailable, circumstance: young-pod-spared}

- id: statefulset-availability-stuck
  title: A StatefulSet never counts a pod as available while a surplus one makes up the number
  # This one has the same missing timer, for the surplus pod itself.
  url: https://github.com/kubernetes/kubernetes/issues/123918
  reported: false
  # The fix of statefulset-availability-late replaced the test that is at fault.
  fixed: [1.36.0, 1.35.1]
  gates: {StatefulSetMinReadySeconds: true}
  symptoms:
    - {rule: stale, kind: StatefulSet, field: availableReplicas, direction: low, circumstance: surplus-stands-in}
