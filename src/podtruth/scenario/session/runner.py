"""The pytest plugin of a process that runs scenarios: a worker, or pytest without xdist."""

import inspect
import os
import signal
import threading
import time
import traceback
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pytest
from _pytest.runner import runtestprotocol
from msgspec.structs import replace

from podtruth.check.known.catalogue import catalogue
from podtruth.check.known.search import issue_address
from podtruth.check.reasons import Code, Reason
from podtruth.check.result import Attempt, ScenarioResult
from podtruth.check.rules import RULES
from podtruth.endings import on_ending
from podtruth.errors import PodtruthError, UsageError
from podtruth.features import enabled
from podtruth.history.records import Header
from podtruth.kube.client import ApiError
from podtruth.providers.faults.spec import FaultSpec
from podtruth.providers.terms import LackingError
from podtruth.report.folder import history_path
from podtruth.report.wording import verdict_text
from podtruth.results.evidence import draw, judged
from podtruth.results.operator_log import keep_log
from podtruth.scenario.recording import Recording
from podtruth.scenario.session.allure import ScenarioLogger
from podtruth.scenario.session.choice import is_shipped
from podtruth.scenario.session.fixtures import uses
from podtruth.scenario.session.outcomes import as_marked, explain, is_mistake
from podtruth.scenario.session.settings import Briefing, Site
from podtruth.scenario.session.turns import last_turn, turn
from podtruth.scenario.sources import OwnTest
from podtruth.scenario.stage import Halt, OwnCluster
from podtruth.scenario.verbs import Scenario
from podtruth.text import one_line
from podtruth.versions import Version

_ATTEMPTS = pytest.StashKey[list[Attempt]]()
_RECORDING = pytest.StashKey[Recording]()
_WANTED = pytest.StashKey[OwnCluster]()  # what a verb asked for, when the scenario last started
_RESULT = pytest.StashKey[ScenarioResult]()


class InconclusiveError(Exception):
    """The run could not tell. It is never green, and it accuses nobody."""


def result_of(report: pytest.TestReport) -> ScenarioResult | None:
    raw = getattr(report, "podtruth", None)
    return msgspec.convert(raw, ScenarioResult) if raw else None


