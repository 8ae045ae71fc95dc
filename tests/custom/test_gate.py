"""`podtruth status` calls a custom resource complete only if its present spec was carried out."""

import json
from pathlib import Path

import pytest
import yaml

from podtruth.commands.main import main
from tests.commands import podtruth

THEN = "2026-01-01T00:00:00Z"
COUNTS = {"replicas": 2, "readyReplicas": 2, "availableReplicas": 2}
KOPF = "kopf.zalando.org/last-handled-configuration"


def resource(spec, status, generation=2, kind="Widget", group="example.com", **meta):
    meta |= {"name": "w", "uid": "w", "generation": generation}
    raw = {"apiVersion": f"{group}/v1", "kind": kind, "metadata": meta, "spec": spec}
    return raw | ({"status": status} if status else {})


def owned_by(owner, name, **meta):
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"controller": True}
    reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"name": name, "uid": name, "ownerReferences": [reference], **meta}


def pods(owner, n=2, phase="Running", labels=None, image="web:1", first=0, **spec):
    ready = {"type": "Ready", "status": str(phase == "Running"), "lastTransitionTime": THEN}
    return [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": owned_by(owner, f"p{index}", labels=labels or {}),
            "spec": {"nodeName": "n", "containers": [{"name": "c", "image": image}], **spec},
            "status": {"phase": phase, "conditions": [ready]},
        }
        for index in range(first, first + n)
    ]


def replica_set(owner, labels, image="web:1"):
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"image": image}]}}
    made = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": owned_by(owner, "rs", generation=1),
        "spec": {"replicas": 2, "selector": {"matchLabels": labels}, "template": template},
        "status": COUNTS | {"observedGeneration": 1, "fullyLabeledReplicas": 2},
    }
    return [made, *pods(made, labels=labels, image=image)]


@pytest.fixture
def answer(tmp_path, capsys):
    def of(owner, below, definition=None):
        # A pod elsewhere shows that the dump holds pods, and gives it a later moment.
        (other,) = pods(owner, 1, first=99)
        other["metadata"] |= {"ownerReferences": [], "creationTimestamp": "2026-01-02T00:00:00Z"}
        items = [owner, *below, other]
        for raw in items:
            usual = {"namespace": "ns", "resourceVersion": "1", "creationTimestamp": THEN}
            raw["metadata"] = usual | raw["metadata"]
        path = tmp_path / "dump.json"
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        arguments = ["status", "-A", "-o", "json", "--from", str(path)]
        if definition:
            usual = {"group": "example.com", "kind": owner["kind"]}
            (tmp_path / "kinds.json").write_text(json.dumps(usual | yaml.safe_load(definition)))
            arguments += ["--kinds", str(tmp_path / "kinds.json")]
        code = main(arguments)
        listed = json.loads(capsys.readouterr().out)["workloads"]
        (found,) = (one for one in listed if one["name"] == "w")
        assert code or found["state"] == "complete"
        return found

    return of


def condition(name="Available", status="True", **more):
    return {"conditions": [{"type": name, "status": status, **more}]}


@pytest.mark.parametrize(
    ("status", "generation", "state"),
    [
        ({"observedGeneration": 2}, 2, "complete"),
        ({"observedGeneration": 1}, 2, "progressing"),
        ({"observedGeneration": "2"}, 2, "complete"),
        ({"observedGeneration": "1"}, 2, "progressing"),
        ({"observedGeneration": "7584567"}, 2, "unknown"),
        (condition(observedGeneration=2), 2, "complete"),
        (condition(observedGeneration=1), 2, "progressing"),
        (condition(observedGeneration=1) | {"observedGeneration": 2}, 2, "progressing"),
        (condition(), 2, "unknown"),
        ({}, 2, "unknown"),
        ({}, 1, "complete"),
    ],
)
def test_its_operator_must_have_seen_its_spec(answer, status, generation, state):
    it = resource({"replicas": 2}, COUNTS | status, generation)
    found = answer(it, pods(it))
    assert found["state"] == state
    assert state == "complete" or found["advice"]


@pytest.mark.parametrize(("noted", "state"), [("new", "complete"), ("old", "progressing")])
def test_kopf_notes_the_spec_that_it_has_handled(answer, noted, state):
    notes = {KOPF: json.dumps({"spec": {"replicas": 2, "mode": noted}})}
    it = resource({"replicas": 2, "mode": "new"}, COUNTS, annotations=notes)
    assert answer(it, pods(it))["state"] == state


@pytest.mark.parametrize(("seen", "state"), [(2, "complete"), (1, "progressing")])
def test_a_definition_can_name_the_generation(answer, seen, state):
    it = resource({"replicas": 2}, COUNTS | {"seen": seen})
    assert answer(it, pods(it), "status: {seen: generation}")["state"] == state


