"""What a history keeps of a custom resource: numbers, selectors and single words."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from podtruth.history.objects import Custom
from podtruth.history.selectors import NOTHING, Json, any_selector, dig
from podtruth.model.custom.belonging import Selected
from podtruth.model.custom.kind import Kind, Updated
from podtruth.model.custom.words import OTHER_CONDITIONS, UP_CONDITIONS, WORD
from podtruth.model.fields import Condition, Count, Flag, Meaning, Phase
from podtruth.model.images import images_in
from podtruth.model.keeping import metadata

CONDITIONS = "status.conditions"
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]{0,62}")
_DEEPEST = 6
_LABEL_VALUE = re.compile(r"[\w.-]{1,253}")
_LIKE_A_COUNT = re.compile(
    r"(?i)[a-z]{0,20}(replicas|pods|instances|members|workers|nodes|size|ready|available|running)"
)
_MAX_COUNTERS = 20
_UPDATE = ("spec.updateStrategy", "spec.updateStrategy.rollingUpdate")
_STOPS = ("suspend", "suspended", "hibernated", "stopped", "shutdown")


def path_of_field(name: str, meaning: Meaning) -> str:
    listed = isinstance(meaning, Condition) or (isinstance(meaning, Phase) and meaning.condition)
    return f"{CONDITIONS}[{name}]" if listed else f"status.{name}"


def count_of(meaning: Meaning) -> Count | None:
    return (
        meaning.count
        if isinstance(meaning, Flag)
        else meaning
        if isinstance(meaning, Count)
        else None
    )


def counts_of(meaning: Meaning) -> list[Count]:
    if isinstance(meaning, Phase):
        return [m.count for word in meaning.values for m in meaning.meaning_of(word) or ()]
    count = count_of(meaning)
    return [count] if count else []


def bounds_of(meaning: Meaning) -> set[str]:
    """The paths of the numbers that it compares a count with."""
    bounds: list[int | str | None] = [meaning.at_least] if isinstance(meaning, Flag) else []
    if isinstance(meaning, Phase):
        for word in meaning.values:
            for means in meaning.meaning_of(word) or ():
                bounds += means.at_least, means.at_most, means.below
    return {bound for bound in bounds if isinstance(bound, str)}


def inputs(kind: Kind, meaning: Meaning) -> set[str]:
    """The other paths that a field's truth reads."""
    paths, pods = bounds_of(meaning), kind.pods
    for count in counts_of(meaning):
        paths |= {
            count.selector,
            kind.min_ready if count.pods in ("available", "unavailable") else "",
            pods.selector if isinstance(pods, Selected) else "",
            kind.updated.equals if count.pods == "updated" and kind.updated != Updated() else "",
        }
    return paths - {""}


def paths(kind: Kind) -> set[str]:
    fields = kind.fields.items()
    return {path for name, m in fields for path in (path_of_field(name, m), *inputs(kind, m))}


def size_path(kind: Kind, raw: Json) -> str:
    """A Prometheus may leave out the shards that its scale names, and give only its replicas."""
    unset = dig(raw, *kind.replicas.split(".")) is None
    return "spec.replicas" if unset and dig(raw, "spec", "replicas") is not None else kind.replicas


