"""Each state and cause, beside the near miss that must get another."""

import pytest

from podtruth.commands.status.answer import ONE_MOMENT
from podtruth.commands.status.notes import notes_on
from podtruth.history import objects as o
from podtruth.model.kinds.autoscaler import HorizontalPodAutoscaler
from podtruth.model.kinds.cronjob import CronJob
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.status.scene import DAY, Scene, container, running
from tests.story import EPOCH, daemon_set, healthy_replica_set, revision, stateful_set

COMPLETE, WAITING = ("complete", None), ("progressing", "waiting")
LOOP = ("stuck", "crash-loop")


@pytest.mark.parametrize(
    ("main", "expected"),
    [
        (container(4, back=95), LOOP),
        (container(4, back=95, code=0), LOOP),
        (container(4, back=95, ready=False), LOOP),
        (container(1, back=95), WAITING),
        (container(40, back=-30 * DAY), COMPLETE),
        (container(40, back=-30 * DAY, ready=False), WAITING),
        (container(40, back=95, ran=30 * DAY), COMPLETE),  # its node was rebooted
    ],
)
def test_only_recent_crashes_are_a_crash_loop(main, expected):
    assert Scene().one_pod(running(main, since=95), created=-60 * DAY).state(100) == expected


def test_old_restarts_of_one_container_do_not_hide_the_crashes_of_another():
    old = container(40, back=-DAY) | {"name": "old"}
    answer = Scene().one_pod(running(old, container(4, back=95))).answer(100)
    assert (answer.reason, "-c main" in answer.advice) == ("crash-loop", True)


@pytest.mark.parametrize(("policy", "expected"), [("Always", LOOP), (None, COMPLETE)])
def test_a_sidecar_may_not_exit_and_an_init_container_must(policy, expected):
    init = container(4, back=95, code=0) | {"name": "init"}
    status = running(container()) | {"initContainerStatuses": [init]}
    scene = Scene().one_pod(status, initContainers=[{"name": "init", "restartPolicy": policy}])
    assert scene.state(100) == expected


@pytest.mark.parametrize(
    ("main", "expected"),
    [
        (container(4, back=99), ("unknown", "unknown")),
        (container(4, back=0), COMPLETE),
        (container(1, back=99), COMPLETE),
        (container(4, back=99, ready=False), LOOP),
    ],
)
def test_a_dump_may_have_been_taken_long_after_the_last_crash(main, expected):
    assert Scene().one_pod(running(main)).state(100, dumped=True) == expected


@pytest.mark.parametrize(
    ("reason", "last", "sandbox", "expected"),
    [
        ("FailedMount", 2, "False", WAITING),
        ("FailedMount", 65, "False", ("stuck", "claim")),
        ("FailedMount", 65, "True", WAITING),
        ("FailedAttachVolume", 65, "False", ("stuck", "claim")),
        ("FailedCreatePodSandBox", 2, "False", WAITING),
        ("FailedCreatePodSandBox", 95, "False", ("stuck", "container")),
    ],
)
def test_a_warning_is_a_cause_only_while_it_recurs(reason, last, sandbox, expected):
    conditions = [{"type": "PodReadyToStartContainers", "status": sandbox}]
    scene = Scene().one_pod({"phase": "Pending", "conditions": conditions})
    assert scene.warn("p", reason, last).state(100) == expected


def awaiting_a_volume(unbound=True, volume=None):
    volume = volume or {"name": "data", "persistentVolumeClaim": {"claimName": "p-data"}}
    scene = Scene().one_pod({"phase": "Pending"}, nodeName="", volumes=[volume])
    scene.new(o.PersistentVolumeClaim, "p-data", unbound=unbound)
    return scene


