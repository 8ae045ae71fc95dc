"""Names in a `--kinds` file that match nothing in the cluster, and the ones that were meant.

A definition with a slip does not do what its author thinks. Judging by it, or by convention in its
place, could pass a lie or fail the truth. So what it touches is not judged, and no run passes.
"""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from podtruth.history.objects import Custom, Pod
from podtruth.history.records import Served
from podtruth.history.replay import Replay
from podtruth.model.custom.belonging import Selected, named
from podtruth.model.custom.keeping import bounds_of, counts_of, path_of_field
from podtruth.model.custom.kind import Kind, Updated
from podtruth.model.custom.sources import USER, offers
from podtruth.model.fields import Meaning, Phase

NOT_SERVED = "the cluster does not serve that kind"
_ALIKE = 0.8  # by difflib's measure: a letter or two in a usual name


class Slip(NamedTuple):
    kind: str  # the real one
    text: str
    fields: tuple[str, ...] = ()  # those that it touches; with none, it touches all


def near(name: str, names: Iterable[str]) -> str:
    """The one of `names` that was probably meant, or nothing."""
    by_lower = {other.lower(): other for other in names if other != name}
    return "".join(by_lower[one] for one in get_close_matches(name.lower(), by_lower, 1, _ALIKE))


def near_kind(key: str, keys: Iterable[str]) -> str:
    """The same name in any group, or a near name in a near group."""
    name, _, group = key.partition(".")
    for other in sorted(set(keys) - {key}):
        other_name, _, other_group = other.partition(".")
        same_group = group == other_group or near(group, [other_group])
        plurals = (other_name, f"{other_name}s", f"{other_name}es", f"{other_name[:-1]}ies")
        if name.lower() in map(str.lower, plurals) or (same_group and near(name, [other_name])):
            return other
    return ""


def slips(replay: Replay) -> tuple[Slip, ...]:
    own = {key: o.kind for key, o in offers(replay.header.kinds).items() if o.source == USER}
    real = {key for key, told in replay.served.items() if any(not r.trouble for r in told)}
    found: list[Slip] = []
    for key, kind in own.items():
        served = replay.served.get(key, [Served(t=0, kind=key, trouble=NOT_SERVED)])[-1]
        if key in real:
            found += _of_kind(kind, served, replay)
        elif served.trouble == NOT_SERVED:
            meant = near_kind(key, {*real, served.near}.difference(own, [""]))
            if meant:
                name, _, group = meant.partition(".")
                text = f"--kinds defines {key}, and there is no such kind"
                found.append(Slip(meant, f"{text}; write `group: {group}` and `kind: {name}`"))
    return tuple(found)


def _of_kind(kind: Kind, served: Served, replay: Replay) -> Iterator[Slip]:
    lives = (life for life in replay.of_kind(Custom) if life.first.kind == kind.key)
    versions = [version for life in lives for version in life.state.values if version]
    if not versions:
        return
    known = {*served.written, *served.promised}
    unnamed = known.difference(kind.fields, kind.ignored)
    for name in kind.ignored:
        if name not in known and (meant := near(name, unnamed)):
            yield Slip(kind.key, f"--kinds ignores {name}, which none has; write {meant}", (meant,))
    labels = {key for pod in replay.of_kind(Pod) for key in pod.last.labels}
    if isinstance(kind.pods, Selected):
        yield from (Slip(kind.key, text) for text in _of_labels(kind.pods.labels, labels))
        if (path := kind.pods.selector) and not any(path in v.selectors for v in versions):
            yield Slip(kind.key, f"--kinds reads a selector at {path}, which none has; correct it")
    numbers = {path for version in versions for path in version.numbers}
    if kind.replicas and kind.replicas not in numbers and (meant := near(kind.replicas, numbers)):
        yield Slip(
            kind.key, f"--kinds reads a size at {kind.replicas}, which none has; write {meant}"
        )
    if kind.updated != Updated():
        yield from (Slip(kind.key, text) for text in _of_labels(kind.updated.label, labels))
        if any(v.has_status for v in versions) and not any(v.revision for v in versions):
            text = f"--kinds reads a revision at {kind.updated.equals}, which none has; correct it"
            yield Slip(kind.key, text)
    for name, meaning in kind.fields.items():
        path, meant = path_of_field(name, meaning), near(name, unnamed)
        # Where the history or the schema lacks the path, that is said instead.
        if name not in known and (meant or (path in served.kept and path not in served.pruned)):
            remedy = f"write {meant}" if meant else "correct the name, or declare it in the CRD"
            text = f"--kinds defines {name}, which none has had; {remedy}"
            yield Slip(kind.key, text, (name, meant))
        elif path in served.kept:
            texts = _of_meaning(name, meaning, served, versions, labels)
            yield from (Slip(kind.key, text, (name,)) for text in texts)


def _of_meaning(
    name: str, meaning: Meaning, served: Served, versions: list[Custom], labels: set[str]
) -> Iterator[str]:
    numbers = {path for version in versions for path in version.numbers}
    for path in sorted(bounds_of(meaning).intersection(served.kept) - numbers):
        remedy = f"write {meant}" if (meant := near(path, numbers)) else "correct the path"
        yield f"--kinds compares {name} with {path}, which none has; {remedy}"
    for count in counts_of(meaning):
        yield from _of_labels(count.labels, labels)
    if isinstance(meaning, Phase):
        words = {version.words.get(name, "") for version in versions}
        undefined = [word for word in words if meaning.meaning_of(word) is None]
        for value in meaning.values:
            meant = near(value, undefined)
            # NotReady and Unavailable are other words than Ready and Available, and no slips.
            opposite = abs(len(meant) - len(value)) > 1
            if meant and not opposite and value.lower() not in map(str.lower, words):
                yield f"--kinds defines the value {value} of {name}, which says {meant}; write that"


def _of_labels(selector: str, labels: set[str]) -> Iterator[str]:
    for clause in named(selector, "name") if selector else ():
        needed = clause.operator in ("In", "Exists") and clause.key not in labels
        if needed and (meant := near(clause.key, labels)):
            yield f"--kinds selects by the label {clause.key}, which no pod has; write {meant}"
