"""Making a scenario's faults happen, and recording from when until when they did."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from podtruth.errors import PodtruthError
from podtruth.history.records import Abort, Fault, Subject, Wait
from podtruth.providers.faults.calls import Call, is_plural
from podtruth.providers.faults.spec import ON_A_WRITE, FaultSpec
from podtruth.scenario.operator import Operator
from podtruth.scenario.outages import Manager, restart_api
from podtruth.scenario.stage import OwnCluster, Stage
from podtruth.text import one_line

if TYPE_CHECKING:
    from podtruth.providers.faults.proxy import Proxy, Trap

# A fault that a scenario is given strikes after this many of its steps at most.
MAX_STRIKES = {"kill": 3, "restart-api": 2, "pause": 4, "stale": 4}
MAX_WRITE_STRIKES = 8
# No status hangs on these. The last three come with every new namespace.
_CHATTER = ("events", "leases")
_FURNITURE = ("configmaps", "secrets", "serviceaccounts")
_NO_STEPS = ("share", "start", "restart", "pause", "recount", "upgrade")


@dataclass(eq=False)
class _Armed:
    spec: FaultSpec
    operator: Operator | None  # None: the controller manager
    needed: bool = False
    writes: int = 0


class Faults:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._managers: Proxy | None = None
        self._operators: Proxy | None = None
        self._given: FaultSpec | None = None
        self._armed: list[_Armed] = []
        self._threads: list[threading.Thread] = []
        self._strikes = 0
        self._lock = threading.RLock()

    def allow(self, proxy: "Proxy | None", given: FaultSpec | None = None) -> None:
        """The control plane is this scenario's own. A given fault is armed anew at each step."""
        self._stage.own_cluster, self._stage.api.gate = True, threading.RLock()
        self._managers, self._given = proxy, given
        self._stage.given_fault = bool(given)
        if proxy:
            proxy.trap = partial(self._trap, False)
        if given:
            self._stage.before_step = self._rearm

    def kubeconfig(self) -> str | None:
        """For outside processes, if they are to go through a proxy."""
        if not self._managers:
            return None
        stage = self._stage
        self._operators = type(self._managers)(stage.api, Path(stage.cluster.state_dir))
        self._operators.trap = partial(self._trap, True)
        return self._operators.kubeconfig(stage.namespace)

    def add(self, spec: FaultSpec, operator: Operator | None, *, needed: bool) -> None:
        if not self._managers:
            self._stage.ask_for(OwnCluster(proxied=True), "fault")
        self._stage.check_health()
        self._arm(_Armed(spec, operator, needed))

    def finish(self, *, completed: bool) -> None:
        """Let no more strike, and say of those that never did that nothing was learnt."""
        stage = self._stage
        with self._lock:
            unused, self._armed = self._armed, []
        for armed in unused if completed else ():
            what = f"the fault {armed.spec} to strike"
            why = f"{self._victim(armed).subject.name} made {armed.writes} such writes"
            if not armed.spec.write:
                why = f"{self._victim(armed).subject.name} watched no {armed.spec.kind}"
            if armed.needed:
                stage.record(Wait(stage.now(), stage.now(), what, met=False, reason=why))
        if completed and self._given and not self._strikes:
            stage.record(Abort(stage.now(), "skip", f"the fault {self._given} never struck"))
        for thread in self._threads:
            thread.join()

    def close(self) -> None:
        self.finish(completed=False)
        if self._operators:
            self._operators.close()

    def _rearm(self, verb: str, subject: Subject) -> None:
        stage, spec = self._stage, self._given
        assert spec
        spent = self._strikes >= MAX_STRIKES.get(spec.sort, MAX_WRITE_STRIKES)
        too_soon = stage.terms.operator and not stage.operators
        if not (
            spent or too_soon or stage.disturbed or (verb in _NO_STEPS and subject.kind != "Pod")
        ):
            with self._lock:
                self._armed = [armed for armed in self._armed if armed.spec is not spec]
            self._arm(_Armed(spec, stage.operators[-1] if stage.operators else None))

    def _arm(self, armed: _Armed) -> None:
        spec = armed.spec
        if spec.write or (spec.sort == "stale" and not self._proxy(armed).is_watching(spec.kind)):
            with self._lock:
                self._armed.append(armed)
        else:
            self._strike(armed, None)

    def _trap(self, by_operator: bool, call: Call) -> "Trap | None":
        from podtruth.providers.faults.proxy import Trap

        ignored = _CHATTER if by_operator else _CHATTER + _FURNITURE
        if call.namespace != self._stage.namespace or call.plural in ignored:
            return None
        with self._lock:
            for armed in self._armed:
                spec = armed.spec
                armed.writes += (
                    bool(armed.operator) == by_operator
                    and (spec.sort == "stale" or not spec.kind or is_plural(call.plural, spec.kind))
                    and (spec.sort != "conflict" or call.verb in ("update", "patch"))
                )
            if due := next((a for a in self._armed if 0 < a.spec.write <= a.writes), None):
                self._armed.remove(due)
                return Trap(due.spec.sort, partial(self._strike, due, call))
        return None

    def _strike(self, armed: _Armed, call: Call | None) -> None:
        """What must come before the controller's next step is done here, and the rest later."""
        stage, spec, victim = self._stage, armed.spec, self._victim(armed)
        seconds, proxy = spec.seconds or stage.lag.decided(0), self._proxy(armed)
        held = spec.kind * (spec.sort == "stale")
        fault = Fault(stage.now(), stage.now(), spec.sort, victim.subject, held, str(call or ""))
        self._strikes += 1
        if spec.sort in ON_A_WRITE:
            stage.record(fault)
            return
        stage.disturb(fault)
        if spec.sort == "stale":
            proxy.hold(held)
            steps = [partial(time.sleep, seconds), partial(proxy.release, held)]
        elif spec.sort == "restart-api":
            steps = [partial(restart_api, stage, self._managers)]
        else:
            victim.suspend()
            ending = partial(victim.revive if spec.sort == "kill" else victim.resume)
            steps = [partial(time.sleep, seconds * (spec.sort == "pause")), ending]
        self._threads.append(threading.Thread(target=self._run, args=(fault, steps), daemon=True))
        self._threads[-1].start()

    def _run(self, fault: Fault, steps: list[Callable[[], object]]) -> None:
        try:
            for step in steps:
                step()
        except PodtruthError as error:
            self._stage.record(Abort(self._stage.now(), "error", one_line(str(error))))
        finally:
            self._stage.calm(fault)

    def _victim(self, armed: _Armed) -> Operator | Manager:
        return armed.operator or Manager(self._stage)

    def _proxy(self, armed: _Armed) -> "Proxy":
        proxy = self._operators if armed.operator else self._managers
        assert proxy
        return proxy
