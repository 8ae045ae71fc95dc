"""A made-up custom kind, in constructed histories."""

import yaml
from msgspec.structs import replace

from podtruth.history.objects import Custom
from podtruth.history.records import Served
from podtruth.model.custom.keeping import paths
from podtruth.model.custom.lookup import recorded_as
from podtruth.model.custom.sources import offers
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story, counted

KEY = "Widget.example.com"


def widget(status, definition="", key=KEY, served=None, story=None, **fields):
    """A story with the resource `w`, whose status is this from the start."""
    name, _, group = key.partition(".")
    kinds = (yaml.safe_load(definition) | {"kind": name, "group": group},) if definition else ()
    story = story or Story(kinds=kinds)
    record = Served(t=0.6, kind=key, owns_pods=True, written=tuple(status))
    record = replace(record, **served or {})
    kept = paths(recorded_as(record, offers(kinds).get(key)))
    story.add(replace(record, kept=record.kept or tuple(kept)))
    story.new(Custom, "w", of=key, generation=1, status={})
    story.change("w", **fields)
    story.status_to_come = status
    return story


def ending(story, seconds=20):
    """The operator writes its status, and nothing more happens."""
    story.status("w", **story.status_to_come)
    return story.judge(seconds)


def wrong(result):
    return {(f.kind, f.field, f.reported, f.truth) for f in result.findings if f.rule == "stale"}


def deployment(story, name, pods, says=None):
    """One that the resource owns, with so many ready pods."""
    story.workload(Deployment, name, owner="w", replicas=pods)
    story.workload(ReplicaSet, f"{name}-rs", owner=name, replicas=pods)
    for index in range(pods):
        story.pod(f"{name}-{index}", f"{name}-rs", ready=True)
    status = counted(pods, pods if says is None else says)
    story.status(f"{name}-rs", **status)
    ready = status["readyReplicas"]
    story.status(
        name,
        **status,
        updatedReplicas=pods,
        unavailableReplicas=pods - ready,
        Available=int(ready == pods),
    )
