"""Custom resources under `podtruth watch`, on a real control plane. The test plays the operator."""

import json

import pytest

from podtruth.kube.client import Api
from podtruth.kube.discovery import CRDS, resource_of
from podtruth.kube.manifest.editing import merged, renamed, stock
from podtruth.kube.resources import path_of
from podtruth.waiting import wait_until
from tests.accounts import account, rule
from tests.commands import podtruth, scenarios
from tests.watching.test_production import watching
from tests.watching.test_watch import READ_ONLY

OPEN = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}


def version(name, served=True, storage=True):
    return {
        "name": name,
        "served": served,
        "storage": storage,
        "schema": OPEN,
        "subresources": {"status": {}},
    }


class Site:
    """A namespace, with a made-up kind in a group of its own."""

    def __init__(self, api, name, kind="Widget"):
        self.api, self.name, self.kind, self.group = api, name, kind, f"{name}.example.com"
        self.plural, self.version = f"{kind.lower()}s", "v1"
        self.crd = CRDS.path(name=f"{self.plural}.{self.group}")
        api.create(path_of("Namespace"), {"metadata": {"name": name}})
        assert wait_until(
            lambda: api.find(path_of("ServiceAccount", name, "default")), every=0.1, seconds=30
        )

    def define(self):
        names = {"kind": self.kind, "plural": self.plural}
        spec = {
            "group": self.group,
            "scope": "Namespaced",
            "names": names,
            "versions": [version("v1")],
        }
        self.api.create(
            CRDS.path(), {"metadata": {"name": f"{self.plural}.{self.group}"}, "spec": spec}
        )
        return self.served("v1")

    def served(self, name):
        self.version = name
        self.resource = resource_of(self.api, f"{self.group}/{name}", self.kind)
        return self

    def make(self, name, route):
        """A resource with two ready pods."""
        head = {"apiVersion": self.resource.api_version, "kind": self.kind}
        raw = head | {"metadata": {"name": name}, "spec": {"password": "hunter2"}}
        made = self.api.create(self.resource.path(self.name), raw)
        owners = [head | {"name": name, "uid": made["metadata"]["uid"], "controller": True}]
        for index in range(2 if route == "Pod" else 1):
            raw = stock(f"{route.lower()}.yaml")
            raw = merged(renamed(raw, name), {"spec": {"replicas": 2}}) if route != "Pod" else raw
            meta = {"name": f"{name}-{index}", "ownerReferences": owners}
            self.api.create(path_of(route, self.name), merged(raw, {"metadata": meta}))

        def ready():
            pods = self.api.list(path_of("Pod", self.name)).items
            return (
                sum(
                    p["metadata"]["name"].startswith(f"{name}-")
                    and p["status"]["phase"] == "Running"
                    for p in pods
                )
                == 2
            )

        assert wait_until(ready, every=0.1, seconds=30)

    def say(self, name, **status):
        self.api.patch(self.resource.path(self.name, name, "status"), {"status": status})


@pytest.fixture
def api(embedded):
    with Api(embedded.kubeconfig) as api:
        yield api


def result(folder):
    (entry,) = scenarios(folder / "out").values()
    return entry


@pytest.mark.parametrize("kind", [pytest.param("Widget", marks=pytest.mark.slow), "StatefulSet"])
def test_a_false_count_fails_and_a_true_one_passes(embedded, api, tmp_path, kind):
    site = Site(api, f"made-up-{kind.lower()}", kind).define()
    for route in ("Pod", "Deployment"):
        for name, ready in (("true", 2), ("false", 3)):
            site.make(f"{name}-{route.lower()}", route)
            site.say(f"{name}-{route.lower()}", readyReplicas=ready, token="hunter2")
    arguments = (
        "watch",
        "--kubeconfig",
        embedded.kubeconfig,
        "-n",
        site.name,
        "--for=1s",
        "--out=out",
    )
    assert podtruth(*arguments, cwd=tmp_path).returncode == 1
    entry = result(tmp_path)
    assert {(f["kind"], f["name"], f["reported"], f["truth"]) for f in entry["findings"]} == {
        (kind, "false-pod", 3, 2),
        (kind, "false-deployment", 3, 2),
    }
    assert f"{kind}.{site.group}.token" in str(entry["not_judged"])
    assert b"hunter2" not in (tmp_path / "out" / entry["history"]).read_bytes()
    assert podtruth("check", tmp_path / "out" / entry["bundle"], cwd=tmp_path).returncode == 1

    for name in ("false-pod", "false-deployment"):
        site.say(name, readyReplicas=2)
    assert podtruth(*arguments, cwd=tmp_path).returncode == 0


