from podtruth.check.known.causes.leftovers import succeeded_pod_kept
from podtruth.check.known.entry import Bug, Function, Symptom, issue

BUG = Bug(
    title="A DaemonSet never replaces a pod that succeeded",
    harm="The node is left without its daemon until someone deletes the pod.",
    cause="Only a Failed pod is taken for finished, so one that Succeeded keeps its node.",
    function=Function("podsShouldBeOnNode", "pkg/controller/daemon/daemon_controller.go"),
    status="reported",
    url=issue(117018),
    fixed=("1.27.0",),  # it was backported to patch releases that we have not identified
    workaround="Delete the pod.",
    symptoms=(Symptom("progress", "DaemonSet"),),
    excuses=succeeded_pod_kept,
    circumstance="succeeded-pod-kept",
)
