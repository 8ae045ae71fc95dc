"""Telling a bundle that the other repetitions of its scenario did not show its finding."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from podtruth.check.finding import Finding
from podtruth.check.result import ScenarioResult, scenario_of
from podtruth.history.file import encoded_chunks, read_history
from podtruth.report.bundle.reader import open_evidence
from podtruth.report.bundle.topic import topic_of
from podtruth.report.folder import write_file
from podtruth.results.evidence import draw, judged


def mark_unrepeated(folder: Path, results: Iterable[ScenarioResult]) -> None:
    """Each bundle was packed before the other repetitions had ended, so a few are packed again."""
    decided = [result for result in results if result.conclusive or result.findings]
    runs = Counter(scenario_of(result.id) for result in decided)
    shown = Counter(sort for r in decided for sort in {_sort(r, f) for f in r.findings})
    for result in decided:
        once = {sort for f in result.findings if shown[sort := _sort(result, f)] == 1}
        if not (once and runs[scenario_of(result.id)] > 1 and result.bundle and result.history):
            continue
        history = read_history(folder / result.history)
        case, _ = judged(history)
        if all(_sort(result, finding) in once for finding in topic_of(case, result).findings):
            history = history._replace(header=replace(history.header, showed_again=False))
            log = open_evidence(folder / result.bundle).log
            write_file(folder, result.history, encoded_chunks(history))
            draw(folder, history, judged(history)[0], replace(result, bundle=None), log)


def _sort(result: ScenarioResult, finding: Finding) -> tuple[object, ...]:
    """What stays the same from run to run."""
    return scenario_of(result.id), finding.bug or (finding.rule, finding.key, finding.field)
