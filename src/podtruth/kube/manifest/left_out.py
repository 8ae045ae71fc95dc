"""What the allow-list leaves out of one scenario's steps, so that a reader is told of it."""

import base64
import binascii
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from podtruth.history.marks import LEFT_OUT
from podtruth.history.selectors import Json, dig
from podtruth.kube.manifest.editing import is_custom, merged
from podtruth.kube.manifest.scrub import scrubbed

# The server fills these in, or podtruth does, so a reader misses nothing.
_NEVER_MISSED = re.compile(
    r"status|(.+\.)?metadata\.(namespace|uid|resourceVersion|generation|creationTimestamp"
    r"|managedFields|generateName)"
)
_PRIVATE = ("args", "command", "data", "stringData", "binaryData", "annotations", "value")
_PUBLIC = ("tolerations", "taints", "openAPIV3Schema")  # though they have fields of those names


class LeftOut:
    """It lives in memory only. A history has the paths, and numbers in place of the values."""

    def __init__(self, tell: Callable[[Json], None]) -> None:
        """`tell` hears of each private value too, to redact it from messages."""
        self.values: dict[str, None] = {}  # for masking a scenario's own source
        self._numbers: dict[str, int] = {}
        self._tell = tell

    def stand_in(self, value: str) -> str:
        """A word for a value, the same whenever that is. It is valid as a name, and as base64."""
        self.learn({"args": [value]})
        return self.word_for(value)

    def word_for(self, value: str) -> str:
        number = self._numbers.setdefault(value, len(self._numbers) + 1)
        return f"leftout{number}" if number < 10 else f"leftout{number:05}"

    def learn(self, raw: Json, *, all_private: bool = False) -> None:
        found = list(_private_text(raw, False))
        if all_private:  # nobody can say what the fields of a custom resource hold
            found += _private_text(raw.get("spec"), True)
        for text in found[:] if raw.get("kind") == "Secret" or "data" in raw else ():
            with suppress(binascii.Error, ValueError):
                found.append(base64.b64decode(text, validate=True).decode())
        self.values |= dict.fromkeys(found)
        self._tell({"args": found})

    def manifest(self, raw: Json) -> tuple[Json, list[str]]:
        self.learn(raw, all_private=is_custom(raw))
        return self.compare(raw, scrubbed(raw))

    def compare(self, whole: Json, kept: Json) -> tuple[Json, list[str]]:
        """What is kept, and the paths of the rest.

        Two pod templates may differ only in what is left out, such as an env value. Applied one
        after the other, they must still start a rollout. So each gets an annotation that stands
        for the rest.
        """
        missing = {
            path: part
            for path, part in _missing(whole, kept, "")
            if not _NEVER_MISSED.fullmatch(path)
        }
        rest = {path: part for path, part in missing.items() if path.startswith("spec.template.")}
        if rest and isinstance(dig(kept, "spec", "template"), dict):
            mark = {LEFT_OUT: self.word_for(json.dumps(rest, sort_keys=True, default=str))}
            kept = merged(kept, {"spec": {"template": {"metadata": {"annotations": mark}}}})
        return kept, list(missing)


def _missing(whole: Any, kept: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(whole, dict) and isinstance(kept, dict):
        for key, part in whole.items():
            below = f"{path}.{key}" if path else str(key)
            if key not in kept:
                if part not in (None, {}, []):
                    yield below, part
            elif key in ("annotations", "data") and part != kept[key]:  # its keys are private too
                yield below, part
            else:
                yield from _missing(part, kept[key], below)
    elif isinstance(whole, list) and isinstance(kept, list) and len(whole) == len(kept):
        for index, (part, same) in enumerate(zip(whole, kept, strict=True)):
            yield from _missing(part, same, f"{path}[{index}]")
    elif whole != kept:
        yield path, whole


def _private_text(value: Any, private: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, part in value.items():
            if not str(key).startswith("podtruth.dev/") and key not in _PUBLIC:
                yield from _private_text(part, private or key in _PRIVATE)
    elif isinstance(value, list):
        for part in value:
            yield from _private_text(part, private)
    elif private and isinstance(value, str):
        yield value
