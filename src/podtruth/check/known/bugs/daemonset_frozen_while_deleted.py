from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.frozen import DAEMONSET_SYMPTOMS
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.entry import Bug, Excuse, Function, source
from podtruth.history.replay import Life
from podtruth.model.kinds.daemonset import DaemonSet


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    if owner.deleted < owner.gone:
        yield from standstill(case, owner, owner.deleted, owner.gone)


BUG = Bug(
    title="A DaemonSet's status stands still while it is being deleted",
    harm="Whatever follows the deletion by its status sees pods that have gone.",
    cause="The controller does not compute the status of a DaemonSet that has a deletionTimestamp.",
    function=Function("syncDaemonSet", "pkg/controller/daemon/daemon_controller.go"),
    status="by-design",
    url=source("daemon/daemon_controller.go"),
    workaround="Once it has a deletionTimestamp, count its pods yourself.",
    symptoms=DAEMONSET_SYMPTOMS,
    excuses=excuses,
)
