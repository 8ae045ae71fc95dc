from podtruth.check.known.causes.leftovers import succeeded_pod_kept
from podtruth.check.known.entry import Bug, Function, Symptom, issue

BUG = Bug(
    title="A StatefulSet never replaces a pod that succeeded",
    harm="The set is one member short until someone deletes the pod.",
    cause="Only a Failed pod is taken for finished, so one that Succeeded keeps its name.",
    function=Function("updateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(118310),
    fixed=("1.29.0", "1.28.5", "1.27.9"),
    workaround="Delete the pod.",
    symptoms=(Symptom("progress", "StatefulSet"),),
    excuses=succeeded_pod_kept,
    circumstance="succeeded-pod-kept",
)
