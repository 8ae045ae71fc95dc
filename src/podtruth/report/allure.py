"""A scenario's verdict and history, in Allure's terms."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from allure_commons import model2 as allure
from allure_commons.utils import md5

from podtruth.check.baseline.record import failure
from podtruth.check.case import Case
from podtruth.check.result import ScenarioResult
from podtruth.errors import PodtruthError
from podtruth.history.file import read_history
from podtruth.history.records import Action, ClusterInfo, Expect, Predicate, Wait
from podtruth.history.replay import Replay
from podtruth.report import markdown
from podtruth.report.bundle.manifests import render_manifests
from podtruth.report.citations import citations
from podtruth.report.folder import ALLURE, ResultsFolder
from podtruth.report.moments import describe_action
from podtruth.report.pages.text import is_web_address
from podtruth.report.timeline.picture import render_picture
from podtruth.report.wording import gravest_first, verdict_text
from podtruth.text import one_line

_STATUSES = {
    "fail": "skipped",  # one that is not red: an `xfail` marker or the baseline expects it
    "inconclusive": "broken",
    "known": "skipped",
    "pass": "passed",
    "skipped": "skipped",
}
_CATEGORIES = {
    "fail": ("Failed: status or order was wrong", ["failed", "skipped"]),
    "inconclusive": ("Inconclusive: the run could not tell", ["broken"]),
    "known": ("Known upstream bugs", ["skipped", "failed"]),
}


def describe_run(folder: ResultsFolder, cluster: ClusterInfo) -> None:
    categories = [
        {"name": name, "matchedStatuses": statuses, "messageRegex": f"^{verdict}: [\\s\\S]*"}
        for verdict, (name, statuses) in _CATEGORIES.items()
    ]
    folder.write(f"{ALLURE}/categories.json", json.dumps(categories, indent=2).encode())
    lines = (f"{name}={one_line(value)}\n" for name, value in _facts(cluster).items())
    folder.write(f"{ALLURE}/environment.properties", "".join(lines).encode())


def fill(
    test: allure.TestResult,
    result: ScenarioResult,
    cluster: ClusterInfo,
    folder: Path,
    attach: Callable[[bytes, str], object],
    *,
    red: bool,
) -> None:
    """Replace what pytest knows, whose parameters hold addresses and whose traces hold source."""
    test.name, test.fullName = result.id.partition("::")[2], result.id
    test.testCaseId = md5(result.id)
    test.historyId = md5(result.id, cluster.provider, cluster.version)
    test.parameters = [allure.Parameter(name, value) for name, value in _facts(cluster).items()]
    test.status = "failed" if red else _STATUSES[result.verdict]
    text = verdict_text(result, cluster)
    message = f"{result.verdict}: {_cause(result)}"
    test.statusDetails = allure.StatusDetails(message=message, trace=text) if text else None
    test.labels = [label for label in test.labels if label.name != "host"]
    test.labels.append(allure.Label("tag", result.verdict))
    for cited in citations(result.findings):
        for url in filter(is_web_address, (cited.address, *cited.related)):
            sort = "issue" if url == cited.address else "link"
            test.links.append(allure.Link(sort, url, url.partition("://")[2]))
    if not result.history:
        return

    def add(name: str, content: bytes, media_type: str) -> None:
        source = f"{uuid4()}-attachment{Path(name).suffix}"
        attach(content, source)
        test.attachments.append(allure.Attachment(name, source, media_type))

    with suppress(OSError, PodtruthError):  # a full disk is reported by the run itself
        replay = Replay(read_history(folder / result.history))
        began = datetime.fromisoformat(replay.header.started).timestamp()
        notes = [markdown.code(note) for note in (*result.notes, *result.warnings)]
        test.description = "\n\n".join([replay.header.promise, *notes])
        test.steps = [
            allure.TestStepResult(
                name=one_line(name),
                status=status,
                start=int((began + start) * 1000),
                stop=int((began + stop) * 1000),
            )
            for start, stop, name, status in sorted(_steps(replay, result), key=lambda s: s[0])
        ]
        if result.timeline:
            add("timeline.html", (folder / result.timeline).read_bytes(), "text/html")
        if result.findings:  # where a report allows no scripts, the page has no chart
            add("timeline.png", render_picture(Case(replay), result), "image/png")
        add("history.txt", (folder / result.history).read_bytes(), "text/plain")
        add("manifests.yaml", render_manifests(replay).encode(), "text/yaml")
        if result.log and replay.header.attach_operator_log:
            add("operator.log", (folder / result.log).read_bytes(), "text/plain")
        if result.bundle:
            add("bundle.zip", (folder / result.bundle).read_bytes(), "application/zip")


def _cause(result: ScenarioResult) -> str:
    """Allure groups results by their message. So this names the bug, and has no pod or number."""
    if result.verdict in ("fail", "known"):
        gravest = gravest_first(result)[0]
        cited = [one for one in citations([gravest]) if one.id == gravest.bug]
        return (
            f"{cited[0].title or cited[0].address} ({gravest.bug})" if cited else failure(gravest)
        )
    return one_line(str(result.reasons[0])) if result.reasons else ""


def _facts(cluster: ClusterInfo) -> dict[str, str]:
    return {"provider": cluster.provider, "kubernetes": cluster.version, "nodes": cluster.nodes}


def _steps(replay: Replay, result: ScenarioResult) -> Iterator[tuple[float, float, str, str]]:
    for action in replay.records(Action):
        yield action.t, action.t, describe_action(action), "passed"
    for wait in replay.records(Wait):
        stuck = "failed" if any(f.rule == "progress" for f in result.findings) else "broken"
        yield wait.since, wait.t, f"wait for {wait.what}", "passed" if wait.met else stuck
    broken = {(f.uid, f.field, f.start): f.end for f in result.findings if f.rule == "claim"}
    for claim in replay.records(Expect):
        end = broken.get((claim.subject.uid, claim.field, claim.t))
        name = f"expect {claim.subject} {claim.field}={claim.value}"
        yield claim.t, end or claim.t, name, "failed" if end else "passed"
    for test in replay.records(Predicate):
        held = bool(test.true) == (test.claim == "sometime")
        yield test.t, test.t, f"{test.claim}: {test.what}", "passed" if held else "failed"
