from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.check.rules.budget.parallel import second_outages
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for victim, _ in second_outages(Rollout(case, owner)):
        yield Excuse(victim.deleted, victim.deleted, about=victim.name)


BUG = Bug(
    title="A Parallel StatefulSet's update takes a pod down while another is not Ready",
    harm="Two members are down at once, which can cost a quorum.",
    cause="A Parallel update waits only for the pods that it has already replaced.",
    function=Function("updateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(96218),
    gates={"MaxUnavailableStatefulSet": False},
    workaround="Begin an update only once every pod is Ready, or use the policy OrderedReady.",
    symptoms=(Symptom("budget", "StatefulSet", "oneAtATime"),),
    excuses=excuses,
)
