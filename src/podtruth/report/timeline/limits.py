"""The count that a rollout had to keep within a limit, for a finding that says it did not."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.history.steps import Steps, combine
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.report.timeline.model import Lane, Level, Reading, State, Track, instant

_RUNNING: tuple[State, ...] = ("pending", "running", "ready", "available")


class Limit(NamedTuple):
    uid: str
    counted: str
    value: int


def limit_of(case: Case, finding: Finding) -> tuple[Limit, Reading] | None:
    reached, value = finding.reached, finding.limit
    counted = {
        "maxUnavailable": "available pods",
        "oneAtATime": "unavailable pods",
        "maxSurge": "surging nodes" if finding.kind == "DaemonSet" else "pods of its ReplicaSets",
    }.get(finding.field or "")
    if (finding.rule, finding.field) == ("misleading", "maxSurge"):
        reached, value, counted = finding.reported, finding.truth, "pods that run"
    if reached is None or value is None or not counted or not case.workload(finding.uid):
        return None
    reading = Reading(
        said=reached,
        truth=value,
        said_words=f"{counted}: {reached}",
        truth_words=f"limit: at {'least' if reached < value else 'most'} {value}",
        expected=False,
    )
    return Limit(finding.uid, counted, value), reading


def limit_track(
    case: Case, limit: Limit, lanes: Mapping[str, Lane], findings: list[Finding]
) -> Track:
    """The count is marked from each finding on, for as long as it stays past the limit."""
    owner = case.workload(limit.uid)
    assert owner
    own = [lanes[pod.uid] for pod in case.pods(owner)]
    counts = list(_counts(case, owner, limit.counted, own))
    starts = [instant(finding.start) for finding in findings]
    untils = [*(t for t, _ in counts[1:]), case.replay.end]
    levels, found = [], False
    for (t, count), until in zip(counts, untils, strict=False):
        past = count < limit.value if limit.counted == "available pods" else count > limit.value
        found = past and (found or any(t <= start < until for start in starts))
        levels.append(Level(t, count, limit.value, limit.value, limit.value, found))
    return Track(limit.counted, levels, limit=True)


def _counts(
    case: Case, owner: Life[Workload], counted: str, lanes: list[Lane]
) -> Iterator[tuple[float, int]]:
    if counted == "pods of its ReplicaSets":
        sets = case.replay.dependents(owner, ReplicaSet)
        sizes = (life.state.map(lambda rs: rs.replicas if rs else 0) for life in sets)
        total: Steps[int] = combine(lambda *each: sum(each), *sizes)
        yield from ((instant(t), n) for t, _, n in total.pieces(owner.born, case.replay.end))
        return

    changes = sorted((p.t, at, p.state) for at, lane in enumerate(lanes) for p in lane.phases)
    latest: dict[int, State] = {}
    pods: Counter[State] = Counter()
    on_node: dict[str, Counter[State]] = defaultdict(Counter)
    measures: dict[str, Callable[[float], int]] = {
        "available pods": lambda _: pods["available"],
        "unavailable pods": lambda t: owner.as_of(t).replicas - pods["available"] - pods["ready"],
        "pods that run": lambda _: sum(pods[state] for state in (*_RUNNING, "terminating")),
        "surging nodes": lambda _: sum(
            0 < here["available"] < sum(here[state] for state in _RUNNING)
            for here in on_node.values()
        ),
    }
    for t, at, state in changes:
        for counter in (pods, on_node[lanes[at].node]):
            counter[latest.get(at, "gone")] -= 1
            counter[state] += 1
        latest[at] = state
        yield t, max(measures[counted](t), 0)
