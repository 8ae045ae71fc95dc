"""Which controller is at fault for a finding, and which event it missed.

A maintainer starts from these: the first is a folder of pkg/controller, and the second is one of
its informers' event handlers.
"""

from bisect import bisect_left
from operator import attrgetter

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.history.objects import Custom, Node, Object, Pod, Workload
from podtruth.history.records import COLLECTOR, Cell
from podtruth.history.replay import Life
from podtruth.history.steps import TICK

# The rules that hold another controller than the object's own to account.
_OF_RULES = {
    "cascade": COLLECTOR,
    "dangling-owner": COLLECTOR,
    "finalizer": "Job",
    "node-ready": "NodeLifecycle",
    "ttl": "TTL",
    "crash": "",
    "deadlock": "",
}


def blamed(case: Case, finding: Finding, *, lasts: bool) -> Finding:
    """`lasts` is whether it is a state that went on, and not a single write or step."""
    cells = [cell.name for cell in case.replay.records(Cell) if cell.t <= finding.start]
    finding = replace(finding, cell="".join(cells[-1:]))
    owner = case.replay.lives.get(finding.uid)
    if owner is None:
        return finding
    controller = finding.controller or _controller(case, owner, finding)
    missed = _missed(case, owner, finding) if lasts and controller else ""
    return replace(finding, controller=controller, missed=missed)


def _controller(case: Case, owner: Life[Object], finding: Finding) -> str:
    if finding.rule in _OF_RULES:
        return _OF_RULES[finding.rule]
    if not (workload := case.workload(owner.uid)):
        return ""
    kind, field = case.kind(owner), case.fields(workload).get(finding.field or "")
    if kind.status.spans_objects and (finding.field or "").startswith("Endpoint"):
        return "Endpoints" if (finding.field or "").startswith("Endpoints") else "EndpointSlice"
    # As a finding begins, a ReplicaSet is still about to report the pod, and as it ends, the
    # Deployment is about to follow. Only between the two does the sum tell who is behind.
    halfway = (finding.at + finding.end) / 2
    if field and field.truth.sums and field.truth.sums.at(halfway) == field.reported.at(halfway):
        return kind.controller.through[0]  # it only added up what that one wrote
    return owner.first.kind


def _missed(case: Case, owner: Life[Object], finding: Finding) -> str:
    """What happened as the finding began. One that wrote soon after did not miss it, but erred."""
    replay, start = case.replay, finding.start
    workload = case.workload(owner.uid)
    field = case.fields(workload).get(finding.field or "") if workload else None
    if start <= replay.start:
        return ""
    if field and (field.reported.before(start) != field.reported.at(start)):
        return ""  # the wrong value was written just then
    if workload:
        told = workload.state.map(lambda spec: spec and spec.told)
        if len(told.during(start, case.lag(owner).bare.due(start))) > 1:
            return ""
    index = bisect_left(replay.changes, start - TICK / 2, key=attrgetter("t"))
    if index == len(replay.changes) or replay.changes[index].t > start + TICK / 2:
        # Of an operator's timers, podtruth knows only the one for minReadySeconds.
        timed = not isinstance(owner.last, Custom) or owner.last.min_ready
        return "a timer ran out" if timed else ""
    life = replay.lives[replay.changes[index].object.uid]
    what = _change(life.state.before(start), life.state.at(start))
    return f"{life.label} {what}"


def _change(before: Object | None, after: Object | None) -> str:
    if before is None:
        return "was created"
    if after is None:
        return "was removed"
    if after.deleting and not before.deleting:
        return "was marked for deletion"
    if before.labels != after.labels:
        return "was relabelled"
    if before.owners != after.owners:
        return "got other owners"
    if isinstance(before, Pod) and isinstance(after, Pod):
        if before.phase != after.phase:
            return f"went to the phase {after.phase}"
        if before.ready != after.ready:
            return "turned Ready" if after.ready else "stopped being Ready"
    if isinstance(before, Node) and isinstance(after, Node) and before.taints != after.taints:
        return "got other taints"
    if isinstance(before, Workload) and isinstance(after, Workload):
        return "got a new status" if before.told != after.told else "got a new spec"
    return "was changed"
