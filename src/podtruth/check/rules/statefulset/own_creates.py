"""`own-creates`: a quiet StatefulSet acknowledged a spec while omitting the pods it made for it.

Opt-in, because every current release does this. ReplicaSets do it by design.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.history.steps import following
from podtruth.model.kinds.statefulset import StatefulSet


def check(case: Case, owner: Life[StatefulSet]) -> Iterator[Finding]:
    replay, fields = case.replay, case.fields(owner)
    replicas, observed = fields["replicas"], fields["observedGeneration"].reported
    generations = owner.state.map(lambda s: s and s.generation)
    for changed, superseded, generation in generations.pieces(owner.born, replay.end):
        if generation is None or changed <= replay.start or not _quiet(case, owner, changed):
            continue
        t = observed.first(generation.__eq__, changed)
        if t >= superseded or not (error := replicas.error.at(t)):
            continue
        reported, truth = error
        if reported > truth or not any(changed < pod.born < t for pod in case.pods(owner)):
            continue
        end = min(replicas.wrong_until(t), following(replicas.reported.times, t), replay.end)
        yield about(
            owner,
            "own-creates",
            f"the write that acknowledged generation {generation} said replicas {reported} "
            f"while {replicas.truth.explain(t, truth)}",
            field="replicas",
            reported=reported,
            truth=truth,
            **lasting(replay, owner, t, end, still_wrong=bool(replicas.error.at(end))),
        )


def _quiet(case: Case, owner: Life[Workload], t: float) -> bool:
    """Whether the set was new, or had its pods and a true status, just before `t`."""
    before = owner.state.before(t)
    if before is None:
        return True
    return before.reported("replicas") == before.replicas and not any(
        field.error.before(t) for field in case.fields(owner).values()
    )


RULE = Rule(check, Sort.STEP, about=StatefulSet, opt_in=True)
