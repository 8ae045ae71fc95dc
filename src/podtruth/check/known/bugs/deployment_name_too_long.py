from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet

# A name has at most 253 characters, and a ReplicaSet's adds a dash and a hash of up to 10
# (getNewReplicaSet in deployment/sync.go).
LONGEST_NAME = 242


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    sets = case.replay.dependents(owner, ReplicaSet)
    for a, b, template in owner.state.map(lambda d: d and d.template).pieces(owner.born):
        made = min((s.born for s in sets if s.first.template == template), default=FOREVER)
        if template and len(owner.name) > LONGEST_NAME and a < made:
            yield from standstill(case, owner, a, min(b, made))


BUG = Bug(
    title="A Deployment with a long name creates no ReplicaSet, and never sets observedGeneration",
    harm="The Deployment never gets a pod, and `kubectl rollout status` waits without end.",
    cause="Its ReplicaSet's name would be too long, and the sync ends before it notes the "
    "generation.",
    function=Function("getNewReplicaSet", "pkg/controller/deployment/sync.go"),
    status="reported",
    url=issue(116447),
    fixed=("1.34.0",),
    workaround=f"Give it a name of at most {LONGEST_NAME} characters.",
    symptoms=wrong("Deployment", low="observedGeneration Available"),
    excuses=excuses,
)
