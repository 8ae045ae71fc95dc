"""Reading a user's YAML or JSON file, within limits, with errors that name the line."""

import io
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml

from podtruth.errors import UsageError

MAX_BYTES = 8 << 20
MAX_DEPTH = 64
MAX_VALUES = 1_000_000  # counted with aliases expanded

T = TypeVar("T")

_JSON_START = re.compile(r"\s*(?=[{[])")


class Document(NamedTuple):
    content: Any
    place: str  # the file and line, for messages


class Lines(NamedTuple):
    """A part of a document, with the lines of what it holds."""

    name: str
    node: Any
    line: int

    def __str__(self) -> str:
        return f"{self.name}, line {self.line + 1}"

    def at(self, key: str | int) -> "Lines":
        if isinstance(self.node, yaml.SequenceNode) and isinstance(key, int):
            return Lines(self.name, item := self.node.value[key], item.start_mark.line)
        for name, value in self.node.value if isinstance(self.node, yaml.MappingNode) else ():
            if name.value == key:
                return Lines(self.name, value, name.start_mark.line)
        return self


class _Loader(yaml.SafeLoader):
    """Reads as Kubernetes does: dates and a bare `=` stay text, and so do keys."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _problem(f"it is nested over {MAX_DEPTH} deep", self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode) and key.tag != "tag:yaml.org,2002:merge":
                if key.value in seen:
                    hint = f"the key {key.value[:40]!r} appears twice; is a --- missing?"
                    raise _problem(hint, key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


for _tag in ("timestamp", "value", "binary"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: str(node.value))


def read_documents(path: Path | str, skipping: re.Pattern[str] | None = None) -> list[Document]:
    """The documents of a file, or of standard input for `-`, less the empty ones."""
    if skipping:  # its lines stay, empty, for the sake of the numbers in messages
        return _read(
            path,
            lambda text, name: _parse(skipping.sub(lambda m: "\n" * m[0].count("\n"), text), name),
        )
    return _read(path, _parse)


def read_with_lines(path: Path | str) -> list[tuple[Any, Lines]]:
    return _read(path, _parse_yaml)


def parse_documents(data: bytes | str, name: str) -> list[Document]:
    """As `read_documents`, of what a program was given."""
    return _parsed(data.encode() if isinstance(data, str) else data, name, _parse)


def read_text(path: Path) -> str:
    return _decode(_bytes(path, str(path)), str(path))


def _read(path: Path | str, parse: Callable[[str, str], list[T]]) -> list[T]:
    name = "standard input" if path == "-" else str(path)
    return _parsed(_bytes(path, name), name, parse)


def _bytes(path: Path | str, name: str) -> bytes:
    try:
        with sys.stdin.buffer if path == "-" else Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_BYTES:
        raise UsageError(f"{name} is over the limit of {MAX_BYTES >> 20} MiB. Split it.")
    return data


def _parsed(data: bytes, name: str, parse: Callable[[str, str], list[T]]) -> list[T]:
    try:
        return parse(_decode(data, name), name)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = f", line {mark.line + 1}" if mark else ""
        if b"{{" in data:
            raise UsageError(
                f"{name}{line}: {error.problem}. If it is a template, render it first, as "
                "`helm template` does. Otherwise correct the YAML."
            ) from error
        raise UsageError(f"{name}{line}: {error.problem}. Correct the YAML.") from error
    except (yaml.YAMLError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"{name} is not YAML: {cause}. Save it as UTF-8 text.") from error


def _decode(data: bytes, name: str) -> str:
    try:
        # Joining files that each begin with a byte-order mark leaves some in the middle.
        text = data.decode(json.detect_encoding(data)).replace("\n\ufeff", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{name}, line {line}, is not UTF-8 or UTF-16. Save it as UTF-8."
        ) from error
    # JSON may be indented with tabs, and YAML may not. JSON strings cannot hold one.
    return text.replace("\t", " ") if text.lstrip()[:1] in ("{", "[") else text


def _parse_json(text: str, name: str) -> list[Document]:
    """JSON values one after another, as jq prints them. YAML misreads some of JSON's escapes."""
    documents, position, line = [], 0, 1
    while start := _JSON_START.match(text, position):
        line += text.count("\n", position, start.end())
        try:
            content, position = json.JSONDecoder().raw_decode(text, start.end())
        except (ValueError, RecursionError):
            return []  # it may be YAML, which also has the better messages
        if _depth(content) > MAX_DEPTH:
            return []
        documents.append(Document(content, f"{name}, line {line}"))
        line += text.count("\n", start.end(), position)
    return [] if text[position:].strip() else documents


def _depth(content: Any) -> int:
    depth, level = 0, [content]
    while level := [v for v in level if isinstance(v, dict | list)]:
        depth += 1
        level = [item for v in level for item in (v.values() if isinstance(v, dict) else v)]
    return depth


def _parse(text: str, name: str) -> list[Document]:
    return _parse_json(text, name) or [Document(c, str(at)) for c, at in _parse_yaml(text, name)]


def _parse_yaml(text: str, name: str) -> list[tuple[Any, Lines]]:
    documents, loader = [], _Loader(io.StringIO(text))
    while loader.check_node():
        node = loader.get_node()
        assert node is not None
        _check_expansion(node)
        if (content := loader.construct_document(node)) is not None:
            documents.append((content, Lines(name, node, node.start_mark.line)))
    return documents


def _check_expansion(root: yaml.Node) -> None:
    pending, count = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        if isinstance(node, yaml.MappingNode):
            pending += [(part, depth + 1) for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        count += 1
        if count > MAX_VALUES or depth > MAX_DEPTH:
            limits = f"{MAX_VALUES} values or {MAX_DEPTH} levels"
            raise _problem(f"its aliases expand to over {limits}", root.start_mark)


def _problem(text: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=mark)
