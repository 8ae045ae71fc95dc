"""Learning what a user's cluster is."""

import re
import sys
from typing import Literal

from podtruth.errors import PodtruthError, UsageError
from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of
from podtruth.providers.embedded.pki import CLUSTER_AUTHORITY
from podtruth.providers.simulated.nodes import SIMULATED


def warn_if_insecure(api: Api) -> None:
    if api.target.server.insecure_skip_tls_verify:
        print(
            "podtruth: the kubeconfig has insecure-skip-tls-verify, so the server is not verified",
            file=sys.stderr,
        )


def server_version(api: Api) -> str:
    try:
        return str(api.get("/version")["gitVersion"]).removeprefix("v")
    except (ApiError, KeyError, TypeError) as error:
        raise PodtruthError(
            f"Cannot use the cluster at {api.server}: {error}. "
            "Check that `kubectl version` works with the same kubeconfig and context."
        ) from error


def sort_of_nodes(api: Api) -> Literal["simulated", "real"]:
    """The cluster may be an embedded one that was kept."""
    try:
        found = api.get(path_of("Node"), labelSelector=f"{SIMULATED}=true", limit="1")["items"]
    except ApiError as error:
        if error.status != 403:
            raise
        found = any(CLUSTER_AUTHORITY in str(ca["subject"]) for ca in api.tls.get_ca_certs())
    return "simulated" if found else "real"


def check_namespace(api: Api, namespace: str) -> None:
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", namespace):
        raise UsageError(f"{namespace[:70]!r} is not a namespace's name. Check -n.")
    try:
        api.get(path_of("Namespace", name=namespace))
    except ApiError as error:
        if error.status == 404:
            raise UsageError(f"There is no namespace {namespace}. Check -n.") from error
