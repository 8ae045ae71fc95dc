"""Histories for properties to be tried on: modelled ones, and those of the known bugs."""

import gzip
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from podtruth.check.known.catalogue import catalogue
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.file import parse_history
from podtruth.history.replay import Replay
from tests.known import stories
from tests.seeded.workloads import KINDS, MAKERS, Model, new_story
from tests.story import Story

GREEN = ("pass", "known")
RELEASES = ("1.24.3", "1.31.2", "1.34.3")
_HERE = Path(__file__).parent
RECORDED = sorted(f"{path.parent.name}/{path.name}" for path in _HERE.glob("*/*.jsonl.gz"))
CONSTRUCTED = [name for bug in catalogue() if hasattr(stories, name := bug.id.replace("-", "_"))]


def seeded(examples):
    return settings(
        max_examples=examples,
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.explicit, Phase.generate],  # to shrink a long history takes many minutes
        suppress_health_check=list(HealthCheck),
    )


@cache
def stored(name):
    """A recorded history, or a constructed one of a known bug."""
    if name in RECORDED:
        with gzip.open(_HERE / name) as file:
            return parse_history(file, name)
    no_miss = SimpleNamespace(size=False, duration=False, time=False, object=False)
    story, end = getattr(stories, name)(no_miss)
    return story.history(end)


def as_watched(history):
    """In one namespace, and without what only a scenario knows."""
    told = r.Action | r.Wait | r.Expect | r.Predicate | r.Crash | r.Refused | r.Deletion | r.Fault
    records = [
        replace(x, object=replace(x.object, namespace="ns"))
        if isinstance(x, r.Seen) and not (x.object.namespace or isinstance(x.object, o.Node))
        else x
        for x in history.records
        if not isinstance(x, told)
    ]
    header = replace(history.header, passive=True, audited=False, extra_rules=())
    return r.History(header, records)


SEQUELS = ("silence", "touch", "pod touch", "status write", "pod turns")


def with_sequel(history, sequel, after):
    """So many seconds later, something wakes each controller. Its status stays as it was."""
    story, replay = Story.of(history), Replay(history)
    story.at(replay.end + after)
    present = [life.last for life in replay.lives.values() if life.gone > replay.end]
    workloads = [one for one in present if isinstance(one, o.Workload)]
    pods = [one for one in present if isinstance(one, o.Pod)]
    if sequel == "touch":
        writes = workloads
    elif sequel == "pod touch":
        writes = pods
    elif sequel == "status write":
        writes = [replace(one, status=one.status | {"woken": 1}) for one in workloads]
    elif sequel == "pod turns":
        writes = [replace(one, ready=False, ready_since=None) for one in pods if one.ready][:1]
    else:
        writes = []
    for version in writes:
        story.put(version)
    return story.history(story.t + 60)


def modelled(kind, release, watched, episodes):
    story = new_story(release, watched=watched)
    model = Model(story, kind)
    model.grow(2)
    for what, seconds in episodes:
        model.wait(5)
        if what == "rest":
            model.wait(seconds)
        elif what == "grow":
            model.grow(3, rate=20)
        elif what == "flap":
            model.flap(lag=0.5)
        elif what == "late":
            model.flap(lag=seconds)
        elif what == "lie":
            model.lie(1)
            model.wait(seconds)
            model.lie(0)
        elif what in ("stall", "refusal") and kind in MAKERS:
            model.want(1)
            if what == "refusal":
                model.refuse()
            model.wait(seconds)
            model.make()
        elif what == "fault":  # which a watch knows only as a gap
            since = story.t
            model.flap(lag=seconds)
            pause = r.Fault(story.t, since, "pause", r.CONTROLLER_MANAGER)
            story.add(r.Gap(story.t, since, "the API server was away") if watched else pause)
        elif what == "upgrade":
            story.add(r.Upgrade(story.t, "1.34.9"))
    return story.history(story.t + 30)


def models(watched=None):
    what = ["rest", "rest", "grow", "flap", "late", "lie", "stall", "refusal", "fault", "upgrade"]
    episode = st.tuples(st.sampled_from(what), st.sampled_from([1, 2, 6, 20, 200, 700, 1500]))
    return st.builds(
        modelled,
        st.sampled_from(KINDS),
        st.sampled_from(RELEASES),
        st.booleans() if watched is None else st.just(watched),
        st.lists(episode, min_size=1, max_size=4),
    )


def sequels():
    """A stored history, and what may come of it up to an hour later."""
    return st.builds(
        lambda name, sequel, after: with_sequel(stored(name), sequel, after),
        st.sampled_from([*RECORDED, *CONSTRUCTED]),
        st.sampled_from(SEQUELS),
        st.sampled_from([30, 700, 3600]),
    )
