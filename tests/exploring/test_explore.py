"""`podtruth explore`, on a real control plane."""

import zipfile
from pathlib import Path

import pytest

from podtruth.kube.client import Api
from podtruth.kube.resources import path_of
from tests.commands import podtruth, scenarios


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--kind=Pod"], "--kind takes StatefulSet"),
        (["--provider=existing", "--kind=daemonset"], "--daemonsets"),
        (["--provider=existing"], "--context"),
        (["--for=ever"], "as in 90s"),
        (["--seed=-1"], "a whole number"),
    ],
)
def test_bad_usage(tmp_path, arguments, said):
    done = podtruth("explore", *arguments, cwd=tmp_path)
    assert (done.returncode, said in done.stderr, [*tmp_path.iterdir()]) == (2, True, [])


def existing(cluster):
    context = Path(cluster.state_dir).name
    return ["--provider=existing", "--kubeconfig", cluster.kubeconfig, "--context", context]


@pytest.mark.slow
def test_it_leaves_nothing_in_the_one_namespace_that_it_was_given(embedded, tmp_path):
    with Api(embedded.kubeconfig) as api:
        api.create(path_of("Namespace"), {"metadata": {"name": "lent"}})
        before = {raw["metadata"]["name"] for raw in api.list(path_of("Namespace")).items}
        arguments = ["-n=lent", "--for=1s", "--seed=4", "--kind=ReplicaSet", "--out=out"]
        done = podtruth("explore", *existing(embedded), *arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stdout
        assert scenarios(tmp_path / "out")["explore"]["notes"][0].startswith("programs: 1;")
        assert {raw["metadata"]["name"] for raw in api.list(path_of("Namespace")).items} <= before
        for kind in ("ReplicaSet", "ResourceQuota", "PodDisruptionBudget"):
            assert api.list(path_of(kind, "lent")).items == []


@pytest.mark.slow
def test_it_finds_shrinks_and_confirms_a_bug_and_its_scenario_runs(embedded, tmp_path):
    arguments = ["--ignore-catalogue", "--for=1s", "--seed=37", "--kind=Job", "--workers=6"]
    podtruth("explore", *existing(embedded), *arguments, "--out=out", cwd=tmp_path)
    out, bug = tmp_path / "out", "job-inactive-during-backoff"
    entry = next(e for e in scenarios(out).values() if {f["bug"] for f in e["findings"]} == {bug})
    assert "confirmed by a run alone" in entry["notes"][-1]

    script = (out / entry["id"].partition("::")[0]).read_text()
    assert len(script.splitlines()) <= 8
    with zipfile.ZipFile(out / entry["bundle"]) as bundle:
        assert bundle.read("test_found.py").decode() == script
        bundle.extract("test_found.py", tmp_path)
    podtruth("run", "test_found.py", *existing(embedded), "--out=again", cwd=tmp_path)
    (again,) = scenarios(tmp_path / "again").values()
    assert {finding["bug"] for finding in again["findings"]} == {bug}
