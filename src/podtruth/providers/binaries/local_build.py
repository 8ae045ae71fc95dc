"""The programs in a folder given with --binaries, and what each says of itself."""

import errno
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from podtruth.errors import UsageError
from podtruth.text import one_line
from podtruth.versions import Version

ETCD = "etcd"
API_SERVER, CONTROLLER_MANAGER = "kube-apiserver", "kube-controller-manager"
KUBERNETES = (API_SERVER, CONTROLLER_MANAGER, "kube-scheduler")
ANSWER_SECONDS = 30


class Built(NamedTuple):
    path: Path
    stamp: str | None  # 1.35.0-alpha.1.7+3f2c; None for etcd, and for a plain `go build`

    @property
    def version(self) -> Version | None:
        return Version.parse(self.stamp) if self.stamp else None


def read_build(directory: str) -> dict[str, Built]:
    folder = Path(directory).expanduser().absolute()
    try:
        present = {entry.name for entry in folder.iterdir()}
    except OSError as error:
        raise UsageError(
            f"Cannot read --binaries {directory}: {error.strerror}. Give the folder that holds "
            "your programs, such as _output/bin."
        ) from error
    names = [name for name in (*KUBERNETES, ETCD) if name in present]
    if not names:
        raise UsageError(
            f"--binaries {directory} holds none of {', '.join(KUBERNETES)} and {ETCD}. Give the "
            "folder that holds your programs under those names, such as _output/bin."
        )
    build = {name: Built(folder / name, _stamp(folder / name)) for name in names}
    if API_SERVER in build and not build[API_SERVER].stamp:
        raise UsageError(
            f"{folder / API_SERVER} does not know its version, which podtruth judges by. Build it "
            "with `make WHAT=cmd/kube-apiserver` in a checkout with tags, or set KUBE_GIT_VERSION."
        )
    return build


def ask_version(program: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    """With an empty environment, as the cluster runs it."""
    return subprocess.run(
        [program, *flags, "--version"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={},
        errors="replace",
        timeout=ANSWER_SECONDS,
    )


def complaint(output: str) -> str:
    """Some versions bury the error in hundreds of lines of usage."""
    found = re.search(r'^Error: (.*)|"command failed" err="(.*)"', output, re.MULTILINE)
    return one_line(found[1] or found[2] or "" if found else output[-300:], 300) or "nothing"


def _stamp(program: Path) -> str | None:
    if not program.is_file():
        raise UsageError(f"{program} is not a file. Put the program there, or remove it.")
    if not os.access(program, os.X_OK):
        raise UsageError(
            f"{program} is not executable. Run `chmod +x` on it, on a disk that may hold programs."
        )
    try:
        answer = ask_version(program)
    except OSError as error:
        # A program that is there and "does not exist" asks for another system's loader.
        foreign = error.errno in (errno.ENOEXEC, errno.ENOENT)
        cause = "is not a program for this platform" if foreign else f"fails: {error.strerror}"
        raise UsageError(
            f"{program} {cause}. Build it for {platform.system()} on {platform.machine()}."
        ) from error
    except subprocess.TimeoutExpired as error:
        raise UsageError(
            f"{program} does not answer --version in {ANSWER_SECONDS} s. Check your build."
        ) from error
    if answer.returncode:
        raise UsageError(
            f"{program} fails on --version, with status {answer.returncode}. Check your build. "
            f"It said: {complaint(answer.stdout)}"
        )
    stamp = r"^Kubernetes v([1-9]\.\d{1,4}\.\d{1,4}(?:[-+][\w.+-]{0,80})?)$"
    found = re.search(stamp, answer.stdout, re.MULTILINE | re.ASCII)
    return found[1] if found else None
