"""Looking at a cluster, for no longer than it takes to be sure. It only gets, lists and watches."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from podtruth.check.state import Assessment
from podtruth.commands.status.answer import TOO_SOON, Answer, Look, Report, absent, bare_answer
from podtruth.commands.status.choice import SHOWN, Choice, Target
from podtruth.commands.status.departures import Departures
from podtruth.commands.status.notes import notes_on
from podtruth.commands.status.privacy import redacted
from podtruth.commands.status.removed import RemovedJobs, read_endings
from podtruth.commands.status.unserved import CustomKind, Scan, Scanner, custom_kinds
from podtruth.commands.watch.window import Windows
from podtruth.errors import UsageError
from podtruth.history.file import HistoryWriter
from podtruth.history.records import Header, History
from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of
from podtruth.model.controller import Hold
from podtruth.model.custom.sources import longest_lag
from podtruth.record.reading import start_reading
from podtruth.record.recorder import Recorder
from podtruth.record.secrets import Secrets
from podtruth.record.survey import Survey
from podtruth.text import plural

ROUND_SECONDS = 0.3
# Beyond the allowed lag, for what a controller is known to need, such as a Job's batching.
GRACE_SECONDS = 2.0
# A backlog shows once a few objects have been seen to wait in it, for a second or two each.
SURVEY_SECONDS = 4.0
# A kubelet rejects a pod within a second or so, and its StatefulSet replaces it at once. That
# leaves no failed pod and, on 1.34, no warning. So a pod this young is watched for this long.
YOUNG_SECONDS, CHURN_SECONDS = 3.0, 6.0


class Inquiry:
    """Into one namespace, or into all of them."""

    def __init__(self, api: Api, header: Header, choice: Choice, *, waits: bool) -> None:
        self._api, self._header, self._choice, self._waits = api, header, choice, waits
        writer = HistoryWriter(Path(os.devnull), header)
        self._recorder = Recorder(api, writer, Secrets(), verbatim=True)
        self._windows, self._departures = Windows(header), Departures()
        self._scanner, self._scan = Scanner(api), Scan()
        self._removed = RemovedJobs([])
        self._others: list[Answer] = []  # about what is not among the look's workloads
        self._look: Look
        self.namespace = header.namespace
        self.survey = Survey(api, self._recorder)
        self.states: list[Answer] = []  # of the last look, with no word on any status
        self.cost = 0.0  # of the last look, in seconds

    def start(self) -> None:
        start_reading(self._recorder)
        targets = self._choice.targets
        if not targets or any(target.built_in == "Job" for target in targets):
            self._removed = RemovedJobs(read_endings(self._api, self.namespace))
        self._find_custom()
        self.look_again()

    def stop(self) -> None:
        self.survey.stop()
        self._recorder.stop()

    @property
    def trouble(self) -> str:
        return self._recorder.trouble or self._scan.failed

    def emptiness(self) -> str:
        """Why there is nothing to judge."""
        if self.namespace and is_missing(self._api, self.namespace):
            return f"there is no namespace {self.namespace}"
        return f"there is no {self._choice}"

    def catch_up(self) -> None:
        self._find_custom()
        self._recorder.drain()
        self.look_again()

    def look_again(self) -> None:
        if time.monotonic() > self._scanner.due:
            self._find_custom()
        began, windows = time.monotonic(), self._windows
        self.survey.record()
        now = self._recorder.now()
        windows.add(self._recorder.writer.take())
        look = self._look = Look(History(self._header, windows.everything()), now, self._choice)
        gone = [*self._departures.answers(look), *self._removed.answers(look)]
        self._others = [*gone, *self._unanswered()]
        self.states = [*look.states(), *self._others]
        missing = list(self._absent())
        self._others += missing
        self.states += missing
        for namespace, since in list(windows.since.items()):
            if now - since > 2 * windows.span:
                windows.collapse(namespace, now - windows.span)
        windows.collapse_shared(now)
        self.cost = time.monotonic() - began

    def decide(self) -> None:
        """Follow what is suspected now. What only begins later is a rollout's ordinary lag."""

        def questions() -> set[tuple[object, ...]]:
            open_ = (f for f in self._look.suspected if not (f.rule == "progress" and f.bug))
            return {(f.uid, f.rule, f.field) for f in open_}

        asked = questions()
        if asked or self._look.found:
            self.survey.start()  # only now, so that a quiet namespace costs the cluster nothing
        limit = longest_lag(self._header).step_due(self._look.now) + GRACE_SECONDS
        while asked and self._look.now < limit:
            self._after_a_pause()
            asked &= questions()
        while self._look.now < CHURN_SECONDS and self._may_be_churning():
            self._after_a_pause()
        surveying = self.survey.ready
        while surveying is not None and self._look.now < surveying + SURVEY_SECONDS:
            if all(finding.standing.name != "new" for finding in self._look.found):
                break
            self._after_a_pause()

    def report(self) -> Report:
        answers = [*self._look.answers(TOO_SOON), *self._others]
        if trouble := self.trouble:
            answers = [
                replace(one, state="unknown", cause=trouble, reason="unknown", advice=None)
                for one in answers
            ]
        answers.sort(key=lambda one: (one.namespace, one.kind, one.name))
        notes = (*notes_on(self._look, answers), *self._notes())
        return Report(workloads=self.redacted(answers), notes=notes)

    def redacted(self, answers: Sequence[Answer]) -> tuple[Answer, ...]:
        everything = History(self._header, self._windows.everything())
        return redacted(tuple(answers), self._recorder.secrets, everything)

    def _may_be_churning(self) -> bool:
        look = self._look
        return any(
            pod.last.phase in ("Pending", "Failed")
            and look.now - look.case.replay.local(pod.first.created)[1] < YOUNG_SECONDS
            for life in look.chosen
            if life.first.kind == "StatefulSet"
            and look.assessments[life.uid].state == "progressing"
            for pod in look.case.pods(life)
        )

    def _after_a_pause(self) -> None:
        time.sleep(max(ROUND_SECONDS, self.cost))  # so that recording comes first
        self.look_again()

    def _find_custom(self) -> None:
        """Its pods lead to a custom kind, but it may have none yet."""
        targets = self._choice.targets
        if targets and all(target.built_in for target in targets):
            return
        try:
            kinds = custom_kinds(self._api)
            targets = tuple(self._resolved(target, kinds) for target in targets)
            self._choice = self._choice._replace(targets=targets)
            if targets:
                kinds = [kind for kind in kinds if any(map(kind.is_meant_by, targets))]
            self._scan = self._scanner.scan(kinds, self._choice)
        except ApiError as error:
            self._scan = self._scan._replace(failed=f"custom kinds cannot be listed: {error}")
            return
        self._choice = self._choice._replace(
            labelled=self._choice.labelled.union(self._scan.present)
        )
        asked = {one.key for one in targets if "." in one.key and not one.incidental}
        for key in asked | self._scan.with_pods:
            self._recorder.customs.follow(key)

    def _resolved(self, target: Target, kinds: list[CustomKind]) -> Target:
        if target.key or target.built_in:
            return target
        meant = [kind for kind in kinds if kind.is_meant_by(target)]
        if meant:
            exact = max(meant, key=lambda kind: kind.resource.group == target.group)
            return target._replace(key=exact.key)
        if self._waits and "." in target.group:  # the release may bring its CRD
            return target
        raise UsageError(
            f"{target.kind[:80]!r} is no kind of workload on this cluster. Give one of "
            f"{', '.join(SHOWN)} or a custom kind, as in deployment/web."
        )

    def _unanswered(self) -> Iterator[Answer]:
        judged = self._look.case.replay.lives
        for one in self._scan.unanswered:
            if one.uid not in judged:
                advice = "Check that its operator runs, watches this namespace, and logs no error."
                unknown = Assessment("unknown", Hold("unserved", one.why, advice))
                yield bare_answer(one.key, one.namespace, one.name, unknown)

    def _absent(self) -> Iterator[Answer]:
        there = [(one.key, one.namespace, one.name) for one in self.states]
        for target in self._choice.named:
            known = [*there, *self._scan.present.values()] if target.incidental else there
            if any(target.admits(*place) for place in known):
                continue
            key = target.built_in or target.key
            if key in (*self._recorder.unreadable, *self._scan.unreadable):
                yield absent(target, self.namespace, f"this account may not list {plural(key)}")
            else:
                yield absent(target, self.namespace)

    def _notes(self) -> Iterator[str]:
        if not self.states:
            text = self.emptiness()
            yield f"{text[0].upper()}{text[1:]}."
            return
        if "HorizontalPodAutoscaler" in self._recorder.unreadable:
            yield "This account may not list horizontalpodautoscalers, so no minimum was checked."
        judged = {one.key for one in self.states}
        for keys, text in (
            (self._scan.unreadable, "These kinds could not be listed, and were not looked at"),
            (self._scan.silent - judged, "These have no status, and are taken for configuration"),
        ):
            if keys:
                more = f" and {len(keys) - 3} more" if len(keys) > 3 else ""
                yield f"{text}: {', '.join(sorted(keys)[:3])}{more}."


def is_missing(api: Api, namespace: str) -> bool:
    """An account that may not read namespaces cannot tell."""
    try:
        api.get(path_of("Namespace", name=namespace))
    except ApiError as error:
        return error.status == 404
    return False
