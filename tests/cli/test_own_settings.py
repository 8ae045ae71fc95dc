"""Scenarios outside the built-in suites are collected with their own pytest settings."""

from tests.commands import podtruth


def test_they_may_turn_warnings_into_errors(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nfilterwarnings = error\n")
    (tmp_path / "test_own.py").write_text("def test_nothing(scenario):\n    pass\n")
    assert "Nothing was created." in podtruth("run", str(tmp_path), "--dry-run").stdout
