"""Kubernetes version numbers, and ranges of them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from podtruth.errors import UsageError

# Vendors append their own suffix: v1.34.6-eks-bbe087e, v1.33.4+k3s1.
_VERSION = re.compile(r"v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})(?:[-+][\w.+-]*)?", re.ASCII)


class Version(NamedTuple):
    major: int
    minor: int
    patch: int = 0

    @classmethod
    def parse(cls, text: str) -> "Version":
        match = _VERSION.fullmatch(text.strip())
        if not match:
            raise UsageError(f"{text[:40]!r} is not a Kubernetes version; write it like 1.34.3.")
        return cls(*map(int, match.groups()))

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"

    def has(self, *releases: str) -> bool:
        """Whether this version has a change that shipped in the given releases.

        The newest release is where the change landed; the others are its backports, each of which
        covers only its own minor.
        """
        shipped = [Version.parse(release) for release in releases]
        return bool(shipped) and (
            self >= max(shipped) or any(self[:2] == v[:2] and self >= v for v in shipped)
        )


# The releases of the version matrix.
TESTED = tuple(
    Version(1, minor, patch)
    for minor, patches in {
        21: [2],
        22: [4],
        23: [6],
        24: [3],
        25: [3],
        29: [4],
        30: [3],
        31: [4],
        32: [3],
        33: [4],
        34: [0, 3],
    }.items()
    for patch in patches
)
NEWEST_TESTED = TESTED[-1]
RUN_FROM_SOURCE = {(1, 35), (1, 36)}  # newer minors, of which only a build was run
NEWEST_READ = (1, 38)  # the newest minor whose changes were read against the truth and rules


def standing(version: Version) -> str | None:
    """How well podtruth knows a release, if it has not been run on that minor."""
    if version[:2] > NEWEST_READ:
        return (
            f"Kubernetes {version} is newer than podtruth knows (1.{NEWEST_READ[1]}), so a finding "
            "may be a change that was meant. Upgrade podtruth"
        )
    if version[:2] > NEWEST_TESTED[:2] and version[:2] not in RUN_FROM_SOURCE:
        return f"podtruth was read against the changes in Kubernetes {version}, and not run on it"
    return None


def newest_matching(request: str, offered: Iterable[Version]) -> Version | None:
    """The newest offered version that `1.34.3`, `1.34` or `latest` asks for."""
    request = request.strip()
    if request == "latest":
        return max(offered, default=None)
    if not re.fullmatch(r"v?\d{1,4}\.\d{1,4}(\.\d{1,4})?", request, re.ASCII):
        raise UsageError(
            f"{request[:40]!r} is not a Kubernetes version; write 1.34.3, 1.34 or latest."
        )
    wanted = tuple(map(int, request.removeprefix("v").split(".")))
    return max((v for v in offered if v[: len(wanted)] == wanted), default=None)


def check_upgrade(start: str, target: str) -> None:
    """Refuse a downgrade, as far as `1.34.3`, `1.34` or `latest` tells."""
    for request in (start, target):
        newest_matching(request, ())  # refuses a malformed version
    if "latest" in (start.strip(), target.strip()):
        return
    old, new = (tuple(map(int, v.strip().removeprefix("v").split("."))) for v in (start, target))
    if new[:2] < old[:2] or (len(old) == len(new) and new <= old):
        raise UsageError(
            f"{target} is not newer than {start}, and Kubernetes supports no downgrade in place. "
            "Upgrade to a later release."
        )


def minors_between(start: Version, target: Version) -> list[str]:
    """A control plane may not skip a minor release, so an upgrade goes through each of these."""
    return [f"{start.major}.{minor}" for minor in range(start.minor + 1, target.minor)]
