from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.nodes import node_states
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.check.reasons import Code, Reason
from podtruth.history.objects import Pod
from podtruth.history.replay import Life

_UNSEEN = Reason(
    Code.NODE_LOSS_UNSEEN,
    "a node was lost before the watch began, and a known bug explains its Ready pods only if it "
    "had reported Ready=False; its Events tell",
)


def excuses(case: Case, owner: Life[Pod]) -> Iterator[Excuse]:
    for a, b, state, before in node_states(case, owner):
        if state == "Unknown" and before != "True":
            yield Excuse(a, b, doubt=None if before else _UNSEEN)


BUG = Bug(
    title="Pods stay Ready on a node that stops reporting after it was not Ready",
    harm="Services go on sending traffic to the pods of a node that is lost.",
    cause="Pods are marked only when their node goes from Ready=True to Unknown, and not from "
    "False.",
    function=Function(
        "monitorNodeHealth", "pkg/controller/nodelifecycle/node_lifecycle_controller.go"
    ),
    status="reported",
    url=issue(112733),
    workaround="Look at the node's Ready condition as well as the pod's.",
    symptoms=(Symptom("node-ready", "Pod", "Ready"),),
    excuses=excuses,
)
