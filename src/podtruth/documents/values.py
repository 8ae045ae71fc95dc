"""YAML or JSON text -> plain values, in linear time and within limits.

libyaml parses, and the values are built here from its events. PyYAML's own loaders do not serve:
the one in Python takes 17 ms for a pod, and the one in C recurses without a limit, so that deep
nesting crashes the process. Both first make a node of every value in a document, and all of
`kubectl get -o yaml` is one document.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

MAX_DEPTH = 64

_TOO_DEEP = f"it is nested over {MAX_DEPTH} deep"
_JSON_START = re.compile(r"\s*(?=[{[])")
_TAG = "tag:yaml.org,2002:"
_STAY_TEXT = {_TAG + name for name in ("str", "timestamp", "value", "binary", "merge")}
_MAX_REMEMBERED = 100_000
_LONGEST_NUMBER = 400  # more than a float64 needs. PyYAML takes quadratic time over 1:1:1:...
# What a mapping or a list expects next, where that is not the value of a key.
_KEY, _ITEM, _MERGE = object(), object(), object()


class Reading(NamedTuple):
    max_values: int = 1_000_000  # in YAML, keys count too
    max_aliased: int = 1_000_000  # the values that aliases add to a text
    dropped: str | None = None  # a key that is not worth its memory
    # A key that begins another document if the top level repeats it, as after `>>` in a shell.
    first_key: str | None = None


class Parsed(NamedTuple):
    content: Any
    line: int  # from 0


def json_values(text: str, reading: Reading) -> tuple[list[Parsed], int]:
    """The JSON values that a text begins with, as jq prints them, and where they end.

    What follows may be YAML, which cannot stand in for this: it misreads some of JSON's escapes.
    """

    def without_dropped(mapping: dict[str, Any]) -> dict[str, Any]:
        if reading.dropped in mapping:
            del mapping[reading.dropped]
        return mapping

    decoder = json.JSONDecoder(object_hook=without_dropped if reading.dropped else None)
    values, position, line = [], 0, 0
    while start := _JSON_START.match(text, position):
        try:
            content, end = decoder.raw_decode(text, start.end())
        except (ValueError, RecursionError):
            break
        if _depth(content) > MAX_DEPTH:
            break
        line += text.count("\n", position, start.end())
        values.append(Parsed(content, line))
        line += text.count("\n", start.end(), end)
        position = end
    return values, position


def _depth(content: Any) -> int:
    depth, level = 0, [content]
    while level:
        depth += 1
        level = [
            item
            for parent in level
            for item in (parent.values() if type(parent) is dict else parent)
            if type(item) is dict or type(item) is list
        ]
    return depth


@dataclass(slots=True)
class _Anchored:
    value: Any
    size: int = 1  # with its own aliases expanded
    height: int = 0


def yaml_values(text: str, reading: Reading) -> Iterator[Parsed]:
    """Each document. As in Kubernetes, dates and a bare `=` stay text, and so do keys."""
    try:
        yield from _built(text, reading)
    except yaml.MarkedYAMLError as error:
        # libyaml reads ahead, and so may meet its own limit first.
        if "nesting depth" in str(error.problem):
            error.problem = _TOO_DEEP
        raise


def _built(text: str, reading: Reading) -> Iterator[Parsed]:
    """This loop runs 20 million times for a large dump, so it keeps to local variables."""
    loader = yaml.CSafeLoader(text)
    next_event: Any = loader.get_event
    scalar, alias = yaml.ScalarEvent, yaml.AliasEvent
    starts = (yaml.MappingStartEvent, yaml.SequenceStartEvent)
    ends = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
    max_values, max_aliased, dropped, first_key = reading
    keys: dict[str, str] = {}  # so that all pods share one copy of each
    plain: dict[str, Any] = {}
    anchors: dict[str, _Anchored] = {}
    above: list[tuple[Any, Any, Any, int, int]] = []  # the state of each level around this one
    parent: Any = []  # the mapping or list that is being filled
    expected: Any = _ITEM
    count = aliased = line = deepest = 0
    value: Any

    while event := next_event():
        sort = type(event)
        count += 1
        if sort is scalar:
            value = event.value
            if expected is _KEY:
                if value in parent:
                    if len(above) > 1 or value != first_key:
                        hint = f"the key {value[:40]!r} appears twice; is a --- missing?"
                        raise _problem(hint, event)
                    yield Parsed(parent, line)
                    parent, line = {}, event.start_mark.line
                expected = keys.setdefault(value, value)
                if value == "<<" and event.implicit[0]:
                    expected = _MERGE
                if event.anchor:
                    anchors[event.anchor] = _Anchored(value)
                continue
            if event.tag:
                value = _scalar(loader, event)
            elif event.implicit[0]:  # not in quotes
                if value not in plain:
                    if len(plain) > _MAX_REMEMBERED:
                        plain.clear()
                    plain[value] = _scalar(loader, event)
                value = plain[value]
            if event.anchor:
                anchors[event.anchor] = _Anchored(value)
        elif sort in starts:
            if expected is _KEY:
                raise _problem("a key is a mapping or a list", event)
            if len(above) >= MAX_DEPTH:
                raise _problem(_TOO_DEEP, event)
            if event.tag and event.tag not in ("!", _TAG + "map", _TAG + "seq"):
                raise _problem(f"the tag {event.tag[:60]!r} is not known", event)
            if not above:
                line = event.start_mark.line
            above.append((parent, expected, event.anchor, count, deepest))
            parent, expected = ({}, _KEY) if sort is starts[0] else ([], _ITEM)
            deepest = len(above)
            continue
        elif sort in ends:
            value, count = parent, count - 1
            parent, expected, anchor, began, before = above.pop()
            if anchor:
                anchors[anchor] = _Anchored(value, count - began + 1, deepest - len(above))
            if before > deepest:
                deepest = before
            if sort is ends[0] and _MERGE in value:
                _merge(value, event)
        elif sort is alias:
            if (named := anchors.get(event.anchor)) is None:
                raise _problem("one of its aliases names no finished anchor before it", event)
            value, count, aliased = named.value, count + named.size, aliased + named.size
            deepest = max(deepest, len(above) + named.height)
            if aliased > max_aliased or deepest > MAX_DEPTH:
                limits = f"{max_aliased} values or {MAX_DEPTH} levels"
                raise _problem(f"its aliases expand to over {limits}", event)
            if expected is _KEY:
                if isinstance(value, dict | list):
                    raise _problem("a key is a mapping or a list", event)
                expected = str(value)
                continue
        else:  # the start or the end of a document
            if parent:
                yield Parsed(parent.pop(), line)
            anchors.clear()
            line = event.end_mark.line
            continue

        if count > max_values:
            raise _problem(f"it is over the limit of {max_values:,} values", event)
        if expected is _ITEM:
            parent.append(value)
        elif expected is _MERGE:
            more = value if isinstance(value, list) else [value]
            parent[_MERGE], expected = [*more, *parent.get(_MERGE, ())], _KEY
        else:
            if expected != dropped:
                parent[expected] = value
            expected = _KEY


def _scalar(loader: Any, event: Any) -> Any:
    tag = event.tag
    if tag in (None, "!"):
        tag = loader.resolve(yaml.ScalarNode, event.value, event.implicit)
    if tag in _STAY_TEXT or len(event.value) > _LONGEST_NUMBER:
        return event.value
    if tag not in (_TAG + name for name in ("null", "bool", "int", "float")):
        raise _problem(f"the tag {tag[:60]!r} is not known", event)
    try:
        return loader.yaml_constructors[tag](loader, yaml.ScalarNode(tag, event.value))
    except (ArithmeticError, LookupError, ValueError) as error:
        raise _problem(f"this is no valid {tag.removeprefix(_TAG)}", event) from error


def _merge(mapping: dict[Any, Any], event: Any) -> None:
    """A mapping's own keys go before those of `<<`, and of these the first."""
    for other in mapping.pop(_MERGE):
        if not isinstance(other, dict):
            raise _problem("`<<` takes a mapping, or a list of them", event)
        for key, value in other.items():
            mapping.setdefault(key, value)


def _problem(text: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=event.start_mark)
