"""Code that read the allowed lag by itself would ignore every grace. It must ask a `Lag`."""

import ast
from pathlib import Path

import podtruth

PACKAGE = Path(podtruth.__file__).parent
OWNER = "model/lag.py"
# Each of these reads it once.
# From the flag to a header.
PASS_IT_ON = [
    "commands/status/__init__.py",
    "commands/watch/__init__.py",
    "scenario/session/settings.py",
]
PUBLISH_IT = ["report/bundle/writer.py", "scenario/verbs.py"]  # in a bundle, and `scenario.budget`


def readers(attribute):
    return [
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute)
        and node.attr == attribute
        and isinstance(node.ctx, ast.Load)
    ]


def test_the_setting_is_only_passed_on_or_published():
    assert sorted(readers("budget")) == sorted([OWNER, *PASS_IT_ON, *PUBLISH_IT])


def test_only_a_report_reads_the_seconds_of_a_lag():
    assert {path for path in readers("allowed") if not path.startswith("report/")} == {OWNER}
