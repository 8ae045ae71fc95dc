"""What a Deployment's `Progressing` condition should say.

It is judged against the Deployment's own counts, which are judged against the pods.
"""

from podtruth.history.objects import Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json
from podtruth.history.steps import FOREVER, Steps, combine, following, without_repeats
from podtruth.model.counting import UNDEFINED, Between, Truth, exactly
from podtruth.model.keeping import Keeper, condition
from podtruth.model.kinds.replicaset import ReplicaSet

REASON = "Progressing.reason"
COMPLETE = "NewReplicaSetAvailable"
# Its timestamps have whole seconds, and its controller sets its timer one second late.
ROUNDING = 1.0
_EITHER = Between(0, 1)
_UNKNOWN = ("", "DeploymentPaused", "DeploymentResumed")


class Deployment(Workload, frozen=True, kw_only=True):
    paused: bool = False
    deadline: int | None = None  # progressDeadlineSeconds; None if it has none
    reason: str = ""  # of Progressing

    @property
    def acknowledged(self) -> bool:
        return self.reported("observedGeneration") >= self.generation

    @property
    def complete(self) -> bool:
        counts = map(self.reported, ("replicas", "updatedReplicas", "availableReplicas"))
        return self.acknowledged and set(counts) == {self.replicas}

    def progressed(self, before: "Deployment") -> bool:
        def measures(d: Deployment) -> tuple[int, ...]:
            old = d.reported("replicas") - d.reported("updatedReplicas")
            return -old, *map(d.reported, ("updatedReplicas", "readyReplicas", "availableReplicas"))

        return any(a > b for a, b in zip(measures(self), measures(before), strict=True))


def keep(raw: Json, keeper: Keeper) -> Deployment:
    fields, deadline = keeper.workload(raw), raw["spec"].get("progressDeadlineSeconds")
    reason = condition(raw, "Progressing").get("reason", "")
    fields["status"] |= {REASON: 1} if reason == COMPLETE else {}
    return Deployment(
        **fields,
        paused=bool(raw["spec"].get("paused")),
        deadline=None if deadline == 2**31 - 1 else deadline,
        reason=reason if reason.isalpha() else "",
    )


def truth(owner: Life[Deployment], replay: Replay) -> dict[str, Truth]:
    reasons: dict[float, Between] = {-FOREVER: UNDEFINED}
    statuses: dict[float, Between] = {-FOREVER: UNDEFINED}
    # Whether a template, and whether any spec, has been set and has not been reached since.
    rolling = changing = replay.saw_creation(owner)
    before, moved, progress, changed = owner.first, owner.born, -FOREVER, owner.born
    births = sorted(life.born for life in replay.dependents(owner, ReplicaSet))
    rests_until = -FOREVER
    for a, b, now in owner.versions():
        changed = a if now.generation != before.generation else changed
        rolling = (rolling or now.template != before.template) and not now.complete
        changing = (changing or a == changed > owner.born) and not now.complete
        moved = (
            a
            if (now.told, now.generation, now.reason)
            != (before.told, before.generation, before.reason)
            and now.reported("Progressing")
            else moved
        )
        # A sync that only scales writes the counts, and leaves the condition alone.
        if (
            now.progressed(before)
            and before.acknowledged
            and not now.paused
            and replay.lag(owner).is_late(changed, a)
        ):
            progress = a
        if now.reason == "NewReplicaSetCreated" != before.reason:  # which begins the deadline
            progress = a
        # Once a rollout is complete its deadline is over, until there is another to make.
        if now.complete and now.reason == COMPLETE:
            rests_until = following(births, a)
        elif a == changed or now.reported("replicas") != now.reported("updatedReplicas"):
            rests_until = -FOREVER
        before = now
        if not now.deadline or now.deleting or now.reason == "ReplicaSetCreateError":
            reasons[a] = statuses[a] = UNDEFINED
            continue
        if now.paused:  # it is Unknown, or else still False
            reasons[a] = statuses[a] = exactly(0)
            continue
        if now.reason in _UNKNOWN and not now.complete:  # nothing has happened since to judge by
            reasons[a] = statuses[a] = _EITHER
            continue
        reasons[a] = (
            exactly(1) if now.complete else exactly(0) if rolling and now.acknowledged else _EITHER
        )
        fresh, overdue = progress + now.deadline - 2 * ROUNDING, moved + now.deadline + ROUNDING
        rests = now.complete or (a < rests_until and not changing)
        statuses[a] = exactly(1) if rests or a < fresh else _EITHER
        if a < fresh < b and not rests:
            statuses[fresh] = _EITHER
        if changing and now.acknowledged and overdue < b:
            statuses[max(a, overdue)] = exactly(0)
    return {
        "Progressing": Truth(
            _steps(statuses),
            (
                "it was paused, or had made no progress for its progressDeadlineSeconds",
                "it was complete, or had just made progress",
            ),
        ),
        REASON: Truth(
            combine(_unless_outdated, _steps(reasons), _new_set_is_complete(owner, replay)),
            ("its rollout was paused, or not complete", "its rollout was complete"),
        ),
    }


def _unless_outdated(reason: Between, new_set_is_complete: bool) -> Between:
    """Counts that are complete demand the reason only while a ReplicaSet bears them out.

    If the new ReplicaSet is deleted or relabelled, the controller creates another. It first writes
    NewReplicaSetCreated beside the counts that it had, and counts again in a second write. The
    reason is right in between, and it is the counts that lag.
    """
    return _EITHER if reason == exactly(1) and not new_set_is_complete else reason


def _new_set_is_complete(owner: Life[Deployment], replay: Replay) -> Steps[bool]:
    """Whether a ReplicaSet of its own, with its template, says that all its pods are available."""

    def available(rs: ReplicaSet | None) -> tuple[str, int] | None:
        if rs is None or rs.controller != owner.uid:
            return None
        return rs.template, rs.reported("availableReplicas")

    wanted = owner.state.map(lambda d: d and (d.template, d.replicas))
    sets = (life.state.map(available) for life in replay.dependents(owner, ReplicaSet))
    return combine(lambda goal, *have: goal in have, wanted, *sets)


def _steps(values: dict[float, Between]) -> Steps[Between]:
    times = sorted(values)
    return without_repeats(times, [values[t] for t in times])