class Runner:
    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self.allure = ScenarioLogger(briefing)

    def run(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        """pytest's own protocol, but a scenario may run again.

        It does if it was inconclusive, which is a retry. It also does if a verb found that it needs
        a control plane of its own, and then nothing is kept of the first start.
        """
        hooks, debugging = item.ihook, item.config.getoption("usepdb", False)
        retries = 0 if debugging else self.briefing.settings.retries
        hooks.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        attempts = item.stash[_ATTEMPTS] = []
        while True:
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
            if wanted := _wanted(item):
                item.stash[_WANTED] = wanted
                del item.stash[_RECORDING]
                Path(self.briefing.out, history_path(item.nodeid)).unlink(missing_ok=True)
                continue
            result = item.stash.get(_RESULT, None)
            if not result or len(attempts) == retries or not self._worth_another_run(result):
                break
            attempts.append(self._set_aside(result, len(attempts) + 1))
            del item.stash[_RESULT], item.stash[_RECORDING]
        for report in reports:
            hooks.pytest_runtest_logreport(report=report)
        hooks.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    def _worth_another_run(self, result: ScenarioResult) -> bool:
        recorded = result.history and result.verdict == "inconclusive" and not result.is_mistaken
        # No second run brings a definition that is missing.
        undefined = {r.code for r in result.reasons} - {Code.SKIPPED} == {Code.STATUS_NOT_JUDGED}
        return bool(recorded) and not undefined and not self.briefing.cluster.failure()

    def _set_aside(self, result: ScenarioResult, number: int) -> Attempt:
        out, history = Path(self.briefing.out), history_path(result.id)
        kept = history.replace("/history.", f"/attempt-{number}.")
        if result.bundle:
            (out / result.bundle).unlink(missing_ok=True)
        log = result.log
        try:
            (out / history).rename(out / kept)
            if log and not Path(log).is_absolute():  # a private one has a name of its own
                log = kept.replace(".jsonl", ".log")
                (out / str(result.log)).rename(out / log)
        except OSError:  # a full disk is reported by the run itself
            return Attempt(None, result.reasons)
        return Attempt(kept, result.reasons, log)

    def _own_cluster(self, item: pytest.Item, fault: FaultSpec | None) -> OwnCluster | None:
        if self.briefing.cluster.provider != "embedded":
            if fault:
                raise LackingError("faults need the embedded provider")
            return None
        if fault:
            return OwnCluster(proxied=True)
        if _WANTED in item.stash:
            return item.stash[_WANTED]
        if mark := item.get_closest_marker("own_cluster"):
            return OwnCluster(proxied=mark.kwargs.get("faults", True))
        return OwnCluster(proxied=False) if self.briefing.settings.own_clusters else None

    @contextmanager
    def _site(self, item: pytest.Item, fault: FaultSpec | None) -> Iterator[tuple[Site, bool]]:
        """Its turn on the run's cluster, or a control plane of its own; and whether it is alone."""
        briefing, folder = self.briefing, Path(self.briefing.cluster.state_dir)
        again = bool(item.stash.get(_ATTEMPTS, ()))
        if own := self._own_cluster(item, fault):
            from podtruth.scenario.session.own_cluster import (  # with the providers
                own_cluster,
                seat,
            )

            with (
                turn(folder, alone=again),
                seat(folder),
                own_cluster(briefing, proxied=own.proxied) as site,
            ):
                yield site, True
            return
        last = bool(item.get_closest_marker("alone"))  # the plugin puts these after the others
        alone = last or again or bool(briefing.settings.terms.namespace) or self._may_crash(item)
        with last_turn(folder) if last else turn(folder, alone=alone):
            yield Site(briefing), alone

    @contextmanager
    def scenario(self, item: pytest.Item, fault: FaultSpec | None = None) -> Iterator[Scenario]:
        self._skip_if_lacking(item)
        with self._site(item, fault) as (site, alone):
            briefing = site.briefing
            path = Path(briefing.out) / history_path(item.nodeid)
            header = self._header(item, briefing, expecting=not fault)
            recording = Recording(
                briefing.cluster, briefing.settings.terms, header, path, item.path.parent
            )
            item.stash[_RECORDING] = recording
            try:
                if site.own:
                    recording.faults.allow(site.proxy, fault)
                recording.start(alone=alone)
                if uses(item, "cluster"):  # which hands out the keys just as well
                    _ = recording.scenario.kubeconfig
                yield recording.scenario
            except Halt as halt:
                self._conclude(item, halt)
                raise PodtruthError("the controller manager crashed") from halt
            except PodtruthError as error:
                self._conclude(item, error)
                raise
            finally:
                result = item.stash.get(_RESULT, None)
                kept = briefing.settings.cluster.keep
                lasting = kept or briefing.cluster.lasting
                # A kept cluster is for looking at findings. Deleting a namespace costs the
                # control plane a hundred requests, so one that goes with the cluster is left.
                remove = not (site.own or (kept and result and result.findings))
                recording.clean_up(objects=remove, namespace=remove and lasting)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        """Judge here, also when the body raised, so that a violation is no teardown error."""
        if _RECORDING not in item.stash:
            return (yield)
        error: BaseException | None = None
        try:
            yield
        except (Exception, Halt, pytest.fail.Exception, pytest.skip.Exception) as raised:
            error = raised
        if _wanted(item):
            return None  # it starts again, and this report is dropped
        result = self._conclude(item, error)
        text, red = verdict_text(result, self.briefing.info), self.briefing.is_red(result)
        own = isinstance(error, Exception | pytest.fail.Exception)
        if (
            error
            and own
            and (result.is_mistaken or (red and item.config.getoption("usepdb", False)))
        ):
            raise error  # with its own traceback, which is where --pdb stops
        if result.verdict == "inconclusive":
            raise InconclusiveError(text) from error
        if result.verdict == "skipped":
            pytest.skip(text)
        if red:
            raise AssertionError(text or "It behaves otherwise than in the baseline.") from error
        if result.verdict != "pass":
            links = (f.standing.link or "in the baseline" for f in result.findings)
            pytest.xfail(result.xfail or ", ".join(dict.fromkeys(links)))
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if _wanted(item):
            return report
        error = call.excinfo.value if call.excinfo else None
        if call.when == "setup" and error and uses(item, "scenario"):
            self._conclude(item, error)
        elif call.when != "call":
            return report
        if result := item.stash.get(_RESULT, None):
            result = item.stash[_RESULT] = self.allure.pending = as_marked(result, report, error)
            report.podtruth = msgspec.to_builtins(result)  # type: ignore[attr-defined]
            cause = error.__cause__ if error and _is_ours(error) else error
            # A traceback helps only with a mistake in the scenario's own code.
            if (
                report.failed
                and error
                and (cause is None or isinstance(cause, PodtruthError | Halt))
            ):
                report.longrepr = verdict_text(result, self.briefing.info) or str(error)
        return report

    def _conclude(self, item: pytest.Item, error: BaseException | None) -> ScenarioResult:
        if result := item.stash.get(_RESULT, None):
            return result
        if isinstance(error, ApiError) and error.missing_permission:
            error = LackingError(f"the account may not {error.missing_permission}")
        recording = item.stash.get(_RECORDING, None)
        expected = isinstance(error, pytest.xfail.Exception)  # with no recording: xfail(run=False)
        skipped = isinstance(error, pytest.skip.Exception | LackingError) or (
            expected and not recording
        )
        reason, mistaken = explain(item, error) if error else "", is_mistake(item, error)
        if recording is None:
            code = Code.SKIPPED if skipped else Code.MISTAKE if mistaken else Code.ERROR
            result = ScenarioResult(
                id=item.nodeid,
                verdict="skipped" if skipped else "inconclusive",
                reasons=(Reason(code, one_line(reason)),),
            )
        else:
            if isinstance(error, AssertionError | pytest.fail.Exception):
                recording.abort("assertion", reason)
            elif error and not isinstance(error, Halt):
                recording.abort("skip" if skipped else "mistake" if mistaken else "error", reason)
            own = OwnTest(item.path, getattr(item, "fixturenames", ()))
            history = recording.finish(
                completed=error is None, own=None if is_shipped(item.path) else own
            )
            case, result = judged(history)
            result = replace(result, attempts=tuple(item.stash.get(_ATTEMPTS, ())))
            log = recording.controller_log(result.findings)
            out = Path(self.briefing.out)
            try:
                if said := recording.operator_log():
                    result = replace(result, log=keep_log(out, history.header, said))
            except PodtruthError as unwritten:
                result = replace(result, warnings=(*result.warnings, str(unwritten)))
            try:
                result = draw(out, history, case, result, log)
            except PodtruthError as unwritten:
                result = replace(result, warnings=(*result.warnings, str(unwritten)))
        if expected and result.verdict == "fail":
            why = recording.secrets.redact(str(error)) if recording else str(error)
            result = replace(result, xfail=one_line(why) or "xfail")
        item.stash[_RESULT] = self.allure.pending = result
        return result

    def _header(self, item: pytest.Item, briefing: Briefing, *, expecting: bool) -> Header:
        """Under a fault that it was not written for, nobody expects it to show its bugs."""
        own = [entry["id"] for entry in self.briefing.settings.known]
        docstring = inspect.getdoc(getattr(item, "function", None)) or ""
        bugs = _marked(item, "reproduces", [bug.id for bug in catalogue()] + own)
        asked_first = sorted(bugs, key=lambda bug: bug not in briefing.settings.bugs)
        return briefing.header(
            item.nodeid,
            cell=item.nodeid.startswith("suites/test_grid.py::"),
            promise=" ".join(docstring.split("\n\n")[0].split()),
            extra_rules=_marked(item, "extra_rules", list(RULES)),
            reproduces=tuple(asked_first) * expecting,
            issue=_issue_of(item),
        )

    def _skip_if_lacking(self, item: pytest.Item) -> None:
        running, gates = self.briefing.info.controllers, self.briefing.info.feature_gates
        for mark in item.iter_markers("min_kubernetes"):
            needed, feature = mark.args
            if running < Version.parse(needed):
                pytest.skip(f"{feature} needs Kubernetes {needed}, and this is {running}")
        for gate in (name for mark in item.iter_markers("needs_feature") for name in mark.args):
            if not enabled(gate, running, gates):
                pytest.skip(f"the feature gate {gate} is off, or not yet in {running}")

    def _may_crash(self, item: pytest.Item) -> bool:
        """One that is known to crash this version's controllers must not spoil the others."""
        asked = {name for mark in item.iter_markers("reproduces") for name in mark.args}
        return any(
            symptom.rule == "crash"
            for bug in catalogue()
            if bug.id in asked and bug.affects(self.briefing.info.controllers)
            for symptom in bug.symptoms
        )


def end_with_parent() -> None:
    """Make this worker exit if pytest's parent process is killed; xdist takes 15 s to notice."""
    parent = os.getppid()
    if threading.current_thread() is threading.main_thread():
        on_ending(signal.default_int_handler)  # a terminal that hangs up tells its whole group

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()


def _wanted(item: pytest.Item) -> OwnCluster | None:
    """A verb in a fixture's teardown comes too late: by then the scenario has its verdict."""
    recording = item.stash.get(_RECORDING, None)
    return recording.wanted if recording and _RESULT not in item.stash else None


def _is_ours(error: BaseException) -> bool:
    """It was raised here, to give pytest the verdict."""
    return traceback.extract_tb(error.__traceback__)[-1].filename == __file__


def _issue_of(item: pytest.Item) -> str:
    if not (mark := item.get_closest_marker("issue")):
        return ""
    return issue_address(" ".join(map(str, mark.args)), "@pytest.mark.issue")


def _marked(item: pytest.Item, marker: str, allowed: list[str]) -> tuple[str, ...]:
    names = tuple(name for mark in item.iter_markers(marker) for name in mark.args)
    if unknown := [name for name in names if name not in allowed]:
        raise UsageError(f"@pytest.mark.{marker} takes {', '.join(allowed)}; not {unknown[0]!r}.")
    return names
