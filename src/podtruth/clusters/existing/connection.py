"""Finding a user's cluster, and learning what it is."""

import os
import re
from pathlib import Path
from typing import Literal

from cryptography import x509

from podtruth.api.client import Api, ApiError
from podtruth.api.resources import path_of
from podtruth.clusters.embedded.pki import CLUSTER_AUTHORITY
from podtruth.clusters.simulated.nodes import SIMULATED
from podtruth.errors import PodtruthError, UsageError


def named_kubeconfig(given: str | None) -> str | None:
    """The files that the user named, with a flag or in KUBECONFIG, as absolute paths."""
    files = [given] if given else os.environ.get("KUBECONFIG", "").split(os.pathsep)
    paths = [Path(file).expanduser().absolute() for file in files if file]
    if paths and not any(path.is_file() for path in paths):
        raise UsageError(f"There is no kubeconfig {paths[0]}. Give its path with --kubeconfig.")
    return os.pathsep.join(map(str, paths)) or None


def server_version(api: Api) -> str:
    try:
        return str(api.get("/version")["gitVersion"]).removeprefix("v")
    except (ApiError, KeyError, TypeError) as error:
        raise PodtruthError(
            f"Cannot use the cluster at {api.configuration.host}: {error}. "
            "Check that `kubectl version` works with the same kubeconfig and context."
        ) from error


def sort_of_nodes(api: Api) -> Literal["simulated", "real"]:
    """The cluster may be an embedded one that was kept."""
    try:
        found = api.get(path_of("Node"), labelSelector=f"{SIMULATED}=true", limit="1")["items"]
    except ApiError as error:
        if error.status != 403:
            raise
        authority = api.configuration.ssl_ca_cert
        found = authority and any(
            CLUSTER_AUTHORITY in certificate.subject.rfc4514_string()
            for certificate in x509.load_pem_x509_certificates(Path(authority).read_bytes())
        )
    return "simulated" if found else "real"


def check_namespace(api: Api, namespace: str) -> None:
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", namespace):
        raise UsageError(f"{namespace[:70]!r} is not a namespace's name. Check -n.")
    try:
        api.get(path_of("Namespace", name=namespace))
    except ApiError as error:
        if error.status == 404:
            raise UsageError(f"There is no namespace {namespace}. Check -n.") from error
