"""Constructed Deployments, Services, CronJobs and quotas, each true to begin with."""

from podtruth.history import objects as o
from podtruth.model.kinds.cronjob import CronJob
from podtruth.model.kinds.deployment.progressing import COMPLETE, REASON, Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.kinds.service.record import (
    ADDRESSES,
    LISTED,
    NOT_READY,
    READY,
    SERVING,
    TERMINATING,
    Endpoints,
    EndpointSlice,
    Service,
)
from tests.story import EPOCH, SELECTOR


def counts_of(story, *names):
    """Each gets true counts, and keeps its other conditions."""
    for name in names:
        true = story.truth(name, story.t + 0.0005)
        kept = ("Progressing", REASON, "ReplicaFailure")
        story.status(
            name, **{k: v if isinstance(v, int) else v[0] for k, v in true.items() if k not in kept}
        )


def progressing(story, name, reason):
    status = {
        "Progressing": int(reason != "ProgressDeadlineExceeded"),
        REASON: int(reason == COMPLETE),
    }
    story.change(name, reason=reason, status=story.objects[name].status | status)


def complete_deployment(story, pods=1, deadline=600, strategy="RollingUpdate"):
    story.workload(
        Deployment, "api", replicas=pods, deadline=deadline, strategy=strategy, max_surge=1
    )
    story.workload(ReplicaSet, "old", owner="api", replicas=pods)
    for index in range(pods):
        story.pod(f"old-{index}", "old", ready=True)
    counts_of(story, "old", "api")
    progressing(story, "api", COMPLETE)
    return story


def service(story, *pods, **spec):
    story.new(o.Node, "node", labels={})
    story.new(Service, "front", **{"selector": SELECTOR, "targets": ("",)} | spec)
    for name in pods:
        story.pod(name, None, ready=True, families=("IPv4",), node="node")
    story.new(Endpoints, "endpoints", service="front", pods={ADDRESSES: (), NOT_READY: ()})
    story.new(
        EndpointSlice,
        "slice",
        service="front",
        pods=dict.fromkeys((LISTED, READY, SERVING, TERMINATING), ()),
    )
    listing(story, "endpoints", ready=pods)
    return listing(story, "slice", ready=pods)


def listing(story, name, ready=(), unready=(), terminating=()):
    """Terminating pods are still serving."""
    fields = {ADDRESSES: ready, NOT_READY: unready}
    if name == "slice":
        fields = {
            LISTED: (*ready, *unready, *terminating),
            READY: ready,
            SERVING: (*ready, *terminating),
            TERMINATING: terminating,
        }
    story.change(name, pods={k: tuple(story.objects[p].uid for p in v) for k, v in fields.items()})
    return story


def cron_job(story, policy="Allow"):
    story.new(CronJob, "tick", strategy=policy)
    return story


def job_of(story, minute=None, name=None):
    """A Job with no pods. The CronJob's controller made it, if it is for a minute."""
    name = name or f"tick-{EPOCH // 60 + minute}"
    story.workload(Job, name, owner="tick", status={})
    return name


def costing(cpu, *scopes, held=None):
    return o.Cost(
        (("requests.cpu", cpu),), held and (("requests.cpu", held),), tuple((s, "") for s in scopes)
    )


def scoped_quota(story, name, scope, cpu):
    scopes = (o.Requirement(scope, "Exists"),)
    story.new(ResourceQuota, name, scopes=scopes, status={"used.requests.cpu": cpu})
