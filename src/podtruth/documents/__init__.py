"""Reading a user's YAML or JSON file, within limits, with errors that name the line."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml

from podtruth.documents.values import Reading, json_values, yaml_values
from podtruth.errors import UsageError

MAX_BYTES = 8 << 20

T = TypeVar("T")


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


def read_documents(path: Path | str) -> list[Document]:
    """The documents of a file, or of standard input for `-`, less the empty ones."""
    return _read(path, _parse)


def read_with_lines(path: Path | str) -> list[tuple[Any, Lines]]:
    return _read(path, _parse_with_lines)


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


def _parse(text: str, name: str) -> list[Document]:
    values, end = json_values(text, Reading())
    if text[end:].strip():  # it may be YAML, which also has the better messages
        values = list(yaml_values(text, Reading()))
    return [Document(c, f"{name}, line {line + 1}") for c, line in values if c is not None]


def _parse_with_lines(text: str, name: str) -> list[tuple[Any, Lines]]:
    values = list(yaml_values(text, Reading()))  # first, since this holds the limits
    nodes = yaml.compose_all(text, yaml.CSafeLoader)
    return [
        (content, Lines(name, node, line))
        for (content, line), node in zip(values, nodes, strict=True)
        if content is not None
    ]
