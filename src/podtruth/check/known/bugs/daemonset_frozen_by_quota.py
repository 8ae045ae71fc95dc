from podtruth.check.known.causes.frozen import DAEMONSET_SYMPTOMS, frozen_by
from podtruth.check.known.entry import Bug, Function, issue

BUG = Bug(
    title="A DaemonSet's status freezes while a quota refuses its pods",
    harm="Monitoring and `kubectl rollout status` see old counts just when pods are missing.",
    cause="Each sync fails at a create that a quota refuses, before it writes its status.",
    function=Function("syncDaemonSet", "pkg/controller/daemon/daemon_controller.go"),
    status="reported",
    url=issue(112010),
    fixed=("1.27.0", "1.26.1", "1.25.6"),
    workaround="Count the pods themselves, or raise the quota.",
    symptoms=DAEMONSET_SYMPTOMS,
    excuses=frozen_by("quota"),
    circumstance="creates-refused",
)
