"""As under a quota, but the create fails at a webhook, a policy or a missing service account."""

from podtruth.check.known.causes.frozen import DAEMONSET_SYMPTOMS, frozen_by
from podtruth.check.known.entry import Bug, issue, pull, source

BUG = Bug(
    title="A DaemonSet's status freezes while its pods cannot be created",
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
