import os
import subprocess
from pathlib import Path

import pytest
from rich.console import Console

from podtruth.errors import UsageError
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.state import ProcessId, StateDir


def test_the_record_tells_live_kept_and_crashed_apart(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PODTRUTH_CACHE", str(tmp_path))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        ended = ProcessId.of(process.pid)
    state = StateDir.create("embedded")
    assert state.path.parent == tmp_path / "clusters"
    assert state.record().standing() == "live"
    state.update(owner=ended)
    assert state.record().standing() == "crashed"
    state.update(kept=True, supervisor=ProcessId.of(os.getpid()))
    assert state.record().standing() == "kept"
    state.update(supervisor=ended)
    assert state.record().standing() == "crashed"


def test_a_reused_pid_is_another_process() -> None:
    me = ProcessId.of(os.getpid())
    assert me.alive()
    assert not ProcessId(me.pid, me.created - 60).alive()


def test_an_unknown_provider_lists_the_known_ones() -> None:
    with pytest.raises(UsageError, match=r"no provider 'docker'.*embedded"):
        provider_for(ClusterRequest(provider="docker"), Console())
