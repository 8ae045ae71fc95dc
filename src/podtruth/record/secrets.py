"""Keeping a user's private text out of messages, which may quote any part of a workload."""

import re
import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice, repeat
from pathlib import Path
from typing import Any

import msgspec

from podtruth import journal

REDACTED = "[redacted]"
# Shorter values are words such as "true" and "sh", which a message holds by chance.
MIN_LENGTH = 6
MAX_KNOWN = 200_000  # annotations with timestamps would otherwise grow it for as long as a watch

_MAX_RECENT = 256
_NESTING = (dict, list)
_PRIVATE = {"args", "command", "data", "stringData", "binaryData", "annotations", "httpHeaders"}
_OWN_ANNOTATIONS = ("podtruth.dev/", "deployment.kubernetes.io/", "deprecated.daemonset.")
# A webhook or a policy may say anything, and quote what no object holds.
_FOREIGN_LINE = re.compile(r"(denied (?:the )?request:|failed calling webhook \S+).*")
_FOREIGN = re.compile(_FOREIGN_LINE.pattern, re.DOTALL)
_WORD = re.compile(rf"[\w+/.@:~%-]{{{MIN_LENGTH},}}")


class Secrets:
    """Learns env values, arguments, annotations and data from objects, and redacts them."""

    def __init__(self, shared: Path | None = None) -> None:
        """`shared` is a private file through which the processes of a run pool what they learn."""
        self._shared = shared
        self._known: dict[str, None] = {}  # the most recently seen come last
        self._recent: set[object] = set()
        self._withheld: dict[object, str] = {}
        self._lock = threading.Lock()

    @classmethod
    def pooled(cls, shared: Path) -> "Secrets":
        secrets = cls()
        secrets._known = dict.fromkeys(journal.read(shared, str))
        return secrets

    def learn_pod(self, raw: dict[str, Any]) -> None:
        """Encoding a pod is much quicker than walking it, and few writes change these parts."""
        parts = msgspec.json.encode([raw["spec"], raw["metadata"].get("annotations")])
        if parts not in self._recent:
            self.learn(raw)
            with self._lock:
                if len(self._recent) >= _MAX_RECENT:
                    self._recent.clear()
                self._recent.add(parts)

    def learn(self, raw: Any) -> None:
        values = tuple(_private_values([raw], False, []))
        if values in self._recent:  # every version of every pod of a workload says the same
            return
        found = {piece for value in values for piece in _pieces(value)}
        with self._lock:
            if len(self._recent) >= _MAX_RECENT:
                self._recent.clear()
            new = {piece for piece in found if self._known.pop(piece, True)}
            self._known |= dict.fromkeys(found)
            for oldest in list(islice(self._known, max(0, len(self._known) - MAX_KNOWN))):
                del self._known[oldest]
                self._recent.clear()
            self._recent.add(values)
        if new and self._shared:
            journal.append(self._shared, *new)

    def forget(self, public: Iterable[str]) -> None:
        with self._lock:
            for text in public:
                self._known.pop(text, None)

    def withhold(self, source: object, text: str) -> None:
        """No message may quote any part of this. It replaces the last text of that source."""
        with self._lock:
            self._withheld[source] = text

    def redact(self, text: str) -> str:
        """Of one message. What a webhook said in it may take several lines."""
        with self._lock:
            withheld = "\n".join(self._withheld.values())
        text = _FOREIGN.sub(rf"\1 {REDACTED}", self._without_known(text))
        return _without_quotes(text, withheld) if withheld else text

    def redact_log(self, text: str) -> str:
        """Of a component's log, which has a message a line."""
        return _FOREIGN_LINE.sub(rf"\1 {REDACTED}", self._without_known(text))

    def _without_known(self, text: str) -> str:
        with self._lock:
            present = [secret for secret in self._known if secret in text]
        for secret in sorted(present, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
        return text


def _without_quotes(text: str, source: str) -> str:
    """pytest cuts a long value short in mid-word, so this goes by runs of characters."""

    def runs(whole: str) -> Iterator[str]:
        return (whole[i : i + MIN_LENGTH] for i in range(len(whole) - MIN_LENGTH + 1))

    shared = set(runs(text)).intersection(runs(source))
    quoted = [False] * len(text)
    for start, run in enumerate(runs(text)):
        if run in shared:
            quoted[start : start + MIN_LENGTH] = [True] * MIN_LENGTH
    return "".join(
        REDACTED if hidden else "".join(character for character, _ in part)
        for hidden, part in groupby(zip(text, quoted, strict=True), key=lambda pair: pair[1])
    )


def _private_values(container: Any, private: bool, found: list[str]) -> list[str]:
    """Of a list or a mapping. This walks every object that is seen, so it calls itself little."""
    entries = container.items() if isinstance(container, dict) else zip(repeat(None), container)
    for key, item in entries:
        if not isinstance(item, _NESTING):
            if (private or key in _PRIVATE) and isinstance(item, str | int) and not _skipped(key):
                found.append(str(item))
        elif key == "env" and isinstance(item, list):
            _private_values([e.get("value") for e in item if isinstance(e, dict)], True, found)
        elif item and not _skipped(key):
            _private_values(item, private or key in _PRIVATE, found)
    return found


@lru_cache(maxsize=1024)
def _skipped(key: object) -> bool:
    """A CRD's schema describes a field named `data` in words such as "object"."""
    public = key in ("managedFields", "status", "openAPIV3Schema")
    return public or str(key).startswith(_OWN_ANNOTATIONS)


def _pieces(value: str) -> Iterator[str]:
    """The value and its parts: a message may quote it with escapes, or only in part."""
    if len(value) >= MIN_LENGTH:
        yield value
    yield from (word for word in _WORD.findall(value) if not (word.isalpha() and len(word) < 16))
