"""The results folder of a search: for each cause an entry, a scenario and a bundle."""

import shutil

from msgspec.structs import replace

from podtruth.check.result import Results, ScenarioResult
from podtruth.commands.explore.causes import Cause
from podtruth.commands.explore.trial import Outcome
from podtruth.history.file import encode_history, read_history
from podtruth.report.allure import describe_run
from podtruth.report.folder import history_path, slug
from podtruth.report.wording import describe_cluster
from podtruth.results.evidence import draw, judged, publish
from podtruth.scenario.session.allure import ScenarioLogger
from podtruth.scenario.session.host import Host

FOUND = "found"
MAX_SIGHTINGS = 500


class Findings:
    def __init__(self, host: Host, seed: int) -> None:
        self._host, self._folder, self._seed = host, host.folder, seed
        self._entries: dict[Cause, ScenarioResult] = {}
        self._sightings = 0

    def keep_sighting(self, outcome: Outcome) -> None:
        """So that nothing is lost if it is put down to the wrong cause."""
        self._sightings += 1
        if self._sightings <= MAX_SIGHTINGS:
            name = f"scenarios/sightings/{outcome.history.name}"
            self._folder.write(name, outcome.history.read_bytes())

    def write(self, cause: Cause) -> None:
        self.remove(cause)
        outcome = cause.best.outcome
        remark = f"Found with seed {self._seed} on {describe_cluster(self._host.info)}."
        if self._host.settings.terms.manifest:
            remark += " Run it with the same --manifest and --operator as the search."
        source = outcome.program.source(cause.name, remark.replace("\\", "").replace('"', ""))
        history = read_history(outcome.history)
        again = cause.confirmed
        if again is None and cause.reruns and not cause.recurred:
            again = False
        header = replace(history.header, scenario=_id(cause), source=source, showed_again=again)
        history = history._replace(header=header)
        self._folder.write(script_of(cause), source.encode())
        self._folder.write(history_path(header.scenario), encode_history(history))
        self._entries[cause] = draw(self._folder.path, history, *judged(history), outcome.log)

    def remove(self, cause: Cause) -> None:
        if entry := self._entries.pop(cause, None):
            shutil.rmtree(self._folder.path / "scenarios" / slug(entry.id), ignore_errors=True)
            for name in filter(None, (entry.bundle, script_of(cause))):
                (self._folder.path / name).unlink(missing_ok=True)

    def publish(self, search: ScenarioResult) -> Results:
        """The entry about the search itself is left out if it passed and there are others."""
        entries = [_annotated(cause, entry) for cause, entry in self._entries.items()]
        entries += [search] if search.verdict != "pass" or not entries else []
        strict = self._host.settings.strict
        results = Results(
            cluster=self._host.info, strict=strict, notes=self._host.notes, scenarios=tuple(entries)
        )
        publish(self._folder, results)
        return results

    def tell_allure(self, results: Results) -> None:
        describe_run(self._folder, results.cluster)
        for entry in results.scenarios:
            ScenarioLogger(self._host.briefing).write_alone(entry)


def script_of(cause: Cause) -> str:
    return f"{FOUND}/{cause.name}.py"


def _id(cause: Cause) -> str:
    return f"{script_of(cause)}::{cause.name}"


def _annotated(cause: Cause, entry: ScenarioResult) -> ScenarioResult:
    before, after = (s.outcome.program.actions for s in (cause.first, cause.best))
    notes, warnings = [f"sightings: {cause.sightings + len(cause.waiting)}"], []
    if cause.recurred and not cause.open:
        notes.append(f"shrunk from {before} actions to {after}, in {cause.reruns} runs")
    if cause.confirmed:
        notes.append("confirmed by a run alone")
    elif cause.confirmed is False:
        where = "when it ran alone" if cause.recurred else f"in {cause.reruns} more runs"
        warnings.append(f"unconfirmed: it did not show again {where}, so it may take a race")
    elif not cause.known:
        warnings.append("unconfirmed: the search ended before it had run alone")
    return replace(
        entry, notes=(*entry.notes, "; ".join(notes)), warnings=(*entry.warnings, *warnings)
    )
