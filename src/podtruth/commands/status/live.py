"""Looking at a cluster, for no longer than it takes to be sure. It only gets, lists and watches."""

import os
import time
from pathlib import Path

from msgspec.structs import replace

from podtruth.commands.status.answer import TOO_SOON, Look, Report
from podtruth.commands.status.choice import SHOWN, Choice
from podtruth.commands.status.privacy import redacted
from podtruth.commands.watch.window import Windows
from podtruth.errors import UsageError
from podtruth.history.file import HistoryWriter
from podtruth.history.records import Header, History
from podtruth.kube.client import Api
from podtruth.model.custom.sources import longest_lag
from podtruth.record.reading import start_reading
from podtruth.record.recorder import Recorder
from podtruth.record.secrets import Secrets
from podtruth.record.survey import Survey

ROUND_SECONDS = 0.3
# Beyond the allowed lag, for what a controller is known to need, such as a Job's batching.
GRACE_SECONDS = 2.0
# A backlog shows once a few objects have been seen to wait in it, for a second or two each.
SURVEY_SECONDS = 4.0
_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


class Inquiry:
    def __init__(self, api: Api, header: Header, choice: Choice) -> None:
        self._api, self._header, self._choice = api, header, choice
        writer = HistoryWriter(Path(os.devnull), header)
        self._recorder = Recorder(api, writer, Secrets(), verbatim=True)
        self._survey = Survey(api, self._recorder)
        self._windows = Windows(header)
        self._cost = 0.0

    def run(self, wait: float | None) -> Report:
        recorder = self._recorder
        try:
            self._start()
            look, timed_out = self._look(), False
            if wait is not None:
                look, timed_out = self._await(look, wait)
            elif self._choice.name and not look.answers(TOO_SOON):
                raise UsageError(f"There is no {self._choice}. Check the name, and -n.")
            look = self._decide(look)
            while wait is not None and not timed_out and not self._is_over(look):
                look, timed_out = self._await(look, wait)  # it came undone while we looked
                look = self._decide(look)
        finally:
            self._survey.stop()
            recorder.stop()
        answers = look.answers(TOO_SOON)
        if trouble := recorder.trouble:
            answers = tuple(
                replace(one, state="unknown", cause=trouble, reason="unknown", advice=None)
                for one in answers
            )
        everything = History(self._header, self._windows.everything())
        answers = redacted(answers, recorder.secrets, everything)
        notes = [] if answers else [f"There is no {self._choice}."]
        return Report(workloads=answers, notes=tuple(notes), timed_out=timed_out)

    def _start(self) -> None:
        start_reading(self._recorder)
        if not self._choice.built_in:
            self._follow_custom()

    def _follow_custom(self) -> None:
        """Its pods lead to a custom kind, but it may have none yet."""
        word = self._choice.kind.lower().partition(".")[0]
        listing = self._api.find(_CRDS, absent=(403, 404))
        for crd in listing["items"] if listing else ():
            names, key = (
                crd["spec"]["names"],
                f"{crd['spec']['names']['kind']}.{crd['spec']['group']}",
            )
            if word in (names["plural"], *(names.get("shortNames") or ())) or self._choice.is_kind(
                key
            ):
                self._choice = self._choice._replace(kind=key)
                self._recorder.customs.follow(key)
                return
        if listing:
            raise UsageError(
                f"{self._choice.kind[:80]!r} is no kind of workload. Give one of "
                f"{', '.join(SHOWN)} or a custom kind, as in deployment/web."
            )

    def _look(self) -> Look:
        began, windows = time.monotonic(), self._windows
        self._survey.record()
        now = self._recorder.now()
        windows.add(self._recorder.writer.take())
        for namespace, since in list(windows.since.items()):
            if now - since > 2 * windows.span:
                windows.collapse(namespace, now - windows.span)
        windows.collapse_shared(now)
        look = Look(History(self._header, windows.everything()), now, self._choice)
        self._cost = time.monotonic() - began
        return look

    def _again(self) -> Look:
        time.sleep(max(ROUND_SECONDS, self._cost))  # so that recording comes first
        return self._look()

    def _is_over(self, look: Look) -> bool:
        """A Job that has failed will never be complete."""
        standings = look.assessments.values()
        failed = any(s.cause and s.cause.sort == "failed" for s in standings)
        complete = bool(standings) and all(s.state == "complete" for s in standings)
        return failed or (complete and not self._recorder.trouble)

    def _await(self, look: Look, until: float) -> tuple[Look, bool]:
        while True:
            if self._is_over(look):
                self._recorder.drain()  # no gate opens on a watch that has fallen behind
                if self._is_over(look := self._look()):
                    return look, False
            if self._recorder.now() >= until:
                return look, True
            self._survey.start()
            look = self._again()

    def _decide(self, look: Look) -> Look:
        """Follow what is suspected now. What only begins later is a rollout's ordinary lag."""

        def questions(one: Look) -> set[tuple[object, ...]]:
            open_ = (f for f in one.suspected if not (f.rule == "progress" and f.bug))
            return {(f.uid, f.rule, f.field) for f in open_}

        asked = questions(look)
        if asked or look.found:
            self._survey.start()  # only now, so that a quiet namespace costs the cluster nothing
        limit = longest_lag(self._header).step_due(look.now) + GRACE_SECONDS
        while asked and look.now < limit:
            asked &= questions(look := self._again())
        surveying = self._survey.ready
        while surveying is not None and look.now < surveying + SURVEY_SECONDS:
            if all(finding.standing.name != "new" for finding in look.found):
                break
            look = self._again()
        return look
