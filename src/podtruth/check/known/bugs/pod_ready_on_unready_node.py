from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.nodes import node_states
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.history.objects import Pod
from podtruth.history.replay import Life


def excuses(case: Case, owner: Life[Pod]) -> Iterator[Excuse]:
    return (Excuse(a, b) for a, b, state, _ in node_states(case, owner) if state == "False")


BUG = Bug(
    title="Pods stay Ready on a node that reports that it is not",
    harm="Services go on sending traffic to the pods of a node that is not Ready.",
    cause="The node controller compares a node's report with itself, so it sees no change to "
    "act on.",
    function=Function(
        "monitorNodeHealth", "pkg/controller/nodelifecycle/node_lifecycle_controller.go"
    ),
    status="reported",
    url=issue(125618),
    workaround="Look at the node's Ready condition as well as the pod's.",
    symptoms=(Symptom("node-ready", "Pod", "Ready"),),
    excuses=excuses,
)
