from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.replay import Life
from podtruth.model.kinds.daemonset import DaemonSet


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    rollout = Rollout(case, owner)
    for new in rollout.pods:
        beside = (
            old
            for life in rollout.pods
            for old in life.state.during(case.lag(owner).oldest_view(new.born), new.born)
            if old and old.node == new.first.aimed_at
        )
        outdated = any(rollout.template(old) != rollout.template(new.first) for old in beside)
        if outdated and owner.as_of(new.born).max_surge:
            yield Excuse(new.born, new.born, about=new.name)


BUG = Bug(
    title="A DaemonSet surges onto a node that its template rules out",
    harm="The update can stall, with old pods left on nodes that should have none.",
    cause="Every node with an old pod gets a surge pod, whether or not it is still eligible.",
    function=Function("rollingUpdate", "pkg/controller/daemon/update.go"),
    status="reported",
    url=issue(118823),
    fixed=("1.29.0",),  # it was backported to patch releases that we have not identified
    gates={"DaemonSetUpdateSurge": True},
    workaround="Delete the old pods on the nodes that are no longer eligible.",
    symptoms=(
        Symptom("budget", "DaemonSet", "placement"),
        Symptom("claim", "DaemonSet", "a new pod aimed at a tainted node"),
    ),
    excuses=excuses,
    circumstance="surge-beside-a-stray",
)
