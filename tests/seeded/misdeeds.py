"""Seeded faults that are no wrong count: in nodes, revisions, claims, writes and progress."""

from collections.abc import Iterator

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.rules.revision import revisions
from podtruth.check.rules.statefulset.retention import claims_of
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.cronjob import CronJob, scheduled_for
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.kinds.statefulset import StatefulSet
from tests.seeded.lies import QUIET, Lie, prolonged, rewritten, saying, with_write


def misdeeds(history) -> Iterator[Lie]:
    history, end = prolonged(history)
    case = Case(Replay(history))
    yield from _on_a_lost_node(case, history, end)
    for owner in case.workloads:
        for plant in (_claims,) if owner.deleted < FOREVER else _FOR_THE_LIVING:
            for fault, rule, field, seeded in plant(case, history, end, owner):
                yield Lie(fault, owner.first.kind, field, owner.uid, {rule}, seeded)


def _on_a_lost_node(case, history, end):
    for node in case.replay.of_kind(o.Node):
        pods = [p for p in case.replay.of_kind(o.Pod) if p.last.node == node.name]
        ready = [pod for pod in pods if pod.gone == FOREVER and pod.last.ready]
        if ready and len(pods) < 20 and node.gone == FOREVER and node.last.ready == "True":
            seeded = with_write(history, end + 0.1, replace(node.last, ready="Unknown"))
            yield Lie("ready on lost node", "Pod", "Ready", ready[0].uid, {"node-ready"}, seeded)


def _twin(case, history, end, owner):
    kept = [life for life in revisions(owner, case.replay) if life.deleted == FOREVER]
    if kept and kept[-1].last.controller == owner.uid:
        twin = replace(kept[-1].last, uid="twin", name="twin")
        yield "needless revision", "revision", None, with_write(history, end + QUIET, twin)


def _one_write(case, history, end, owner):
    for part, whole in case.kind(owner).status.at_most:
        if {part, whole} <= case.fields(owner).keys():
            clash = saying(owner.last, part, owner.last.reported(whole) + 1)
            seeded = with_write(history, end + QUIET, clash)
            seeded = with_write(seeded, end + QUIET + 0.01, owner.last)
            yield "contradiction", "contradiction", part, seeded


def _overlap(case, history, end, owner):
    if not isinstance(owner.first, CronJob):
        return
    for job in case.replay.dependents(owner, Job):
        if due := scheduled_for(owner, job):
            seeded = rewritten(history, owner.uid, lambda v, _: replace(v, strategy="Forbid"))
            for later, t in ((1, end + 0.1), (2, end + QUIET)):
                name = f"{owner.name}-{due // 60 + later}"
                seeded = with_write(seeded, t, replace(job.first, uid=name, name=name))
            yield "overlapping Jobs", "concurrency", None, seeded


def _idleness(case, history, end, owner):
    """One pod of a whole, healthy set goes, and no other comes."""
    replay = case.replay
    pods = [pod.last for pod in case.pods(owner) if pod.gone == FOREVER]
    obstacles = replay.of_kind(ResourceQuota) or replay.events_about(owner) or owner.last.min_ready
    whole = all(pod.ready and pod.active and pod.controller == owner.uid for pod in pods)
    keeps_pods = owner.first.kind != "Job" and case.kind(owner).controller.owes
    judged = (owner.uid, "progress") not in case.unrecorded
    if pods and whole and keeps_pods and judged and not obstacles:
        *records, write = with_write(history, end + 0.1, pods[-1]).records
        seeded = r.History(history.header, [*records, replace(write, gone=True)])
        yield "pod not replaced", "progress", None, seeded


def _claims(case, history, end, owner):
    """Each claim is owned as under the other policy."""
    if not isinstance(spec := owner.last, StatefulSet) or spec.deletes_claims is None:
        return
    for name, claim in claims_of(owner, case.replay):
        pods = [pod for pod in case.pods(owner) if pod.name == name]
        policy, holder = ("whenDeleted", owner) if spec.wants(name) else ("whenScaled", pods[-1])
        if not claim.first.controller or claim.first.controller == owner.uid:
            reference = o.Owner(holder.first.kind, holder.name, holder.uid)
            owners = () if policy in spec.deletes_claims else (reference,)
            seeded = rewritten(history, claim.uid, lambda v, _, to=owners: replace(v, owners=to))
            yield "claim misowned", "retention", policy, seeded


_FOR_THE_LIVING = (_twin, _one_write, _overlap, _idleness, _claims)
