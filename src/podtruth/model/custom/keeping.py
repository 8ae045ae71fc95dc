"""What a history keeps of a custom resource: only what its judged fields need."""

import re
from typing import Any

from msgspec.structs import replace

from podtruth.history.objects import Custom
from podtruth.history.selectors import NOTHING, Json, any_selector, dig
from podtruth.model.custom.belonging import Selected
from podtruth.model.custom.kind import Kind
from podtruth.model.fields import Condition, Count, Flag, Meaning
from podtruth.model.keeping import metadata

CONDITIONS = "status.conditions"
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]{0,62}")
_DEEPEST = 6


def path_of_field(name: str, meaning: Meaning) -> str:
    return f"{CONDITIONS}[{name}]" if isinstance(meaning, Condition) else f"status.{name}"


def count_of(meaning: Meaning) -> Count | None:
    return (
        meaning.count
        if isinstance(meaning, Flag)
        else meaning
        if isinstance(meaning, Count)
        else None
    )


def inputs(kind: Kind, meaning: Meaning) -> set[str]:
    """The other paths that a field's truth reads."""
    count, pods = count_of(meaning), kind.pods
    paths = {
        count.selector if count else "",
        kind.min_ready if count and count.pods == "available" else "",
        pods.selector if count and isinstance(pods, Selected) else "",
        meaning.at_least if isinstance(meaning, Flag) and isinstance(meaning.at_least, str) else "",
    }
    return paths - {""}


def paths(kind: Kind) -> set[str]:
    fields = kind.fields.items()
    return {path for name, m in fields for path in (path_of_field(name, m), *inputs(kind, m))}


def keep(kind: Kind, raw: Json) -> Custom:
    def at(path: str) -> Any:
        return dig(raw, *path.split("."))

    true = _conditions(raw)
    status = {
        name: true.get(name)
        if isinstance(m, Condition)
        else _number(at(f"status.{name}"), isinstance(m, Flag))
        for name, m in kind.fields.items()
    }
    others = {path: at(path) for m in kind.fields.values() for path in inputs(kind, m)}
    numbers = {path: n for path, value in others.items() if (n := _number(value)) is not None}
    selector_paths = {c.selector for c in map(count_of, kind.fields.values()) if c}
    pods = kind.pods
    selector_paths |= {pods.selector} if isinstance(pods, Selected) else set()
    fields: Json = metadata(raw) | {"labels": {}}
    kept = Custom(
        **fields,
        of=kind.key,
        generation=raw["metadata"].get("generation", 0),
        replicas=_number(at(kind.replicas)) or 0,
        min_ready=max(numbers.get(kind.min_ready, 0), _longest_wait(raw.get("spec"), _DEEPEST)),
        status={name: value for name, value in status.items() if value is not None},
        numbers=numbers,
        selectors={
            path: found for path in selector_paths if path and (found := any_selector(at(path)))
        },
    )
    return (
        replace(kept, selector=pods.of(kept) or NOTHING, selecting=True)
        if isinstance(pods, Selected)
        else kept
    )


def written(kept: Custom, raw: Json) -> set[str]:
    """The names of its status fields. Of those that are not judged, nothing else is kept."""
    status = raw["status"] if isinstance(raw.get("status"), dict) else {}
    names = [*(name for name in status if name != "conditions"), *_conditions(raw)]
    return {*kept.status, *filter(_NAME.fullmatch, names)}


def _conditions(raw: Json) -> dict[str, int]:
    listed = dig(raw, "status", "conditions")
    entries = listed if isinstance(listed, list) else ()
    return {str(dig(c, "type")): int(str(dig(c, "status")) == "True") for c in entries}


def _number(value: Any, flag: bool = False) -> int | None:
    """Some operators write a number as text."""
    text = str(value)
    if flag:
        return {"true": 1, "false": 0}.get(text.lower())
    return int(text) if re.fullmatch(r"-?[0-9]{1,15}", text) else None


def _longest_wait(part: Any, left: int) -> int:
    """Wherever the spec has a minReadySeconds, an operator may be waiting for that."""
    if not (left and isinstance(part, dict)):
        return 0
    nested = (_longest_wait(value, left - 1) for value in part.values())
    return max([0, _number(part.get("minReadySeconds")) or 0, *nested])
