"""The questions that a starting cluster is asked. Each is False until the answer is yes."""

import socket
from typing import TYPE_CHECKING

from podtruth.errors import PodtruthError
from podtruth.kube.resources import path_of
from podtruth.providers.embedded.ports import LOOPBACK

if TYPE_CHECKING:
    from podtruth.kube.client import Api


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def serves(api: "Api", path: str) -> bool:
    try:
        api.open("GET", path, read_seconds=2).drain_conn()
    except PodtruthError:
        return False
    return True


def controllers_act(api: "Api") -> bool:
    """Whether they have lifted the taint of every new node, and made pods admissible."""
    if not serves(api, path_of("ServiceAccount", "default", "default")):
        return False
    return not any(node["spec"].get("taints") for node in api.list(path_of("Node")).items)
