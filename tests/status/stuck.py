"""Workloads that are stuck for different reasons, on a real control plane."""

import subprocess
from pathlib import Path

import yaml
from rich.console import Console

from podtruth.kube.client import Api
from podtruth.kube.manifest.editing import merged
from podtruth.kube.resources import path_of
from podtruth.providers.local.programs import program
from podtruth.waiting import wait_until

NOWHERE = {"nodeSelector": {"disk": "none"}}
NEVER_READY = {"readinessGates": [{"conditionType": "example.com/never"}]}


def workload(kind, name, replicas=2, pod=None, **spec):
    labels = {"app": name}
    containers = [{"name": "main", "image": "example.invalid/app:1"}]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers} | (pod or {})}
    spec |= {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    spec |= {"serviceName": name} if kind == "StatefulSet" else {}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


class Place:
    """A namespace."""

    def __init__(self, cluster, name):
        self.api, self.name, self.kubeconfig = Api(cluster.kubeconfig), name, cluster.kubeconfig
        self.api.create(path_of("Namespace"), {"metadata": {"name": name}})
        self.until(lambda: self.api.find(path_of("ServiceAccount", name, "default")))

    def until(self, condition):
        assert wait_until(condition, every=0.1, seconds=30)

    def create(self, raw, ready=0):
        self.api.create(path_of(raw["kind"], self.name), raw)
        self.until(lambda: self.ready(raw["metadata"]["name"]) >= ready)

    def pods(self, app):
        return self.api.list(path_of("Pod", self.name), labelSelector=f"app={app}").items

    def ready(self, app):
        conditions = (c for pod in self.pods(app) for c in pod["status"].get("conditions", ()))
        return sum((c["type"], c["status"]) == ("Ready", "True") for c in conditions)

    def change(self, kind, name, pod):
        self.api.patch(path_of(kind, self.name, name), {"spec": {"template": {"spec": pod}}})

    def quota(self, pods):
        raw = {"kind": "ResourceQuota", "metadata": {"name": "cap"}}
        self.create(merged(raw, {"apiVersion": "v1", "spec": {"hard": {"pods": pods}}}))
        path = path_of("ResourceQuota", self.name, "cap")
        self.until(lambda: self.api.get(path)["status"].get("used"))

    def kubectl(self, *arguments, check=True):
        command = [program("kubectl", Console(quiet=True)), "--kubeconfig", self.kubeconfig]
        command += [
            "--cache-dir",
            Path(self.kubeconfig).parent / "kubectl",
            "-n",
            self.name,
            *arguments,
        ]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=check)

    def roll_back_from_a_broken_template(self, name):
        """The recipe of kubernetes/kubernetes#67250."""
        self.create(workload("StatefulSet", name), ready=2)
        self.change("StatefulSet", name, NEVER_READY)
        self.until(lambda: "readinessGates" in yaml.safe_dump([p["spec"] for p in self.pods(name)]))
        self.change("StatefulSet", name, {"readinessGates": None})
