"""The newest release may be one that cannot run here."""

import json
import os

import pytest
from rich.console import Console

from podtruth.providers.binaries.control_plane import install_etcd, install_kubernetes
from podtruth.providers.binaries.local_build import KUBERNETES
from podtruth.versions import NEWEST_TESTED
from tests.commands import podtruth

pytestmark = [pytest.mark.cluster, pytest.mark.slow]


def test_only_a_version_that_nobody_named_gives_way_to_the_tested_one(tmp_path):
    packages, console = tmp_path / "cache/packages", Console(stderr=True)
    for installed in (
        install_kubernetes([str(NEWEST_TESTED)], console),
        install_etcd(NEWEST_TESTED, console),
    ):
        link = packages.joinpath(*installed.bin_dir.parts[-2:])
        link.parent.mkdir(parents=True)
        link.symlink_to(installed.bin_dir)
    (broken := packages / "kubernetes-server/1.99.0").mkdir()
    for name in KUBERNETES:
        (broken / name).write_text("#!/bin/sh\nexit 1\n")
        (broken / name).chmod(0o755)
    env = os.environ | {"PODTRUTH_CACHE": str(tmp_path / "cache")}

    def run(*arguments):
        return podtruth("run", "-k", "long_name", "--out=out", *arguments, cwd=tmp_path, env=env)

    assert run("--kubernetes=v1.99.x").returncode == 3
    done = run()
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert (done.returncode, results["cluster"]["version"]) == (0, str(NEWEST_TESTED)), done.stderr
    assert "the newest Kubernetes could not be used" in results["notes"][0]
    assert results["notes"][0] in done.stdout
