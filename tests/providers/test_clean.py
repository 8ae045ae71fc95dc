import io
import subprocess
from pathlib import Path

from rich.console import Console

from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.state import Command, ProcessId, StateDir
from tests.commands import podtruth


def crashed(provider, **record):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        owner = ProcessId.of(process.pid)
    state = StateDir.create(provider)
    state.update(owner=owner, **record)
    return state


def test_only_what_crashed_is_removed(clusters):
    dead, live, kept = crashed("embedded"), StateDir.create("embedded"), crashed("kind", kept=True)
    stranger = clusters / "podtruth-notes"
    stranger.mkdir()

    assert f"Would remove {dead.name}" in podtruth("clean", "--dry-run").stdout
    assert dead.path.exists()

    done = podtruth("clean")
    assert done.returncode == 0
    assert f"Removed {dead.name} (embedded, crashed)" in done.stdout
    assert set(clusters.iterdir()) == {live.path, kept.path, stranger}


def test_a_process_that_inherited_a_recorded_number_is_left_alone(clusters):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        earlier = ProcessId(bystander.pid, ProcessId.of(bystander.pid).created - 60)
        state = crashed("embedded", supervisor=earlier)
        podtruth("clean")
        assert not state.path.exists()
        assert bystander.poll() is None


def test_a_cluster_that_cannot_be_removed_keeps_its_record_and_stops_no_other(clusters, tmp_path):
    stuck = crashed("kind", teardown=[Command((str(tmp_path / "uninstalled"),))])
    crashed("embedded")
    done = podtruth("clean")
    assert done.returncode == 3
    assert f"Cannot remove the kind cluster {stuck.name}" in done.stderr
    assert list(clusters.iterdir()) == [stuck.path]


def test_kept_ends_a_kept_cluster(clusters, kubernetes_version):
    request = ClusterRequest(kubernetes=kubernetes_version)
    provider = provider_for(request, Console(file=io.StringIO()))
    try:
        supervisor = StateDir(Path(provider.start().state_dir)).record().supervisor
        provider.keep()
        podtruth("clean")
        assert supervisor.alive()
        assert "(embedded, kept)" in podtruth("clean", "--kept").stdout
        assert not supervisor.alive()
        assert not list(clusters.iterdir())
    finally:
        provider.stop()
