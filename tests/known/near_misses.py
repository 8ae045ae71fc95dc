"""Changing a history that shows a known bug, so that it shows another. Each change must fail.

These work on any wrong value. A bug in a controller's steps has its own in stories.py.
"""

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.history import objects as o
from podtruth.history.replay import Replay
from podtruth.model.counting import UNDEFINED
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.seeded.lies import rewritten, saying
from tests.story import Story

HOUR = 3600.0
SIGN = {"high": 1, "low": -1}


def size(history, finding):
    """The same error, by more."""
    owner = Replay(history).lives[finding.uid]
    span = {v.version for _, _, v in owner.versions(finding.at, finding.end)}
    by = 3 * SIGN[finding.direction]
    return rewritten(
        history,
        owner.uid,
        lambda v, _: (
            saying(v, finding.field, v.reported(finding.field) + by) if v.version in span else v
        ),
    )


def duration(history, finding):
    """The same error for two hours more, though its controller is woken and writes a status."""
    story, _, true = _settled(history, finding, keeping=finding.field)
    story.status(finding.name, **{finding.field: _wrong(true, finding)})
    story.at(story.t + 60).status(finding.name, woken=1)
    return story.history(story.t + 2 * HOUR)


def time(history, finding):
    """It is put right, and an hour later the same error is back with no new cause."""
    story, _, true = _settled(history, finding)
    story.at(story.t + HOUR).status(finding.name, **{finding.field: _wrong(true, finding)})
    return story.history(story.t + 30)


def object(history, finding):
    """At the same time, an idle workload beside it has the same error."""
    story, replay = Story.of(history), Replay(history)
    owner = replay.lives[finding.uid].first
    nothing = (o.Requirement("nothing", "Exists"),)
    fields = {"namespace": owner.namespace, "selector": nothing, "labels": {}}
    if isinstance(owner, ResourceQuota):
        fields |= {"namespace": "elsewhere", "status": {finding.field: 0}}
    elif isinstance(owner, DaemonSet):
        fields["placement"] = o.Placement(required=nothing)
    elif isinstance(owner, PodDisruptionBudget):
        fields["min_available"] = 0
    elif isinstance(owner, Job):
        fields["deadline"] = 0 if (finding.field, finding.direction) == ("Failed", "low") else None
        fields["completions"] = int((finding.field, finding.direction) != ("Complete", "low"))
    story.at(replay.start + 0.01).workload(type(owner), "bystander", **fields)
    true = story.in_order_of_time().truth("bystander", replay.end)
    wrong = _wrong(true[finding.field], finding)
    story.at(max(finding.start, story.t)).status("bystander", **{finding.field: wrong})
    return story.in_order_of_time().history(replay.end + 30)


def _wrong(true, finding):
    low, high = true if isinstance(true, tuple) else (true, true)
    return high + 1 if finding.direction == "high" else low - 1


def _settled(history, finding, keeping=None):
    """The history, and then a write that makes every other counter true."""
    story = Story.of(history)
    case = Case(Replay(story.history(story.t + HOUR)))
    fields = case.fields(case.workload(finding.uid))
    truths = {name: f.truth.steps.at(story.t + HOUR / 2) for name, f in fields.items()}
    right = {
        name: true.nearest(fields[name].reported.at(story.t) or 0)
        for name, true in truths.items()
        if true != UNDEFINED and not fields[name].truth.reported and name != keeping
    }
    story.objects[finding.name] = replace(case.workload(finding.uid).last)
    story.status(finding.name, **right)
    return story, case, tuple(truths[finding.field])
