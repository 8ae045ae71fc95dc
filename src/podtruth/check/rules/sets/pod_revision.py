"""`pod-revision`: a StatefulSet or a DaemonSet created a pod from the wrong revision.

Below a StatefulSet's partition, that is any but the current one. Elsewhere it is any but the
template's, under OnDelete too.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.sets.usage import (
    REVISED_KINDS,
    Revised,
    is_for_spec,
    templates_by_label,
)
from podtruth.history.objects import ControllerRevision, Pod
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def check(case: Case, owner: Life[Revised]) -> Iterator[Finding]:
    replay, lag = case.replay, case.lag(owner)
    templates = templates_by_label(owner, replay)
    revisions = replay.dependents(owner, ControllerRevision)

    def is_right(pod: Pod, spec: Revised, t: float) -> bool:
        latest = is_for_spec(spec, pod.revision, templates[pod.revision])
        if not isinstance(spec, StatefulSet):
            return latest or pod.labels.get("pod-template-generation") == spec.template_generation
        if spec.strategy != "RollingUpdate":
            return latest
        current = pod.revision == spec.current_revision
        if (spec.ordinal(pod.name) or 0) - spec.first_ordinal >= spec.partition:
            return latest or (current and not spec.has_partition)
        # A set that does not have its current revision takes the template's.
        named = (life for life in revisions if life.name == spec.current_revision)
        return current or (latest and not any(all(lag.views(one.state, t)) for one in named))

    for life in case.pods(owner):
        pod, t = life.first, life.born
        if pod.controller != owner.uid or pod.revision not in templates:
            continue
        if t <= replay.start or not (
            replay.saw_creation(owner) or lag.oldest_view(t) > replay.start
        ):
            continue  # it may rest on a spec that we never saw
        specs = [spec for spec in lag.views(owner.state, t) if spec]
        if specs and not any(is_right(pod, spec, t) for spec in specs):
            text = f"{pod.name} was created from the revision {pod.revision}, which was not for it"
            yield about(owner, "pod-revision", text, pod=pod.name, start=t)


_PROMISE = "A new pod should get the template's revision, or below a partition the current one."
RULE = Rule(check, Sort.STEP, _PROMISE, about=REVISED_KINDS)
