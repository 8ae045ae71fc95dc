"""The log and flags of the controller manager, in a cluster that podtruth made."""

import os
import time
from contextlib import suppress
from pathlib import Path

from podtruth.history.selectors import Json
from podtruth.kube.client import Api, ApiError, transport_errors
from podtruth.kube.resources import path_of
from podtruth.providers.interface import Cluster
from podtruth.providers.state import StateDir

NAME = "kube-controller-manager"
TAIL_BYTES = 16 << 20


def command_file(state_dir: Path) -> Path:
    """Where a provider that runs it as a process lists its arguments, one a line."""
    return state_dir / f"{NAME}.arguments"


def log(cluster: Cluster, api: Api) -> str:
    with (
        suppress(FileNotFoundError),
        StateDir(Path(cluster.state_dir)).log(NAME).open("rb") as file,
    ):
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        return file.read().decode(errors="replace")
    with suppress(ApiError), transport_errors():  # evidence without the log is still evidence
        for pod in _pods(api):
            path = path_of("Pod", "kube-system", pod["metadata"]["name"], "log")
            return api.open("GET", path, query={"tailLines": "20000"}).data.decode(errors="replace")
    return ""


def lines_about(text: str, namespace: str, names: set[str], since: float, until: float) -> str:
    """The lines about a namespace, and the refusals of its objects between two Unix times.

    The API server's refusals name no namespace, and earlier scenarios have used the same names.
    """
    refusals = [f"{name}{quote} is invalid" for name in names if name for quote in ('"', '\\"')]
    seconds = range(int(since), int(until) + 1)
    stamps = {time.strftime("%m%d %H:%M:%S", time.gmtime(second)) for second in seconds}
    return "".join(
        line
        for line in text.splitlines(keepends=True)
        if namespace in line or (line[1:14] in stamps and any(r in line for r in refusals))
    )


def flags(cluster: Cluster, api: Api) -> tuple[str, ...]:
    """Those that name a file are left out: they say who ran it, and nothing about its behaviour."""
    try:
        arguments = command_file(Path(cluster.state_dir)).read_text().splitlines()
    except FileNotFoundError:
        arguments = [word for pod in _pods(api) for word in pod["spec"]["containers"][0]["command"]]
    return tuple(word for word in arguments if word.startswith("--") and "=/" not in word)


def _pods(api: Api) -> list[Json]:
    return api.list(path_of("Pod", "kube-system"), labelSelector=f"component={NAME}").items[:1]
