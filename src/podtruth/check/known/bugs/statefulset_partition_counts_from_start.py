from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, source
from podtruth.check.rules.progress.partition import PARTITION, held_back
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    return (Excuse(a, b) for a, b in stretches(held_back(case, owner)))


BUG = Bug(
    title="A StatefulSet's partition is a number of pods, and not an ordinal, with ordinals.start",
    harm="A staged update reaches fewer pods than its owner meant, or none.",
    cause="The controller adds `ordinals.start` to the partition, both to update and to create "
    "a pod.",
    function=Function(
        "newVersionedStatefulSetPod", "pkg/controller/statefulset/stateful_set_utils.go"
    ),
    status="by-design",
    url=source("statefulset/stateful_set_utils.go"),
    related=(issue(128529),),
    gates={"StatefulSetStartOrdinal": True},
    workaround="Set the partition to the number of pods that are to keep the old template.",
    symptoms=(Symptom("progress", "StatefulSet", PARTITION),),
    excuses=excuses,
)
