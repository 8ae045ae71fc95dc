from podtruth.check.known.causes.held_pods import held_pods
from podtruth.check.known.entry import Bug, Function, pull, source, wrong

BUG = Bug(
    title="A StatefulSet subtracts a failed pod that still exists, from some counts twice",
    harm="The counts are too low, so monitoring sees fewer pods than there are.",
    cause="Each sync deletes the failed pod and takes it off the counts, even those that never "
    "had it.",
    function=Function("updateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="unreported",
    related=(pull(123809), pull(120731), source("statefulset/stateful_set_control.go", "1.25.3")),
    introduced=("1.25.0", "1.24.10", "1.23.16"),  # which write a status after a failed create
    fixed=("1.28.0", "1.27.4", "1.26.7", "1.25.12"),  # `statefulset-omits-finished-pod` remains
    workaround="Remove the finalizer that holds the pod.",
    symptoms=wrong(
        "StatefulSet", low="replicas currentReplicas updatedReplicas", rules="stale invented"
    ),
    excuses=held_pods,
)
