"""Finding kind, minikube, kubectl and helm: on PATH, or else in our cache."""

import shutil
from pathlib import Path

from rich.console import Console

from podtruth.errors import PodtruthError
from podtruth.providers.binaries.packages import install

PACKAGES = {
    "helm": "kubernetes-helm",
    "kind": "kubernetes-kind",
    "kubectl": "kubernetes-client",
    "minikube": "minikube",
}


def program(name: str, console: Console) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    try:
        return install(PACKAGES[name], None, console).bin_dir / name
    except PodtruthError as error:
        raise PodtruthError(
            f"{name} is not on PATH, and podtruth cannot install it. {error} "
            f"Or install {name} yourself."
        ) from error
