"""Finding the manifests that scenarios apply, and changing them."""

import copy
from functools import cache
from pathlib import Path

from podtruth.documents import read_documents
from podtruth.errors import UsageError
from podtruth.history.objects import key_of
from podtruth.history.selectors import Json, dig
from podtruth.shipped import shipped

WORKLOAD_LABEL = "podtruth.dev/workload"
_LIST_KEYS = dict.fromkeys(("containers", "initContainers", "env", "volumes"), "name")
_LIST_KEYS |= {"ports": "containerPort", "volumeMounts": "mountPath"}


def locate(name: str | Path, beside: Path) -> Path:
    """Find a manifest in the test's folder, the manifests/ in or beside that, or podtruth's."""
    folders = (beside, beside / "manifests", beside.parent / "manifests", shipped("manifests"))
    path = next((f / name for f in folders if (f / name).exists()), None)
    if path is None:
        places = ", ".join(str(folder) for folder in dict.fromkeys(folders))
        raise UsageError(f"There is no manifest {name}. Put it in one of: {places}.")
    return path


def stock(name: str) -> Json:
    """One of podtruth's own manifests."""
    return copy.deepcopy(_shipped(name))


@cache
def _shipped(name: str) -> Json:
    manifest: Json = read_documents(shipped("manifests") / name)[0].content
    return manifest


def key_in(raw: Json) -> str:
    return key_of(str(raw.get("apiVersion")).rpartition("/")[0], str(raw.get("kind")))


def is_custom(raw: Json) -> bool:
    """Kubernetes keeps the groups that end in k8s.io for itself."""
    return "." in (key := key_in(raw)) and not key.endswith(".k8s.io")


def has_pod_template(raw: Json) -> bool:
    return isinstance(dig(raw, "spec", "template", "spec", "containers"), list)


def pod_template(raw: Json) -> Json | None:
    """A workload's own, or that of a CronJob's Jobs."""
    holder = dig(raw, "spec", "jobTemplate") or raw
    return holder["spec"]["template"] if has_pod_template(holder) else None


def nested(path: str, value: object) -> Json:
    """The merge patch that sets one path."""
    first, dot, rest = path.partition(".")
    return {first: nested(rest, value) if dot else value}


def merged(base: Json, patch: Json) -> Json:
    """A JSON merge patch, applied: None removes a key."""
    result = dict(base)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            old = result.get(key)
            result[key] = merged(old if isinstance(old, dict) else {}, value)
        else:
            result[key] = value
    return result


def by_name(base: Json, patch: Json) -> Json:
    """The merge patch that does to a pod template's lists what kubectl's patch would.

    A merge patch replaces a whole list, so to set one container's image would drop all its other
    fields, and the other containers. Here an item is merged into the one with the same key.
    """
    result = dict(patch)
    for name, part in patch.items():
        old, key = base.get(name), _LIST_KEYS.get(name)
        if isinstance(part, dict) and isinstance(old, dict):
            result[name] = by_name(old, part)
        elif key and part and isinstance(part, list) and isinstance(old, list):
            items = {item.get(key): item for item in old}
            for item in part:
                if not isinstance(item, dict) or key not in item:
                    raise UsageError(f"Each item of `{name}` needs its `{key}`, to be merged by.")
                # A volume or a variable has one source, so a new one replaces the old.
                before = items.get(item[key], {}) if name not in ("volumes", "env") else {}
                items[item[key]] = merged(before, by_name(before, item))
            result[name] = [item for item in items.values() if item.get("$patch") != "delete"]
    return result


def difference(old: Json, new: Json) -> Json:
    """The merge patch that turns one into the other."""
    patch: Json = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if value != old.get(key):
            nested = isinstance(value, dict) and isinstance(old.get(key), dict)
            patch[key] = difference(old[key], value) if nested else value
    return patch


def renamed(workload: Json, name: str) -> Json:
    """The workload under another name, selecting only its own pods."""
    label = {WORKLOAD_LABEL: name}
    spec: Json = {}
    if "template" in workload["spec"]:
        spec["template"] = {"metadata": {"labels": label}}
    if "template" in workload["spec"] and "selector" in workload["spec"]:
        plain = workload["kind"] == "ReplicationController"
        spec["selector"] = label if plain else {"matchLabels": label}
    return merged(workload, {"metadata": {"name": name, "labels": label}, "spec": spec})
