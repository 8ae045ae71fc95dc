"""`--pod-patch`: what a cluster demands of every pod, merged into each template."""

from podtruth.documents import read_documents
from podtruth.errors import UsageError
from podtruth.history.selectors import Json

_CONTAINERS = ("containers", "initContainers")
_BY_NAME = (*_CONTAINERS, "env", "volumes", "volumeMounts", "imagePullSecrets")
_SHAPE = "A pod patch has `metadata`, `spec` or both, as in: {spec: {tolerations: [...]}}."


def read_pod_patch(path: str) -> Json:
    documents = read_documents(path)
    if len(documents) != 1 or not isinstance(patch := documents[0].content, dict):
        raise UsageError(f"{path} is not one YAML mapping. {_SHAPE}")
    place = documents[0].place
    if patch.get("kind") == "Pod":
        patch = {key: value for key, value in patch.items() if key not in ("kind", "apiVersion")}
    for key, value in patch.items():
        if key not in ("metadata", "spec") or not isinstance(value, dict):
            raise UsageError(f"{place}: `{key[:40]}` does not fit here. {_SHAPE}")
    spec, metadata = patch.get("spec", {}), patch.get("metadata", {})
    if "template" in spec:
        raise UsageError(f"{place}: give only what is under `spec.template`. {_SHAPE}")
    for key in (*_BY_NAME, "tolerations"):
        if key in spec and not _is_list_of_mappings(spec[key]):
            raise UsageError(f"{place}: `spec.{key}` must be a list of mappings.")
    for key, entries in metadata.items():
        if key not in ("labels", "annotations") or not isinstance(entries, dict):
            raise UsageError(f"{place}: `metadata` takes the mappings `labels` and `annotations`.")
        for name, text in entries.items():
            if not isinstance(text, str):
                raise UsageError(f'{place}: the value of {name} must be text. Put it in "quotes".')
    return patch


def patched(base: Json, patch: Json) -> Json:
    """Merge as kubectl's strategic patch does, except that tolerations are added.

    A container with no name stands for every container in its list.
    """
    result = dict(base)
    for key, value in patch.items():
        old = result.get(key)
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = patched(old if isinstance(old, dict) else {}, value)
        elif key in _BY_NAME and _is_list_of_mappings(value):
            result[key] = _by_name(old or [], value)
        elif key == "tolerations":
            result[key] = [*(old or ()), *value]
        else:
            result[key] = value
    return result


def _by_name(items: list[Json], patches: list[Json]) -> list[Json]:
    for patch in patches:
        name = patch.get("name")
        if name is None or any(item.get("name") == name for item in items):
            items = [patched(i, patch) if name in (None, i.get("name")) else i for i in items]
        else:
            items = [*items, patch]
    return items


def _is_list_of_mappings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
