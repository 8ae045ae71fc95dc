"""The examples of the docs, from a folder that knows nothing of this checkout."""

import shutil

import pytest

from podtruth.check.known.catalogue import catalogue
from podtruth.shipped import ROOT
from tests.commands import podtruth, scenarios

pytestmark = pytest.mark.cluster


@pytest.mark.slow
def test_a_real_workload_goes_through_the_core_scenarios(tmp_path):
    manifest = ROOT / "examples/manifest/shop.yaml"
    done = podtruth("run", "--manifest", manifest, "--kubernetes=1.34.3", "--out=out", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    results = scenarios(tmp_path / "out")
    assert len(results) == 10
    assert {entry["verdict"] for entry in results.values()} <= {"pass", "known"}
    assert "without priorityClassName" in results["test_scale_up[StatefulSet-db]"]["notes"][0]


@pytest.mark.slow
def test_the_unsafe_operator_fails_and_the_safe_one_passes(pytester):
    shutil.copytree(ROOT / "examples/operator", pytester.path, dirs_exist_ok=True)
    pytester.runpytest_subprocess("-n2", "--podtruth-kubernetes=1.34.3", "--podtruth-out=out")
    # Deleting pods under a full quota may bring out the quota controller's own races.
    races = {bug.id for bug in catalogue() if bug.race and bug.id.startswith("quota-")}
    # Such a race may let a zone be replaced whole, after which its revision is not moved on.
    races.add("statefulset-on-delete-revision")
    found = {
        name.partition("[")[2]: (
            entry["reasons"],
            [
                f["message"].partition(" must")[0]
                for f in entry["findings"]
                if f["bug"] not in races
            ],
        )
        for name, entry in scenarios(pytester.path / "out").items()
    }
    assert found == {"unsafe]": ([], ['"two zones short"']), "safe]": ([], [])}


@pytest.mark.slow
def test_a_custom_resource_is_applied_inside_the_namespace(pytester):
    pytester.makefile(
        ".yaml",
        widgets="""
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: one, namespace: kube-system}
""",
    )
    pytester.makepyfile("""
        from podtruth.kube.client import Api

        def test_it(scenario):
            assert scenario.apply("widgets.yaml") == []
            scenario.quota({"count/configmaps": 5})
            with Api(scenario.kubeconfig) as api:
                (widget,) = api.list("/apis/example.com/v1/widgets").items
            assert widget["metadata"]["namespace"] == scenario.namespace
    """)
    pytester.runpytest_subprocess("--podtruth-kubernetes=1.34.3").assert_outcomes(passed=1)
