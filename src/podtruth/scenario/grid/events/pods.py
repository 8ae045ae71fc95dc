"""What happens to pods: they end, turn unready, or change their labels or owners."""

from podtruth.scenario.grid.events.words import (
    ALL,
    BARE,
    FAIL,
    KNOWN,
    LASTING,
    ROLLED,
    SETS,
    SUCCEED,
    SWEEP,
    Event,
    job_labels,
)

# Nothing writes to it, so that its creation is all that its controller hears of.
_STRANGER = 'scenario.pod("$app-9", labels={"app": "$app", "tier": "a"}, scheduled=False'
_EVICT = f'{KNOWN}; $it.tell(0, "evict")'
PODS = (
    Event("delete", ALL, ('$it.tell(0, "delete")',)),
    Event("evict", "ReplicaSet StatefulSet DaemonSet", (_EVICT,)),
    Event("evict", "Job", (_EVICT,), final=True, special=True),
    Event(
        "hold",
        "ReplicaSet Deployment StatefulSet DaemonSet",
        ('$it.tell(0, "pin")', '$it.tell(0, "delete")'),
        ('$it.tell(0, "unpin", among="deleted")',),
    ),
    Event("fail", f"{SETS} Deployment", (FAIL,), (SWEEP,)),
    Event("fail", "StatefulSet DaemonSet", (FAIL,)),
    Event("succeed", f"{SETS} Deployment Job", (SUCCEED,), (SWEEP,)),
    Event("succeed", "StatefulSet DaemonSet", (SUCCEED,)),
)
_NO_NAME = {"statefulset.kubernetes.io/pod-name": None}
LABELS = (
    Event(
        "unlabel",
        ALL,
        ('$it.tell(0, "relabel", tier=None)',),
        ('$it.tell(0, "relabel", tier="a")',),
    ),
    Event("unname", "StatefulSet", (f'$it.tell(0, "relabel", **{_NO_NAME})',)),
    Event("orphan", LASTING, ('$it.tell(0, "orphan")',)),
    Event(
        "relabel",
        f"{SETS} DaemonSet",
        ('$it.tell(0, "relabel", app="stray")',),
        ('$it.tell(0, "relabel", among="stray", app="$app")',),
    ),
    Event(
        "disown",  # in one write, so that the pod is no orphan that it could adopt
        "ReplicaSet StatefulSet DaemonSet",
        ('$it.tell(0, "orphan", app="stray")',),
        ('$it.tell(0, "relabel", among="stray", app="$app")',),
    ),
    Event("stranger", f"{SETS} StatefulSet DaemonSet", (_STRANGER + ")",)),
    Event(
        "stranger",
        "Deployment",  # which does not adopt it
        (_STRANGER + ")",),
        ('$it.tell(0, "delete", among="stray")',),
    ),
    Event(
        "relabel-in",  # under a name that it does not want, so that no retry finds the pod
        "StatefulSet",
        (
            'scenario.pod("$app-8", labels={"app": "stray"}, scheduled=False)',
            '$it.tell(0, "relabel", among="stray", app="$app")',
        ),
    ),
    Event("surplus", "ReplicaSet StatefulSet", (_STRANGER + ", controller=$it)",)),
    Event("surplus", "DaemonSet Job", ('$it.child("Pod").copy("surplus")',)),
    Event("stranger", "Job", (f'$it.child("Pod").copy("stranger", {{"metadata": {BARE}}})',)),
    Event(
        "disown",
        "Job",
        (f'$it.tell(0, "orphan", {job_labels("None")})',),
        (f'$it.tell(0, "relabel", among="stray", {job_labels("$it.uid")})',),
    ),
)
READINESS = (
    Event("unready", ALL, ('$it.tell(0, "unready")',), ('$it.tell(0, "ready")',)),
    Event("crash", "ReplicaSet StatefulSet DaemonSet", ('$it.tell(0, "crash")',)),
    Event(
        "min-ready",  # with no pod available, the count of ready ones changes alone
        LASTING,
        ("$it.patch(minReadySeconds=500)", '$it.tell(0, "unready")', '$it.tell(0, "ready")'),
        ("$it.patch(minReadySeconds=0)",),
        needs="StatefulSetMinReadySeconds",
    ),
    Event(
        "min-ready-passes",  # no timer was set as the pod turned Ready, so the sync has to set one
        "ReplicaSet StatefulSet DaemonSet",
        (
            '$it.tell(0, "unready")',
            '$it.tell(0, "ready"); $it.patch(minReadySeconds=2)',
        ),
        ("$it.patch(minReadySeconds=0)",),
        needs="StatefulSetMinReadySeconds",
    ),
    Event(
        "remove-unlabelled",  # it was in no count but one
        "ReplicaSet",
        ('$it.tell(1, "unready"); $it.tell(1, "relabel", tier=None)', "$it.scale($size - 1)"),
        final=True,
    ),
    Event(
        "delete-unready-midway",  # one pod of each revision
        "StatefulSet",
        (
            "$it.update(); $it.come_to_rest()",
            *('$it.tell(0, "unready")', '$it.tell(0, "delete")', "$it.come_to_rest()"),
            *('$it.tell(1, "unready")', '$it.tell(1, "delete")'),
        ),
        final=True,
        special=True,
    ),
    Event(
        "lose-refused",  # an old pod that is not Ready is in no count but one
        "DaemonSet",
        (
            '$it.update(); $it.tell(0, "unready"); cap.patch(hard={"pods": "1"})',
            '$it.tell(0, "delete")',
        ),
        final=True,
        special=True,
    ),
    Event(
        "update-unready",  # an old pod that is not available may go at once
        ROLLED,
        (f'$it.tell(1, "unready"); {KNOWN}', "$it.update()", "$it.come_to_rest()"),
        final=True,
        special=True,
    ),
    Event(
        "unready-paused",
        "Deployment",
        ("$it.patch(paused=True)", '$it.tell(0, "unready")'),
        ('$it.tell(0, "ready")', "$it.patch(paused=False)"),
    ),
    Event(
        "remove-unready",  # it was in few counts, so each of those changes alone
        "ReplicaSet StatefulSet",
        ('$it.tell(1, "unready")', "$it.scale($size - 1)"),
        final=True,
        special=True,
    ),
    Event(
        "spare-ready",
        "Job",
        (f'$it.tell(1, "unready"); {KNOWN}', "$it.patch(parallelism=$size - 1)"),
        final=True,
    ),
    Event(
        "publish-unready",
        "ReplicaSet",
        ('$it.tell(0, "unready")', "front.patch(publishNotReadyAddresses=True)"),
        ("front.patch(publishNotReadyAddresses=False)", '$it.tell(0, "ready")'),
    ),
)
NODES = tuple(
    Event(name, "DaemonSet", steps, reverse, special=True)
    for name, steps, reverse in (
        ("evicting-taint", ('nodes[0].taint("x", "NoExecute")',), ('nodes[0].untaint("x")',)),
        (
            # Releases differ in whether the taint alone wakes the controller, so a touch does.
            "taint",
            ('nodes[0].taint("x"); $it.tell(0, "touch")',),
            ('nodes[0].untaint("x")',),
        ),
        (
            "relabel-node",
            ('nodes[0].relabel(**{"podtruth.dev/pool": None})',),
            ('nodes[0].relabel(**{"podtruth.dev/pool": scenario.namespace})',),
        ),
        ("join", ("more = pool.add()",), ('more[0].taint("x", "NoExecute")',)),
    )
)
BACK_OFF = (
    Event(
        "fail-again",
        "DaemonSet",
        (f"{FAIL}; $it.wait_for_pods(ready=$size)",) * 4,  # it backs off for 1, 2 and 4 s
        special=True,
    ),
    Event("fail-then-succeed", "Job", (f"{FAIL}; scenario.hold(5); {SUCCEED}",), special=True),
    Event("fail-index", "Job", (FAIL,), final=True, special=True),
    Event("fail-again", "Job", (FAIL, FAIL), final=True),
)
