"""The release downloads of Kubernetes and of etcd, from their makers or a mirror."""

import re
import shutil
import tarfile
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from rich.console import Console

from podtruth.errors import PodtruthError
from podtruth.providers.binaries.local_build import API_SERVER, ETCD, KUBERNETES
from podtruth.providers.binaries.mirror import AbsentError, Mirror
from podtruth.versions import Version, newest_matching

KUBERNETES_MIRROR = Mirror("PODTRUTH_KUBERNETES_MIRROR", "https://dl.k8s.io/release")
ETCD_MIRROR = Mirror("PODTRUTH_ETCD_MIRROR", "https://github.com/etcd-io/etcd/releases/download")
LOOKUP_SECONDS = 5


def look_up(request: str, architecture: str) -> Callable[[], Version | None]:
    """Start asking which release a request means. Returns a function that waits for the answer.

    It takes a thread to give up in time, since no socket's timeout covers a name lookup.
    """
    answer: Future[Version | None] = Future()
    deadline = time.monotonic() + LOOKUP_SECONDS
    wanted = request.strip().removeprefix("v")
    exact = Version.parse(wanted) if wanted.count(".") == 2 else None
    path = "stable.txt" if wanted == "latest" else f"stable-{wanted}.txt"
    if exact:
        path = f"{_program_path(exact, architecture, API_SERVER)}.sha256"

    def ask() -> None:
        try:
            if exact:
                _checksum(KUBERNETES_MIRROR, path)
            answer.set_result(exact or _stable(path, request))
        except AbsentError:
            answer.set_result(None)
        except PodtruthError as error:
            answer.set_exception(error)

    def wait() -> Version | None:
        try:
            return answer.result(max(0, deadline - time.monotonic()))
        except TimeoutError as error:
            raise KUBERNETES_MIRROR.error(path, "no answer in time") from error

    threading.Thread(target=ask, name="release lookup", daemon=True).start()
    return wait


def fetch_kubernetes(version: Version, architecture: str, folder: Path, console: Console) -> None:
    for name in KUBERNETES:
        path = _program_path(version, architecture, name)
        checksum = _checksum(KUBERNETES_MIRROR, f"{path}.sha256")
        KUBERNETES_MIRROR.download(path, checksum, folder / name, f"{name} {version}", console)
        (folder / name).chmod(0o755)


def fetch_etcd(version: Version, architecture: str, folder: Path, console: Console) -> None:
    release = f"etcd-v{version}-linux-{architecture}"
    archive = folder / f"{release}.tar.gz"
    checksum = _checksum(ETCD_MIRROR, f"v{version}/SHA256SUMS", archive.name)
    ETCD_MIRROR.download(
        f"v{version}/{archive.name}", checksum, archive, f"etcd {version}", console
    )
    try:
        with tarfile.open(archive) as tar, (folder / ETCD).open("wb") as target:
            if not (program := tar.extractfile(f"{release}/{ETCD}")):
                raise KeyError(ETCD)
            shutil.copyfileobj(program, target)
    except (tarfile.TarError, KeyError, EOFError, zlib.error) as error:
        raise PodtruthError(
            f"{archive.name} from {ETCD_MIRROR.address} does not hold etcd. "
            f"Check {ETCD_MIRROR.variable}."
        ) from error
    (folder / ETCD).chmod(0o755)
    archive.unlink()


def _program_path(version: Version, architecture: str, name: str) -> str:
    return f"v{version}/bin/linux/{architecture}/{name}"


def _stable(path: str, request: str) -> Version | None:
    text = KUBERNETES_MIRROR.text(path).strip()
    if not re.fullmatch(r"v[0-9]{1,4}\.[0-9]{1,4}\.[0-9]{1,4}", text):
        raise KUBERNETES_MIRROR.error(path, "the answer is not a version")
    return newest_matching(request, [Version.parse(text)])


def _checksum(mirror: Mirror, path: str, name: str = "") -> str:
    """From a file of one checksum or, given a name, from a list as sha256sum writes it."""
    ending = rf"\s+\*?{re.escape(name)}\s*$" if name else r"\b"
    if not (found := re.search(rf"^([0-9a-fA-F]{{64}}){ending}", mirror.text(path), re.MULTILINE)):
        raise mirror.error(path, f"the answer holds no checksum for {name or 'the program'}")
    return found[1]
