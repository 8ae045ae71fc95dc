"""A pitfall or a measured delay may put a finding in doubt. It never clears one."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from podtruth.check.verdict import judge
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.replay import Replay
from tests.seeded.generated import GREEN, models, seeded, sequels

HISTORIES = st.one_of(models(), sequels()).filter(lambda h: judge(h).verdict not in GREEN)
SHARES = st.floats(0, 1)
SECONDS = st.sampled_from([0.5, 2.5, 8, 40, 400])


def wrong_at(history, share):
    """A moment in or just before its first finding, where a delay has most to explain."""
    result = judge(history)
    found = [f for f in result.findings if not f.bug] + list(result.undecided)
    if not found:
        return share * Replay(history).end
    return max(found[0].start - 1 + share * min(found[0].seconds, 10), 1)


def delayed(history, sort, since, seconds):
    replay = Replay(history)
    until = min(since + seconds, replay.end)
    kinds = sorted({life.first.kind for life in replay.of_kind(o.Workload)})
    if sort == "stall":
        return history._replace(records=[*history.records, r.Stall(until, since)])
    if sort == "backlog":
        backlogs = [r.Backlog(until, since, kind, 50, seconds) for kind in kinds]
        return history._replace(records=[*history.records, *backlogs])
    # A canary that answers at once, but for one probe. It is probed less often in a long history.
    every = max(1, int(replay.end / 300))
    quick = [t for t in range(0, int(replay.end), every) if not since <= t <= until]
    probes = [r.Probe(t + 0.01, t, kind) for kind in kinds for t in quick]
    probes += [r.Probe(until, since, kind) for kind in kinds]
    return r.History(replace(history.header, canaries=tuple(kinds)), history.records + probes)


@seeded(40)
@given(HISTORIES, st.sampled_from(["stall", "backlog", "probe"]), SHARES, SECONDS)
def test_a_measured_delay_never_turns_a_run_green(history, sort, share, seconds):
    assert judge(delayed(history, sort, wrong_at(history, share), seconds)).verdict not in GREEN


@seeded(40)
@given(HISTORIES, st.sampled_from([o.Workload, o.Pod]), st.sampled_from([0.01, 2, 20]))
def test_a_deletion_at_the_end_never_turns_a_run_green(history, kind, seconds):
    """Several pitfalls begin with one: a status may freeze, and a stopping pod may be counted."""
    replay = Replay(history)
    version = max(change.object.version for change in replay.changes)
    doomed = [life.last for life in replay.of_kind(kind) if life.gone > replay.end]
    records = [x for x in history.records if not isinstance(x, r.End)]
    for index, one in enumerate(doomed, version + 1):
        records.append(r.Action(replay.end, "delete", r.Subject(one.kind, one.name, one.uid)))
        records.append(r.Seen(replay.end, "watch", replace(one, deleting=True, version=index)))
    ended = history._replace(records=[*records, r.End(replay.end + seconds)])
    assert judge(ended).verdict not in GREEN


@seeded(40)
@given(HISTORIES, st.sampled_from(["size", "seconds", "direction"]))
def test_a_users_pitfall_that_falls_short_of_a_finding_changes_nothing(history, short_in):
    result = judge(history)
    symptoms = []
    for f in (*result.findings, *result.undecided):
        if f.rule == "stale" and not f.bug:
            other = {"low": "high", "high": "low"}[f.direction]
            symptom = {"rule": f.rule, "kind": f.key, "field": f.field, "direction": f.direction}
            symptom |= {"max_size": 1000, "max_seconds": 1e6}
            short = {
                "size": {"max_size": 0},
                "seconds": {"max_seconds": 1.0},
                "direction": {"direction": other},
            }
            symptoms.append(symptom | short[short_in])
        elif f.rule == "progress" and not f.bug:
            symptoms.append({"rule": f.rule, "kind": f.key, "max_size": 9, "max_seconds": 1.0})
    unrelated = {"rule": "cascade", "kind": "CronJob", "max_size": 9, "max_seconds": 1e6}
    entry = {"id": "ours", "title": "Ours", "url": "https://example.com", "status": "by-design"}
    header = replace(history.header, known=(entry | {"symptoms": [*symptoms, unrelated]},))
    assert judge(history._replace(header=header)).verdict == result.verdict