@pytest.mark.parametrize("volume", [None, {"name": "data", "ephemeral": {}}])
def test_a_volume_that_is_being_provisioned_is_no_fault_of_the_scheduler(volume):
    answer = awaiting_a_volume(volume=volume).answer(100)
    assert (answer.state, "a volume for its claim p-data" in answer.cause) == ("progressing", True)
    assert "no scheduler has looked" in awaiting_a_volume(False, volume).answer(100).cause


def test_a_volume_that_does_not_come_is_a_cause():
    assert awaiting_a_volume().state(700) == ("stuck", "claim")
    answer = awaiting_a_volume().warn("p-data", "ProvisioningFailed", 90, "no disks").answer(100)
    assert (answer.state, "no disks" in answer.cause) == ("stuck", True)


@pytest.mark.parametrize(
    ("node", "t", "state", "words"),
    [
        ("n1", 100, "progressing", "preempts"),
        ("n1", 700, "stuck", "preempts"),
        ("", 100, "stuck", "cannot be scheduled"),
    ],
)
def test_preemption_needs_no_new_node(node, t, state, words):
    said = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    status = {"phase": "Pending", "conditions": [said], "nominatedNodeName": node}
    answer = Scene().one_pod(status, nodeName="").answer(t)
    assert (answer.state, words in answer.cause) == (state, True)
    assert ("Add or free a node" in (answer.advice or "")) == (not node)


QUEUED = {"kueue.x-k8s.io/queue-name": "gpus"}
OF_A_SET = (o.Owner("JobSet", "set", "u", True, group="jobset.x-k8s.io"),)


@pytest.mark.parametrize(
    ("fields", "expected", "words"),
    [
        ({"suspended": True}, ("stuck", "pause"), "Set spec.suspend to false"),
        ({"suspended": True, "labels": QUEUED}, ("progressing", "queue"), "queue gpus"),
        ({"suspended": True, "owners": OF_A_SET}, ("stuck", "pause"), "Resume that JobSet"),
        ({"labels": QUEUED}, WAITING, "has not completed"),
        ({"replicas": 0}, ("stuck", "pause"), "Raise spec.parallelism"),
        ({}, WAITING, "has not completed"),
    ],
)
def test_what_holds_a_job(fields, expected, words):
    scene = Scene()
    scene.job(**fields)
    answer = scene.answer(2)
    assert (answer.state, answer.reason) == expected
    assert words in f"{answer.cause} {answer.advice}"


@pytest.mark.parametrize(
    ("failed_at", "expected"), [(0.1, ("complete", "earlier-run")), (5, ("stuck", "failed"))]
)
def test_a_cron_job_answers_only_for_a_run_that_fails_while_we_look(failed_at, expected):
    scene = Scene().at(0.1)
    scene.workload(CronJob, "nightly")
    if failed_at < 1:
        scene.job(owner="nightly", status={"Failed": 1, "failed": 1})
    else:
        scene.job(owner="nightly")
        scene.at(failed_at).end_job("job", "Failed")
    assert scene.state(10) == expected


@pytest.mark.parametrize(
    ("replicas", "target", "minimum", "expected"),
    [
        (2, "rs", 5, WAITING),
        (2, "rs", 2, COMPLETE),
        (2, "other", 5, COMPLETE),
        (0, "rs", 5, COMPLETE),  # which turns the autoscaler off
    ],
)
def test_an_autoscalers_minimum_is_part_of_the_spec(replicas, target, minimum, expected):
    scene = healthy_replica_set(Scene(), replicas)
    fields = {"target_kind": "ReplicaSet", "target_name": target, "minimum": minimum}
    scene.new(HorizontalPodAutoscaler, "hpa", **fields)
    assert scene.state(10) == expected


@pytest.mark.parametrize(
    ("partition", "unready", "expected"),
    [
        (2, None, ("complete", "partition")),
        (1, None, WAITING),
        (2, "web-2", WAITING),
        (2, "web-0", WAITING),
    ],
)
def test_a_partition_that_has_been_reached_is_complete(partition, unready, expected):
    scene = stateful_set(Scene(), 3, partition=partition)
    scene.spec("web", template="t2", update_revision=revision(scene, "web", "t2"))
    scene.remove("web-2")
    scene.pod("web-2", "web", ready=True, revision="web-t2")
    if unready:
        scene.unready(unready)
    assert scene.state(10) == expected