@pytest.mark.slow
def test_a_slip_in_a_definition_is_named(embedded, api, tmp_path):
    site = Site(api, "slips").define()
    site.make("w", "Pod")
    site.say("w", replicas=2, readyReplicas=2)
    arguments = ("--kubeconfig", embedded.kubeconfig, "-n", site.name, "--kinds=kinds.json")
    for slip, meant in (
        ({"kind": "Widgets"}, "`kind: Widget`"),
        ({"group": "slips.example.org"}, f"`group: {site.group}`"),
        ({"status": {"readyReplica": "ready"}}, "write readyReplicas"),
    ):
        definition = {"group": site.group, "kind": site.kind} | slip
        (tmp_path / "kinds.json").write_text(json.dumps(definition))
        watched = podtruth("watch", *arguments, "--for=1s", "--out=out", cwd=tmp_path)
        checked = podtruth("check", tmp_path / "out" / result(tmp_path)["history"], cwd=tmp_path)
        for done in (watched, checked, podtruth("status", *arguments, cwd=tmp_path)):
            assert (done.returncode, meant in done.stdout) == (3, True), done.stdout


@pytest.mark.slow
def test_a_crd_comes_changes_its_version_and_goes(embedded, api, tmp_path):
    site = Site(api, "comes-and-goes")
    with watching(embedded, tmp_path, "-n", site.name) as watch:
        versions = [version("v1"), version("v2", storage=False)]
        api.patch(site.define().crd, {"spec": {"versions": versions}})
        # The garbage collector deletes pods whose owner is named in a version that is not served.
        site.served("v2").make("one", "Pod")
        site.say("one", readyReplicas=2)
        versions = [version("v1", served=False, storage=False), version("v2")]
        api.patch(site.crd, {"spec": {"versions": versions}})
        site.say("one", readyReplicas=5)
        assert "readyReplicas" in watch.stdout.readline()
        site.say("one", readyReplicas=2)
        api.request("DELETE", site.crd)
        assert wait_until(lambda: not api.find(site.crd), every=0.2, seconds=30)
        watch.terminate()
    entry = result(tmp_path)
    assert (entry["reasons"], {f["reported"] for f in entry["findings"]}) == ([], {5})


@pytest.mark.slow
def test_a_kind_that_the_account_may_not_read_is_listed(embedded, api, tmp_path):
    site = Site(api, "forbidden-kind").define()
    site.make("one", "Deployment")
    site.say("one", readyReplicas=9)
    # As an account from before Services were judged, which may happen to list them.
    later = {"services", "endpoints", "endpointslices", "cronjobs"}
    rules = [
        r | {"resources": sorted(set(r["resources"]) - later) or ["none"]}
        for r in READ_ONLY
        if "resources" in r
    ]
    rules.append(rule("services", "list"))
    kubeconfig = account(api, embedded, site.name, rules, tmp_path, everywhere=True)
    arguments = ("watch", "--kubeconfig", kubeconfig, "-n", site.name, "--for=1s")
    done = podtruth(*arguments, cwd=tmp_path)
    assert done.returncode == 0
    assert "cronjobs.batch, endpoints, endpointslices.discovery.k8s.io, services" in done.stdout
    assert f"grant list and watch on widgets.{site.group}" in done.stdout

    (tmp_path / "kinds.yaml").write_text(f"{{group: {site.group}, kind: Widget}}")
    assert podtruth(*arguments, "--kinds=kinds.yaml", cwd=tmp_path).returncode == 3
