"""Measures how promptly each controller answers, on pod-less workloads of its own.

One canary serves every scenario, so that it takes little of each controller's request budget.
"""

import itertools
import secrets
import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import msgspec

from podtruth.api.client import Api, ApiError, Json, Listing
from podtruth.api.resources import path_of
from podtruth.api.watch import Watch
from podtruth.clusters.ledger import Ledger
from podtruth.errors import PodtruthError
from podtruth.history.recorder import CANARY_LABEL
from podtruth.history.records import PROBE_SECONDS
from podtruth.judging.health import COLLECTOR
from podtruth.scenario import manifests
from podtruth.scenario.namespaces import Namespace
from podtruth.scenario.pod_patch import patched
from podtruth.scenario.pulse import Answer
from podtruth.scenario.terms import Terms
from podtruth.shipped import shipped

FIRST_ANSWER_SECONDS = 90.0
NAME = "podtruth-canary"


class _Probe(ABC):
    """Prods one controller again and again, and notes when it has reacted."""

    def __init__(self, api: Api, namespace: str, controller: str, kind: str) -> None:
        self.api, self.namespace, self.controller, self.kind = api, namespace, controller, kind
        self._thread: threading.Thread | None = None
        self.answered = threading.Event()
        self._news = threading.Condition()
        self._heard: tuple[Json, bool, float] | None = None
        self._stopped = False
        self._watch = Watch(
            api,
            path_of(kind, namespace),
            on_list=self._listed,
            on_change=self._hear,
            fieldSelector=f"metadata.name={NAME}",
        )

    @abstractmethod
    def prod(self, count: int) -> Json: ...

    @abstractmethod
    def reacted(self, sent: Json, seen: Json, gone: bool) -> bool: ...

    def start(self, answers: Path) -> None:
        """Raises if the cluster refuses this canary."""
        self._watch.start()
        first = time.monotonic(), self.prod(0)
        self._thread = threading.Thread(target=self._run, args=(answers, *first), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        with self._news:
            self._stopped = True
            self._news.notify_all()
        self._watch.stop()
        if self._thread:
            self._thread.join(timeout=2)

    def _run(self, answers: Path, sent: float, written: Json | None) -> None:
        for count in itertools.count(1):
            if written and (answered := self._await(written)):
                with suppress(OSError), answers.open("ab") as file:
                    file.write(msgspec.json.encode(Answer(self.controller, sent, answered)) + b"\n")
                self.answered.set()
            with self._news:
                if self._news.wait_for(
                    lambda: self._stopped, sent + PROBE_SECONDS - time.monotonic()
                ):
                    return
            sent, written = time.monotonic(), None
            with suppress(ApiError):  # a missing answer reads as delay, which it is
                written = self.prod(count)

    def _listed(self, listing: Listing) -> None:
        for raw in listing.items:
            self._hear(raw, False)

    def _hear(self, raw: Json, gone: bool) -> None:
        with self._news:
            self._heard = (raw, gone, time.monotonic())
            self._news.notify_all()

    def _await(self, written: Json) -> float | None:
        def answered() -> float | None:
            heard = self._heard
            return heard[2] if heard and self.reacted(written, heard[0], heard[1]) else None

        with self._news:
            self._news.wait_for(lambda: self._stopped or answered(), timeout=30)
            return answered()


class _WorkloadProbe(_Probe):
    """Changes a harmless spec field, and waits for observedGeneration."""

    def __init__(self, api: Api, ledger: Ledger, namespace: str, kind: str, terms: Terms) -> None:
        super().__init__(api, namespace, kind, kind)
        self._ledger, self._pod_patch = ledger, terms.pod_patch

    def prod(self, count: int) -> Json:
        if count == 0:
            raw = manifests.load(f"{self.kind.lower()}.yaml", shipped("manifests"))
            label = {CANARY_LABEL: "true"}  # which no node has
            template = {"metadata": {"labels": label}, "spec": {"nodeSelector": label}}
            spec = {
                "template": patched(patched(raw["spec"]["template"], self._pod_patch), template)
            }
            raw["spec"] |= spec if self.kind == "DaemonSet" else spec | {"replicas": 0}
            raw["metadata"]["labels"] = label
            path = path_of(self.kind, self.namespace)
            return self._ledger.create(self.api, path, manifests.renamed(raw, NAME))
        change: Json = {"minReadySeconds": count}
        if self.kind == "StatefulSet":  # it has no minReadySeconds before 1.22
            change = {"updateStrategy": {"rollingUpdate": {"partition": count}}}
        elif self.kind == "Deployment":  # its minReadySeconds would be copied to a ReplicaSet
            change = {"revisionHistoryLimit": count + 10}
        return self.api.patch(path_of(self.kind, self.namespace, NAME), {"spec": change})

    def reacted(self, sent: Json, seen: Json, gone: bool) -> bool:
        return bool(seen["status"].get("observedGeneration", 0) >= sent["metadata"]["generation"])


class _CollectorProbe(_Probe):
    """Creates an object whose owner does not exist, and waits for it to go."""

    def __init__(self, api: Api, namespace: str) -> None:
        super().__init__(api, namespace, COLLECTOR, "ConfigMap")
        self._owner = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "name": "absent",
            "uid": str(uuid4()),
        }

    def prod(self, count: int) -> Json:
        body = {"metadata": {"name": NAME, "ownerReferences": [self._owner]}}
        return self.api.create(path_of(self.kind, self.namespace), body)

    def reacted(self, sent: Json, seen: Json, gone: bool) -> bool:
        return gone and seen["metadata"]["uid"] == sent["metadata"]["uid"]


class Canary:
    def __init__(self, api: Api, ledger: Ledger, terms: Terms, answers: Path) -> None:
        self._answers = answers
        name = terms.namespace or f"{NAME}-{secrets.token_hex(3)}"
        self._namespace = None if terms.namespace else Namespace(api, ledger, name)
        kinds = ["StatefulSet", "Deployment", "ReplicaSet"] + ["DaemonSet"] * terms.daemon_sets
        self._probes = [
            *(_WorkloadProbe(api, ledger, name, kind, terms) for kind in kinds),
            _CollectorProbe(api, name),
        ]

    def start(self) -> tuple[str, ...]:
        """Return the controllers that are probed, once each has answered."""
        self._answers.write_bytes(b"")
        if self._namespace:
            self._namespace.create()
        for probe in list(self._probes):
            try:
                probe.start(self._answers)
            except ApiError as error:
                if error.transient:
                    raise
                # A scenario of this kind meets the same refusal, and reports it.
                probe.stop()
                self._probes.remove(probe)
        limit = time.monotonic() + FIRST_ANSWER_SECONDS
        for probe in self._probes:
            if not probe.answered.wait(limit - time.monotonic()):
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
