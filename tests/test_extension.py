"""A new built-in kind, or a new rule, takes one file."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from podtruth.check import rules
from podtruth.shipped import ROOT

KIND = """
from podtruth.history.objects import Workload
from podtruth.model.counting import Span, count
from podtruth.model.fields import counts
from podtruth.model.kind import KindModel, ResourceModel, StatusModel


class PodGroup(Workload, frozen=True, kw_only=True):
    pass


def truth(owner, replay):
    spans = (Span(pod.born, pod.gone, pod.name) for pod in KIND.status.pods(owner, replay))
    return {"members": count(spans, "{} pod{s} existed")}


KIND = KindModel(
    ResourceModel(group="scheduling", record=PodGroup, keep=lambda r, k: PodGroup(**k.workload(r))),
    StatusModel(fields=counts("members"), truth=truth),
)
"""
RULE = """
from podtruth.check.finding import about
from podtruth.check.rule import Rule, Sort


def check(case, life):
    yield about(life, "too-few", "it is small", start=1)


RULE = Rule(check, Sort.FACT)
"""
HISTORY = """
from pathlib import Path
from podtruth.history.file import encode_history
from podtruth.model.kinds.podgroup import PodGroup
from tests.story import Story

story = Story()
story.workload(PodGroup, "group", status={"members": 2})
story.pod("one", "group")
Path("history.jsonl").write_bytes(encode_history(story.history(20)))
"""


def test_each_is_found_by_its_file(tmp_path):
    for folder in ("src", "manifests", "suites"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "src/podtruth/model/kinds/podgroup.py").write_text(KIND)
    (tmp_path / "src/podtruth/check/rules/too_few.py").write_text(RULE)

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": f"{tmp_path / 'src'}:{ROOT}"}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert python("-c", HISTORY).stderr == ""
    checked = python("-m", "podtruth", "check", "history.jsonl").stdout
    assert "PodGroup group: members said 2 while 1 pod existed" in checked
    assert "PodGroup group: it is small [too-few]" in checked
    assert "podgroups" in python("-m", "podtruth", "run", "--dry-run", "-k", "cpu_quota").stdout


def test_no_two_rules_have_one_name():
    files = [path.stem for path in Path(rules.__file__).parent.rglob("*.py") if has_a_rule(path)]
    assert len(files) == len(rules.RULES)


def has_a_rule(path):
    return "\nRULE = " in path.read_text()
