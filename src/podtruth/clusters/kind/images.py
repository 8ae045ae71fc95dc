"""Which node image a version means.

kind publishes images for only some patches. published.txt has the newest known for each minor.
"""

import re
from pathlib import Path

from rich.console import Console

from podtruth.clusters.local.engine import Engine
from podtruth.errors import PodtruthError, UsageError
from podtruth.versions import Version, newest_matching

REPOSITORY = "docker.io/kindest/node"


def node_image(request: str | None, engine: Engine, console: Console) -> str:
    """The image for `1.34.3`, or the newest for `1.34` or `latest`, present in the engine."""
    request = (request or "latest").strip()
    tags = engine.tags(REPOSITORY)
    stored = [Version.parse(tag) for tag in tags if re.fullmatch(r"v\d+\.\d+\.\d+", tag)]
    exact = [Version.parse(request)] if request.count(".") == 2 else []
    version = newest_matching(request, [*exact, *stored, *_published()])
    if not version:
        raise UsageError(
            f"podtruth knows no kind image of Kubernetes {request}. Give a full version that "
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
