from podtruth.check.known.causes.frozen import STATEFULSET_SYMPTOMS, frozen_by
from podtruth.check.known.entry import Bug, Function, issue, pull, source

BUG = Bug(
    title="A StatefulSet's status freezes while its pods cannot be created",
    harm="Monitoring and `kubectl rollout status` see old counts just when pods are missing.",
    cause="Each sync fails at a create that a webhook, a policy or a taken name refuses, before "
    "it writes its status.",
    function=Function("UpdateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(111778),
    related=(issue(112010), pull(109694), source("statefulset/stateful_set_control.go", "1.24.3")),
    fixed=("1.25.0", "1.24.10", "1.23.16"),
    workaround="Count the pods themselves. `kubectl describe` shows why they are refused.",
    symptoms=STATEFULSET_SYMPTOMS,
    excuses=frozen_by("other", "name taken"),
)
