"""Keeping a user's private text out of messages, which may quote any part of a workload."""

import re
import threading
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from podtruth import journal

REDACTED = "[redacted]"
# Shorter values are words such as "true" and "sh", which a message holds by chance.
MIN_LENGTH = 6
MAX_KNOWN = 200_000  # annotations with timestamps would otherwise grow it for as long as a watch

_PRIVATE = ("args", "command", "data", "stringData", "binaryData", "annotations", "httpHeaders")
_OWN_ANNOTATIONS = ("podtruth.dev/", "deployment.kubernetes.io/", "deprecated.daemonset.")
_WORD = re.compile(rf"[\w+/.@:~%-]{{{MIN_LENGTH},}}")


class Secrets:
    """Learns env values, arguments, annotations and data from objects, and redacts them."""

    def __init__(self, shared: Path | None = None) -> None:
        """`shared` is a private file through which the processes of a run pool what they learn."""
        self._shared = shared
        self._known: dict[str, None] = {}  # the most recently seen come last
        self._lock = threading.Lock()

    @classmethod
    def pooled(cls, shared: Path) -> "Secrets":
        secrets = cls()
        secrets._known = dict.fromkeys(journal.read(shared, str))
        return secrets

    def learn(self, raw: Any) -> None:
        found = {piece for value in _private_values(raw, False) for piece in _pieces(value)}
        with self._lock:
            new = {piece for piece in found if self._known.pop(piece, True)}
            self._known |= dict.fromkeys(found)
            for oldest in list(islice(self._known, max(0, len(self._known) - MAX_KNOWN))):
                del self._known[oldest]
        if new and self._shared:
            journal.append(self._shared, *new)

    def redact(self, text: str) -> str:
        with self._lock:
            present = [secret for secret in self._known if secret in text]
        for secret in sorted(present, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
        return text


def _private_values(value: Any, private: bool) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _private_values(item, private)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "env" and isinstance(item, list):
                values = [entry.get("value") for entry in item if isinstance(entry, dict)]
                yield from _private_values(values, True)
            elif key not in ("managedFields", "status") and not str(key).startswith(
                _OWN_ANNOTATIONS
            ):
                yield from _private_values(item, private or key in _PRIVATE)
    elif private and isinstance(value, str | int):
        yield str(value)


def _pieces(value: str) -> Iterator[str]:
    """The value and its parts: a message may quote it with escapes, or only in part."""
    if len(value) >= MIN_LENGTH:
        yield value
    yield from (word for word in _WORD.findall(value) if not (word.isalpha() and len(word) < 16))
