"""`podtruth up`: an embedded cluster that stays running, for kubectl."""

import argparse
import shlex
import shutil
import signal

from rich.console import Console

from podtruth.endings import on_ending
from podtruth.errors import PodtruthError
from podtruth.options import merged_gates
from podtruth.providers.choice import provider_for
from podtruth.providers.interface import ClusterRequest
from podtruth.providers.local.programs import program
from podtruth.report.terminal import plain


def main(options: argparse.Namespace) -> int:
    console = Console(highlight=False, soft_wrap=True)
    request = ClusterRequest(
        kubernetes=options.kubernetes,
        nodes=options.nodes,
        keep=True,
        feature_gates=merged_gates(options.feature_gates),
        binaries=options.binaries,
    )
    on_ending(signal.default_int_handler)
    kubectl = None if shutil.which("kubectl") else _kubectl(console)
    provider = provider_for(request, console)
    try:
        cluster = provider.start()
        advice = provider.keep()
    except BaseException:
        provider.stop()
        raise
    nodes = f"{options.nodes} simulated node{'s' * (options.nodes > 1)}"
    console.print(plain(f"Kubernetes {cluster.version} is up, with {nodes}.", "bold"))
    console.print(plain(advice))
    console.print(plain("`podtruth clean --kept` ends every cluster that was left running."))
    if kubectl:
        console.print(plain(kubectl))
    return 0


def _kubectl(console: Console) -> str:
    try:
        folder = shlex.quote(str(program("kubectl", console).parent))
    except PodtruthError as error:
        return str(error)
    return f'kubectl is not on PATH. podtruth has one:\n  export PATH={folder}:"$PATH"'
