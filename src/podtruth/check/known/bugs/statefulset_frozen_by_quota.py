from podtruth.check.known.causes.frozen import STATEFULSET_SYMPTOMS, frozen_by
from podtruth.check.known.entry import Bug, Function, issue

BUG = Bug(
    title="A StatefulSet's status freezes while a quota refuses its pods",
    harm="Monitoring and `kubectl rollout status` see old counts just when pods are missing.",
    cause="Each sync fails at a create that a quota refuses, before it writes its status.",
    function=Function("UpdateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(112010),
    fixed=("1.25.0", "1.24.10", "1.23.16"),
    workaround="Count the pods themselves, or raise the quota.",
    symptoms=STATEFULSET_SYMPTOMS,
    excuses=frozen_by("quota"),
    circumstance="creates-refused",
)
