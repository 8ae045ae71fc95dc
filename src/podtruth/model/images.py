"""The images that a spec names, in a form that can be compared and that tells nothing else."""

import secrets
from collections.abc import Iterator
from hashlib import blake2s
from typing import Any

_KEY = secrets.token_bytes(16)  # so fingerprints are equal only within one history
_DEEPEST = 10
_MAX_IMAGES = 50


def images_in(spec: Any) -> tuple[str, ...]:
    """Each is `name:tag`, in fingerprints. A webhook may change the registry, or add a digest."""
    found = set()
    for image in _named(spec, _DEEPEST):
        name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
        if tag:
            found.add(f"{_fingerprint(name)}:{_fingerprint(tag)}")
    return tuple(sorted(found)[:_MAX_IMAGES])


def is_superseded(running: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
    """Whether something runs an image that is wanted only with another tag."""
    names = {image.partition(":")[0] for image in wanted}
    return any(image.partition(":")[0] in names and image not in wanted for image in running)


def _named(part: Any, left: int) -> Iterator[str]:
    if left and isinstance(part, dict | list):
        for key, value in part.items() if isinstance(part, dict) else enumerate(part):
            if isinstance(value, str) and str(key).lower().endswith(("image", "imagename")):
                yield value
            else:
                yield from _named(value, left - 1)


def _fingerprint(text: str) -> str:
    return blake2s(text.encode(errors="replace"), key=_KEY, digest_size=4).hexdigest()
