"""Installing one conda package of self-contained programs.

Only the package's own `bin` is kept. Go programs need nothing but libc, so solving and linking an
environment would only add the kubelet and a C runtime to every download.
"""

import re
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.binaries import channel
from podtruth.providers.binaries.cache import cache_dir, fill_once, is_whole
from podtruth.providers.binaries.progress import download_progress
from podtruth.versions import Version, newest_matching


class Installed(NamedTuple):
    version: Version
    bin_dir: Path


def install(package: str, request: str | None, console: Console) -> Installed:
    """The programs of `package` at `1.34.3`, or at the newest `1.34` or `latest` (also None)."""
    request = request or "latest"
    cached = cached_versions(package)
    fallback = newest_matching(request, cached)
    if fallback and request.count(".") == 2:
        return _installed(package, fallback)

    try:
        builds = channel.builds_of(package, hurried=fallback is not None)
    except channel.UnreachableError as error:
        if not fallback:
            others = f" Already in the cache: {_listed(cached)}." if cached else ""
            raise PodtruthError(f"{error}{others}") from error
        console.print(f"Offline: using {package} {fallback}, the newest match in the cache.")
        return _installed(package, fallback)

    offered = sorted({*builds, *cached})
    if not offered:
        raise PodtruthError(
            f"The channel has no {package} for this platform. Use another provider, "
            "or check PODTRUTH_CHANNEL if you have set it."
        )
    version = newest_matching(request, offered)
    if not version:
        raise UsageError(f"There is no {package} {request}. On offer: {_listed(offered)}.")
    installed = _installed(package, version)
    title = f"{package} {version}"

    def fill(scratch: Path) -> Path:
        build = builds[version]
        archive = scratch / Path(build.file_name).name
        with download_progress(console, title, build.size) as on_piece:
            channel.download(build, archive, on_piece)
        console.print(f"Unpacking {title}")
        channel.unpack(archive, scratch / "unpacked")
        return scratch / "unpacked" / "bin"

    if version not in cached:
        fill_once(
            installed.bin_dir,
            fill,
            on_wait=lambda: console.print(f"Waiting for another podtruth to download {title}"),
        )
    return installed


def _installed(package: str, version: Version) -> Installed:
    return Installed(version, cache_dir() / "packages" / package / str(version))


def cached_versions(package: str) -> list[Version]:
    try:
        names = [e.name for e in (cache_dir() / "packages" / package).iterdir() if is_whole(e)]
    except OSError:
        return []
    return sorted(Version.parse(name) for name in names if re.fullmatch(r"\d+\.\d+\.\d+", name))


def _listed(versions: list[Version]) -> str:
    return ", ".join(map(str, versions))
