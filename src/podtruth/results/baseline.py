"""Reading a baseline from results or from its file, and writing that file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec.structs import replace

from podtruth.check.baseline.record import BASELINE_FORMAT, Baseline, Earlier, kept
from podtruth.check.known.search import bugs_named
from podtruth.documents import read_documents
from podtruth.errors import UsageError
from podtruth.report.folder import RESULTS
from podtruth.report.grid.search import find_runs
from podtruth.results import baseline_rests

_HEADING = """\
# A baseline: under `podtruth run --baseline FILE`, only what this file lacks is new.
# `podtruth baseline` writes it. That keeps `fixes` and each `reason`, and no comment.
"""
_AS_BEFORE = "it failed in the baseline too"
_REMEDY = "Give a results folder, or a file that `podtruth baseline` wrote."


def read_baseline(path: str) -> Baseline:
    place = Path(path)
    if place.name == RESULTS and place.is_file():
        place = place.parent
    if not place.is_dir():
        return _read_file(path)
    baseline = of_results([place])
    return replace(baseline, runs=tuple(map(_with_reason, baseline.runs)))


def _with_reason(run: Earlier) -> Earlier:
    failed = {s: replace(e, reason=_AS_BEFORE) for s, e in run.scenarios.items() if e.failures}
    return replace(run, scenarios=run.scenarios | failed)


def of_results(folders: Sequence[Path]) -> Baseline:
    runs = [kept(run.results) for run in find_runs(folders, None)]
    usable = [r for r in runs if r and any(entry.conclusive for entry in r.scenarios.values())]
    if not usable:
        raise UsageError(
            f"No scenario in {folders[0]} has a verdict, so it is no baseline. Give another run."
        )
    return Baseline(podtruth_baseline=BASELINE_FORMAT, runs=tuple(usable))


def _read_file(path: str) -> Baseline:
    documents = read_documents(path)
    content = documents[0].content if len(documents) == 1 else None
    written = content.get("podtruth_baseline") if isinstance(content, dict) else None
    if not isinstance(written, int):
        raise UsageError(f"{path} is not a baseline. {_REMEDY}")
    if written > BASELINE_FORMAT:
        raise UsageError(f"A newer podtruth wrote {path}. Upgrade this one.")
    try:
        baseline = _parsed(_with_text(content))
        fixes = [fixes_named([word]) for word in baseline.fixes]
        for run in baseline.runs:
            _ = run.version
    except (msgspec.ValidationError, UsageError) as error:
        raise UsageError(
            f"{path}: {str(error).rstrip('.')}. Correct it, or write it again with "
            "`podtruth baseline`."
        ) from error
    for scenario, entry in (pair for run in baseline.runs for pair in run.scenarios.items()):
        if entry.failures and not entry.reason.strip():
            raise UsageError(f"{path}: {scenario[:200]} has `failures`. Give it a `reason` too.")
    return replace(baseline, fixes=tuple(bug for ids in fixes for bug in ids))


def _parsed(content: dict[str, Any]) -> Baseline:
    """In the file, the cells' states come after all the verdicts of a run, as `behaviour`."""
    for run in (runs := msgspec.convert(content.get("runs"), list[dict[str, Any]])):
        scenarios = msgspec.convert(run.get("scenarios"), dict[str, dict[str, Any]])
        for name, lines in msgspec.convert(run.pop("behaviour", {}), dict[str, Any]).items():
            if name in scenarios:  # so that one line takes a scenario out
                scenarios[name]["rests"] = baseline_rests.read(lines)
        run["scenarios"] = scenarios
    return msgspec.convert(content | {"runs": runs}, Baseline)


def fixes_named(words: Sequence[str]) -> list[str]:
    return [bug.id for word in words for bug in bugs_named(word)]


def _with_text(content: Any) -> Any:
    """An issue's number under `fixes`, and a count in a rest, may be written without quotes."""
    text = {key: _texts(value) for key, value in content.items() if key != "podtruth_baseline"}
    return content | text


def _texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _texts(part) for key, part in value.items() if part is not None}
    if isinstance(value, list):
        return [_texts(part) for part in value]
    return str(value) if type(value) is int else value


class _Line(dict[str, Any]):
    """A mapping that takes one line: a scenario, or one of its rests."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    _Line, lambda dumper, line: dumper.represent_mapping("tag:yaml.org,2002:map", line, True)
)


def render_baseline(baseline: Baseline) -> bytes:
    content = msgspec.json.decode(msgspec.json.encode(baseline))
    for run in content["runs"]:
        rests = {name: entry.pop("rests", {}) for name, entry in run["scenarios"].items()}
        run["scenarios"] = {name: _Line(entry) for name, entry in run["scenarios"].items()}
        run["behaviour"] = {
            name: {rest: _Line(line) for rest, line in baseline_rests.written(some).items()}
            for name, some in rests.items()
            if some
        }
    text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, width=10**6)
    return (_HEADING + text).encode()
