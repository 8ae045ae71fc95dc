"""`--known`: a team's own catalogue entries. They travel in each history's header."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, product
from typing import Annotated, Any

import msgspec

from podtruth.check.known.catalogue import catalogue
from podtruth.check.known.entry import Bug, Direction, Excuses, Status, Symptom
from podtruth.check.rules import RULES
from podtruth.documents import read_documents
from podtruth.errors import UsageError
from podtruth.history.file import MAX_LINE_BYTES
from podtruth.model.kinds import KINDS
from podtruth.versions import Version

MAX_SYMPTOMS = 500

_Address = Annotated[str, msgspec.Meta(pattern=r"^https?://\S+$")]


class _Symptom(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    rule: str
    kind: str
    field: str | None = None
    direction: Direction | None = None
    circumstance: str | None = None
    max_size: Annotated[int, msgspec.Meta(ge=0)] | None = None
    max_seconds: Annotated[float, msgspec.Meta(gt=0)] | None = None

    def __post_init__(self) -> None:
        choices: dict[str, Collection[str | None]] = {
            "rule": RULES,
            "kind": [self.kind] if "." in self.kind else [*KINDS, "Pod", "Name.group"],
            "circumstance": dict.fromkeys(
                [None, *(name for bug in catalogue() for name in bug.circumstance.split())]
            ),
        }
        for key, allowed in choices.items():
            if getattr(self, key) not in allowed:
                raise ValueError(f"`{key}` is one of {', '.join(filter(None, allowed))}")
        if not self.circumstance and None in (self.max_size, self.max_seconds):
            raise ValueError("a symptom needs a `circumstance`, or `max_size` and `max_seconds`")
        if RULES[self.rule].sort.is_about_a_value and not (self.field and self.direction):
            raise ValueError(f"a symptom of `{self.rule}` needs a `field` and a `direction`")


class _Entry(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str
    title: str
    url: _Address
    status: Status | None = None
    reported: bool = True  # False is short for `status: unreported`
    related: tuple[_Address, ...] = ()
    harm: str = ""
    cause: str = ""
    workaround: str = ""
    introduced: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    gates: dict[str, bool] = {}
    symptoms: Annotated[tuple[_Symptom, ...], msgspec.Meta(min_length=1, max_length=MAX_SYMPTOMS)]

    def __post_init__(self) -> None:
        try:
            for release in (*self.introduced, *self.fixed):
                Version.parse(release)
        except UsageError as error:
            raise ValueError(str(error).rstrip(".")) from error


def read_known(paths: Iterable[str]) -> tuple[dict[str, Any], ...]:
    entries: list[dict[str, Any]] = []
    taken = {bug.id for bug in catalogue()}
    for path in paths:
        for content, place in read_documents(path):
            listed = [content] if isinstance(content, dict) else content
            own_entries(listed, place)
            for bug_id in (entry["id"] for entry in listed):
                if bug_id in taken:
                    raise UsageError(f"{place}: the id {bug_id} is taken. Give it another.")
                taken.add(bug_id)
            entries += listed
    if len(msgspec.json.encode(entries)) > MAX_LINE_BYTES // 2:
        raise UsageError(
            f"--known is over the limit of {MAX_LINE_BYTES >> 11} KiB. Drop some entries."
        )
    return tuple(entries)


def own_entries(entries: Any, place: str) -> tuple[Bug, ...]:
    """From --known or from a history's header. An entry gives one Bug for each of its causes."""
    if isinstance(entries, list | tuple):
        entries = [_spelt_out(entry) for entry in entries]
    try:
        parsed = msgspec.convert(entries, tuple[_Entry, ...])
    except msgspec.ValidationError as error:
        raise UsageError(
            f"{place} is not a list of known bugs: {error}. docs/known-bugs.md gives the format."
        ) from error
    return tuple(bug for entry in parsed for bug in _bugs(entry, place))


def _spelt_out(entry: Any) -> Any:
    """A symptom with lists among its values stands for every combination of them."""
    symptoms = entry.get("symptoms") if isinstance(entry, dict) else None
    if not isinstance(symptoms, list) or not all(isinstance(s, dict) for s in symptoms):
        return entry
    combinations = (
        dict(zip(symptom, values, strict=True))
        for symptom in symptoms
        for values in product(*(v if isinstance(v, list) else [v] for v in symptom.values()))
    )
    return entry | {"symptoms": list(islice(combinations, MAX_SYMPTOMS + 1))}


def _bugs(entry: _Entry, place: str) -> Iterator[Bug]:
    by_cause: dict[Excuses | None, list[Symptom]] = defaultdict(list)
    for s in entry.symptoms:
        by_cause[_borrowed(s, place) if s.circumstance else None].append(
            Symptom(s.rule, s.kind, s.field, s.direction, s.max_size, s.max_seconds)
        )
    for excuses, symptoms in by_cause.items():
        yield Bug(
            id=entry.id,
            title=entry.title,
            harm=entry.harm,
            cause=entry.cause,
            status=entry.status or ("reported" if entry.reported else "unreported"),
            url=entry.url,
            related=entry.related,
            workaround=entry.workaround,
            introduced=entry.introduced,
            fixed=entry.fixed,
            gates=entry.gates,
            symptoms=tuple(symptoms),
            excuses=excuses,
        )


def _borrowed(symptom: _Symptom, place: str) -> Excuses | None:
    uses = {
        (s.rule, s.kind): bug.excuses
        for bug in catalogue()
        if symptom.circumstance in bug.circumstance.split()
        for s in bug.symptoms
    }
    if (symptom.rule, symptom.kind) not in uses:
        listed = ", ".join(f"`{rule}` in a {kind}" for rule, kind in sorted(uses))
        raise UsageError(
            f"{place}: the circumstance {symptom.circumstance} explains only {listed}. "
            "For anything else, give `max_size` and `max_seconds` in its place."
        )
    return uses[symptom.rule, symptom.kind]
