"""The custom resources that a scenario is about. If one of them was not judged, it cannot pass."""

from podtruth.history.objects import Custom
from podtruth.history.records import OPERATOR, Action
from podtruth.history.replay import Life, Replay
from podtruth.model.custom.draft import offer_of_draft, strays, tying_label
from podtruth.model.custom.lookup import judged_as
from podtruth.model.kinds import WITH_PODS


def under_test(replay: Replay) -> set[str]:
    """The UIDs of those that it applied or, failing that, of those at the top under its operator.

    One with no pods and no size, beside something that has pods, is only a setting.
    """
    applied = {(one.subject.kind, one.subject.name) for one in replay.asked("apply")}
    operated = any(action.subject.kind == OPERATOR for action in replay.records(Action))
    customs = replay.of_kind(Custom)
    lives = [life for life in customs if (life.first.kind, life.name) in applied]
    if operated and not lives:
        lives = [life for life in customs if not life.first.parent]
    plain = [
        life for life in lives if life.first.replicas or judged_as(life, replay).pods(life, replay)
    ]
    beside_a_workload = any(kind in WITH_PODS for kind, _ in applied) and not operated
    return {life.uid for life in (plain if plain or beside_a_workload else lives)}


def what_would_help(owner: Life[Custom], replay: Replay) -> str:
    """Why nothing that a resource says about its pods was judged, and a draft of a definition."""
    kind = judged_as(owner, replay)
    served = replay.served.get(kind.key, [])[-1:]
    versions = [version for version in owner.state.values if version]
    pruned = [s.scale for s in served if s.scale and f"status.{s.scale}" in s.pruned]
    words = sorted({f"{name}: {word}" for name, word in versions[-1].words.items()})
    if not kind.pods(owner, replay):
        if tying_label(owner, replay):
            why = "its operator sets no owner references, so only a label ties pods to it"
        elif strays(owner, replay):
            why = "no pod has an owner reference that leads to it, so say which pods are its own"
        else:
            return "it had no pods"
    elif pruned and not words:
        why = f"its CRD's scale names status.{pruned[0]}, which the schema drops; declare it there"
    elif not any(version.has_status for version in versions):
        why = "it never had a status"
    elif words:
        why = f"podtruth does not know what `{words[0]}` says about its pods"
    else:
        why = "no field of its status is known to say anything about its pods"
    return f"{why}. {offer_of_draft(owner, replay)}"
