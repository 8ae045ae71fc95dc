"""Measures how promptly each controller answers, on pod-less workloads of its own.

One canary serves every scenario, so that it takes little of each controller's request budget.
"""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from podtruth.errors import PodtruthError
from podtruth.kube.client import Api, ApiError
from podtruth.model.kinds import KINDS
from podtruth.providers.ledger import Ledger
from podtruth.providers.namespaces import Namespace
from podtruth.providers.terms import Terms
from podtruth.record.canary.probe import NAME, Site
from podtruth.record.canary.prods import CollectorProbe, KindProbe

FIRST_ANSWER_SECONDS = 90.0


class Canaries:
    def __init__(self, api: Api, ledger: Ledger, terms: Terms, answers: Path) -> None:
        self._answers = answers
        name = terms.namespace or f"{NAME}-{secrets.token_hex(3)}"
        self._namespace = None if terms.namespace else Namespace(api, ledger, name)
        site = Site(api, ledger, name, terms.pod_patch, terms.ours)
        kinds = [k for k in KINDS.values() if k.name != "DaemonSet" or terms.daemon_sets]
        self._probes = [
            *(KindProbe(site, k, k.controller.canary) for k in kinds if k.controller.canary),
            CollectorProbe(site),
        ]

    def start(self) -> tuple[str, ...]:
        """Return the controllers that are probed, once each has answered or is shown not to."""
        self._answers.write_bytes(b"")
        if self._namespace:
            self._namespace.create()
        for probe in list(self._probes):
            try:
                probe.start(self._answers, self._probes)
            except ApiError as error:
                if error.transient:
                    raise
                # A scenario of this kind meets the same refusal, and reports it.
                probe.stop()
                self._probes.remove(probe)
        limit = time.monotonic() + FIRST_ANSWER_SECONDS
        for probe in self._probes:
            if not probe.assessed.wait(limit - time.monotonic()):
                raise PodtruthError(
                    f"The {probe.controller} controller did not react to a change in "
                    f"{FIRST_ANSWER_SECONDS:.0f} s. Check that the controller manager is running."
                )
        return tuple(probe.controller for probe in self._probes)

    def stop(self, *, clean_up: bool) -> None:
        for probe in self._probes:
            probe.stop()
        if clean_up and self._namespace:
            with suppress(ApiError):
                self._namespace.delete()
