"""Which node image a version means.

kind publishes images for only some patches. published.txt has one for each minor: the newest that
the oldest kind which can start that minor lists. A minor that is newer than the list is tried for.
"""

import re
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.local.engine import Engine
from podtruth.versions import Version, newest_matching

REPOSITORY = "docker.io/kindest/node"


# kind's first image of a minor is usually of its first or second patch.
_PATCHES_TO_TRY = range(6)
# The kind that each minor needs, where that is newer than the one that podtruth was tested with.
_NEEDS_KIND = {Version(1, 36): Version(0, 32)}


def kind_needed_by(image: str) -> Version:
    tag = re.search(r":v(\d{1,4}\.\d{1,4}\.\d{1,4})(@|$)", image)
    needed = (kind for since, kind in _NEEDS_KIND.items() if tag and Version.parse(tag[1]) >= since)
    return max(needed, default=Version(0, 0))


def node_image(request: str | None, engine: Engine, console: Console) -> str:
    """The image for `1.34.3`, or the newest for `1.34` or `latest`, present in the engine."""
    request = (request or "latest").strip()
    tags = engine.tags(REPOSITORY)
    stored = [Version.parse(tag) for tag in tags if re.fullmatch(r"v\d+\.\d+\.\d+", tag)]
    exact = [Version.parse(request)] if request.count(".") == 2 else []
    version = newest_matching(request, [*exact, *stored, *_published()])
    if not version and Version.parse(f"{request}.0") > max(_published()):
        for patch in _PATCHES_TO_TRY:
            with suppress(PodtruthError):
                engine.obtain(
                    image := f"{REPOSITORY}:v{Version.parse(f'{request}.{patch}')}", console
                )
                return image
    if not version:
        raise UsageError(
            f"podtruth found no kind image of Kubernetes {request}. Give a full version that "
            "kind's release notes list, or an image with --node-image."
        )
    try:
        engine.obtain(f"{REPOSITORY}:v{version}", console)
    except PodtruthError as error:
        if not (version := newest_matching(request, stored)):
            raise PodtruthError(
                f"{error} kind has images of only some patches: give --kubernetes a minor "
                "version such as 1.34, or use --node-image."
            ) from error
        console.print(f"Offline: using Kubernetes {version}, the newest match in {engine.name}.")
    return f"{REPOSITORY}:v{version}"


def _published() -> list[Version]:
    return [*map(Version.parse, Path(__file__).with_name("published.txt").read_text().split())]
