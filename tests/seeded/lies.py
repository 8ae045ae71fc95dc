"""Seeding faults into a real history that passes. Each must be caught, by the right rule."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.deleters import Deleter
from podtruth.check.known.catalogue import catalogue
from podtruth.check.rules import RULES
from podtruth.check.verdict import judge
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.model.counting import UNDEFINED
from podtruth.model.fields import Flag, Reason, Revision
from podtruth.model.kinds.service import lists
from podtruth.model.kinds.statefulset import StatefulSet

# A lie needs a while to be one, so each history is given a quiet ending of this length.
TAIL = 12.0
QUIET = 4.0  # into that ending, when no pod is new enough to explain anything


class Lie(NamedTuple):
    fault: str
    kind: str
    field: str | None
    uid: str
    rules: set[str]  # one of these must find it
    history: r.History


def prolonged(history):
    """As if the run had watched for longer, on an idle machine, with only the rules to go by."""
    end = next(record.t for record in history.records if isinstance(record, r.End))
    dropped = r.End | r.Probe | r.Stall | r.Sample | r.Expect | r.Predicate
    records = [
        record
        for record in history.records
        if not isinstance(record, dropped)
        and not (isinstance(record, r.Seen) and (record.via in ("poll", "write") or record.t > end))
    ]
    header = replace(history.header, canaries=(), poll=0, reproduces=())
    return r.History(header, [*records, r.End(end + TAIL)]), end


def as_watched(history):
    """As a watch would have recorded it, which does not know what a scenario did."""
    told = r.Action | r.Wait | r.Expect | r.Predicate | r.Crash
    header = replace(history.header, passive=True, extra_rules=(), reproduces=())
    return r.History(header, [x for x in history.records if not isinstance(x, told)])


def rewritten(history, uid, change):
    """`change` gets each stored version of one object, and the time, and returns another."""
    return history._replace(
        records=[
            replace(record, object=change(record.object, record.t))
            if isinstance(record, r.Seen) and record.object.uid == uid
            else record
            for record in history.records
        ]
    )


def with_write(history, t, version):
    latest = max(s.object.version for s in history.records if isinstance(s, r.Seen))
    write = r.Seen(t, "watch", replace(version, version=latest + 1))
    return history._replace(records=[*history.records, write])


def saying(version, field, value):
    return replace(version, status=version.status | {field: value})


def status_lies(history) -> Iterator[Lie]:
    history, end = prolonged(history)
    case = Case(Replay(history))
    for field in (f for owner in case.workloads for f in case.fields(owner).values()):
        owner, name = field.owner, field.name
        truth = field.truth.steps.at(end + QUIET)
        if owner.gone < end + TAIL or truth == UNDEFINED:
            continue

        def lie(fault, rules, seeded, owner=owner, name=name):
            return Lie(fault, owner.first.kind, name, owner.uid, set(rules.split()), seeded)

        if field.truth.reported:
            others = _revision_lies if isinstance(field.meaning, Revision) else _endpoint_lies
            others = _index_lies if name == "wrongIndexes" else others
            yield from (lie(*found) for found in others(case, history, end, field))
            continue
        limit = 1 if isinstance(field.meaning, Flag | Reason) else 10**12
        for fault, value in (("high", truth.high + 1), ("low", truth.low - 1)):
            if 0 <= value <= limit:
                seeded = with_write(history, end + QUIET, saying(owner.last, name, value))
                yield lie(fault, "stale invented", seeded)

        changes = [(t, v) for t, _, v in field.reported.pieces(owner.born) if v is not None]
        if len(changes) < 2:
            continue
        (_, old), (written, new) = changes[-2:]
        if not any(true.allows(old) for true in field.truth.steps.during(end, end + TAIL)):
            frozen = rewritten(
                history,
                owner.uid,
                lambda v, t, name=name, old=old, new=new, since=written: (
                    saying(v, name, old) if t >= since - 0.001 and v.reported(name) == new else v
                ),
            )
            yield lie("frozen", "stale", frozen)
            yield lie("late", "stale", with_write(frozen, end + TAIL - 1, owner.last))

        # Early: the last value, written with an earlier write, before it had ever been true.
        first_true = field.truth.steps.first(
            lambda true, new=new: true.allows(new), case.replay.start
        )
        earlier = [(t, v) for t, _, v in owner.versions(end=first_true - 0.1) if t > owner.born]
        if earlier and new not in field.reported.during(earlier[-1][0] - 0.001, earlier[-1][0]):
            target = earlier[-1][1].version
            seeded = rewritten(
                history,
                owner.uid,
                lambda v, _, name=name, new=new, target=target: (
                    saying(v, name, new) if v.version == target else v
                ),
            )
            yield lie("early", "invented", seeded)


def _revision_lies(case, history, end, field):
    key = {"currentRevision": "current_revision", "updateRevision": "update_revision"}[field.name]
    owner, truth = field.owner, field.truth.steps.at(end + QUIET)
    for revision in case.replay.dependents(owner, o.ControllerRevision):
        if truth.low == truth.high and revision.name != getattr(owner.last, key):
            version = replace(owner.last, **{key: revision.name})
            yield "another", "stale invented", with_write(history, end + QUIET, version)


def _index_lies(case, history, end, field):
    last = field.owner.last
    for name, listed in last.indexes.items():
        if listed:
            moved = tuple((low + 100, high + 100) for low, high in listed)
            version = replace(last, indexes=last.indexes | {name: moved})
            yield "another", "stale invented", with_write(history, end + QUIET, version)


def _endpoint_lies(case, history, end, field):
    for life in lists(field.owner, case.replay):
        if (listed := life.last.pods.get(field.name)) is not None and life.gone > end + TAIL:
            for fault, uids in (("high", (*listed, "stranger")), ("low", listed[1:])):
                if uids != listed:
                    version = replace(life.last, pods=life.last.pods | {field.name: uids})
                    yield fault, "stale", with_write(history, end + 0.1, version)


def deleted_beside(history, pod, other, step):
    """The pod is marked for deletion one write before (-1) or after (1) the other one."""
    spread = [
        replace(s, object=replace(s.object, version=2 * s.object.version))
        if isinstance(s, r.Seen)
        else s
        for s in history.records
    ]
    version = 2 * (other.state.at(other.deleted) or other.last).version + step
    seeded = rewritten(
        history._replace(records=spread),
        pod.uid,
        lambda v, _: replace(v, deleting=v.version > version),
    )
    marked = replace(pod.state.before(other.deleted), deleting=True, version=version)
    return seeded._replace(records=[*seeded.records, r.Seen(other.deleted, "watch", marked)])


def action_lies(history) -> Iterator[Lie]:
    history, end = prolonged(history)
    case = Case(Replay(history))
    replay = case.replay
    for owner in case.workloads:
        pods = [pod for pod in case.pods(owner) if case.deleters.of(pod) is Deleter.CONTROLLER]
        deleted = sorted((p for p in pods if p.deleted < end), key=lambda pod: pod.deleted)

        def lie(fault, rule, seeded, owner=owner):
            return Lie(fault, owner.first.kind, None, owner.uid, {rule}, seeded)

        spec = owner.last
        before_its_end = [pod for pod in deleted if pod.deleted < owner.deleted]
        if len(before_its_end) >= 2 and before_its_end[0].deleted > owner.born:
            first, second = before_its_end[:2]
            other = second.state.before(first.deleted)
            healthy = all(p and p.ready for p in (other, first.state.before(first.deleted)))
            # A controller may not yet know that a young pod is available.
            since = second.state.first(lambda pod: pod and pod.ready)
            settled = first.deleted - since > history.header.budget
            then = owner.state.at(first.deleted)
            updating = then.template != owner.first.template and then.strategy == "RollingUpdate"
            if healthy and isinstance(spec, StatefulSet) and spec.ordered:
                yield lie("deletes reordered", "order", deleted_beside(history, second, first, -1))
            if healthy and settled and updating:
                yield lie("budget broken", "budget", deleted_beside(history, second, first, 1))

        children = replay.dependents(owner, o.Object)
        child = next((c for c in children if c.state.before(owner.deleted)), None)
        if owner.gone < end and child and owner.deleted - child.born > history.header.budget + 0.1:
            last = child.state.before(owner.deleted).version
            untouched = [
                s
                for s in history.records
                if not (
                    isinstance(s, r.Seen) and s.object.uid == child.uid and s.object.version > last
                )
            ]
            yield lie("cascade broken", "cascade", history._replace(records=untouched))


def changed_bugs(history) -> Iterator[Lie]:
    """A history that shows a known bug, with the bug changed so that it is another."""
    case = Case(Replay(history))
    header, done = history.header, set()
    for finding in judge(history).findings:
        bug = next(bug for bug in catalogue() if bug.id == finding.bug)
        owner = case.workload(finding.uid)
        if bug.id in done or bug.id not in header.reproduces:
            continue

        def lie(fault, field, seeded, finding=finding):
            return Lie(f"a bug's {fault}", finding.kind, field, finding.uid, set(RULES), seeded)

        def moved(field, by, finding=finding, owner=owner):
            span = {v.version for _, _, v in owner.versions(finding.at, finding.end)}
            return rewritten(
                history,
                owner.uid,
                lambda v, _: saying(v, field, v.reported(field) + by) if v.version in span else v,
            )

        done.add(bug.id)
        if bug.fixed:
            fixed = replace(header.cluster, controller_version=bug.fixed[0])
            yield lie("version", None, history._replace(header=replace(header, cluster=fixed)))
        fields = case.fields(owner) if owner else {}  # a pod or a claim has none
        counters = [n for n, f in fields.items() if n[0].islower() and not f.truth.reported]
        if finding.field in counters and finding.rule != "claim":
            further = 10 if finding.direction == "high" else -finding.reported
            if further:
                yield lie("size", finding.field, moved(finding.field, further))
            for other in set(counters) - {symptom.field for symptom in bug.symptoms}:
                yield lie("field", other, moved(other, 10))


def caught(lie, result):
    return result.verdict == "fail" and any(
        f.uid == lie.uid
        and f.rule in lie.rules
        and lie.field in (None, f.field)
        and not f.standing.link
        for f in result.findings
    )
