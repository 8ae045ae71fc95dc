"""Running one program as a scenario, in a worker process, and telling what it showed."""

from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

from podtruth.check.case import Case
from podtruth.check.coverage import Judged
from podtruth.check.reasons import Code, Reason
from podtruth.check.result import Verdict
from podtruth.commands.explore.incidents import Incident, incidents
from podtruth.commands.explore.program import Program
from podtruth.errors import PodtruthError
from podtruth.history.records import History
from podtruth.kube.client import ApiError
from podtruth.providers.terms import LackingError
from podtruth.results.evidence import judged
from podtruth.scenario.recording import Recording
from podtruth.scenario.session.own_cluster import own_cluster
from podtruth.scenario.session.settings import Briefing, Settings, Site
from podtruth.scenario.stage import Halt


class Order(NamedTuple):
    briefing: Briefing
    program: Program
    history: Path
    ignore_catalogue: bool
    delete_namespace: bool
    alone: bool = False


class Outcome(NamedTuple):
    program: Program
    history: Path
    verdict: Verdict
    reasons: tuple[Reason, ...] = ()
    incidents: tuple[Incident, ...] = ()
    transitions: frozenset[tuple[object, ...]] = frozenset()
    began: tuple[float, ...] = ()  # when each step did
    log: str = ""
    judged: tuple[Judged, ...] = ()


def needs_own_cluster(settings: Settings) -> bool:
    """Two operators that each serve the whole cluster would act on each other's resources."""
    return bool(settings.faults) or "{namespace}" not in (settings.terms.operator or "{namespace}")


class _Home:
    """A worker keeps a control plane of its own from one program to the next, while it is well."""

    def __init__(self) -> None:
        self._stack, self._site = ExitStack(), cast(Site | None, None)

    def site(self, shared: Briefing) -> Site:
        if not needs_own_cluster(shared.settings) or shared.cluster.provider != "embedded":
            return Site(shared)
        if not self._site or self._site.briefing.cluster.failure():
            self._stack.close()
            self._site = None
            proxied = bool(shared.settings.faults)
            self._site = self._stack.enter_context(own_cluster(shared, proxied=proxied))
        return self._site


_HOME = _Home()


def run_trial(order: Order) -> Outcome:
    try:
        site = _HOME.site(order.briefing)
    except PodtruthError as error:  # which is no reason to stop the other workers
        reason = f"it could not start a control plane of its own: {error}"
        return Outcome(order.program, order.history, "inconclusive", (Reason(Code.ERROR, reason),))
    briefing, source = site.briefing, order.program.source("test_program")
    header = briefing.header(order.history.stem, source=source)
    recording = Recording(
        briefing.cluster, briefing.settings.terms, header, order.history, Path("/")
    )
    try:
        if site.own:
            recording.faults.allow(site.proxy)
        history, began = _record(recording, order.program, order.alone or site.own)
        case, result = judged(history)
        return Outcome(
            order.program,
            order.history,
            result.verdict,
            result.reasons,
            incidents(case, result.findings, order.ignore_catalogue),
            _transitions(case),
            began,
            recording.controller_log(result.findings) if order.alone else "",
            result.judged,
        )
    finally:
        recording.clean_up(objects=True, namespace=order.delete_namespace or site.own)


def _record(
    recording: Recording, program: Program, alone: bool
) -> tuple[History, tuple[float, ...]]:
    variables, began = {"scenario": recording.scenario}, []
    try:
        with suppress(Halt):
            recording.start(alone=alone)
            for step in program.steps:
                began.append(recording.scenario.now())
                exec(str(step), variables)  # our own text: none of it is a user's or a cluster's
    except (PodtruthError, LackingError) as error:
        lacking = isinstance(error, LackingError) or (
            isinstance(error, ApiError) and error.missing_permission
        )
        recording.abort("skip" if lacking else "error", str(error))
    return recording.finish(completed=True), tuple(began)


def _transitions(case: Case) -> frozenset[tuple[object, ...]]:
    """Each way in which a write moved a kind's status: which fields rose, and which fell."""
    found = set[tuple[object, ...]]()
    for owner in case.workloads:
        for (_, _, before), (_, _, after) in pairwise(owner.versions()):
            fields = sorted(before.status.keys() | after.status.keys())
            changes = ((f, after.reported(f) - before.reported(f)) for f in fields)
            found.add((after.kind, *((field, by > 0) for field, by in changes if by)))
    return frozenset(found)
