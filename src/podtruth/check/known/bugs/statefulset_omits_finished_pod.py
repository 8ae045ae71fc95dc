from podtruth.check.known.causes.held_pods import held_pods
from podtruth.check.known.entry import Bug, Function, issue, pull, source, wrong

BUG = Bug(
    title="A StatefulSet does not count a finished pod that still exists",
    harm="The status hides the pod that keeps its replacement from being made.",
    cause="A sync takes a finished pod for gone once it has deleted it, and then fails to make "
    "another.",
    function=Function("processReplica", "pkg/controller/statefulset/stateful_set_control.go"),
    status="unreported",
    related=(
        pull(123809),
        issue(122709),
        pull(120731),
        source("statefulset/stateful_set_control.go", "1.29.4"),
    ),
    introduced=("1.28.0", "1.27.4", "1.26.7", "1.25.12"),
    fixed=("1.30.3",),  # the first release that we measured without it
    workaround="Remove the finalizer that holds the pod.",
    symptoms=wrong("StatefulSet", low="replicas", rules="stale invented"),
    excuses=held_pods,
)