def keep(kind: Kind, raw: Json) -> Custom:
    def at(path: str) -> Any:
        return dig(raw, *path.split("."))

    true = _conditions(raw)
    status = {
        name: true.get(name)
        if isinstance(m, Condition)
        else _number(at(f"status.{name}"), isinstance(m, Flag))
        for name, m in kind.fields.items()
        if not isinstance(m, Phase)
    }
    others = {path for m in kind.fields.values() for path in inputs(kind, m)}
    others |= {kind.replicas, "spec.replicas"}
    numbers = {path: n for path in sorted(others) if (n := _number(at(path))) is not None}
    selector_paths = {c.selector for m in kind.fields.values() for c in counts_of(m)}
    revision = at(kind.updated.equals)
    partitions = (str(at(f"{path}.partition")) for path in _UPDATE)
    partition = next((p for p in partitions if re.fullmatch(r"[0-9]{1,9}%?", p)), "")
    pods = kind.pods
    selector_paths |= {pods.selector} if isinstance(pods, Selected) else set()
    fields: Json = metadata(raw) | {"labels": {}, "images": images_in(raw.get("spec"))}
    kept = Custom(
        **fields,
        of=kind.key,
        generation=raw["metadata"].get("generation", 0),
        replicas=_number(at(size_path(kind, raw))) or 0,
        min_ready=max(numbers.get(kind.min_ready, 0), _longest_wait(raw.get("spec"), _DEEPEST)),
        status={name: value for name, value in status.items() if value is not None},
        numbers=numbers,
        words=_words(kind, raw),
        counters=_counters(raw),
        revision=str(revision) if revision and _LABEL_VALUE.fullmatch(str(revision)) else "",
        partition=int(partition) if partition.isdecimal() else partition or None,
        has_status=bool(raw.get("status")),
        explained=not all(true.values())
        or any(at(f"status.{key}") for key in ("message", "reason", "error", "lastError")),
        paused=any(at(f"{path}.paused") is True for path in ("spec", *_UPDATE)),
        stopped=any(at(f"spec.{key}") is True for key in _STOPS),
        aborted=at("status.abort") is True,
        conditions_saw=_generation_of_conditions(raw),
        handled=_handled(raw),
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
    return {*kept.status, *kept.words, *kept.counters, *filter(_NAME.fullmatch, names)}


def _listed(raw: Json) -> dict[str, Any]:
    """Its conditions, by their types."""
    listed = dig(raw, "status", "conditions")
    return {str(dig(c, "type")): c for c in (listed if isinstance(listed, list) else ())}


def _conditions(raw: Json) -> dict[str, int]:
    return {name: int(str(dig(c, "status")) == "True") for name, c in _listed(raw).items()}


def _words(kind: Kind, raw: Json) -> dict[str, str]:
    listed = _listed(raw)
    phases = {name: Phase(condition=True) for name in OTHER_CONDITIONS if name not in kind.ignored}
    phases |= {name: m for name, m in kind.fields.items() if isinstance(m, Phase)}
    words = {}
    for name, phase in phases.items():
        value = (
            dig(listed, name, "status") if phase.condition else dig(raw, "status", *name.split("."))
        )
        if name == "status" and isinstance(raw.get("status"), str):
            value = raw["status"]
        word = str(value) if isinstance(value, str | bool) else ""
        if WORD.fullmatch(word) or phase.meaning_of(word) is not None:
            words[name] = word
    return words


def _counters(raw: Json) -> tuple[str, ...]:
    """Only such names are kept, since the keys of a map may be anybody's text."""

    def alike(part: Any) -> list[tuple[str, Any]]:
        items = part.items() if isinstance(part, dict) else ()
        return [(key, value) for key, value in items if _LIKE_A_COUNT.fullmatch(str(key))]

    top = alike(raw.get("status"))
    nested = [(f"{key}.{inner}", value) for key, part in top for inner, value in alike(part)]
    return tuple(sorted(name for name, n in (*top, *nested) if type(n) is int)[:_MAX_COUNTERS])


def _generation_of_conditions(raw: Json) -> int | None:
    """That of the condition which says that it is up, or else the latest: not all are renewed."""
    told = {name: _number(dig(c, "observedGeneration")) for name, c in _listed(raw).items()}
    main = [n for name, n in told.items() if n and name in (*UP_CONDITIONS, "Reconciled")]
    return min(main) if main else max(filter(None, told.values()), default=None)


def _handled(raw: Json) -> bool | None:
    """kopf notes the spec in an annotation, once all its handlers for that change are done."""
    for key, text in (raw["metadata"].get("annotations") or {}).items():
        if str(key).endswith("/last-handled-configuration"):
            with suppress(msgspec.DecodeError, RecursionError):
                return bool(
                    (dig(msgspec.json.decode(str(text)), "spec") or {}) == (raw.get("spec") or {})
                )
    return None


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
