# What each scenario asks of a cluster, for --dry-run. scripts/footprints writes this.
suites/test_cascading_delete.py::test_background_deletion_removes_the_pods_after_the_owner[daemonset]:
  actions: [apply DaemonSet, delete DaemonSet]
  objects: [DaemonSet agent]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_background_deletion_removes_the_pods_after_the_owner[deployment]:
  actions: [apply Deployment, delete Deployment]
  objects: [Deployment api]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_background_deletion_removes_the_pods_after_the_owner[replicaset]:
  actions: [apply ReplicaSet, delete ReplicaSet]
  objects: [ReplicaSet worker]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_background_deletion_removes_the_pods_after_the_owner[statefulset]:
  actions: [apply StatefulSet, delete StatefulSet]
  objects: [StatefulSet web]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_foreground_deletion_keeps_the_owner_until_its_pods_are_gone[daemonset]:
  actions: [apply DaemonSet, delete DaemonSet]
  objects: [DaemonSet agent]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_foreground_deletion_keeps_the_owner_until_its_pods_are_gone[deployment]:
  actions: [apply Deployment, delete Deployment]
  objects: [Deployment api]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_foreground_deletion_keeps_the_owner_until_its_pods_are_gone[replicaset]:
  actions: [apply ReplicaSet, delete ReplicaSet]
  objects: [ReplicaSet worker]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_foreground_deletion_keeps_the_owner_until_its_pods_are_gone[statefulset]:
  actions: [apply StatefulSet, delete StatefulSet]
  objects: [StatefulSet web]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_orphan_deletion_leaves_the_pods_running[daemonset]:
  actions: [apply DaemonSet, delete DaemonSet]
  objects: [DaemonSet agent]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_orphan_deletion_leaves_the_pods_running[deployment]:
  actions: [apply Deployment, delete Deployment]
  objects: [Deployment api]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_orphan_deletion_leaves_the_pods_running[replicaset]:
  actions: [apply ReplicaSet, delete ReplicaSet]
  objects: [ReplicaSet worker]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_orphan_deletion_leaves_the_pods_running[statefulset]:
  actions: [apply StatefulSet, delete StatefulSet]
  objects: [StatefulSet web]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_scaling_to_zero_before_deleting_stops_pods_in_order:
  actions: [apply StatefulSet, delete StatefulSet, scale StatefulSet]
  objects: [StatefulSet web]
  pods: 3
  seconds: 10
suites/test_cascading_delete.py::test_statefulset_scales_down_from_the_highest_ordinal:
  actions: [apply StatefulSet, scale StatefulSet]
  objects: [StatefulSet web]
  pods: 3
  seconds: 10
suites/test_min_ready.py::test_daemonset_counts_pods_that_turn_ready_apart_on_time:
  actions: [apply DaemonSet, ready Pod]
  objects: [DaemonSet agent]
  pods: 3
  seconds: 10
suites/test_min_ready.py::test_deployment_rolls_on_after_a_new_pod_restarts:
  actions: [apply Deployment, crash Pod, ready Pod, unready Pod, update Deployment]
  objects: [Deployment api]
  pods: 4
  seconds: 10
suites/test_min_ready.py::test_no_pod_is_available_early[daemonset]:
  actions: [apply DaemonSet, ready Pod, touch Pod]
  objects: [DaemonSet agent]
  pods: 3
  seconds: 10
suites/test_min_ready.py::test_no_pod_is_available_early[deployment]:
  actions: [apply Deployment, ready Pod, touch Pod]
  objects: [Deployment api]
  pods: 1
  seconds: 10
suites/test_min_ready.py::test_no_pod_is_available_early[replicaset]:
  actions: [apply ReplicaSet, ready Pod, touch Pod]
  objects: [ReplicaSet worker]
  pods: 1
  seconds: 10
suites/test_min_ready.py::test_no_pod_is_available_early[statefulset]:
  actions: [apply StatefulSet, ready Pod, touch Pod]
  objects: [StatefulSet web]
  pods: 1
  seconds: 10
suites/test_min_ready.py::test_pods_that_turn_ready_apart_are_both_counted[deployment]:
  actions: [apply Deployment, ready Pod]
  objects: [Deployment api]
  pods: 3
  seconds: 10
suites/test_min_ready.py::test_pods_that_turn_ready_apart_are_both_counted[replicaset]:
  actions: [apply ReplicaSet, ready Pod]
  objects: [ReplicaSet worker]
  pods: 3
  seconds: 10
suites/test_min_ready.py::test_replicaset_counts_a_pod_that_restarted:
  actions: [apply ReplicaSet, crash Pod, ready Pod, unready Pod]
  objects: [ReplicaSet worker]
  pods: 2
  seconds: 10
suites/test_min_ready.py::test_replicaset_counts_its_only_pod_on_time:
  actions: [apply ReplicaSet, ready Pod, unready Pod]
  objects: [ReplicaSet worker]
  pods: 1
  seconds: 10
