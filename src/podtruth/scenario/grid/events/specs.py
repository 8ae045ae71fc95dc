"""Changes to a workload's spec: its size, and its template."""

from podtruth.scenario.grid.events.words import KNOWN, ROLLED, SCALED, SETS, Event

_STALL = f"{KNOWN}; $it.update(ready=False)"
_FINISH_AND_UNDO = ("$it.come_to_rest()", "$it.roll_back()")
_COSTLY = {"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": "9"}}}


def _retention(deleted: str, scaled: str) -> str:
    policy = {"whenDeleted": deleted, "whenScaled": scaled}
    return f"$it.patch(persistentVolumeClaimRetentionPolicy={policy})"


SIZE = (
    Event("scale-up", SCALED, ("$it.scale($size + 1)",), ("$it.scale($size)",)),
    Event(
        "force-delete",  # it goes while it still runs, so its removal is the only news
        "ReplicaSet",
        (
            "$it.scale($size - 1); scenario.hold(1.5); "
            '$it.tell(0, "delete", among="terminating", force=True)',
        ),
        ("$it.scale($size)",),
        special=True,
    ),
    Event(
        "crowd",  # more pods than nodes, so that some share one
        "Deployment",
        (f"$it.scale($size + 1); {KNOWN}",),
        ("$it.scale($size)",),
        special=True,
    ),
    Event("scale-down", SCALED, ("$it.scale($size - 1)",), final=True, special=True),
    Event(
        "idle-edit",  # it moves no count
        "Deployment",
        ("$it.patch(revisionHistoryLimit=5)",),
    ),
    Event("idle-edit", SETS, ('$it.patch(template={"metadata": {"annotations": {"a": "b"}}})',)),
    Event(
        "idle-edit",
        "StatefulSet",
        ('$it.patch(updateStrategy={"rollingUpdate": {"partition": 1}})',),
        ('$it.patch(updateStrategy={"rollingUpdate": {"partition": 0}})',),
    ),
    Event(
        "retention",
        "StatefulSet",
        (_retention("Retain", "Delete"), "$it.scale($size - 1)", _retention("Delete", "Retain")),
        ("$it.scale($size)", _retention("Delete", "Delete")),
        special=True,
    ),
    Event("scale-to-zero", SCALED, ("$it.scale(0)",), ("$it.scale($size)",)),
    Event(
        "start-late",
        f"{SCALED} Job",
        ("$it.patch($size_field=$size + 1)", "$it.come_to_rest()"),
        ("$it.patch($size_field=$size)",),
        special=True,
    ),
    Event(
        "deletion-cost",  # but for that, the newest would go
        "ReplicaSet",
        ("$it.scale($size + 1)", f'$it.child("Pod").edit({_COSTLY}); {KNOWN}'),
        ("$it.scale($size)",),
        needs="PodDeletionCost",
    ),
    Event(
        "parallelism",
        "Job",
        ("$it.patch(parallelism=$size + 1)",),
        ("$it.patch(parallelism=$size)",),
    ),
    Event(
        "suspend",
        "Job",
        ("$it.patch(suspend=True)",),
        ("$it.patch(suspend=False)",),
        needs="SuspendJob",
    ),
    Event(
        "suspend-idle",  # with no pod, only the condition changes
        "Job",
        ("$it.patch(parallelism=0)", "$it.patch(suspend=True)"),
        needs="SuspendJob",
        final=True,
    ),
)
ROLLOUT = (
    Event("update", ROLLED, (f"{KNOWN}; $it.update()",), ("$it.roll_back()",)),
    Event("paced-update", ROLLED, (f"{KNOWN}; $it.update()",), final=True, special=True),
    # Every status may be true before a busy controller has taken the step that it must not take.
    Event(
        "stalled-update", ROLLED, (f"{_STALL}; scenario.hold(scenario.budget)",), _FINISH_AND_UNDO
    ),
    Event(
        "prune",  # after the roll-back, the revision that was made first is not the oldest
        ROLLED,
        ("$it.update()", f"{KNOWN}; $it.roll_back()", f"{KNOWN}; $it.update()"),
        final=True,
        special=True,
    ),
    Event(
        "lower-partition",
        "StatefulSet",
        ("$it.update()", '$it.patch(updateStrategy={"rollingUpdate": {"partition": 0}})'),
        ("$it.roll_back()", '$it.patch(updateStrategy={"rollingUpdate": {"partition": 1}})'),
        special=True,
    ),
    Event(
        "delete-outdated",
        "StatefulSet DaemonSet",
        ("$it.update()", '$it.tell(0, "delete")'),
        final=True,
        special=True,
    ),
)
MIDWAY = (
    Event("undo-midway", "Deployment DaemonSet", (_STALL,), ("$it.roll_back()",)),
    Event(
        "pause-midway",
        "Deployment",
        ("$it.update(ready=False)", "$it.patch(paused=True)", "$it.come_to_rest()"),
        ("$it.patch(paused=False)", *_FINISH_AND_UNDO),
    ),
    Event(
        "scale-midway",
        "Deployment StatefulSet",
        ("$it.update(ready=False)", "$it.scale($size + 1)"),
        ("$it.scale($size)", *_FINISH_AND_UNDO),
    ),
    Event(
        "min-ready-midway",
        "Deployment DaemonSet",
        ("$it.update(ready=False)", "$it.patch(minReadySeconds=1)", "$it.come_to_rest()"),
        needs="StatefulSetMinReadySeconds",
        final=True,
    ),
    # A StatefulSet calls this update complete too early. A baseline needs that to show in every
    # run: so its controller must surely know the new value, and since the time of Ready is cut to
    # whole seconds, the wait must be of more than one.
    Event(
        "min-ready-midway",
        "StatefulSet",
        ("$it.update(ready=False)", f"$it.patch(minReadySeconds=2); {KNOWN}", "$it.come_to_rest()"),
        needs="StatefulSetMinReadySeconds",
        final=True,
    ),
)
