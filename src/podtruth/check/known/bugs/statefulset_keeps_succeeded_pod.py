"""Only a Failed pod is taken for finished, so one that Succeeded keeps its name."""

from podtruth.check.known.causes.leftovers import succeeded_pod_kept
from podtruth.check.known.entry import Bug, Symptom, issue

BUG = Bug(
    title="A StatefulSet never replaces a pod that succeeded",
    status="reported",
    url=issue(118310),
    fixed=("1.29.0", "1.28.5", "1.27.9"),
    workaround="Delete the pod.",
    symptoms=(Symptom("progress", "StatefulSet"),),
    excuses=succeeded_pod_kept,
    circumstance="succeeded-pod-kept",
)
