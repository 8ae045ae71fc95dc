"""The parent's pytest plugin: gathers verdicts, and writes results and the summary."""

from contextlib import suppress

import msgspec
import pytest
from msgspec.structs import replace

from podtruth.errors import PodtruthError
from podtruth.history.file import read_history
from podtruth.judging.result import Results, ScenarioResult
from podtruth.judging.verdict import judge
from podtruth.report.folder import history_path
from podtruth.report.terminal import print_summary
from podtruth.session.host import Host
from podtruth.session.runner import result_of


class Tally:
    def __init__(self, host: Host, scenarios: list[str]) -> None:
        self.host = host
        self._expected = scenarios
        self._done: dict[str, ScenarioResult] = {}
        self.write_error: PodtruthError | None = None
        self._save()

    @property
    def results(self) -> Results:
        """A scenario without a verdict is inconclusive, so a killed run's file is never green."""
        unfinished = ("the run ended before this scenario did",)
        scenarios = {
            id_: ScenarioResult(id=id_, verdict="inconclusive", reasons=unfinished)
            for id_ in self._expected
        }
        return Results(cluster=self.host.info, scenarios=tuple((scenarios | self._done).values()))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        result = result_of(report)
        if result is None and report.failed and report.nodeid in self._expected:
            if report.nodeid in self._done:
                return
            result = self._salvage(report.nodeid, "the worker that ran it died")
            report.podtruth = msgspec.to_builtins(result)  # type: ignore[attr-defined]
        if result:
            self._done[result.id] = result
            self._save()

    def finish(self) -> None:
        """Settle what never finished, print the summary and release the cluster."""
        try:
            for id_ in self._expected:
                if id_ not in self._done:
                    self._done[id_] = self._salvage(id_, "the run ended before this scenario did")
            self._save()
            results = self.results
            self.host.wants_logs = any(
                s.verdict in ("fail", "inconclusive") for s in results.scenarios
            )
            print_summary(self.host.console, results, self.host.folder.path)
        finally:
            self.host.close()

    def _salvage(self, id_: str, reason: str) -> ScenarioResult:
        relative = history_path(id_)
        with suppress(PodtruthError):
            result = judge(read_history(self.host.folder.path / relative))
            reasons = (reason, *result.reasons) if result.reasons else ()
            return replace(result, history=relative, reasons=reasons)
        return ScenarioResult(id=id_, verdict="inconclusive", reasons=(reason,))

    def _save(self) -> None:
        try:
            self.host.folder.save(self.results)
            self.write_error = None
        except PodtruthError as error:
            self.write_error = error
