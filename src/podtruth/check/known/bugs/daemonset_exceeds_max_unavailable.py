from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.daemonset import DaemonSet


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    rollout, lag = Rollout(case, owner), case.lag(owner)
    for life in rollout.pods:
        t, pod = life.deleted, life.state.before(life.deleted)
        if t == FOREVER or not pod or rollout.template(pod) == owner.as_of(t).template:
            continue
        if not rollout.available(pod, t, surely=True):
            yield Excuse(lag.oldest_view(t), lag.due(t))  # one sync deletes them all side by side


BUG = Bug(
    title="A DaemonSet loses another node with each broken update",
    harm="More nodes are left without a working pod than maxUnavailable allows.",
    cause="An outdated pod that is already unavailable is replaced without being counted as such.",
    function=Function("rollingUpdate", "pkg/controller/daemon/update.go"),
    status="reported",
    url=issue(123232),
    fixed=("1.31.0",),  # it was backported to patch releases that we have not identified
    workaround="Roll back to a template that works before you try another.",
    symptoms=(
        Symptom("budget", "DaemonSet", "maxUnavailable"),
        Symptom("claim", "DaemonSet", "two nodes without a ready pod"),
    ),
    excuses=excuses,
    circumstance="broken-pod-replaced",
)
