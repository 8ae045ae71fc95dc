"""The part of a very long history that a page can show."""

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.result import ScenarioResult
from podtruth.history.objects import Event, Object
from podtruth.history.records import End, History, Seen
from podtruth.history.replay import Replay
from podtruth.history.trimming import collapsed
from podtruth.report.wording import gravest_first

MAX_WRITES = 30_000
LEAD_SECONDS = 120.0


def portion(history: History, case: Case, result: ScenarioResult) -> tuple[Case, ScenarioResult]:
    """The workloads with findings, or else the first few, from shortly before the gravest one."""
    replay = case.replay
    if len(replay.changes) <= MAX_WRITES:
        return case, result
    findings = gravest_first(result)
    family = [replay.lives[f.uid] for f in findings if f.uid in replay.lives] or case.workloads[:10]
    uids = {life.uid for life in family}
    for life in family:  # grows as it goes, down to the pods
        kin = [k for k in (*replay.dependents(life, Object), *case.pods(life)) if k.uid not in uids]
        uids |= {relative.uid for relative in kin}
        family += kin

    def wanted(version: Object) -> bool:
        about = version.about.uid if isinstance(version, Event) else version.uid
        return about in uids or not version.namespace

    records = [r for r in history.records if not isinstance(r, Seen) or wanted(r.object)]
    start = max(replay.start, findings[0].at - LEAD_SECONDS if findings else 0)
    records = collapsed(records, start)
    times = sorted(r.t for r in records if isinstance(r, Seen) and r.t > start)
    end = min([replay.end, *times[MAX_WRITES : MAX_WRITES + 1]])
    records = [r for r in records if r.t <= end and not isinstance(r, End)] + [End(end)]
    note = f"this page shows only some workloads, from {start:.0f} s to {end:.0f} s of the history"
    shown = replace(result, notes=(*result.notes, note))
    return Case(Replay(History(history.header, records))), shown
