from podtruth.check.known.causes.frozen import DAEMONSET_SYMPTOMS, frozen_by
from podtruth.check.known.entry import Bug, Function, issue, pull, source

BUG = Bug(
    title="A DaemonSet's status freezes while its pods cannot be created",
    harm="Monitoring and `kubectl rollout status` see old counts just when pods are missing.",
    cause="Each sync fails at a create that a webhook, a policy or a missing service account "
    "refuses, before it writes its status.",
    function=Function("syncDaemonSet", "pkg/controller/daemon/daemon_controller.go"),
    status="reported",
    url=issue(100683),
    related=(
        issue(112010),
        pull(112127),
        pull(113787),
        source("daemon/daemon_controller.go", "1.25.3"),
    ),
    fixed=("1.27.0", "1.26.1", "1.25.6"),
    workaround="Count the pods themselves. `kubectl describe` shows why they are refused.",
    symptoms=DAEMONSET_SYMPTOMS,
    excuses=frozen_by("other", "name taken"),
)
