"""`needless-deletion`: a StatefulSet or a DaemonSet deleted a pod that it should have kept.

That is a pod which is wanted where it is, has not finished, and is up to date or under OnDelete.
People delete such pods all the time, so only the audit log's word counts against the controller.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.deleters import WHO_DELETED, Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.sets.usage import REVISED_KINDS, Revised, templates_by_label
from podtruth.history.objects import Namespace, Pod
from podtruth.history.records import Deletion
from podtruth.history.replay import Life
from podtruth.history.selectors import confined
from podtruth.history.steps import TICK
from podtruth.model.kinds.daemonset import may_stay
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import owns


def check(case: Case, owner: Life[Revised]) -> Iterator[Finding | Unjudged]:
    replay = case.replay
    logged = {one.pod for one in replay.records(Deletion) if one.by == owner.first.kind}
    for life in case.pods(owner):
        t = life.deleted
        if not (replay.start < t < owner.deleted and case.deleters.may_be_controller(life)):
            continue
        if not _had_to_stay(case, owner, life):
            continue
        if life.name in logged and case.deleters.of(life) is Deleter.CONTROLLER:
            on_delete = owner.as_of(t).strategy == "OnDelete"
            why = "the strategy is OnDelete" if on_delete else "it was up to date"
            text = f"its controller deleted {life.name}, although it was wanted and {why}"
            yield about(owner, "needless-deletion", text, pod=life.name, start=t)
        else:
            yield Unjudged("needless-deletion", owner, t, t, WHO_DELETED)


def _had_to_stay(case: Case, owner: Life[Revised], life: Life[Pod]) -> bool:
    """In every view that the deletion may rest on."""
    replay, lag, t, pod = case.replay, case.lag(owner), life.deleted - TICK / 2, life.last
    oldest = lag.oldest_view(t)
    versions = [version for version in life.state.during(oldest, t) if version]
    if not all(version.active and owns(owner.first, version) for version in versions):
        return False
    specs = [spec for spec in lag.views(owner.state, t) if spec]
    templates = replay.remembered(templates_by_label, owner)
    for spec in specs:
        # An upgrade may make a second revision of one template, which `revision` tells of.
        latest = [label for label, template in templates.items() if template == spec.template]
        if spec.strategy != "OnDelete" and latest != [pod.revision]:
            return False
    others = (p for p in case.pods(owner) if p is not life and p.born <= t and oldest < p.gone)
    if isinstance(owner.first, StatefulSet):
        # It deletes by name, so a deletion that was meant for a pod's predecessor strikes this one.
        wanted = all(isinstance(spec, StatefulSet) and spec.wants(pod.name) for spec in specs)
        return wanted and not any(other.name == pod.name for other in others)
    node = pod.node or pod.aimed_at
    if any(node in (p.last.node, p.last.aimed_at) and oldest < p.deleted for p in others):
        return False  # of two on one node, either may go
    nodes = case.deleters.node_views(pod, t, lag)
    homes = [it for home in replay.beside(owner, Namespace) for it in lag.views(home.state, t)]
    places = [confined(s.placement, homes) for s in specs if not isinstance(s, StatefulSet)]
    return bool(nodes) and all(it and may_stay(it, where) for it in nodes for where in places)


_PROMISE = "A controller should keep a pod that is wanted, unless a rolling update replaces it."
RULE = Rule(check, Sort.STEP, _PROMISE, about=REVISED_KINDS)
