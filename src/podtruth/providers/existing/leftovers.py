"""Removing what a run created on an existing cluster, also after that run has crashed."""

import msgspec

from podtruth.errors import PodtruthError
from podtruth.kube.client import Api, ApiError
from podtruth.providers.ledger import Ledger
from podtruth.providers.state import StateDir, write_private

_FILE = "target.json"


class _Target(msgspec.Struct, frozen=True):
    kubeconfig: str
    context: str
    server: str


def remember(state: StateDir, kubeconfig: str, context: str, api: Api) -> None:
    target = _Target(kubeconfig, context, api.server)
    write_private(state.path / _FILE, msgspec.json.encode(target))


def remove(state: StateDir) -> None:
    """Delete the run's objects by UID, and then its directory."""
    if (file := state.path / _FILE).exists():
        target = msgspec.json.decode(file.read_bytes(), type=_Target)
        remedy = f"Run `podtruth clean` once it is back. If it is gone, remove {state.path}."
        with Api(target.kubeconfig, target.context) as api:
            if api.server != target.server:
                raise PodtruthError(
                    f"The context {target.context} no longer leads to {target.server}. {remedy}"
                )
            try:
                Ledger(state.path).delete_all(api)
            except ApiError as error:
                raise PodtruthError(
                    f"Cannot remove podtruth's objects from {target.context}: {error}. {remedy}"
                ) from error
    state.remove()
