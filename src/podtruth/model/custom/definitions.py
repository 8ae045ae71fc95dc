"""`--kinds`: a few lines of YAML -> a `Kind`. They travel in each history's header."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, NoReturn, cast, get_args

import msgspec

from podtruth.documents import Lines, read_with_lines
from podtruth.errors import UsageError
from podtruth.history.file import MAX_LINE_BYTES
from podtruth.history.selectors import Json
from podtruth.model.custom.belonging import Owned, named, owned, selected
from podtruth.model.custom.kind import Kind, Updated
from podtruth.model.fields import (
    STATES,
    Condition,
    Count,
    Flag,
    Generation,
    Meaning,
    Means,
    Phase,
    Reading,
)
from podtruth.model.kinds import WITH_PODS

MAX_KINDS = 100
MAX_FIELDS = 50
# The most seconds of lag that a definition may allow. This is podtruth's own choice: it is the
# longest period of a built-in controller that podtruth judges, a quota's recount.
MAX_LAG = 300

_KEYS = (
    "group kind pods terminating finished lag replicas minReadySeconds updated status conditions"
)
_COUNT_KEYS = "count labels selector terminating finished lag atLeast values"
_MEANS_KEYS = "count labels selector terminating finished atLeast atMost below"
_PATH = r"[\w-]{1,100}(\.[\w-]{1,100}){0,9}"
_GROUP = r"[a-z0-9][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)+"
_NAME = r"[A-Z][A-Za-z0-9]{0,62}"


def read_kinds(paths: Iterable[str]) -> tuple[Json, ...]:
    found: dict[str, tuple[Json, Lines]] = {}
    for path in dict.fromkeys(paths):
        listed = [
            (item, lines.at(index))
            for content, lines in read_with_lines(path)
            for index, item in enumerate(content if isinstance(content, list) else [content])
        ]
        if not listed:
            raise UsageError(f"{path} defines no kind. docs/custom-kinds.md gives the format.")
        for content, lines in listed:
            key = defined(content, lines).key
            if key in found and found[key][0] != content:
                _refuse(lines, f"{key} is also defined at {found[key][1]}", "Keep one")
            found[key] = content, lines
    definitions = tuple(content for content, _ in found.values())
    if len(found) > MAX_KINDS or len(msgspec.json.encode(definitions)) > MAX_LINE_BYTES // 4:
        limits = f"{MAX_KINDS} kinds or {MAX_LINE_BYTES >> 12} KiB"
        raise UsageError(f"--kinds is over the limit of {limits}. Drop some definitions.")
    return definitions


def defined(content: Any, at: Lines) -> Kind:
    if isinstance(content, dict) and "apiVersion" in content:
        _refuse(at, "this is a Kubernetes object, and no definition", "See docs/custom-kinds.md")
    raw = _mapping(content, at, _KEYS)
    name = _text(raw, "kind", at, _NAME, _near_name(raw.get("kind")), needed=True)
    group = _text(raw, "group", at, _GROUP, _near_group(raw.get("group")), needed=True)
    fields: dict[str, Meaning] = {}
    ignored: list[str] = []
    for section in ("status", "conditions"):
        for field, value in _mapping(raw.get(section) or {}, at.at(section)).items():
            place = at.at(section).at(field)
            if section == "status":
                field = field.removeprefix(".").removeprefix("status.")
            if not re.fullmatch(_PATH if section == "status" else r"[\w./-]{1,316}", field):
                _refuse(place, f"{field[:60]!r} is no field's path", "Write one like workers.ready")
            if field in (*fields, *ignored):
                _refuse(place, f"{field} is defined twice", "Keep one")
            if len(fields) == MAX_FIELDS:
                _refuse(place, f"a kind may have at most {MAX_FIELDS} fields", "Drop some")
            if value == "ignored":
                ignored.append(field)
            else:
                fields[field] = _meaning(value, place, condition=section == "conditions")
    return Kind(
        group=group,
        name=name,
        fields=fields,
        ignored=tuple(ignored),
        pods=_pods(raw.get("pods", "owned"), at.at("pods")),
        terminating=_reading(raw, "terminating", at) or "either",
        finished=_reading(raw, "finished", at) or "either",
        lag=_lag(raw, at),
        replicas=_path(raw, "replicas", at),
        min_ready=_path(raw, "minReadySeconds", at) or "spec.minReadySeconds",
        updated=_updated(raw["updated"], at.at("updated")) if "updated" in raw else Updated(),
    )


def _near_name(value: Any) -> str:
    word = str(value).partition(".")[0]
    if not (value and re.fullmatch(_NAME, word := word[:1].upper() + word[1:])):
        return "CloneSet"
    return f"{re.sub('(?<![su])s$', '', word)}, as in the resource's own `kind`"


def _near_group(value: Any) -> str:
    group = str(value).partition("/")[0].lower()[:253]
    return f"{group if re.fullmatch(_GROUP, group) else 'apps.kruise.io'}, with no version"


def _updated(value: Any, at: Lines) -> Updated:
    raw = _mapping(value, at, "label equals")
    label = _text(raw, "label", at, r"[\w./-]{1,317}", "controller-revision-hash", needed=True)
    return Updated(label, _path(raw, "equals", at, "status.updateRevision", needed=True))


def _pods(value: Any, at: Lines) -> Owned:
    if not isinstance(value, dict):
        others = ("{through: Deployment}", "{selector: spec.selector}")
        return owned(() if _choice(value, at, ("owned", "direct"), others) == "direct" else None)
    raw = _mapping(value, at, "through selector labels")
    if "through" not in raw and (raw.get("selector") or raw.get("labels")):
        return selected(_path(raw, "selector", at), labels=_labels(raw, at))
    if len(raw) != 1 or not raw.get("through"):
        _refuse(
            at, "pods are either owned or selected", "Give `through`, or `selector` or `labels`"
        )
    kinds = raw["through"] if isinstance(raw["through"], list) else [raw["through"]]
    custom = [k for k in kinds if isinstance(k, str) and re.fullmatch(rf"{_NAME}\.{_GROUP}", k)]
    return owned([_choice(kind, at.at("through"), (*WITH_PODS, *custom)) for kind in kinds])


def _meaning(value: Any, at: Lines, *, condition: bool) -> Meaning:
    raw = _mapping(value if isinstance(value, dict) else {"count": value}, at, _COUNT_KEYS)
    if "values" in raw:
        return _phase(_mapping(raw, at, "values lag"), at, condition)
    states = (*STATES, *["generation"] * (not condition))
    state = _choice(raw.get("count"), at.at("count"), states, ("ignored",))
    if state == "generation":
        return Generation(lag=_lag(_mapping(raw, at, "count lag"), at))
    count = _count(state, raw, at)
    if "atLeast" not in raw:
        if condition:
            _refuse(
                at, "a condition needs `atLeast`", "Write {count: ready, atLeast: spec.replicas}"
            )
        return count
    return (Condition if condition else Flag)(count, _bound(raw, "atLeast", at))


def _count(state: str, raw: Json, at: Lines) -> Count:
    return Count(
        state,
        labels=_labels(raw, at),
        selector=_path(raw, "selector", at),
        terminating=_reading(raw, "terminating", at),
        finished=_reading(raw, "finished", at),
        lag=_lag(raw, at),
    )


def _bound(raw: Json, key: str, at: Lines) -> int | str:
    if type(number := raw[key]) is int and 0 <= number < 2**31:
        return number
    return _path(raw, key, at, "1 or spec.replicas", needed=True)


def _phase(raw: Json, at: Lines, condition: bool) -> Phase:
    values: dict[str, tuple[Means, ...]] = {}
    for word, value in _mapping(raw["values"], at.at("values")).items():
        place = at.at("values").at(word)
        parts = value if isinstance(value, list) else [] if value == "any" else [value]
        if len(values) == MAX_FIELDS or len(parts) > MAX_FIELDS:
            _refuse(place, f"a field may have at most {MAX_FIELDS} values or bounds", "Drop some")
        if not 0 < len(str(word)) <= 63:
            _refuse(place, "a value must have 1 to 63 characters", "Write it as the status does")
        values[str(word)] = tuple(_means(part, place) for part in parts)
    return Phase(values, condition, lag=_lag(raw, at))


def _means(value: Any, at: Lines) -> Means:
    raw = _mapping(value, at, _MEANS_KEYS) if isinstance(value, dict) else {}
    bounds = [
        _bound(raw, key, at) if key in raw else None for key in ("atLeast", "atMost", "below")
    ]
    if bounds == [None] * 3:
        remedy = "Write one like {count: ready, atLeast: 1}, or `any`"
        _refuse(at, "a value needs a count with `atLeast`, `atMost` or `below`", remedy)
    return Means(_count(_choice(raw.get("count"), at.at("count"), tuple(STATES)), raw, at), *bounds)


def _mapping(value: Any, at: Lines, keys: str = "") -> Json:
    if not isinstance(value, dict):
        _refuse(at, "this must be a mapping of `key: value`", "Check the indentation and dashes")
    for key in value if keys else ():
        _choice(key, at.at(key), keys.split())
    return value


def _choice(value: Any, at: Lines, allowed: Sequence[str], more: Sequence[str] = ()) -> str:
    if value not in allowed:
        close = get_close_matches(str(value)[:60], allowed, 1)
        remedy = f"Write {close[0]}" if close else f"Write one of {', '.join([*allowed, *more])}"
        _refuse(
            at,
            "a value is missing" if value is None else f"{str(value)[:60]!r} is not known here",
            remedy,
        )
    return str(value)


def _text(raw: Json, key: str, at: Lines, pattern: str, example: str, needed: bool = False) -> str:
    if (value := raw.get(key)) is None and not needed:
        return ""
    if not isinstance(value, str) or len(value) > 1000 or not re.fullmatch(pattern, value):
        fault = "is missing" if value is None else f"cannot be {str(value)[:60]!r}"
        _refuse(at.at(key), f"`{key}` {fault}", f"Write it like {key}: {example}")
    return value


def _path(raw: Json, key: str, at: Lines, example: str = "", needed: bool = False) -> str:
    pattern = rf"\.?(spec|status)\.{_PATH}"
    return _text(raw, key, at, pattern, example or f"spec.{key}", needed).removeprefix(".")


def _labels(raw: Json, at: Lines) -> str:
    text = _text(raw, "labels", at, ".+", '"role=worker,instance={name}"')
    if text and not named(text, "name"):
        _refuse(
            at.at("labels"), f"{text[:60]!r} is no label selector", "Write it as for kubectl -l"
        )
    return text


def _reading(raw: Json, key: str, at: Lines) -> Reading | None:
    return cast(Reading, _choice(raw[key], at.at(key), get_args(Reading))) if key in raw else None


def _lag(raw: Json, at: Lines) -> float | None:
    if "lag" not in raw:
        return None
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]{1,3})?)([sm]?)", str(raw["lag"]))
    seconds = float(match[1]) * (60 if match[2] == "m" else 1) if match else 0
    if not 0.5 <= seconds <= MAX_LAG:
        _refuse(
            at.at("lag"),
            f"`lag` cannot be {str(raw['lag'])[:40]!r}",
            f"Give 0.5 to {MAX_LAG} seconds",
        )
    return seconds


def _refuse(at: Lines, cause: str, remedy: str) -> NoReturn:
    raise UsageError(f"{at}: {cause}. {remedy}.")
