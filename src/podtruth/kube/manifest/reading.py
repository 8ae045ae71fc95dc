"""Files, folders and lists -> Kubernetes objects, each with the place that it came from."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from podtruth.documents import read_documents
from podtruth.errors import UsageError
from podtruth.history.selectors import Json
from podtruth.kube.manifest.editing import is_custom
from podtruth.kube.resources import RESOURCES

SUFFIXES = (".yaml", ".yml", ".json")
API_VERSION = r"([a-z0-9][-a-z0-9.]*/)?v[a-z0-9]+"
MAX_FILES = 1000
MAX_OBJECTS = 2000
_SPELLINGS = {kind.lower(): kind for kind in RESOURCES}


class Found(NamedTuple):
    raw: Json
    place: str

    def __str__(self) -> str:
        return f"{self.raw['kind']} {self.raw['metadata']['name']}"


def read_objects(source: str | Path) -> list[Found]:
    found = [
        one
        for file in _files(source)
        for content, place in read_documents(file)
        for one in objects_in(content, place)
    ]
    if len(found) > MAX_OBJECTS:
        raise UsageError(f"{source} is over the limit of {MAX_OBJECTS} objects. Give a part of it.")
    return found


def refuse_templates(folder: str | Path, reader: str) -> None:
    """`reader` is the command that would take them from standard input, once they are rendered."""
    for marker, command in (
        ("Chart.yaml", "helm template"),
        ("kustomization.yaml", "kubectl kustomize"),
    ):
        if Path(folder, marker).is_file():
            raise UsageError(
                f"{folder} holds a {marker}, so its files are not yet manifests. "
                f"Run: {command} {folder} | {reader}"
            )


def _files(source: str | Path) -> Iterator[Path | str]:
    if source == "-" or not Path(source).is_dir():
        yield source
        return
    refuse_templates(source, "podtruth run --manifest -")
    files = []
    for path in Path(source).rglob("*"):
        hidden = any(part.startswith(".") for part in path.relative_to(source).parts)
        if path.suffix.lower() in SUFFIXES and not hidden and path.is_file():
            files.append(path)
        if len(files) > MAX_FILES:
            raise UsageError(f"{source} is over the limit of {MAX_FILES} files. Give a part of it.")
    yield from sorted(files)


def objects_in(content: Any, place: str, defaults: Json | None = None) -> Iterator[Found]:
    if (
        isinstance(content, dict)
        and str(content.get("kind", "")).endswith("List")
        and "items" in content
    ):
        # The API server's own lists leave the kind out of their items.
        kind = content["kind"].removesuffix("List")
        defaults = {"apiVersion": content.get("apiVersion"), "kind": kind} if kind else None
        content = content["items"] or []
    if isinstance(content, list):
        for index, item in enumerate(content, 1):
            yield from objects_in(item, f"{place}, item {index}", defaults)
        return
    if not isinstance(content, dict):
        raise UsageError(f"{place}: this is not a Kubernetes object. Remove it, or comment it out.")
    raw = (defaults or {}) | content
    metadata = raw.get("metadata")
    if isinstance(metadata, dict) and isinstance(prefix := metadata.get("generateName"), str):
        raw["metadata"] = {"name": prefix.rstrip("-")} | metadata
    for path in ("apiVersion", "kind", "metadata.name"):
        if not isinstance(value := expect(raw, path, str, place), str) or not value:
            raise UsageError(
                f"{place}: this object has no `{path}`. Add it, or remove the document."
            )
    for key, pattern in (("kind", r"[A-Za-z0-9]{1,63}"), ("apiVersion", API_VERSION)):
        if not re.fullmatch(pattern, raw[key]):
            raise UsageError(f"{place}: {raw[key][:70]!r} is not a valid `{key}`. Correct it.")
    meant = _SPELLINGS.get(raw["kind"].lower(), raw["kind"])
    if meant != raw["kind"] and not is_custom(raw):
        raise UsageError(f"{place}: there is no kind {raw['kind']}. Write {meant}.")
    yield Found(raw, place)


_SORTS = {dict: "a mapping", list: "a list", str: "text", int: "a whole number"}


def expect(raw: Json, path: str, sort: type, place: str) -> Any:
    """The value at a dotted path, or None. Any other sort of value there is an error."""
    value: Any = raw
    keys = path.split(".")
    for depth, key in enumerate(keys, 1):
        if (value := value.get(key)) is None:
            return None
        wanted = sort if depth == len(keys) else dict
        if type(value) is not wanted:
            remedy = 'Put it in "quotes".' if wanted is str else "Check its value and indentation."
            raise UsageError(
                f"{place}: `{'.'.join(keys[:depth])}` must be {_SORTS[wanted]}. {remedy}"
            )
    return value
