"""Measures how promptly each controller answers, on pod-less workloads of its own.

One canary serves every scenario, so that it takes little of each controller's request budget.
"""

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
from podtruth.errors import PodtruthError
from podtruth.history.records import PROBE_SECONDS
from podtruth.judging.health import COLLECTOR
from podtruth.scenario import manifests
from podtruth.scenario.namespaces import Namespace
from podtruth.scenario.pulse import Answer
from podtruth.shipped import shipped

FIRST_ANSWER_SECONDS = 90.0
NAME = "podtruth-canary"


class _Probe(ABC):
    """Prods one controller again and again, and notes when it has reacted."""

    def __init__(self, api: Api, namespace: str, controller: str, kind: str) -> None:
        self.api, self.namespace, self.controller, self.kind = api, namespace, controller, kind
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

    def run(self, answers: Path) -> None:
        count = 0
        while not self._stopped:
            sent = time.monotonic()
            with suppress(ApiError, OSError):  # a missing answer reads as delay, which it is
                written = self.prod(count)
                count += 1
                if answered := self._await(written):
                    with answers.open("ab") as file:
                        file.write(
                            msgspec.json.encode(Answer(self.controller, sent, answered)) + b"\n"
                        )
                    self.answered.set()
            with self._news:
                self._news.wait_for(lambda: self._stopped, sent + PROBE_SECONDS - time.monotonic())

    def start(self, answers: Path) -> None:
        self._watch.start()
        threading.Thread(target=self.run, args=(answers,), name="canary", daemon=True).start()

    def stop(self) -> None:
        with self._news:
            self._stopped = True
            self._news.notify_all()
        self._watch.stop()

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

    def prod(self, count: int) -> Json:
        if count == 0:
            raw = manifests.load(f"{self.kind.lower()}.yaml", shipped("manifests"))
            nowhere = {"template": {"spec": {"nodeSelector": {"podtruth.dev/canary": "nowhere"}}}}
            spec = nowhere if self.kind == "DaemonSet" else {"replicas": 0}
            raw = manifests.merged(manifests.renamed(raw, NAME), {"spec": spec})
            return self.api.create(path_of(self.kind, self.namespace), raw)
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
    def __init__(self, api: Api, answers: Path) -> None:
        self._answers = answers
        self._namespace = Namespace(api, f"{NAME}-{secrets.token_hex(3)}")
        name = self._namespace.name
        kinds = ("StatefulSet", "DaemonSet", "Deployment", "ReplicaSet")
        self._probes = [
            *(_WorkloadProbe(api, name, k, k) for k in kinds),
            _CollectorProbe(api, name),
        ]

    def start(self) -> tuple[str, ...]:
        """Return the controllers that are probed, once each has answered."""
        self._answers.touch()
        self._namespace.create()
        for probe in self._probes:
            probe.start(self._answers)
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
        if clean_up:
            with suppress(ApiError):
                self._namespace.delete()
