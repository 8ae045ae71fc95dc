"""How work ends: Jobs that finish, a CronJob's runs, and owners that are deleted."""

from podtruth.scenario.grid.events.words import (
    DISOWN,
    FAIL,
    KNOWN,
    NO_UID,
    SUCCEED,
    Event,
    job_labels,
)

_NEXT_JOB = (
    "$it.patch(suspend=False); "
    'scenario.wait_until(lambda state: state[$it].ready, "a Job\'s pod", seconds=15); '
    "$it.patch(suspend=True)"
)
# Jobs are named after their minute, so the next one needs the name of the last.
_CLEAR = f'{KNOWN}; $it.child("Job").delete()'


def _dependent(name: str, *changes: str) -> str:
    """A pod that no workload selects, with changed references to this one."""
    references = ", ".join(f"$it.reference | {change}" for change in changes)
    labels = f'{{"app": "stray", {job_labels("None")}}}'
    metadata = f'{{"labels": {labels}, "ownerReferences": [{references}]}}'
    return f'$it.child("Pod", 0).copy("{name}", {{"metadata": {metadata}}})'


ENDINGS = (
    Event("finish", "Job", (SUCCEED,) * 2, final=True, special=True),
    Event("exceed", "Job", (FAIL,), final=True, special=True),
    Event("crash-again", "Job", ('$it.tell(0, "crash")',) * 2, final=True, special=True),
)
RELEASE = (
    Event("orphan", "Job", ('$it.tell(0, "orphan")',)),
    Event(
        "lose-owner",  # only the Job controller takes its finalizer off
        "Job",
        (
            _dependent("abandoned", f'{{"name": "gone", "uid": "{NO_UID}"}}'),
            '$it.child("Pod", 0)'
            '.copy("bare", {"metadata": {"ownerReferences": None, "labels": None}})',
        ),
    ),
    Event("delete-job", "Job", ("$it.delete()",), final=True),
)
_HELD = 'held = $it.child("Pod", 0); held.pin()'
_FOREGROUND = '$it.delete("Foreground")'
COLLECTION = (
    Event("missing-owner", "ReplicaSet", (_dependent("a", f'{{"name": "x", "uid": "{NO_UID}"}}'),)),
    Event("namesake-owner", "ReplicaSet", (_dependent("b", '{"uid": "another"}'),)),
    Event("misnamed-owner", "ReplicaSet", (_dependent("c", '{"name": "x", "controller": False}'),)),
    Event(
        "second-owner",  # it stays, and loses only the reference
        "ReplicaSet",
        (_dependent("d", '{"controller": False}', '{"controller": False, "uid": "absent"}'),),
    ),
    Event(
        "release-blocker",
        "ReplicaSet",
        (f"{_HELD}; {_FOREGROUND}", f"held{DISOWN}; $it.wait_until_gone()"),
        final=True,
    ),
    Event(
        "unblock",  # one dependent never blocked it, and the other stops blocking it
        "ReplicationController",
        (
            f"""{_dependent("aside", '{"controller": False}')}; {_HELD}; {KNOWN}""",
            _FOREGROUND,
            'held.edit({"metadata": {"ownerReferences": '
            '[$it.reference | {"blockOwnerDeletion": False}]}})',
        ),
        final=True,
    ),
    Event(
        "late-blocker",
        "StatefulSet",
        (
            f"{_HELD}; {_FOREGROUND}",
            'held.copy("late", {"metadata": {"finalizers": None, "labels": None}})',
            '$it.tell(0, "unpin", among="deleted"); $it.wait_until_gone()',
        ),
        final=True,
    ),
    Event(
        "orphan-below",  # its ReplicaSet asks for its pods to be left
        "Deployment",
        (
            f'$it.child("ReplicaSet").edit({{"metadata": {{"finalizers": ["orphan"]}}}}); {KNOWN}',
            "$it.delete()",
        ),
        final=True,
    ),
    Event(
        "delete-empty",
        "ReplicaSet",
        ("$it.scale(0)", f"{_FOREGROUND}; $it.wait_until_gone()"),
        final=True,
        special=True,
    ),
)
TICKS = (
    Event("delete-job", "CronJob", ('$it.child("Job").delete()',), (_NEXT_JOB,)),
    Event("job-fails", "CronJob", (FAIL,), ('$it.child("Job").delete()', _NEXT_JOB)),
    Event(
        "reschedule",
        "CronJob",
        (
            '$it.child("Job").delete(); $it.patch(schedule="@every 24h", suspend=False)',
            _NEXT_JOB.replace("suspend=False", 'schedule="@every 3s"'),
        ),
    ),
    Event("last-job-fails", "CronJob", (FAIL,), final=True, special=True),
)
SUCCESSES = (
    Event("succeed-twice", "CronJob", (SUCCEED, _CLEAR, _NEXT_JOB, SUCCEED), final=True),
    Event(
        "tick-again",
        "CronJob",
        ("$it.patch(suspend=False); scenario.hold(4); $it.patch(suspend=True)",),
        special=True,
    ),
)
