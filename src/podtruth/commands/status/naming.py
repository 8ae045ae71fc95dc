"""kubectl's ways of naming a release -> a `Choice`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from podtruth.commands.status.choice import SHOWN, Choice, Target
from podtruth.commands.status.unserved import asks_for_pods
from podtruth.errors import UsageError
from podtruth.history.selectors import parsed_selector
from podtruth.kube.manifest.editing import is_custom, key_in
from podtruth.kube.manifest.reading import SUFFIXES, expect, read_objects, refuse_templates

_KIND = r"[A-Za-z][\w.-]*"
_NAME = r"[a-z0-9][a-z0-9.:-]*"
_NAMESPACE = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"


def read_choice(
    words: Sequence[str],
    namespace: str = "",
    *,
    selector: str | None = None,
    files: Sequence[str] = (),
    recursive: bool = False,
) -> Choice:
    """`namespace` is the one that the user gave, if any."""
    if namespace and not re.fullmatch(_NAMESPACE, namespace):
        raise UsageError(f"{namespace[:70]!r} is not a namespace's name. Check -n.")
    if files and words:
        raise UsageError(
            f"Give either -f or names such as {words[0][:80]!r}. Each file needs a -f."
        )
    targets = tuple(dict.fromkeys(_of_words(words)))
    choice = Choice(targets, namespace)
    if selector is not None:
        if choice.named:
            raise UsageError("Give either names or -l, as for kubectl.")
        if not (parsed := parsed_selector(selector)):
            raise UsageError(f"Cannot read the selector {selector[:80]!r}. Write it as in app=web.")
        choice = choice._replace(selector=parsed, selector_text=selector)
    if files:
        found = (one for file in files for one in _of_file(file, choice, recursive))
        if not (targets := tuple(dict.fromkeys(found))):
            raise UsageError(f"{' and '.join(files)} holds no such workload. Check -f and -l.")
        return Choice(targets, namespace)
    return choice


def _of_words(words: Sequence[str]) -> Iterator[Target]:
    """`deploy/web sts/db`, `deploy web api`, `deploy,sts` or `deploy,sts web`."""
    if any("/" in word for word in words):
        for word in words:
            if not re.fullmatch(f"{_KIND}/{_NAME}", word):
                raise _unreadable(word)
            kind, _, name = word.partition("/")
            yield Target(kind, name)
    elif words and list(words) != ["all"]:
        kinds, names = words[0].split(","), words[1:]
        if not all(re.fullmatch(_KIND, kind) for kind in kinds):
            raise _unreadable(words[0])
        for name in names:
            if not re.fullmatch(_NAME, name):
                raise _unreadable(name)
        yield from (Target(kind, name) for kind in kinds for name in names or [""])


def _unreadable(word: str) -> UsageError:
    return UsageError(
        f"Cannot read {word[:80]!r}. Name workloads in one of kubectl's forms: "
        "`deploy/web sts/db`, `deploy web api` or `deploy,sts`."
    )


def _of_file(source: str, choice: Choice, recursive: bool) -> Iterator[Target]:
    for raw, place in (one for file in _files(source, recursive) for one in read_objects(file)):
        key, meta = key_in(raw), raw["metadata"]
        if key not in SHOWN and not is_custom(raw):
            continue
        labels = expect(raw, "metadata.labels", dict, place) or {}
        if not all(clause.matches(labels) for clause in choice.selector):
            continue
        home = expect(raw, "metadata.namespace", str, place) or ""
        if home and not re.fullmatch(_NAMESPACE, home):
            raise UsageError(f"{place}: {home[:70]!r} is not a namespace's name. Correct it.")
        if home and choice.namespace not in ("", home):
            raise UsageError(
                f"{place}: this is in the namespace {home}, and -n says {choice.namespace}. "
                "Leave out -n."
            )
        required = key in SHOWN or asks_for_pods(raw)
        if required and meta["name"] == str(meta.get("generateName")).rstrip("-"):
            raise UsageError(
                f"{place}: the API server makes up this one's name. Give that name, or use -l."
            )
        yield Target(key, meta["name"], home, key, key not in SHOWN, required)


def _files(source: str, recursive: bool) -> Sequence[str | Path]:
    """Without -R, kubectl applies nothing from the folders within a folder."""
    if source == "-" or not Path(source).is_dir():
        return [source]
    refuse_templates(source, "podtruth status -f -")
    if recursive:
        return [source]
    paths = (path for path in Path(source).glob("[!.]*") if path.suffix.lower() in SUFFIXES)
    return sorted(path for path in paths if path.is_file())
