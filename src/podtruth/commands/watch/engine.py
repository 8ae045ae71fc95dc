"""One watch, from its first list to its verdict."""

import time
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace

from podtruth.check.excerpt import excerpt
from podtruth.check.finding import Finding
from podtruth.check.reasons import UNFINISHED
from podtruth.check.result import Results, ScenarioResult, Verdict
from podtruth.commands.watch.archive import Archive
from podtruth.commands.watch.events import Event, Tell
from podtruth.commands.watch.heartbeat import Heartbeat
from podtruth.commands.watch.live import IN_FLIGHT_SECONDS, Live
from podtruth.errors import PodtruthError
from podtruth.history.file import HistoryWriter, encoded_chunks, read_history
from podtruth.history.records import Closing, Header, History
from podtruth.history.steps import FOREVER
from podtruth.kube.client import Api
from podtruth.model.custom.sources import longest_lag
from podtruth.record.pulse import Pulse
from podtruth.record.reading import start_reading
from podtruth.record.recorder import Recorder
from podtruth.record.secrets import Secrets
from podtruth.record.survey import Survey
from podtruth.report.folder import ResultsFolder, history_path
from podtruth.report.wording import cluster_name, gravest_first
from podtruth.results.evidence import draw, judged, publish
from podtruth.text import duration
from podtruth.waiting import wait_until

ROUND_SECONDS = 0.5
PUBLISH_SECONDS = 5.0
# A longer history is cut down to what the windows hold.
HISTORY_BYTES = 32 << 20
# When its time is up, a watch goes on for at most twice the allowed lag and this.
OVERTIME_SECONDS = 30.0
# After a signal it goes on for no longer than a process is usually given to end.
SIGNAL_OVERTIME_SECONDS = 8.0
_HOW_IT_ENDED = {"replaced": ", by another wrong value", "gone": ", when it was deleted"}


