"""How repro.sh tells whether a finding came back.

A script does not work out what a status should say. It sees that the pods have come to be as they
were in the history, and then looks for what the history recorded: a wrong state that stays, or a
wrong write.
"""

from collections.abc import Callable

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.report.bundle.checks import lasting, momentary
from podtruth.report.bundle.checks.check import CODE, ORDER, Check
from podtruth.report.bundle.words import BeyondKubectlError

_CHECKS: dict[str, Callable[[Case, Finding], Check]] = {
    "stale": lasting.value_stays_wrong,
    "claim": lasting.value_stays_wrong,
    "progress": lasting.pods_stand_still,
    "node-ready": lasting.pods_stand_still,
    "stray-pod": lasting.pods_stand_still,
    "failed-pod": lasting.pods_stand_still,
    "invented": momentary.value_is_written,
    "contradiction": momentary.write_contradicts_itself,
    "own-creates": momentary.own_pods_are_omitted,
    "budget": momentary.too_few_are_left,
    "scaling": momentary.wrong_set_is_resized,
    "order": momentary.pod_is_created,
    "backoff": momentary.pod_is_created,
    **dict.fromkeys(lasting.COUNTED, lasting.objects_stay),
}


def check_for(case: Case, finding: Finding) -> Check:
    if finding.uid not in case.replay.lives:
        raise BeyondKubectlError(CODE)
    if finding.rule == "claim" and finding.truth is None:
        return momentary.step_is_undone(case, finding)
    if check := _CHECKS.get(finding.rule):
        return check(case, finding)
    if finding.rule == "crash":
        raise BeyondKubectlError("it crashes the controller manager")
    raise BeyondKubectlError(ORDER)