@pytest.mark.parametrize(
    ("spec", "status", "state"),
    [
        ({"replicas": 3}, {}, "progressing"),
        ({"replicas": 1}, {}, "progressing"),
        ({"replicas": 0}, {}, "progressing"),
        ({"suspend": True}, {}, "progressing"),
        ({"paused": True}, {}, "unknown"),
        ({"image": "web:2"}, {}, "unknown"),
        ({"image": "mirror.example/web:1"}, {}, "complete"),
        ({"backup": {"image": "backup:2"}}, {}, "complete"),
        ({}, {"updatedReplicas": 1}, "progressing"),
        ({}, {"phase": "Upgrading"}, "unknown"),
        ({}, {"phase": "Failed"}, "stuck"),
        ({}, {"phase": "Running"}, "complete"),
        ({}, condition("Ready", "False"), "unknown"),
        ({}, condition("Reconciled", "False"), "unknown"),
        ({}, condition("Stalled"), "stuck"),
        ({}, condition("Stalled", "False"), "complete"),
    ],
)
@pytest.mark.parametrize("below", [pods, lambda it: replica_set(it, {"a": "b"})])
def test_an_acknowledgement_alone_is_not_enough(answer, spec, status, state, below):
    it = resource({"replicas": 2} | spec, COUNTS | {"observedGeneration": 2} | status)
    assert answer(it, below(it))["state"] == state


def test_one_that_is_scaled_to_zero_need_not_be_available(answer):
    status = condition(status="False") | {"observedGeneration": 2}
    assert answer(resource({"replicas": 0}, status), [], "pods: owned")["state"] == "complete"


def test_one_that_nobody_serves_is_unknown(answer):
    found = answer(resource({"replicas": 2}, None, generation=1), [])
    assert (found["state"], "no operator has acted" in found["cause"]) == ("unknown", True)


def test_a_paused_cloneset_is_stuck():
    done = podtruth("status", "-A", "--from", Path(__file__).with_name("cloneset-not-updated.yaml"))
    assert (done.returncode, "paused, and 0 of 3 pods" in done.stdout) == (1, True), done.stdout


@pytest.mark.parametrize(
    ("strategy", "old", "state"),
    [
        ({"paused": True}, 0, "complete"),
        ({"paused": True}, 1, "stuck"),
        ({}, 1, "progressing"),
        ({"partition": 1}, 1, "complete"),
        ({"partition": "50%"}, 1, "complete"),
        ({"partition": 1}, 2, "progressing"),
    ],
)
def test_a_clonesets_pods_must_be_of_its_revision(answer, strategy, old, state):
    status = COUNTS | {"observedGeneration": 2, "updateRevision": "w-new"}
    spec = {"replicas": 2, "updateStrategy": strategy}
    it = resource(spec, status, kind="CloneSet", group="apps.kruise.io")
    below = pods(it, old, labels={"controller-revision-hash": "w-old"})
    below += pods(it, 2 - old, labels={"controller-revision-hash": "new"}, first=old)
    assert answer(it, below)["state"] == state


@pytest.mark.parametrize(
    ("status", "state"),
    [
        ({"currentPodHash": "a", "phase": "Healthy"}, "complete"),
        ({"currentPodHash": "b", "phase": "Healthy"}, "progressing"),
        ({"currentPodHash": "b", "phase": "Paused"}, "progressing"),
        ({"currentPodHash": "b", "phase": "Degraded", "abort": True}, "stuck"),
    ],
)
def test_an_argo_rollout(answer, status, state):
    status = COUNTS | {"observedGeneration": "2", "HPAReplicas": 2} | status
    it = resource({"replicas": 2}, status, kind="Rollout", group="argoproj.io")
    assert answer(it, replica_set(it, {"rollouts-pod-template-hash": "a"}))["state"] == state


@pytest.mark.parametrize(
    ("said", "phase", "state"),
    [
        ("Running", "Running", "progressing"),
        ("Successful", "Running", "progressing"),
        ("Running", "Succeeded", "progressing"),
        ("Successful", "Succeeded", "complete"),
        ("Successful", "Failed", "unknown"),
        ("Failed", "Failed", "stuck"),
    ],
)
def test_work_that_ends_must_have_ended(answer, said, phase, state):
    it = resource({}, {"jobStatus": said}, generation=1, kind="DaskJob")
    assert answer(it, pods(it, 1, phase))["state"] == state


@pytest.mark.parametrize(
    ("policy", "status", "state"),
    [
        ("Never", {"phase": "Running"}, "unknown"),
        ("Never", condition("Ready"), "complete"),
        ("Always", {"phase": "Running"}, "complete"),
    ],
)
def test_pods_that_run_once_may_be_work_that_ends(answer, policy, status, state):
    it = resource({}, status, generation=1, kind="SparkApplication")
    assert answer(it, pods(it, 1, restartPolicy=policy))["state"] == state


@pytest.mark.parametrize(
    ("definition", "named"),
    [
        ("kind: Widgets", "`kind: Widget`"),
        ("group: example.org", "`group: example.com`"),
        ("status: {readyReplica: ready}", "write readyReplicas"),
        ("status: {readyReplica: ignored}", "write readyReplicas"),
        ("replicas: spec.replica", "write spec.replicas"),
        ("updated: {label: rev, equals: status.revison}", "status.revison"),
        ("pods: {labels: 'instanse=w'}", "write instance"),
        ("status: {phase: {values: {Runing: {count: ready, atLeast: 1}}}}", "says Running"),
    ],
)
def test_a_slip_in_a_definition_is_named(answer, definition, named):
    it = resource({"replicas": 2}, COUNTS | {"phase": "Running"}, generation=1)
    found = answer(it, pods(it, labels={"instance": "w"}), definition)
    assert (found["state"], named in found["cause"]) == ("unknown", True), found
    assert not found["findings"] + found["undecided"]
