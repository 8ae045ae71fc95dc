"""`podtruth doctor`: which providers can run here. It downloads nothing and asks no cluster."""

import argparse
import os
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import yaml

from podtruth.errors import PodtruthError
from podtruth.providers.binaries.cache import cache_dir, cache_errors
from podtruth.providers.binaries.control_plane import architecture
from podtruth.providers.binaries.packages import cached_versions
from podtruth.providers.kind.provider import require_pytest_kind
from podtruth.providers.local.engine import NoEngineError, find_engine
from podtruth.providers.local.programs import PACKAGES
from podtruth.text import printable

# A check returns what it found, if that is worth saying, or raises what to change.
Check = Callable[[], str | None]

HYPERVISORS = ("vfkit", "virsh", "VBoxManage", "qemu-system-x86_64", "qemu-system-aarch64")

_engine = cache(find_engine)


def main(_: argparse.Namespace) -> int:
    checks: dict[str, list[Check]] = {
        "embedded": [_platform, _cache, _control_planes],
        "kind": [_cache, require_pytest_kind, _kind_engine, _program("kind"), _program("kubectl")],
        "minikube": [_cache, _minikube_driver, _program("minikube"), _program("kubectl")],
        "existing": [_cache, _contexts],
    }
    usable = False
    for provider, needs in checks.items():
        outcomes = list(_outcomes(needs))
        faults = [text for passed, text in outcomes if not passed]
        usable = usable or not faults
        print(f"{provider}: {'cannot run' if faults else 'can run'}")
        for line in faults or [text for _, text in outcomes]:
            print(f"  {printable(line)}")
    return 0 if usable else PodtruthError.exit_code


def _outcomes(checks: list[Check]) -> Iterator[tuple[bool, str]]:
    for check in checks:
        try:
            if found := check():
                yield True, found
        except PodtruthError as error:
            yield False, str(error)


def _platform() -> None:
    architecture()


def _cache() -> None:
    nearest = next(path for path in (cache_dir(), *cache_dir().parents) if os.path.lexists(path))
    with cache_errors():
        tempfile.TemporaryFile(dir=nearest).close()


def _control_planes() -> str:
    if versions := cached_versions("kubernetes-server"):
        return f"Kubernetes {', '.join(map(str, versions))} in the cache; others are downloaded."
    return "The first run downloads Kubernetes."


def _program(name: str) -> Check:
    def check() -> str:
        if found := shutil.which(name):
            return f"{name} is {found}."
        if versions := cached_versions(PACKAGES[name]):
            return f"{name} {versions[-1]} is in the cache."
        return f"{name} is not on PATH, so the first run downloads it."

    return check


def _kind_engine() -> str:
    name = _engine().name
    if name == "podman" and platform.system() == "Linux" and not Path("/lib/modules").is_dir():
        raise PodtruthError("kind mounts /lib/modules, which is missing. Create it, even empty.")
    return f"{name} answers."


def _minikube_driver() -> str:
    try:
        name = _engine().name
    except NoEngineError as error:
        if hypervisor := next(filter(shutil.which, HYPERVISORS), None):
            return f"No container engine answers, but there is {hypervisor}: use --minikube-driver."
        raise NoEngineError(f"{error} A hypervisor that minikube supports also serves.") from error
    if name == "podman" and platform.system() == "Linux" and not shutil.which("sudo"):
        raise PodtruthError("minikube runs podman through sudo. Install sudo, or use Docker.")
    return f"{name} answers." + (
        " As root, add --minikube-arg=--force." if not os.geteuid() else ""
    )


def _contexts() -> str:
    path = Path(os.environ.get("KUBECONFIG", "").split(os.pathsep)[0] or "~/.kube/config")
    remedy = "Get a kubeconfig for your cluster, and name it in KUBECONFIG or with --kubeconfig."
    try:
        config = yaml.safe_load(path.expanduser().read_bytes()) or {}
        names = [str(context["name"]) for context in config.get("contexts") or ()]
    except OSError as error:
        raise PodtruthError(f"Cannot read {path}: {error.strerror}. {remedy}") from error
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise PodtruthError(f"{path} is not a kubeconfig. {remedy}") from error
    if not names:
        raise PodtruthError(f"{path} has no contexts. {remedy}")
    return f"Give --kubeconfig {path}, and --context with one of: {', '.join(names)}."
