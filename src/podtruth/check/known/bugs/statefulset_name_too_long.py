from podtruth.check.known.causes.frozen import frozen_by
from podtruth.check.known.entry import Bug, Function, issue, wrong

BUG = Bug(
    title="A StatefulSet with a long name creates no pod, and never writes a status",
    harm="The StatefulSet never gets a pod, and its status does not show that.",
    cause="Its revision's name does not fit in a label, so every create fails before the status "
    "write.",
    function=Function("UpdateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(64023),
    # From these releases on it does write its status. It still makes no pod.
    fixed=("1.25.0", "1.24.10", "1.23.16"),
    workaround="Give it a name of at most 52 characters.",
    symptoms=wrong("StatefulSet", low="observedGeneration updateRevision"),
    excuses=frozen_by("name too long"),
)
