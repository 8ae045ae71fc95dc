"""The situations in which known bugs show, and how much each can account for.

A circumstance reads the history around a finding. It gives None if the bug's cause was absent,
and otherwise the largest error and the longest lag that this cause can produce, so that a known
bug cannot absorb a worse one in the same field.
"""

from collections.abc import Callable

from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.known.circumstances import (
    budgets,
    daemonsets,
    deployments,
    jobs,
    leftovers,
    names,
    refusals,
    statefulsets,
    timers,
)
from podtruth.known.circumstances.caps import Caps
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding

CIRCUMSTANCES: dict[str, Callable[[Case, Life[Workload], Finding], Caps | None]] = {
    "just-created": statefulsets.just_created,
    "revision-advanced-while-short": statefulsets.revision_advanced_while_short,
    "revision-advanced-at-zero": statefulsets.revision_advanced_at_zero,
    "replaced-by-hand": statefulsets.replaced_by_hand,
    "other-revision-deleted": statefulsets.other_revision_deleted,
    "ready-taken-for-available": statefulsets.ready_taken_for_available,
    "surplus-not-yet-available": statefulsets.surplus_not_yet_available,
    "surplus-never-rechecked": statefulsets.surplus_never_rechecked,
    "surplus-stands-in": statefulsets.surplus_stands_in,
    "creates-refused": refusals.creates_refused,
    "surplus-behind-a-refusal": refusals.surplus_behind_a_refusal,
    "timer-dropped": timers.timer_dropped,
    "timer-postponed": timers.timer_postponed,
    "timer-skipped": timers.timer_skipped,
    "young-pod-spared": deployments.young_pod_spared,
    "pod-deselected": budgets.pod_deselected,
    "owner-scaled": budgets.owner_scaled,
    "namesake-just-deleted": names.namesake_just_deleted,
    "name-taken": names.name_taken,
    "backing-off": jobs.backing_off,
    "finished-pod-removed": jobs.finished_pod_removed,
    "suspended-with-nothing-to-do": jobs.suspended_with_nothing_to_do,
    "resumed": jobs.resumed,
    "failing-repeatedly": jobs.failing_repeatedly,
    "deadline-after-a-restart": jobs.deadline_after_a_restart,
    "succeeded-pod-kept": leftovers.succeeded_pod_kept,
    "failed-pod-held": leftovers.failed_pod_held,
    "finished-pod-left": leftovers.finished_pod_left,
    "broken-pod-replaced": daemonsets.broken_pod_replaced,
    "surge-beside-a-stray": daemonsets.surge_beside_a_stray,
    "node-tainted": daemonsets.node_tainted,
    "ownerless-pod-selected": leftovers.ownerless_pod_selected,
    "status-rewritten": leftovers.status_rewritten,
}
