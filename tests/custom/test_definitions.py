"""`--kinds`, a package's `Kind`, and the shipped definitions."""

import os
import re

import msgspec
import pytest
import yaml

from podtruth.errors import UsageError
from podtruth.history.file import encode_history
from podtruth.history.records import Served
from podtruth.history.selectors import parsed_selector
from podtruth.model.custom.definitions import read_kinds
from podtruth.model.custom.keeping import keep
from podtruth.model.custom.lookup import recorded_as
from podtruth.model.kinds import RECORDED
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.shipped import ROOT
from tests.commands import podtruth, scenarios
from tests.custom.widgets import KEY, ending, widget, wrong
from tests.story import counted

HEAD = "group: example.com\nkind: Widget\n"


def roles(status, definition, **more):
    """Two ready workers, one that is terminating, and a master that is not ready."""
    story = widget(status, definition, **more)
    for index in range(3):
        story.pod(f"worker-{index}", "w", ready=True, labels={"role": "worker", "of": "w"})
    story.terminate("worker-2")
    story.pod("master", "w", labels={"role": "master", "of": "w"})
    return story


@pytest.mark.parametrize(
    ("definition", "field", "right"),
    [
        ("terminating: excluded", "readyReplicas", {2}),
        ("terminating: counted", "readyReplicas", {3}),
        ("status: {readyReplicas: ready}", "readyReplicas", {2, 3}),
        ("status: {pools.up: {count: existing, labels: role=master}}", "pools.up", {1}),
        ("status: {.status.down: unready}", "down", {1}),
        ("status: {going: terminating}", "going", {1}),
        ("{pods: {labels: 'of={name},role=master'}, status: {size: existing}}", "size", {1}),
        ("{pods: {through: Deployment}, status: {size: existing}}", "size", {0}),
        ("{status: {size: {count: existing, terminating: counted}}}", "size", {4}),
    ],
)
def test_only_the_defined_value_passes(definition, field, right):
    assert {n for n in range(6) if ending(roles({field: n}, definition)).verdict == "pass"} == right


@pytest.mark.parametrize("section", ["conditions", "status"])
@pytest.mark.parametrize(("wanted", "true"), [(2, 1), (3, 0)])
def test_a_condition_is_true_while_its_count_is_reached(section, wanted, true):
    definition = (
        f"{{terminating: excluded, {section}: {{Up: {{count: ready, atLeast: spec.size}}}}}}"
    )
    numbers = {"spec.size": wanted}
    assert ending(roles({"Up": true}, definition, numbers=numbers)).verdict == "pass"
    result = ending(roles({"Up": 1 - true}, definition, numbers=numbers))
    assert any(f"Up said {not true} while" in f.message for f in result.findings)


def test_pods_are_selected_whoever_owns_them():
    selectors = {"spec.selector": parsed_selector("app=x")}
    story = widget({"readyReplicas": 0}, "pods: {selector: spec.selector}", selectors=selectors)
    story.pod("mine", None, ready=True)
    story.pod("other", None, ready=True, labels={"app": "y"})
    assert wrong(ending(story)) == {("Widget", "readyReplicas", 0, 1)}


@pytest.mark.parametrize(
    ("lag", "late", "verdict"), [(20, 15, "pass"), (20, 25, "fail"), (1, 2, "fail")]
)
def test_a_field_has_its_own_allowed_lag(lag, late, verdict):
    story = widget({"up": 1}, f"status: {{up: {{count: ready, lag: {lag}}}}}")
    story.pod("p", "w", ready=True)
    assert ending(story.at(1 + late), 60).verdict == verdict


def test_a_field_that_means_something_else_can_be_ignored():
    result = ending(roles({"replicas": 4, "readyReplicas": 9}, "status: {readyReplicas: ignored}"))
    assert (result.verdict, result.judged[0].fields) == ("pass", ("replicas",))


@pytest.mark.parametrize("served", [{"pruned": ("status.up",)}, {"kept": ("status.replicas",)}])
def test_a_defined_field_that_cannot_be_there_is_neither_zero_nor_a_pass(served):
    result = ending(roles({"replicas": 4}, "status: {up: ready}", served=served))
    assert (result.verdict, result.findings) == ("inconclusive", ())
    assert f"{KEY}.up could not be judged" in result.reasons[0].text


@pytest.mark.parametrize(("said", "verdict"), [(2, "pass"), (4, "fail")])
def test_a_blue_green_rollout_counts_the_pods_that_take_traffic(said, verdict):
    story = widget(
        {"replicas": 4, "HPAReplicas": 2, "readyReplicas": said, "availableReplicas": 2},
        key="Rollout.argoproj.io",
        selectors={"status.selector": parsed_selector("hash=blue")},
    )
    for colour in ("blue", "green"):
        story.workload(ReplicaSet, colour, owner="w", replicas=2)
        for index in range(2):
            story.pod(f"{colour}-{index}", colour, ready=True, labels={"app": "x", "hash": colour})
        story.status(colour, **counted(2))
    assert ending(story).verdict == verdict


