"""As under a quota, but the create fails at a webhook, a policy or a name that is taken."""

from podtruth.check.known.causes.frozen import STATEFULSET_SYMPTOMS, frozen_by
from podtruth.check.known.entry import Bug, issue, pull, source

BUG = Bug(
    title="A StatefulSet's status freezes while its pods cannot be created",
    status="reported",
    url=issue(111778),
    related=(issue(112010), pull(109694), source("statefulset/stateful_set_control.go", "1.24.3")),
    fixed=("1.25.0", "1.24.10", "1.23.16"),
    workaround="Count the pods themselves. `kubectl describe` shows why they are refused.",
    symptoms=STATEFULSET_SYMPTOMS,
    excuses=frozen_by("other", "name taken"),
)
