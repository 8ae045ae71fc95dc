"""Generating, shrinking and grouping, with no cluster."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.commands.explore.causes import Causes, Sighting
from podtruth.commands.explore.generator import Generator
from podtruth.commands.explore.incidents import Incident, incidents
from podtruth.commands.explore.program import Code, Program, Step, runnable
from podtruth.commands.explore.shrinking import shrinking
from podtruth.commands.explore.specs import NAMES, Scope, Target
from podtruth.commands.explore.trial import Outcome
from podtruth.history.records import ClusterInfo
from podtruth.history.replay import Replay
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.providers.terms import Terms
from tests.story import Story, counted, healthy_replica_set


def programs(seed, count=600, version="1.34.3", **terms):
    cluster = ClusterInfo(provider="embedded", version=version, nodes="simulated")
    generator = Generator(seed, [Target(kind) for kind in NAMES], Scope(cluster, Terms(**terms)))
    return [next(generator) for _ in range(count)]


def text(seed, **more):
    return "".join(program.source("test_it") for program in programs(seed, **more))


def test_a_seed_fixes_the_programs_in_every_process():
    code = f"from {__name__} import text; print(text(7, count=60), end='')"
    env = os.environ | {"PYTHONHASHSEED": "1"}
    root = Path(__file__).parents[2]
    other = subprocess.check_output([sys.executable, "-c", code], env=env, cwd=root, text=True)
    assert other == text(7, count=60) != text(8, count=60)


def test_the_programs_are_python_and_draw_on_everything():
    compile(source := text(1), "programs", "exec")
    wanted = """roll_back paused suspend minReadySeconds OnDelete Recreate Indexed Orphan "evict"
        "crash" "relabel" "pin" .taint( .lose( quota( cap.delete poddisruptionbudget ordinals
        "orphan" "unpin" "resize" .child( .untaint( "stray" front.patch"""
    assert [word for word in wanted.split() if word not in source] == []


def test_the_programs_keep_to_the_version_and_to_anothers_cluster():
    source = text(1, version="1.24.3", ours=False)
    forbidden = ("node_pool", '"pin"', "ordinals", "podFailurePolicy", "podReplacementPolicy")
    assert [word for word in forbidden if word in source] == []


def test_steering_covers_more_than_chance(monkeypatch):
    def covered():
        cluster = ClusterInfo(provider="embedded", version="1.34.3", nodes="simulated")
        generator = Generator(1, [Target(kind) for kind in NAMES], Scope(cluster, Terms()))
        for _ in range(200):
            next(generator)
        return len(generator.covered)

    steered = covered()
    monkeypatch.setattr("podtruth.commands.explore.generator.DRAFTS", 1)
    assert steered > 1.1 * covered()


APPLY = Step("scenario", "apply", ("job.yaml",), {"parallelism": 3, "backoffLimit": 2}, "batch")
FAIL, SUCCEED = (Step("batch", "tell", (0, verb)) for verb in ("fail", "succeed"))
QUOTA, HOLD = Step("scenario", "quota", (), {"pods": 2}, "cap"), Step("scenario", "hold", (2,))


def test_a_step_goes_with_its_variable_and_pauses_join():
    gone = Step("scenario", "hold", (9,), {"until": Code("lambda state: state[web].exists")})
    program = runnable([HOLD, APPLY, HOLD, Step("cap", "delete"), gone, HOLD, FAIL])
    assert program.source("test_it").splitlines()[1:] == [
        '    batch = scenario.apply("job.yaml", parallelism=3, backoffLimit=2)',
        "    scenario.hold(4)",
        '    batch.tell(0, "fail")',
    ]


def shrunk(program, shows):
    rounds, tried = shrinking(program, before=len(program.steps)), []
    with pytest.raises(StopIteration):
        candidates = next(rounds)
        while True:
            tried += candidates
            candidates = rounds.send([*map(shows, candidates)])
    return min(filter(shows, tried), key=lambda program: program.size, default=None)


def test_shrinking_keeps_only_what_the_finding_needs():
    program = Program((QUOTA, APPLY, HOLD, FAIL, HOLD, SUCCEED, HOLD, FAIL, SUCCEED, HOLD))
    least = shrunk(program, lambda p: {"fail", "backoffLimit"} <= p.ingredients)
    assert [*map(str, least.steps)] == [
        'batch = scenario.apply("job.yaml", backoffLimit=2)',
        'batch.tell(0, "fail")',
    ]
    assert shrunk(program, lambda _: False) is None


def sighting(*steps, field="active", bug=None):
    lead = Finding(rule="stale", kind="Job", field=field, what="", start=0, at=0)
    incident = Incident("Job", frozenset({("stale", field, "low")}), lead, bug)
    return Sighting(incident, Outcome(Program(steps), Path(), "fail", incidents=(incident,)))


def test_sightings_share_a_cause_if_they_look_alike_and_have_its_ingredients():
    causes = Causes()
    first = causes.add(sighting(QUOTA, APPLY, FAIL, SUCCEED))
    assert causes.add(same := sighting(APPLY, HOLD, FAIL)) is None
    assert causes.add(other := sighting(APPLY, SUCCEED)) is None
    assert first.shown_by(sighting(APPLY, FAIL).outcome)
    assert causes.settle(first) == [same, other]
    assert (causes.add(same), first.sightings) == (None, 2)
    assert causes.add(other).name == "test_job_stale_active_2"
    assert causes.add(sighting(APPLY, FAIL, field="failed")).open
    assert not causes.add(sighting(APPLY, FAIL, bug="some-bug")).open


def test_one_fault_in_several_fields_is_one_incident_and_a_later_one_another():
    story = healthy_replica_set(Story())
    story.at(2).scale("rs", 1)
    story.terminate("p0")
    story.at(9).status("rs", **counted(1))
    story.at(12).status("rs", replicas=5)
    story.workload(ReplicaSet, "bystander")
    found = incidents(Case(Replay(story.history(14))), story.judge(14).findings, False)
    assert [len(incident.symptoms) for incident in found] == [4, 1]
