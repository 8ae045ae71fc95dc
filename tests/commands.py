"""Runs podtruth as a user does, and reads what it leaves."""

import json
import subprocess
import sys

PODTRUTH = [sys.executable, "-m", "podtruth"]


def podtruth(*arguments, cwd=None, env=None, input=None):
    command = [*PODTRUTH, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, env=env, input=input, capture_output=True, text=True, timeout=900
    )
    assert "Traceback" not in done.stderr + done.stdout, done.stderr + done.stdout
    return done


def scenarios(folder):
    """The entries of results.json by test name."""
    results = json.loads((folder / "results.json").read_text())
    return {entry["id"].rpartition("::")[2]: entry for entry in results["scenarios"]}