suites/test_min_ready.py::test_statefulset_counts_a_slow_starter_on_time:
  actions: [apply StatefulSet, ready Pod]
  objects: [StatefulSet web]
  pods: 1
  seconds: 10
suites/test_quota.py::test_daemonset_counts_the_pods_a_quota_lets_through:
  actions: [apply DaemonSet, quota ResourceQuota]
  objects: [ResourceQuota cap, DaemonSet agent, 'ResourceQuota ']
  pods: 2
  seconds: 10
suites/test_quota.py::test_deployment_counts_the_pods_a_quota_lets_through:
  actions: [apply Deployment, quota ResourceQuota]
  objects: [ResourceQuota cap, Deployment api, 'ResourceQuota ']
  pods: 2
  seconds: 10
suites/test_quota.py::test_statefulset_counts_the_pods_a_cpu_quota_lets_through:
  actions: [apply StatefulSet, quota ResourceQuota]
  objects: [ResourceQuota cap, StatefulSet web]
  pods: 2
  seconds: 10
suites/test_quota.py::test_statefulset_counts_the_pods_a_quota_lets_through[OrderedReady]:
  actions: [apply StatefulSet, quota ResourceQuota]
  objects: [ResourceQuota cap, StatefulSet web]
  pods: 2
  seconds: 10
suites/test_quota.py::test_statefulset_counts_the_pods_a_quota_lets_through[Parallel]:
  actions: [apply StatefulSet, quota ResourceQuota]
  objects: [ResourceQuota cap, StatefulSet web]
  pods: 2
  seconds: 10
suites/test_quota.py::test_status_catches_up_when_the_quota_is_raised[deployment]:
  actions: [apply Deployment, quota ResourceQuota]
  objects: [ResourceQuota cap, Deployment api, ResourceQuota cap]
  pods: 4
  seconds: 10
suites/test_quota.py::test_status_catches_up_when_the_quota_is_raised[statefulset]:
  actions: [apply StatefulSet, quota ResourceQuota]
  objects: [ResourceQuota cap, ResourceQuota cap, StatefulSet web]
  pods: 4
  seconds: 10
suites/test_rollout_gate.py::test_gates_differ_while_a_surplus_pod_terminates:
  actions: [apply StatefulSet, ready Pod, scale StatefulSet, unready Pod]
  objects: [StatefulSet web]
  pods: 3
  seconds: 10
suites/test_rollout_gate.py::test_rolling_three_zones_under_a_quota[larger_of_both]:
  actions: [apply StatefulSet, delete Pod, quota ResourceQuota, update StatefulSet]
  objects: [ResourceQuota cap, ResourceQuota cap, StatefulSet zone-a, StatefulSet zone-b, StatefulSet zone-c]
  pods: 15
  seconds: 10
suites/test_rollout_gate.py::test_rolling_three_zones_under_a_quota[spec_replicas]:
  actions: [apply StatefulSet, delete Pod, quota ResourceQuota, update StatefulSet]
  objects: [ResourceQuota cap, ResourceQuota cap, StatefulSet zone-a, StatefulSet zone-b, StatefulSet zone-c]
  pods: 15
  seconds: 10
suites/test_rollout_gate.py::test_rolling_three_zones_under_a_quota[status_only]:
  actions: [apply StatefulSet, delete Pod, quota ResourceQuota, update StatefulSet]
  objects: [ResourceQuota cap, ResourceQuota cap, StatefulSet zone-a, StatefulSet zone-b, StatefulSet zone-c]
  pods: 15
  seconds: 10
suites/test_scale_up.py::test_pending_pods_count_as_replicas_and_not_as_ready:
  actions: [apply ReplicaSet, start Pod]
  objects: [ReplicaSet worker]
  pods: 2
  seconds: 10
suites/test_scale_up.py::test_statefulset_counts_the_pods_it_just_created[OrderedReady]:
  actions: [apply StatefulSet, scale StatefulSet]
  objects: [StatefulSet web]
  pods: 4
  seconds: 10
suites/test_scale_up.py::test_statefulset_counts_the_pods_it_just_created[Parallel]:
  actions: [apply StatefulSet, scale StatefulSet]
  objects: [StatefulSet web]
  pods: 4
  seconds: 10
suites/test_scale_up.py::test_statefulset_pod_below_the_partition_keeps_its_revision:
  actions: [apply StatefulSet, delete Pod, update StatefulSet]
  objects: [StatefulSet web]
  pods: 3
  seconds: 10
suites/test_scale_up.py::test_status_follows_a_scale_up[deployment]:
  actions: [apply Deployment, scale Deployment]
  objects: [Deployment api]
  pods: 4
  seconds: 10
suites/test_scale_up.py::test_status_follows_a_scale_up[replicaset]:
  actions: [apply ReplicaSet, scale ReplicaSet]
  objects: [ReplicaSet worker]
  pods: 4
  seconds: 10
