"""Accounts with fewer rights than an administrator's, on a real cluster."""

import json
import sys
from pathlib import Path

import yaml

from podtruth.kube.resources import path_of

RBAC = "/apis/rbac.authorization.k8s.io/v1"


def account(api, cluster, namespace, rules, folder, everywhere=False):
    """A kubeconfig whose context `limited` gets its token from a credential plugin."""
    name = f"limited-{namespace}"
    api.create(path_of("ServiceAccount", namespace), {"metadata": {"name": name}})
    scope, role = (
        ("/cluster", "ClusterRole") if everywhere else (f"/namespaces/{namespace}/", "Role")
    )
    api.create(f"{RBAC}{scope}roles", {"metadata": {"name": name}, "rules": rules})
    binding = {
        "metadata": {"name": name},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": role, "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
    }
    api.create(f"{RBAC}{scope}rolebindings", binding)
    token = api.create(path_of("ServiceAccount", namespace, name, "token"), {"spec": {}})

    version = "client.authentication.k8s.io/v1"
    status = {"token": token["status"]["token"]}
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
    plugin = {
        "apiVersion": version,
        "command": sys.executable,
        "args": ["-Sc", f"print({credential!r})"],
        "interactiveMode": "Never",
    }
    config = yaml.safe_load(Path(cluster.kubeconfig).read_text())
    context = {"cluster": config["clusters"][0]["name"], "user": "limited"}
    config |= {
        "users": [{"name": "limited", "user": {"exec": plugin}}],
        "contexts": [{"name": "limited", "context": context}],
        "current-context": "limited",
    }
    (folder / "kubeconfig").write_text(yaml.safe_dump(config))
    return folder / "kubeconfig"


def rule(resources, verbs):
    return {"apiGroups": ["*"], "resources": resources.split(), "verbs": verbs.split()}
