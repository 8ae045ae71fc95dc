"""The parent's pytest plugin: gathers verdicts, and writes results and the summary."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
import pytest

from podtruth.check.baseline.comparison import compared
from podtruth.check.reasons import UNFINISHED, Code, Reason
from podtruth.check.result import Results, ScenarioResult, Shard
from podtruth.errors import PodtruthError
from podtruth.report.allure import describe_run
from podtruth.report.terminal import print_summary
from podtruth.results.evidence import publish, salvage
from podtruth.results.repeats import mark_unrepeated
from podtruth.scenario.session.allure import ScenarioLogger
from podtruth.scenario.session.choice import Chosen
from podtruth.scenario.session.runner import result_of
from podtruth.text import counted

if TYPE_CHECKING:
    from podtruth.scenario.session.host import Host


# While scenarios run, results.json is always up to date, and the pages are this far behind at most.
PAGE_SECONDS = 10.0


class Tally:
    def __init__(self, host: "Host", chosen: Chosen) -> None:
        self.host, self._chosen = host, chosen
        self._expected = chosen.scenarios
        self._begun: set[str] = set()
        self._done: dict[str, ScenarioResult] = {}
        self.write_error: PodtruthError | None = None
        self._drawn = 0.0
        self._save()

    @property
    def results(self) -> Results:
        """A scenario without a verdict is inconclusive, so a killed run's file is never green."""
        scenarios = {
            id_: ScenarioResult(id=id_, verdict="inconclusive", reasons=(UNFINISHED,))
            for id_ in self._expected
        }
        settings, (_, selection, shard, elsewhere) = self.host.settings, self._chosen
        left_out = len(self._chosen.scenarios) - len(self._expected)
        stopped = [f"-x or --maxfail stopped it before {counted(left_out, 'scenario')} began"]
        results = Results(
            cluster=self.host.info,
            strict=settings.strict,
            notes=(*self.host.notes, *stopped * bool(left_out)),
            selection=selection,
            shard=Shard(shard[0], shard[1], tuple(elsewhere)) if shard else None,
            scenarios=tuple((scenarios | self._done).values()),
        )
        return compared(results, settings.baseline) if settings.baseline else results

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._begun.add(nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A run that was told to stop at a failure owes no verdict on the rest."""
        if 0 < (session.config.option.maxfail or 0) <= session.testsfailed:
            self._expected = [id_ for id_ in self._expected if id_ in self._begun]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        result = result_of(report)
        if result is None and report.failed and report.nodeid in self._expected:
            if report.nodeid in self._done:
                return
            result = self._salvage(
                report.nodeid, Reason(Code.UNFINISHED, "the worker that ran it died")
            )
            report.podtruth = msgspec.to_builtins(result)  # type: ignore[attr-defined]
        if result:
            self._done[result.id] = result
            self._save(pages=time.monotonic() > self._drawn + PAGE_SECONDS)

    def finish(self, *, verbose: bool) -> None:
        """Settle what never finished, print the summary and release the cluster."""
        try:
            for id_ in self._expected:
                if id_ not in self._done:
                    self._done[id_] = self._salvage(id_, UNFINISHED)
            with suppress(PodtruthError):  # a full disk is reported below
                mark_unrepeated(self.host.folder.path, self._done.values())
            self._save()
            results = self.results
            self.host.wants_logs = any(
                s.verdict in ("fail", "inconclusive") for s in results.scenarios
            )
            host = self.host
            print_summary(
                host.console, results, host.folder.path, verbose=verbose, bugs=host.settings.bugs
            )
        finally:
            self.host.close()

    def _salvage(self, id_: str, reason: Reason) -> ScenarioResult:
        result = ScenarioResult(id=id_, verdict="inconclusive", reasons=(reason,))
        with suppress(PodtruthError):
            result = salvage(self.host.folder.path, id_, reason)
        with suppress(OSError):
            ScenarioLogger(self.host.briefing).write_alone(result)
        return result

    def _save(self, *, pages: bool = True) -> None:
        try:
            if pages:
                self._drawn = time.monotonic()
                publish(self.host.folder, self.results)
                describe_run(self.host.folder, self.host.info)
            else:
                self.host.folder.save(self.results)
            self.write_error = None
        except PodtruthError as error:
            self.write_error = error
