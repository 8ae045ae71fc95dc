"""An operator's log is kept apart from the results, and quoted nowhere in them."""

import os
import zipfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from podtruth.check.result import Results
from podtruth.commands.status.answer import Answer
from podtruth.commands.status.privacy import redacted
from podtruth.history.file import encode_history
from podtruth.record.secrets import Secrets
from podtruth.report.folder import ResultsFolder, log_path
from podtruth.results import operator_log
from podtruth.results.evidence import draw, judged
from tests.commands import podtruth, scenarios
from tests.custom.test_leaks import PLANTED, leaks
from tests.report.test_bundle import lying


@pytest.fixture(autouse=True)
def private_logs(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def test_logs_do_not_pile_up(tmp_path, monkeypatch):
    monkeypatch.setattr(operator_log, "MAX_LOGS", 3)
    header = lying().header
    old = Path(operator_log.keep_log(tmp_path, header, b"old"))
    os.utime(old, (0, 0))
    operator_log.keep_log(tmp_path, header, b"next")
    assert not old.exists()
    for _ in range(5):
        operator_log.keep_log(tmp_path, header, b"more")
    assert len(list(old.parent.iterdir())) == 3


def test_a_log_that_an_older_run_attached_unasked_is_not_passed_on(tmp_path):
    history = lying()
    case, result = judged(history)
    with ResultsFolder(str(tmp_path / "old")) as folder:
        folder.write(result.history, encode_history(history))
        folder.write(log_path(result.id), PLANTED["token"].encode())
        result = replace(draw(folder.path, history, case, result), log=log_path(result.id))
        folder.save(Results(cluster=history.header.cluster, scenarios=(result,)))
    with zipfile.ZipFile(tmp_path / "old" / result.bundle, "a") as bundle:
        bundle.writestr("operator.log", PLANTED["token"])
    assert len(leaks(tmp_path / "old")) == 3  # the log, the zip's bytes and its entry
    podtruth("report", "old", "--out=copy", cwd=tmp_path)
    podtruth("check", f"old/{result.bundle}", "--out=checked", cwd=tmp_path)
    for name in ("copy", "checked"):
        assert (tmp_path / name / scenarios(tmp_path / name)["test_rs"]["bundle"]).is_file()
        assert not leaks(tmp_path / name)


def test_no_piece_of_a_log_that_a_scenario_read_is_quoted():
    secrets = Secrets()
    secrets.withhold("operator", "connecting with swordfishes\n")
    assert (
        secrets.redact("assert 'connect...ordfishes' == 2")
        == "assert '[redacted]...[redacted]' == 2"
    )


@pytest.mark.parametrize(
    ("cause", "shown"),
    [
        (
            'webhook "w" denied the request: \n\nno pin 123',
            'webhook "w" denied the request: [redacted]',
        ),
        ('Invalid value: "hunter-two"', 'Invalid value: "[redacted]"'),
        ("postgres-db waits", "postgres-db waits"),
    ],
)
def test_status_hides_private_text_and_keeps_names(cause, shown):
    secrets = Secrets()
    secrets.learn({"env": [{"value": "hunter-two"}, {"value": "postgres-db"}]})
    answer = Answer(kind="ReplicaSet", namespace="ns", name="web", state="stuck", cause=cause)
    assert redacted((answer,), secrets, lying("postgres-db"))[0].cause == shown
