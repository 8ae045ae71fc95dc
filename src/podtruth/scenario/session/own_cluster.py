"""A control plane for one scenario at a time, which a fault or an upgrade may do anything to."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console

from podtruth.kube.client import Api
from podtruth.providers.choice import provider_for
from podtruth.providers.ledger import Ledger
from podtruth.providers.restarts import Order, restart
from podtruth.record.canary import Canaries
from podtruth.record.pulse import canary_file
from podtruth.scenario.session.settings import SIDE_BY_SIDE, Briefing, Site
from podtruth.scenario.session.turns import free_seat
from podtruth.versions import Version


@contextmanager
def own_cluster(shared: Briefing, *, proxied: bool) -> Iterator[Site]:
    """Like the run's cluster in all else."""
    request = replace(shared.settings.cluster, keep=False)
    if not request.binaries:
        request = replace(request, kubernetes=str(Version.parse(shared.cluster.version)))
    with ExitStack() as stack:
        # A start takes a whole core, so they take turns.
        with Path(shared.cluster.state_dir, "starting.lock").open("a") as starting:
            fcntl.flock(starting, fcntl.LOCK_EX)
            provider = provider_for(request, Console(quiet=True))
            stack.callback(provider.stop)
            cluster, proxy = provider.start(), None
            api = stack.enter_context(Api(cluster.kubeconfig))
            if proxied:
                from podtruth.providers.faults.proxy import (
                    Proxy,  # with aiohttp, which nothing else needs
                )

                proxy = Proxy(api, Path(cluster.state_dir))
                stack.callback(proxy.close)
                restart(cluster, Order(kubeconfig=proxy.kubeconfig()))
            terms = shared.settings.terms
            canary = Canaries(api, Ledger(cluster.state_dir), terms, canary_file(cluster))
            stack.callback(canary.stop, clean_up=False)
            briefing = replace(shared, cluster=cluster, canaries=canary.start())
        yield Site(briefing, True, proxy)


@contextmanager
def seat(folder: Path) -> Iterator[None]:
    """Wait until fewer than SIDE_BY_SIDE such control planes run."""
    while not (taken := free_seat(folder, "own", SIDE_BY_SIDE)):
        time.sleep(0.2)
    with taken:
        yield
