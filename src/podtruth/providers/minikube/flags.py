"""The flags of `minikube start`."""

import os
import re
import shlex

from podtruth.errors import UsageError
from podtruth.providers.feature_gates import gate_flags
from podtruth.providers.interface import ClusterRequest

VARIABLE = "PODTRUTH_MINIKUBE_ARGS"
_RESERVED = {
    r"-p.*|--profile(=.*)?": "podtruth makes a profile of its own, so that it never removes yours",
    r"-n.*|--nodes(=.*)?|--ha(=.*)?": "podtruth's own --nodes sets the cluster's shape",
    r"--feature-gates(=.*)?": "podtruth's own --feature-gates sets them, and judges by them",
    r"--listen-address(=.*)?": "the cluster is for this machine alone",
}


def allow_auditing(flags: list[str]) -> bool:
    """Not if the user has an audit log of their own, or the node is this machine, with no ssh."""
    return not any(
        "apiserver.audit-" in flag or re.fullmatch("(.*driver=|-d=?)?none", flag) for flag in flags
    )


def start_flags(request: ClusterRequest) -> list[str]:
    """Of two flags with one name minikube takes the later, so the most deliberate come last."""
    try:
        standing = shlex.split(os.environ.get(VARIABLE, ""))
    except ValueError as error:
        raise UsageError(f"Cannot split {VARIABLE}: {error}. Quote it as in a shell.") from error
    for flag in (*standing, *request.minikube_args):
        for pattern, reason in _RESERVED.items():
            if re.fullmatch(pattern, flag):
                raise UsageError(f"Leave {flag[:40]} out of minikube's flags: {reason}.")
    wanted = (request.kubernetes or "latest").strip().removeprefix("v")
    version = [f"--kubernetes-version={'stable' if wanted == 'latest' else f'v{wanted}'}"]
    exact = wanted.count(".") == 2
    return [
        *(standing + version if exact else version + standing),
        *([f"--driver={request.minikube_driver}"] if request.minikube_driver else []),
        *([f"--base-image={request.node_image}"] if request.node_image else []),
        *gate_flags(request.feature_gates),
        *request.minikube_args,
    ]
