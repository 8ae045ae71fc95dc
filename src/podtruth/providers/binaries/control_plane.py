"""Where a control plane comes from: the cache, else the channel, else the release downloads."""

import platform
from collections.abc import Callable, Sequence
from pathlib import Path

from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.binaries import channel, official
from podtruth.providers.binaries.cache import cache_dir, fill_once, is_whole
from podtruth.providers.binaries.mirror import MirrorError
from podtruth.providers.binaries.packages import Installed, cached_versions, install
from podtruth.versions import Version, newest_matching

SERVER, ETCD = "kubernetes-server", "etcd"
CHANNEL_ETCD = Version(3, 4, 16)
# 3.4 refuses to run on arm64. From NEEDS_NEWER_ETCD on, upstream asks for at least this one.
OFFICIAL_ETCD = Version(3, 5, 24)
NEEDS_NEWER_ETCD = Version(1, 35)
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}


def architecture() -> str:
    if platform.system() != "Linux" or platform.machine() not in _ARCHITECTURES:
        raise PodtruthError(
            f"The embedded provider has no control plane for {platform.system()} on "
            f"{platform.machine()}. Use --provider kind, or Linux on x86-64 or arm64."
        )
    return _ARCHITECTURES[platform.machine()]


def install_kubernetes(wishes: Sequence[str], console: Console) -> Installed:
    """The newest release for the first of the wishes (`1.34.3`, `1.34`, `latest`) that has one."""
    offer = _Offer()
    for wish in wishes:
        if version := offer.newest(wish):
            break
    else:
        raise offer.refusal(wishes[0])
    if version in offer.cached:
        if offer.offline and wish.count(".") < 2:
            console.print(f"Offline: using Kubernetes {version}, the newest match in the cache.")
        return _entry(SERVER, version)
    if version in (offer.in_channel or ()):
        return install(SERVER, str(version), console)
    return _download(SERVER, version, official.fetch_kubernetes, console)


def releases_between(first: str, last: str) -> list[Version]:
    """Every release on offer from one wish to another, both included, oldest first."""
    offer, ends = _Offer(), []
    for wish in (first, last):
        if not (version := offer.newest(wish)):
            raise offer.refusal(wish)
        ends.append(version)
    low, high = sorted(ends)
    if low == high:
        raise UsageError(f"Both ends of the range are {low}. Name two releases.")
    found = {low, high}
    for minor in range(low.minor, high.minor + 1):
        if (newest := offer.newest(f"{low.major}.{minor}")) and offer.has_every_patch:
            found.update(newest._replace(patch=patch) for patch in range(newest.patch + 1))
    return sorted(v for v in {*found, *offer.cached, *(offer.in_channel or ())} if low <= v <= high)


def install_etcd(kubernetes: Version, console: Console) -> Installed:
    def newer() -> Installed:
        return _download(ETCD, OFFICIAL_ETCD, official.fetch_etcd, console)

    def older() -> Installed:
        return install(ETCD, str(CHANNEL_ETCD), console)

    cached = cached_versions(ETCD)
    if architecture() != "amd64" or (OFFICIAL_ETCD in cached and CHANNEL_ETCD not in cached):
        return newer()
    if kubernetes >= NEEDS_NEWER_ETCD:
        try:
            return newer()
        except MirrorError as error:
            console.print(f"{error} Trying etcd {CHANNEL_ETCD} instead.", markup=False)
            return older()
    try:
        return older()
    except PodtruthError as first:
        try:
            return newer()
        except MirrorError as second:
            raise PodtruthError(f"{first} {second}") from second


class _Offer:
    """Asks no source twice that has failed once."""

    def __init__(self) -> None:
        self.cached = cached_versions(SERVER)
        # The channel has no etcd for arm64, so there the release downloads are needed anyway.
        self.in_channel: list[Version] | None = None if architecture() == "amd64" else []
        self._channel_error: PodtruthError | None = None
        self._mirror_error: MirrorError | None = None

    @property
    def offline(self) -> bool:
        return bool(self._mirror_error and not self.in_channel)

    @property
    def has_every_patch(self) -> bool:
        return not self._mirror_error

    def newest(self, wish: str) -> Version | None:
        at_hand = newest_matching(wish, self.cached)
        exact = wish.count(".") == 2
        if exact and (at_hand := at_hand or newest_matching(wish, self._channel(hurried=False))):
            return at_hand
        # Both sources are asked at once, so that one that is out of reach costs little.
        answer = None if self._mirror_error else official.look_up(wish, architecture())
        offered = [*self.cached, *self._channel(hurried=at_hand is not None)]
        try:
            if answer and (released := answer()):
                offered.append(released)
        except MirrorError as error:
            self._mirror_error = error
        return newest_matching(wish, offered)

    def refusal(self, wish: str) -> PodtruthError:
        listed = ", ".join(map(str, sorted({*self.cached, *(self.in_channel or ())})))
        if self.offline:
            causes = " ".join(str(e) for e in (self._channel_error, self._mirror_error) if e)
            return PodtruthError(causes + (f" Already in the cache: {listed}." if listed else ""))
        if self._mirror_error:
            return UsageError(
                f"Kubernetes {wish} is not on offer. Choose from {listed}. Others come from the "
                f"release downloads, which are out of reach. {self._mirror_error}"
            )
        others = f"{listed}, and any other" if listed else "any"
        return UsageError(
            f"There is no Kubernetes {wish}. On offer: {others} release at "
            f"{official.KUBERNETES_MIRROR.address}. {self._channel_error or ''}".strip()
        )

    def _channel(self, *, hurried: bool) -> list[Version]:
        if self.in_channel is None:
            try:
                self.in_channel = list(channel.builds_of(SERVER, hurried=hurried))
            except channel.UnreachableError as error:
                self.in_channel, self._channel_error = [], error
        return self.in_channel


def _entry(package: str, version: Version) -> Installed:
    return Installed(version, cache_dir() / "packages" / package / str(version))


def _download(
    package: str,
    version: Version,
    fetch: Callable[[Version, str, Path, Console], None],
    console: Console,
) -> Installed:
    def fill(scratch: Path) -> Path:
        (scratch / "bin").mkdir()
        fetch(version, architecture(), scratch / "bin", console)
        return scratch / "bin"

    installed = _entry(package, version)
    if not is_whole(installed.bin_dir):
        waiting = f"Waiting for another podtruth to download {package} {version}"
        fill_once(installed.bin_dir, fill, on_wait=lambda: console.print(waiting))
    return installed