class Watcher:
    def __init__(
        self, api: Api, header: Header, folder: ResultsFolder, results: Results, tell: Tell
    ) -> None:
        self._api, self._header, self._folder, self._tell = api, header, folder, tell
        self._results = results
        self._path = history_path(header.scenario)
        folder.clear()
        self._publish(ScenarioResult(id=header.scenario, verdict="inconclusive"))
        self._recorder = Recorder(api, HistoryWriter(folder.path / self._path, header), Secrets())
        self._survey = Survey(api, self._recorder)
        self._began = datetime.now().astimezone()
        self._live, self._archive = Live(header, self), Archive(folder, header.scenario)
        self._stops, self._closing = 0, False
        self._trouble: str | None = None
        self._news, self._published = False, -FOREVER
        self._history_limit, self._whole = HISTORY_BYTES, True

    def stop(self, *, at_once: bool = True) -> None:
        """Safe in a signal handler. The second time, it does not wait for open doubts."""
        self._stops += at_once or not (self._stops or self._closing)

    def run(self, seconds: float) -> Results:
        recorder, live = self._recorder, self._live
        start_reading(self._recorder)
        pulse = Pulse(recorder, None)
        self._heartbeat = Heartbeat(self._api, recorder, self._header.cluster.version)
        try:
            self._survey.start()
            self._say("watching", recorder.now(), cluster_name(self._results.cluster))
            until = recorder.now() + seconds
            while not self._stops and recorder.now() < until:
                self._rest(min(self._round(), until - recorder.now()), stops=0)
            self._overtime()
            end = recorder.drain()
            self._survey.record()
        finally:
            self._survey.stop()
            self._heartbeat.stop()
            pulse.stop()
        recorder.stop(end)
        live.windows.add(recorder.writer.take())
        live.round(end, everywhere=True)
        result = self._drawn(live.result())
        self._publish(result, finished=True)
        self._say("verdict", end, result.verdict, result=result)
        return self._results

    def opened(self, findings: list[Finding], history: History) -> list[str | None]:
        path = self._archive.save(findings, history)
        for f in findings:
            event = "pitfall" if f.standing.name == "pitfall" else "wrong"
            self._say(event, f.start, f.headline, finding=replace(f, evidence=path))
        self._news = True
        return [path] * len(findings)

    def closed(self, finding: Finding, t: float) -> None:
        seconds = max(t - finding.start, 0)
        finding = replace(finding, seconds=round(seconds, 6))
        topic = finding.field if finding.reported is not None else finding.what
        text = f"{finding.subject}: {topic}, after {duration(seconds)}"
        self._say("recovered", t, text + _HOW_IT_ENDED.get(finding.ending, ""), finding=finding)
        self._news = True

    def _overtime(self) -> None:
        recorder, lag = self._recorder, longest_lag(self._header)
        closing, stops = recorder.now(), min(self._stops, 1)
        self._closing = True
        recorder.writer.append(Closing(closing))
        self._rest(IN_FLIGHT_SECONDS, stops)
        limit = SIGNAL_OVERTIME_SECONDS if stops else lag.decided(OVERTIME_SECONDS)
        pause = self._round(everywhere=True)
        if self._live.undecided:
            self._say(
                "closing",
                closing,
                f"Watching for up to {limit:g} s more, to decide the values that are in doubt.",
            )
        while self._live.undecided and self._stops == stops and not self._trouble:
            if (left := closing + limit - recorder.now()) <= 0:
                return
            self._rest(min(pause, left), stops)
            pause = self._round(everywhere=True)

    def _rest(self, seconds: float, stops: int) -> None:
        wait_until(lambda: self._stops > stops, every=0.05, seconds=max(seconds, 0))

    def _round(self, *, everywhere: bool = False) -> float:
        """Return how long to rest, so that recording comes first."""
        recorder, live, start = self._recorder, self._live, time.monotonic()
        if error := recorder.writer.error:
            raise PodtruthError(f"Cannot write the history: {error.strerror}. Free some space.")
        trouble = self._heartbeat.trouble or recorder.trouble
        if bool(trouble) != bool(self._trouble):
            self._say(
                "blind" if trouble else "back",
                recorder.now(),
                trouble or "The API server answers again.",
            )
        self._trouble, now = trouble, recorder.now()
        self._survey.record()
        live.windows.add(recorder.writer.take())
        if not trouble:
            live.round(now - IN_FLIGHT_SECONDS * everywhere, everywhere=everywhere)
        if recorder.writer.size > self._history_limit:
            recorder.writer.begin_again(live.windows.everything())
            self._history_limit = max(HISTORY_BYTES, 2 * recorder.writer.size)
            self._whole = False
        if self._news and now > self._published + PUBLISH_SECONDS:
            self._news, self._published = False, now
            self._publish(live.result())
        return max(ROUND_SECONDS, 3 * (time.monotonic() - start))

    def _drawn(self, result: ScenarioResult) -> ScenarioResult:
        """The page and the bundle show the whole history or, once that was cut, the worst of it."""
        folder, path = self._folder, self._folder.path / self._path
        saved = next((f.evidence for f in gravest_first(result) if f.evidence), None)
        whole = read_history(folder.path / saved if saved and not self._whole else path)
        case, shown = judged(whole)
        history = excerpt(whole, case, shown.findings) if shown.findings else whole
        if history is not whole:
            case, shown = judged(history)
        if history is not whole or (saved and not self._whole):
            path.rename(path.with_name("whole-history.jsonl" if self._whole else "recent.jsonl"))
            folder.write(self._path, encoded_chunks(history))
        drawn = draw(folder.path, history, case, shown)
        warnings = [
            "the space for evidence ran out, so later findings have none"
        ] * self._archive.full
        cut = ["the verdict covers the whole watch, and the timeline shows only a part of it"] * (
            not self._whole
        )
        return replace(
            result,
            history=self._path,
            timeline=drawn.timeline,
            bundle=drawn.bundle,
            warnings=(*result.warnings, *warnings),
            notes=(*result.notes, *cut),
        )

    def _publish(self, result: ScenarioResult, *, finished: bool = False) -> None:
        """A watch that is killed leaves what it had found, and is never green."""
        if not finished:
            verdict: Verdict = "fail" if result.verdict == "fail" else "inconclusive"
            result = replace(result, verdict=verdict, reasons=(UNFINISHED,))
        self._results = replace(self._results, scenarios=(result,))
        publish(self._folder, self._results)

    def _say(self, event: Any, t: float, message: str, **more: Any) -> None:
        moment = self._began + timedelta(seconds=t)
        self._tell(Event(event=event, time=moment, message=message, **more))