@pytest.mark.parametrize(
    ("may_be_unavailable", "updates", "expected"),
    [(1, True, ("stuck", "node")), (2, True, WAITING), (1, False, COMPLETE)],
)
def test_a_dead_node_uses_up_a_daemon_sets_max_unavailable(may_be_unavailable, updates, expected):
    scene = daemon_set(Scene(), 3, max_unavailable=may_be_unavailable)
    taint = o.Taint("node.kubernetes.io/unreachable", "", "NoSchedule")
    scene.change("n0", ready="Unknown", taints=(taint,))
    scene.unready("ds-0")
    if updates:
        scene.spec("ds", template="t2")
        revision(scene, "ds", "t2")
    assert scene.state(100) == expected


REJECTED = {"phase": "Failed", "reason": "SysctlForbidden", "message": "Pod was rejected"}


@pytest.mark.parametrize(
    ("failures", "last", "expected"),
    [
        (5, {"phase": "Pending"}, ("stuck", "rejected")),
        (1, {"phase": "Pending"}, WAITING),
        (5, running(container()), COMPLETE),
    ],
)
def test_pods_that_the_kubelet_rejects_without_end(failures, last, expected):
    scene = Scene()
    scene.workload(ReplicaSet, "rs", replicas=1)
    for index in range(failures):
        scene.raw_pod(f"p{index}", "rs", REJECTED, created=index)
    scene.raw_pod("last", "rs", last, created=failures)
    answer = scene.answer(10)
    assert (answer.state, answer.reason) == expected
    assert ("SysctlForbidden" in (answer.cause or "")) == (answer.state == "stuck")


def test_evictions_of_long_ago_are_no_row_of_failures():
    scene = Scene()
    scene.workload(ReplicaSet, "rs", replicas=1)
    for days in (30, 20, 0):
        scene.raw_pod(f"p{days}", "rs", {"phase": "Failed", "reason": "Evicted"}, -days * DAY)
    assert scene.state(10) == WAITING


@pytest.mark.parametrize(
    ("times", "last", "status", "expected"),
    [
        (9, 998, {"phase": "Pending"}, ("stuck", "rejected")),
        (2, 998, {"phase": "Pending"}, WAITING),
        (9, 500, {"phase": "Pending"}, WAITING),
        (9, 998, running(container(ready=False), since=999), WAITING),
    ],
)
def test_a_stateful_set_between_two_rejections(times, last, status, expected):
    scene = stateful_set(Scene(), 0, replicas=1)
    scene.raw_pod("web-0", "web", status, 999, {"controller-revision-hash": "r1"})
    assert scene.warn("web", "RecreatingFailedPod", last, count=times).state(1000) == expected


@pytest.mark.parametrize(("held", "reason"), [(True, "finalizer"), (False, "waiting")])
def test_nobody_is_told_to_delete_a_pod_that_a_finalizer_holds(held, reason):
    scene = stateful_set(Scene(), 1)
    scene.change("web-0", phase="Failed", ready=False)
    if held:
        scene.terminate("web-0", finalizers=("example.com/hold",), expires=EPOCH)
    (answer,) = scene.look(3).answers(ONE_MOMENT)
    assert answer.reason == reason
    assert "delete" not in (answer.advice or "").lower()


@pytest.mark.parametrize(("phase", "notes"), [("Failed", 1), ("Succeeded", 0)])
def test_a_bare_pod_that_has_failed_gets_a_note(phase, notes):
    scene = healthy_replica_set(Scene())
    scene.pod("migrate", None, phase=phase, labels={})
    assert ["migrate has failed" in note for note in notes_on(scene.look(5))] == [True] * notes
