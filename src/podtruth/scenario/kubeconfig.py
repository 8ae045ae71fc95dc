"""A kubeconfig for a process outside the scenario, which puts it in the scenario's namespace."""

import json
import os
from pathlib import Path
from typing import Any

import yaml

from podtruth.clusters.interface import Cluster
from podtruth.clusters.state import write_private

_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


def write_kubeconfig(cluster: Cluster, namespace: str, token: str) -> Path:
    """It holds the one context, so that the process cannot stray to another cluster."""
    files = [Path(name) for name in cluster.kubeconfig.split(os.pathsep) if Path(name).is_file()]
    configs = [(file.parent, yaml.safe_load(file.read_bytes()) or {}) for file in files]

    def entry(sort: str, name: str | None) -> dict[str, Any]:
        for folder, config in configs:
            for item in config.get(f"{sort}s") or ():
                if item["name"] == name:
                    body = dict(item[sort])
                    body |= {key: str(folder / body[key]) for key in _FILES if key in body}
                    if "/" in body.get("exec", {}).get("command", ""):
                        body["exec"]["command"] = str(folder / body["exec"]["command"])
                    return body
        return {}

    context = entry("context", cluster.context or configs[0][1]["current-context"])
    own = {"cluster": "podtruth", "user": "podtruth", "namespace": namespace}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "podtruth",
        "clusters": [{"name": "podtruth", "cluster": entry("cluster", context["cluster"])}],
        "users": [{"name": "podtruth", "user": entry("user", context.get("user"))}],
        "contexts": [{"name": "podtruth", "context": own}],
    }
    path = Path(cluster.state_dir) / f"{token}.kubeconfig"
    return write_private(path, json.dumps(kubeconfig, default=str).encode())
