"""What has gone still decides the gate, whether it went while the gate waited or just before."""

from itertools import count

import pytest

from podtruth.commands.status.departures import Departures
from podtruth.commands.status.naming import read_choice
from podtruth.commands.status.removed import RemovedJobs, endings
from podtruth.model.kinds.cronjob import CronJob
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.status.scene import Scene, stamp
from tests.story import healthy_replica_set

_VERSIONS = count()


def states(answers):
    return {one.name: (one.state, one.reason) for one in answers}


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("Complete", ("complete", "deleted")),
        ("Failed", ("stuck", "failed")),
        (None, ("stuck", "deleted")),
    ],
)
@pytest.mark.parametrize("in_the_foreground", [True, False])
def test_a_job_that_is_removed_keeps_its_ending(ending, expected, in_the_foreground):
    scene = Scene()
    scene.job()
    if ending:
        scene.at(3).end_job("job", ending)
    if in_the_foreground:
        scene.terminate("job", finalizers=("foregroundDeletion",))
    if ending:
        scene.remove("job-pod")
    scene.remove("job")
    assert states(Departures().answers(scene.look(10))) == {"job": expected}


@pytest.mark.parametrize(("pods", "expected"), [(2, {}), (3, {"rs": ("stuck", "deleted")})])
def test_deleting_a_workload_does_not_complete_it(pods, expected):
    scene = healthy_replica_set(Scene())
    scene.scale("rs", pods)
    scene.at(5).remove("rs")
    assert states(Departures().answers(scene.look(10))) == expected


def test_one_that_is_created_again_answers_for_its_name():
    scene, departures = Scene(), Departures()
    scene.workload(ReplicaSet, "rs", replicas=1)
    scene.at(5).remove("rs")
    assert states(departures.answers(scene.look(6))) == {"rs": ("stuck", "deleted")}
    healthy_replica_set(scene.at(7))
    assert departures.answers(scene.look(10)) == []


def test_a_cron_job_may_remove_its_old_runs():
    scene = Scene()
    scene.workload(CronJob, "nightly")
    scene.job(owner="nightly", status={"Failed": 1})
    scene.at(5).remove("job")
    assert Departures().answers(scene.look(10)) == []


def event(reason, t, name="migrate", uid="a", kind="Job", api="batch/v1", message=""):
    return {
        "metadata": {"resourceVersion": str(next(_VERSIONS))},
        "involvedObject": {"apiVersion": api, "kind": kind, "name": name, "uid": uid},
        "reason": reason,
        "message": message,
        "lastTimestamp": stamp(t),
    }


FAILED, SUCCEEDED = event("BackoffLimitExceeded", 5), event("Completed", 5)
ITS_RUN = "Saw a job that the controller did not create or forgot: migrate"


@pytest.mark.parametrize(
    ("words", "events", "expected"),
    [
        (["job/migrate"], [SUCCEEDED], ("complete", "deleted")),
        (["job/migrate"], [FAILED], ("stuck", "failed")),
        (["job/migrate"], [SUCCEEDED, event("SuccessfulCreate", 6, uid="b")], None),
        (["job/migrate"], [SUCCEEDED, event("DeadlineExceeded", 6, uid="b")], ("stuck", "failed")),
        (["job/migrate"], [event("Completed", 5, api="batch.volcano.sh/v1alpha1")], None),
        (["job/other"], [FAILED], None),
        ([], [FAILED], ("unknown", "deleted")),
        ([], [SUCCEEDED], ("complete", "deleted")),
        ([], [FAILED, event("Completed", 6, uid="b")], ("complete", "deleted")),
        ([], [event("BackoffLimitExceeded", -60)], None),  # before this release
        ([], [event("BackoffLimitExceeded", 5, "nightly-30000000")], None),
        ([], [FAILED, event("UnexpectedJob", 4, "nightly", kind="CronJob", message=ITS_RUN)], None),
    ],
)
def test_events_tell_of_a_job_that_went_before_the_gate_began(words, events, expected):
    look = healthy_replica_set(Scene()).look(10, read_choice(words))
    found = states(RemovedJobs(endings(events)).answers(look))
    assert list(found.values()) == ([expected] if expected else [])


def test_a_job_that_exists_speaks_for_itself():
    scene = Scene()
    scene.job("migrate")
    look = scene.look(10, read_choice(["job/migrate"]))
    assert list(RemovedJobs(endings([SUCCEEDED])).answers(look)) == []
