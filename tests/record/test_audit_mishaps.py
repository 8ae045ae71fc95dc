"""What a real server does too seldom to test there: its log is renamed, cut short or silent."""

import json
import time
from datetime import UTC, datetime
from unittest.mock import Mock

import pytest

from podtruth.history.file import HistoryWriter
from podtruth.history.objects import Owner, Pod
from podtruth.history.records import Clock, ClusterInfo, Deletion, Gap, Header, Refused, Seen
from podtruth.kube.client import ApiError
from podtruth.providers import audit
from podtruth.record import audit as auditing
from podtruth.record.recorder import Recorder

MANAGER = "kube-controller-manager/v1.34.3 (linux/amd64) kubernetes/df11db1/"
CONTROLLER = MANAGER + "system:serviceaccount:kube-system:replicaset-controller"
POD = {"kind": "Pod", "metadata": {"name": "a", "uid": "pod"}}


class Server:
    """Writes a log about one pod. Times are the history's, and begin a minute ago."""

    def __init__(self, folder):
        self.log = audit.create_log(folder)
        cluster = ClusterInfo(provider="embedded", version="1.34.3", nodes="simulated")
        header = Header(scenario="s", cluster=cluster, namespace="ours")
        self.writer = HistoryWriter(folder / "history.jsonl", header)
        recorder = Recorder(Mock(), self.writer, Mock())
        recorder.origin -= 60
        self.epoch = time.time() - recorder.now()
        self.auditor = auditing.Auditor(recorder, self, folder)
        self.say(1, "create", 201, responseObject=POD)

    def get(self, path, mark=""):
        self.write(f"{path}?mark={mark}\n")
        raise ApiError(404, "not found")

    def write(self, text):
        with self.log.open("a") as file:
            file.write(text)

    def say(self, t, verb, code, agent=CONTROLLER, **more):
        stamp = datetime.fromtimestamp(self.epoch + t, UTC).isoformat()
        event = {
            "kind": "Event",
            "apiVersion": "audit.k8s.io/v1",
            "auditID": str(t),
            "verb": verb,
            "requestURI": "/api/v1/namespaces/ours/pods/a",
            "userAgent": agent,
            "objectRef": {"resource": "pods", "namespace": "ours", "name": "a"},
            "requestReceivedTimestamp": stamp,
            "stageTimestamp": stamp,
            "responseStatus": {"code": code},
        }
        self.write(json.dumps(event | more, separators=(",", ":")) + "\n")

    def show(self, t, deleting):
        owner = Owner("ReplicaSet", "set", "set", controller=True)
        pod = Pod(uid="pod", name="a", version=t, deleting=deleting, owners=(owner,))
        self.writer.append(Seen(t, "watch", pod))

    def records(self, sort):
        self.auditor.drain(60)
        return [it for it in self.writer.history.records if isinstance(it, sort)]

    def deletions(self):
        return [(round(it.t), it.by) for it in self.records(Deletion)]


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path)
    yield server
    server.auditor.stop()
    server.writer.close()


@pytest.mark.parametrize("code", [0, 504])
@pytest.mark.parametrize("kubelet_follows", [False, True])
def test_a_deletion_that_took_effect_and_got_no_answer_counts(server, code, kubelet_follows):
    server.say(2, "delete", code)
    server.show(3, deleting=True)
    if kubelet_follows:
        server.say(4, "delete", 200, "kubelet", responseObject=POD)
    assert server.deletions() == [(2, "ReplicaSet")]


def test_one_that_took_no_effect_does_not(server):
    server.say(2, "delete", 504)
    server.say(4, "delete", 200, "kubectl", responseObject=POD)
    server.show(5, deleting=True)
    assert server.deletions() == [(4, "")]


def test_a_deletion_that_the_log_lacks_is_a_gap(server):
    server.say(2, "delete", 403)
    server.show(3, deleting=True)
    assert [it.reason for it in server.records(Gap)] == [
        "the audit log does not say who deleted pod a"
    ]


def test_a_log_that_has_stopped_is_a_gap(server, monkeypatch):
    monkeypatch.setattr(auditing, "DRAIN_SECONDS", 0)
    server.get = Mock()
    assert [it.reason for it in server.records(Gap)] == ["the audit log could not be followed"]


def test_half_a_line_does_not_spoil_the_next(server):
    server.write('{"kind":"Event","apiVersion":"audit.k8s.io/v1","lev')
    server.say(2, "delete", 200, responseObject=POD)
    assert server.deletions() == [(2, "ReplicaSet")]


def test_a_cluster_with_another_clock_is_timed_by_it(server):
    server.epoch += 500
    server.writer.append(Clock(0, server.epoch - 0.1, server.epoch + 0.1))
    server.say(2, "delete", 200, responseObject=POD)
    assert server.deletions() == [(2, "ReplicaSet")]


def test_an_operator_with_a_controller_s_name_is_anybody_else(server):
    server.say(2, "delete", 200, "manager/v1 (linux) x/replicaset-controller", responseObject=POD)
    assert server.deletions() == [(2, "")]


@pytest.mark.parametrize(
    ("verb", "code", "expected"),
    [
        ("patch", 403, ["update"]),
        ("update", 422, ["update"]),
        ("create", 409, ["create"]),
        ("update", 409, []),
        ("delete", 409, []),
        ("delete", 404, []),
    ],
)
def test_which_failures_are_refusals(server, verb, code, expected):
    server.say(2, verb, code, responseObject={"kind": "Status", "message": "x already exists"})
    server.show(3, deleting=False)  # the watch is behind the log
    refused = [(it.owner, it.verb, it.message) for it in server.records(Refused)]
    assert refused == [("set", verb, "already exists") for verb in expected]


@pytest.mark.parametrize(("renamings", "skipped"), [(1, False), (2, True)])
def test_a_full_log_is_followed_into_the_next_and_a_missed_one_is_told(
    tmp_path, renamings, skipped
):
    log = audit.create_log(tmp_path)
    log.write_text("earlier\n")
    tail = audit.Tail(log)
    for number in range(renamings):
        with log.open("a") as file:
            file.write("old\n")
        log.rename(log.with_name(f"audit-{number}.log"))
    log.write_text("new\nunfini")
    assert (tail.lines(), tail.skipped_a_file) == ([b"old", b"new"], skipped)
    tail.close()


@pytest.mark.parametrize(("code", "owners"), [(403, ["tick"]), (409, [])])
def test_a_cronjob_is_refused_a_job_unless_that_job_is_there(server, code, owners):
    job = {"metadata": {"name": "tick-1", "ownerReferences": [{"uid": "tick", "controller": True}]}}
    about = {"resource": "jobs", "namespace": "ours", "name": "tick-1"}
    agent = MANAGER + "cronjob-controller"
    server.say(2, "create", code, agent, objectRef=about, requestObject=job)
    assert [refusal.owner for refusal in server.records(Refused)] == owners
