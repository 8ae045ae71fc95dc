"""kubectl's ways of naming a release."""

import sys

import pytest
import yaml

from podtruth.commands import main, status
from podtruth.commands.status.naming import read_choice
from podtruth.errors import UsageError
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.status.scene import Scene
from tests.status.stuck import workload

VOLCANO = "Job.batch.volcano.sh"
THERE = [
    *(("Deployment", "web"), ("Deployment", "api"), ("StatefulSet", "web")),
    *(("Job", "train"), (VOLCANO, "train")),
]


def admitted(choice):
    return [place for place in THERE if choice.admits(place[0], "shop", place[1])]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("deploy/web deploy/api", THERE[:2]),
        ("deploy web api", THERE[:2]),
        ("deploy,sts", THERE[:3]),
        ("deploy,sts web", [THERE[0], THERE[2]]),
        ("Deployment.v1.apps/api statefulsets.apps/web", THERE[1:3]),
        ("all", THERE),
        ("job/train", [("Job", "train")]),
        ("jobs.batch/train", [("Job", "train")]),
        ("jobs.batch.volcano.sh/train", [(VOLCANO, "train")]),
        ("jobs.v1alpha1.batch.volcano.sh/train", [(VOLCANO, "train")]),
        ("deployments.example.com/web", []),
    ],
)
def test_names(words, expected):
    assert admitted(read_choice(words.split())) == expected


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("app=a", ["a"]),
        ("app==a", ["a"]),
        ("app!=a", ["b"]),
        ("app in (a, b)", ["a", "b"]),
        ("app,!tier", ["a", "b"]),
        ("app=a,tier", []),
    ],
)
def test_selectors(selector, expected):
    scene = Scene()
    for name in "ab":
        scene.workload(ReplicaSet, name, labels={"app": name})
    look = scene.look(2, read_choice([], selector=selector))
    assert [life.name for life in look.chosen] == expected


@pytest.mark.parametrize(("words", "expected"), [([], ["web"]), (["deploy"], []), (["rs"], ["rs"])])
def test_a_replica_set_that_is_selected_brings_in_its_deployment(words, expected):
    scene = Scene()
    scene.workload(Deployment, "web", labels={})
    scene.workload(ReplicaSet, "rs", owner="web")
    look = scene.look(2, read_choice(words, selector="app=x"))
    assert [life.name for life in look.chosen] == expected


@pytest.fixture
def release(tmp_path):
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "api"}}
    (tmp_path / "a.yaml").write_text(yaml.safe_dump_all([workload("Deployment", "web"), settings]))
    (tmp_path / "README.md").write_text("# Not a manifest")
    (tmp_path / "more").mkdir()
    (tmp_path / "more/b.yaml").write_text(yaml.safe_dump(workload("StatefulSet", "web")))
    return tmp_path


def test_files(release):
    both = [THERE[0], THERE[2]]
    assert admitted(read_choice([], files=[str(release)])) == THERE[:1]
    assert admitted(read_choice([], files=[str(release)], recursive=True)) == both
    assert admitted(read_choice([], files=[f"{release}/a.yaml", f"{release}/more"])) == both


def test_a_file_may_give_the_namespace(tmp_path):
    raw, file = workload("Deployment", "web"), tmp_path / "a.yaml"
    file.write_text(yaml.safe_dump(raw | {"metadata": {"name": "web", "namespace": "other"}}))
    choice = read_choice([], files=[str(file)])
    assert (admitted(choice), choice.admits("Deployment", "other", "web")) == ([], True)
    with pytest.raises(UsageError, match="is in the namespace other, and -n says shop"):
        read_choice([], "shop", files=[str(file)])


@pytest.mark.parametrize(
    ("words", "more", "message"),
    [
        ("deploy/web api", {}, "Cannot read 'api'"),
        ("deploy/web", {"selector": "a=b"}, "either names or -l"),
        ("", {"selector": "a in (b"}, "Cannot read the selector"),
        ("", {"selector": ""}, "Cannot read the selector"),
        ("deploy/web", {"files": ["a.yaml"]}, "either -f or names"),
        ("", {"files": ["absent.yaml"]}, "absent.yaml"),
    ],
)
def test_a_slip_is_named(words, more, message):
    with pytest.raises(UsageError, match=message):
        read_choice(words.split(), **more)


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        (main.main, "-n shop --context prod status deploy/a deploy/b"),
        (main.main, "--namespace=shop status deploy/a --context prod deploy/b"),
        (main.kubectl_plugin, "-nshop --context prod status deploy/a deploy/b"),
        (main.kubectl_plugin, "--context prod deploy/a -n shop deploy/b"),
    ],
)
def test_flags_may_stand_anywhere(monkeypatch, entry, line):
    given = []
    monkeypatch.setattr(status, "main", given.append)
    monkeypatch.setattr(sys, "argv", ["podtruth", *line.split()])
    monkeypatch.setattr(main, "outlet", {1: sys.stdout, 2: sys.stderr}.get)
    entry()
    read = [(one.namespace, one.context, one.workload) for one in given]
    assert read == [("shop", "prod", ["deploy/a", "deploy/b"])]
