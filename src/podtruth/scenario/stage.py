"""What every verb stands on: the API, the recorder, and waiting with a record of the outcome."""

import secrets
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from msgspec.structs import replace
from tenacity import Retrying, retry_if_not_result, wait_fixed

from podtruth.check.patience import decided_at
from podtruth.check.rules.progress.waits import Holdup
from podtruth.errors import PodtruthError
from podtruth.history.objects import Object
from podtruth.history.records import Action, Crash, Fault, Record, Subject, Wait
from podtruth.history.replay import Replay
from podtruth.history.selectors import Json
from podtruth.kube.client import Api
from podtruth.kube.kubeconfig import as_kubeconfig, load
from podtruth.kube.manifest.editing import key_in
from podtruth.kube.manifest.left_out import LeftOut
from podtruth.kube.resources import RESOURCES, Resource
from podtruth.model.lag import Lag
from podtruth.providers.interface import Cluster
from podtruth.providers.ledger import Ledger
from podtruth.providers.restarts import restarts
from podtruth.providers.state import write_private
from podtruth.providers.terms import LackingError, Terms
from podtruth.record.recorder import Recorder
from podtruth.scenario.state import State
from podtruth.scenario.steering import KubeletSteering, SimulatedSteering, Steering

if TYPE_CHECKING:
    from podtruth.scenario.operator import Operator

RECHECK_SECONDS = 0.1
# Working out what is in the way replays the history, and most waits are over before this.
HOLDUP_SECONDS = 0.5
# The last write of a scenario may set off steps that no rule can foresee.
SETTLE_SECONDS = 0.5
# A namespace that never goes quiet must not hold a scenario for ever.
MAX_HOLD_SECONDS = 600.0


class Halt(BaseException):
    """Ends a scenario's body. The reason is in the history, and no `except Exception` hides it."""


class OwnCluster(NamedTuple):
    """A control plane for one scenario alone."""

    proxied: bool  # for faults


