"""Reading the components' logs from the nodes' own files, which works with the API server down."""

import re
from collections.abc import Callable
from pathlib import Path

from podtruth.providers.local.commands import CommandError, run
from podtruth.providers.state import Command

COMPONENTS = ("kube-controller-manager", "kube-apiserver", "kube-scheduler", "etcd")
SECONDS = 20
_RUNTIME_PREFIX = re.compile(r"^\S+ std(?:out|err) [FP] ", re.MULTILINE)


def save_node_logs(directory: Path, nodes: list[str], shell: Callable[[str, str], Command]) -> None:
    """`shell` makes the command that runs a script as root on a node."""
    # Both programs name their workers after the control plane, or so that they sort after it.
    control_plane = min(nodes)
    sources = {
        name: shell(control_plane, f"cat /var/log/pods/kube-system_{name}-*/*/*.log")
        for name in COMPONENTS
    } | {
        f"{unit}-{node}": shell(node, f"journalctl --no-pager --unit={unit}")
        for node in nodes
        for unit in ("kubelet", "containerd")
    }
    for name, command in sources.items():
        try:
            text = _RUNTIME_PREFIX.sub("", run(command, seconds=SECONDS)).replace("\r\n", "\n")
        except CommandError as error:
            text = f"podtruth could not read this log: {error}\n"
        (directory / f"{name}.log").write_text(text, encoding="utf-8")
