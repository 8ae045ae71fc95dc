"""Drawing a run's pages again from its results.json and histories."""

from pathlib import Path

from msgspec.structs import replace

from podtruth.check.baseline.comparison import compared
from podtruth.check.baseline.record import Baseline
from podtruth.check.case import Case
from podtruth.check.reasons import UNFINISHED
from podtruth.check.result import Results, ScenarioResult
from podtruth.history.file import read_history
from podtruth.history.replay import Replay
from podtruth.report.bundle.reader import open_evidence
from podtruth.report.folder import ResultsFolder, history_path, inside, log_path, slug
from podtruth.report.grid.columns import Run
from podtruth.report.wording import gravest_first
from podtruth.results.evidence import draw, judged, publish, salvage


def rebuild(run: Run, folder: ResultsFolder, baseline: Baseline | None = None) -> Results:
    """The run's verdicts stand. Only a scenario that never got one is judged here."""
    results = run.results
    homes = {result.id: shard.path for shard in run.shards for result in shard.results.scenarios}
    for result in results.scenarios:
        for name in filter(None, (result.history, result.timeline, result.bundle)):
            inside(homes.get(result.id, run.path), name)
    if not run.path.samefile(folder.path):
        folder.clear()
        folder.save(results)
    drawn = (_redraw(homes.get(s.id, run.path), folder, s) for s in results.scenarios)
    results = replace(results, scenarios=tuple(drawn))
    results = compared(results, baseline) if baseline else results
    publish(folder, results)
    return results


def _redraw(source: Path, folder: ResultsFolder, result: ScenarioResult) -> ScenarioResult:
    def bring(name: str | None, home: str) -> str | None:
        if not name or not inside(source, name).is_file():
            return None
        if not inside(folder.path, home).exists():
            folder.write(home, (source / name).read_bytes())
        return home

    home = history_path(result.id)
    result = replace(result, history=bring(result.history or home, home), timeline=None)
    controller_log = ""
    if result.log and not Path(result.log).is_absolute():  # a private one stays where it is
        if result.history and read_history(folder.path / home).header.attach_operator_log:
            result = replace(result, log=bring(result.log, log_path(result.id)))
        else:  # an older run attached it unasked, so its bundle is made again
            if result.bundle and inside(source, result.bundle).is_file():
                controller_log = open_evidence(source / result.bundle).log
            result = replace(result, log=None, bundle=None)
    result = replace(result, bundle=bring(result.bundle, f"bundles/{slug(result.id)}.zip"))
    for kept in (*(f.evidence for f in result.findings), *(a.history for a in result.attempts)):
        if kept and kept.startswith(home.rpartition("/")[0]):
            bring(kept, kept)
    result = replace(result, attempts=tuple(replace(a, log=None) for a in result.attempts))
    if result.reasons == (UNFINISHED,):
        salvaged = salvage(folder.path, result.id, UNFINISHED)
        saved = next((f.evidence for f in gravest_first(result) if f.evidence), None)
        if len(salvaged.findings) >= len(result.findings):
            return salvaged
        # A watch's history need not hold all that it had found, and its evidence does.
        if saved and inside(folder.path, saved).is_file():
            history = read_history(folder.path / saved)
            salvaged = draw(folder.path, history, *judged(history))
        return replace(result, timeline=salvaged.timeline, bundle=salvaged.bundle)
    if not result.history:
        return result
    history = read_history(folder.path / result.history)
    return draw(folder.path, history, Case(Replay(history)), result, controller_log)