class Stage:
    def __init__(self, cluster: Cluster, terms: Terms, api: Api, recorder: Recorder) -> None:
        self.cluster, self.terms, self.api, self.recorder = cluster, terms, api, recorder
        self.steering: Steering = (
            KubeletSteering(api) if cluster.nodes == "real" else SimulatedSteering(api)
        )
        self.ledger = Ledger(cluster.state_dir)
        self.header = recorder.writer.history.header
        self.lag = Lag.allowed_in(self.header)
        self.namespace = self.header.namespace
        self.now = recorder.now
        self.alone = False
        self.earlier_restarts = len(restarts(cluster))
        self.crashed_at: float | None = None
        self.token = secrets.token_hex(4)
        self.created: dict[Subject, str] = {}  # and where
        self.applied: dict[tuple[str, str], Json] = {}  # the last manifest of each kind and name
        self.manifests: dict[str, Path] = {}  # the files that it read, by the names that it gave
        self.left_out = LeftOut(recorder.secrets.learn)
        self.at_the_end = ExitStack()
        self.operators: list[Operator] = []
        self.own_cluster = self.given_fault = False
        self.wanted: OwnCluster | None = None
        self.before_step: Callable[[str, Subject], None] = lambda *_: None
        self.disturbed: list[Fault] = []  # the faults that are under way
        self._calmed = 0.0
        self._parents: dict[str, str] = {}

    def record(self, record: Record) -> None:
        self.recorder.writer.append(record)

    def act(self, verb: str, subject: Subject, **detail: object) -> None:
        self.check_health()
        self.before_step(verb, subject)
        self.record(Action(self.now(), verb, subject, detail))

    def share(self) -> None:
        """From now on, a program whose steps are not recorded may write in the namespace."""
        self.record(Action(self.now(), "share", Subject("Namespace", self.namespace)))

    def kubeconfig(self) -> str:
        """It holds the one context, so that a program cannot stray to another cluster."""
        content = as_kubeconfig(load(self.cluster.kubeconfig, self.cluster.context), self.namespace)
        return str(write_private(Path(self.cluster.state_dir, f"{self.token}.kubeconfig"), content))

    def disturb(self, fault: Fault) -> None:
        self.disturbed.append(fault)

    def calm(self, fault: Fault) -> None:
        self._calmed = self.now()
        self.record(replace(fault, t=self._calmed))
        self.disturbed.remove(fault)

    def calm_since(self) -> float:
        """No wait runs out on a controller while a fault holds it up."""
        return self.now() if self.disturbed else self._calmed

    def ask_for(self, wanted: OwnCluster, verb: str) -> NoReturn:
        """End the scenario's body, so that its runner starts it again on such a control plane.

        The runner goes by `wanted`, so it makes no difference if the body catches the error.
        """
        if self.cluster.provider != "embedded":
            raise LackingError(f"{verb}() needs the embedded provider")
        self.wanted = wanted
        raise PodtruthError(f"{verb}() needs a control plane of its own")

    def must_read(self, *kinds: str) -> None:
        for kind in kinds:
            if kind in self.recorder.unreadable:
                raise LackingError(f"the account may not list {RESOURCES[kind].plural}")

    def create(self, raw: Json, resource: Resource | None = None) -> Json:
        self.recorder.secrets.learn(raw)  # before a refusal can quote it
        resource = resource or RESOURCES[raw["kind"]]
        stored = self.ledger.create(self.api, resource.path(self.namespace), raw)
        subject = self.wrote(stored)
        self.created[subject] = resource.path(self.namespace, subject.name)
        return stored

    def wrote(self, raw: Json) -> Subject:
        self.recorder.wrote(key_in(raw), raw)
        return Subject(key_in(raw), raw["metadata"]["name"], raw["metadata"]["uid"])

    def path(self, key: str, name: str) -> str:
        entry = self.recorder.customs.followed.get(key)
        resource = entry.found.resource if entry and entry.found else RESOURCES[key]
        return resource.path(self.namespace, name)

    def state(self) -> State:
        return State(self.now(), self.recorder.current(Object), self._parents)

    def replay(self) -> Replay:
        return Replay(self.recorder.writer.snapshot(), end=self.now()).as_upgraded()

    def check_health(self) -> None:
        if error := self.recorder.writer.error:
            raise PodtruthError(
                f"cannot write the history: {error.strerror}; free some space or use another --out"
            )
        if failure := self.cluster.failure():
            raise PodtruthError(failure.splitlines()[0])
        for failure in filter(None, (operator.failure() for operator in self.operators)):
            if not any(fault.outage for fault in list(self.disturbed)):
                raise PodtruthError(failure)
        for restart in restarts(self.cluster)[self.earlier_restarts :]:
            if restart.trace:
                if self.crashed_at is None:
                    self.crashed_at = round(restart.t - self.recorder.origin, 6)
                    trace = self.recorder.secrets.redact(restart.trace)
                    self.record(Crash(self.crashed_at, self.alone, trace))
                raise Halt

    def watch(self, done: Callable[[], object], give_up: Callable[[], bool]) -> bool:
        """Look again at each change until done, or until it is time to give up."""

        def look() -> object:
            self.recorder.changed.clear()
            self.check_health()
            return done()

        def sleep(seconds: float) -> None:
            self.recorder.changed.wait(seconds)

        return bool(
            Retrying(
                retry=retry_if_not_result(bool),
                wait=wait_fixed(RECHECK_SECONDS),
                sleep=sleep,
                stop=lambda _: give_up(),
                retry_error_callback=lambda _: False,
            )(look)
        )

    def watch_until(self, moment: float, done: Callable[[], object] = lambda: False) -> bool:
        return self.watch(done, lambda: self.now() >= moment)

    def settle(self, at_least: float = SETTLE_SECONDS) -> None:
        """Watch without writing until nothing in the history is undecided."""
        limit, moment = self.now() + MAX_HOLD_SECONDS, self.now() + at_least
        while True:
            self.watch_until(min(moment, self.now() + SETTLE_SECONDS))
            moment = self.calm_since() + SETTLE_SECONDS
            if not self.disturbed:
                moment = max(moment, decided_at(self.recorder.writer.snapshot(), self.now()))
            if self.now() >= moment:
                return
            if self.now() > limit:
                raise PodtruthError(f"still undecided {MAX_HOLD_SECONDS:.0f} s after the last step")

    def wait(
        self,
        done: Callable[[], object],
        what: str,
        subject: Subject | None = None,
        holdup: Callable[[], Holdup] = Holdup,
        pods: dict[str, int] | None = None,
        gated: bool = False,
    ) -> None:
        """Wait for a trigger for as long as things move. Halt the scenario if they stop short."""
        since = moved = asked = self.now()
        last = Holdup()

        def stuck() -> bool:
            nonlocal moved, last, asked
            if self.now() < asked + HOLDUP_SECONDS:
                return False
            asked = self.now()
            previous, last = last, holdup()
            moved = max(moved, last.moved if last.controller == previous.controller else self.now())
            moved = min(max(moved, self.calm_since()), self.now())
            prompt = last.controller or last.final
            due = self.lag.step_due(moved) if prompt else moved + self.steering.patience
            endless = (
                bool(self.operators)
                and self.now() - max(since, self.calm_since()) > 4 * self.steering.patience
            )
            return endless or self.now() > due + last.backoff

        met = self.watch(done, stuck)
        reason = "" if met else last.reason
        self.record(Wait(self.now(), since, what, met, subject, pods or {}, gated, reason=reason))
        if not met:
            raise Halt
