from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.counting import exactly
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    fields = case.fields(owner)
    current = fields["currentRevision"]
    for start, end in stretches(owner.state.map(lambda s: s and s.strategy == "OnDelete")):
        # A sync that began under the old strategy may still move it.
        named = current.reported.first(bool, start)
        for kept in set(current.reported.during(named, case.lag(owner).due(named))):
            yield from holding(current, exactly(kept or 0), start, end)
        for a, b, updated in fields["updatedReplicas"].truth.steps.pieces(start, end):
            if (spec := owner.as_of(a)).current_revision != spec.update_revision:
                yield Excuse(a, b, updated.high, field="currentReplicas")


BUG = Bug(
    title="Under OnDelete a StatefulSet's current revision never advances",
    harm="A tool that compares the two revisions sees an update that never ends.",
    cause="Only a rolling update moves the current revision, however many pods have been replaced.",
    function=Function("completeRollingUpdate", "pkg/controller/statefulset/stateful_set_utils.go"),
    status="reported",
    url=issue(73492),
    fixed=("1.37.0",),
    workaround="Compare updatedReplicas with spec.replicas, in place of the two revisions.",
    symptoms=(
        *wrong("StatefulSet", either="currentRevision"),
        *wrong("StatefulSet", low="currentReplicas", rules="claim"),
    ),
    excuses=excuses,
    circumstance="replaced-by-hand",
)
