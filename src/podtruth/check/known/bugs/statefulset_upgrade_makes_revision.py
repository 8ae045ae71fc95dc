from podtruth.check.known.causes.omitted_timestamp import twins
from podtruth.check.known.entry import Bug, Function, Symptom, issue

BUG = Bug(
    title="An upgrade to 1.34 gives every StatefulSet a new revision, and restarts its pods",
    harm="Upgrading the control plane restarts the pods of StatefulSets that nobody changed.",
    cause="The controller compares the bytes of a stored revision with those that it would "
    "write now.",
    function=Function(
        "getStatefulSetRevisions", "pkg/controller/statefulset/stateful_set_control.go"
    ),
    status="reported",
    url=issue(134773),
    introduced=("1.34.0",),
    fixed=("1.35.0", "1.34.2"),
    workaround="Upgrade to 1.34.2 or later, and skip 1.34.0 and 1.34.1.",
    symptoms=(Symptom("revision", "StatefulSet"), Symptom("replaced", "StatefulSet")),
    excuses=twins,
)