def test_check_takes_the_definition_from_the_history_or_from_the_flag(tmp_path):
    story = roles({}, "terminating: excluded", served={"written": ("readyReplicas",)})
    story.status("w", readyReplicas=3)
    (tmp_path / "history.jsonl").write_bytes(encode_history(story.history(20)))
    assert podtruth("check", "history.jsonl", "--out=out", cwd=tmp_path).returncode == 1
    bundle = tmp_path / "out" / scenarios(tmp_path / "out")["story"]["bundle"]
    assert podtruth("check", bundle, cwd=tmp_path).returncode == 1
    (tmp_path / "kinds.yaml").write_text(HEAD + "terminating: counted")
    assert podtruth("check", bundle, "--kinds=kinds.yaml", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEAD + "terminatin: counted",
            "line 3: 'terminatin' is not known here. Write terminating.",
        ),
        (HEAD + "status:\n  a: ready\n  b: redy", "line 5: 'redy' is not known here. Write ready."),
        (HEAD + "status:\n  a:\n    count: ready\n    lag: soon", "line 6: `lag` cannot be 'soon'"),
        (HEAD + "status:\n  a:", "line 4: a value is missing. Write one of existing"),
        (HEAD + "status:\n  - a", "line 3: this must be a mapping"),
        (HEAD + "status:\n  a[0]: ready", "line 4: 'a[0]' is no field's path"),
        (HEAD + "conditions:\n  Ready: ready", "line 4: a condition needs `atLeast`"),
        (
            HEAD + "pods: {through: Deploymnt}",
            "line 3: 'Deploymnt' is not known here. Write Deployment",
        ),
        (HEAD + "pods: {through: Job, labels: a=b}", "line 3: pods are either owned or selected"),
        (HEAD + "pods: {selector: selector}", "line 3: `selector` cannot be 'selector'"),
        (HEAD + "pods: {labels: 'a b'}", "line 3: 'a b' is no label selector"),
        (HEAD + "terminating: yes", "line 3: 'True' is not known here. Write one of either"),
        (HEAD + "---\n" + HEAD + "lag: 5", "line 4: Widget.example.com is also defined at"),
        ("- kind: Widget\n  group: example.com/v1", "line 2: `group` cannot be 'example.com/v1'"),
        ("kind: Widget", "line 1: `group` is missing"),
        ("apiVersion: v1\nkind: Pod", "line 1: this is a Kubernetes object"),
        ('{"kind": "Widget",\n\t"group": 5}', "line 2: `group` cannot be '5'"),
        ("# nothing", "defines no kind"),
    ],
)
def test_a_mistake_gets_its_line_and_remedy(text, message, tmp_path):
    (tmp_path / "kinds.yaml").write_text(text)
    with pytest.raises(UsageError) as raised:
        read_kinds([tmp_path / "kinds.yaml"])
    assert "kinds.yaml" in str(raised.value)
    assert message in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_means_the_same(encoding, tmp_path):
    (tmp_path / "kinds.yaml").write_text(HEAD + "lag: 10s\n", encoding, newline="\r\n")
    assert read_kinds([tmp_path / "kinds.yaml"]) == (
        {"group": "example.com", "kind": "Widget", "lag": "10s"},
    )


def test_only_the_judged_fields_are_kept():
    raw = {
        "metadata": {"uid": "u", "name": "w", "resourceVersion": "1", "labels": {"a": "hunter2"}},
        "spec": {"replicas": 2, "password": "hunter2", "pin": 1234, "selector": {"app": "x"}},
        "status": {
            "readyReplicas": "2",
            "replicas": {"odd": 1},
            "token": "hunter2",
            "port": 1234,
            "conditions": "none",
        },
    }
    kept = keep(recorded_as(Served(t=0, kind=KEY), None), raw)
    assert (kept.status, kept.replicas) == ({"readyReplicas": 2}, 2)
    assert not re.search(b"hunter2|1234", msgspec.json.encode(kept))


PACKAGE = """
from podtruth import Count, Kind, owned

KIND = Kind(group="example.com", name="Widget", pods=owned(), terminating="excluded",
            fields={"readyReplicas": Count(lambda pod: pod.name.endswith("0"))})
"""


@pytest.mark.parametrize(
    ("source", "code", "said"),
    [
        (PACKAGE, 1, "readyReplicas said 2 while 1 pod qualified (worker-0)"),
        ("KIND = 5", 2, "The package widgets offers the kind widget, which cannot be used"),
        (None, 3, "the package widgets defines them; install it"),
    ],
    ids=["installed", "broken", "missing"],
)
def test_a_package_offers_a_kind(source, code, said, tmp_path):
    if source:
        (tmp_path / "widget_kinds.py").write_text(source)
        (info := tmp_path / "widgets-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: widgets\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[podtruth.kinds]\nwidget = widget_kinds:KIND\n")
    story = roles({}, "", served={"package": "widgets"})
    story.status("w", readyReplicas=2)
    (tmp_path / "history.jsonl").write_bytes(encode_history(story.history(20)))
    path = os.pathsep.join(filter(None, (str(tmp_path), os.environ.get("PYTHONPATH"))))
    done = podtruth("check", "history.jsonl", cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    assert (done.returncode, said in done.stdout + done.stderr) == (code, True), done.stdout


def test_the_example_account_may_read_every_kind():
    role = list(yaml.safe_load_all((ROOT / "examples/watch/read-only.yaml").read_text()))[1]
    granted = {
        (g, r)
        for rule in role["rules"]
        for g in rule.get("apiGroups", ())
        for r in rule["resources"]
    }
    assert {(kind.resource.group, kind.resource.plural) for kind in RECORDED.values()} <= granted
