"""What keeps a workload from ever finishing, although no pod that it waits for is stuck."""

from podtruth.check.state.pods import START_SECONDS, USUAL_SECONDS, Surroundings
from podtruth.history.objects import ControllerRevision, Namespace, Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.model.controller import Goal, Hold
from podtruth.model.kinds.daemonset import MAX_BACKOFF, DaemonSet
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.obstacles.refusals import EVENT_REFILL
from podtruth.model.pods import descendants

# A missing pod may fail and be replaced this often by bad luck, such as when two nodes in a row
# have just filled up. This is podtruth's own choice.
HARMLESS_FAILURES = 2
_REPLACED = ("FailedDaemonPod", "RecreatingFailedPod")
_QUEUE = "kueue.x-k8s.io/queue-name"


def held_job(job: Job) -> Hold | None:
    """Why a Job that has not ended runs no pods. All but a `pause` end by themselves."""
    if job.suspended and _QUEUE in job.labels:
        return Hold(
            "queue",
            f"Kueue has yet to admit it from the queue {job.labels[_QUEUE]}",
            f"See what it waits for: kubectl describe workloads.kueue.x-k8s.io -n {job.namespace}",
        )
    if job.suspended and (owner := job.parent) and owner.kind != "CronJob":
        text = f"it is suspended, and {owner.kind} {owner.name} controls it"
        return Hold("pause", text, f"Resume that {owner.kind}, or see what it waits for.")
    if job.foreign and not job.suspended:
        return Hold("waiting", "the controller in its spec.managedBy has yet to end it", "")
    if not (job.replicas or job.suspended or job.ending or job.completions == 0):
        return Hold("pause", "it is paused by a parallelism of 0", "Raise spec.parallelism.")
    return None


def failing(owner: Life[Workload], missing: int, replay: Replay, t: float) -> Hold | None:
    """Its pods fail, as when a kubelet rejects them, and so do those that replace them.

    A ReplicaSet leaves its failed pods lying, so they can be counted. A DaemonSet or StatefulSet
    deletes each before it makes the next, so at one moment at most its Events tell of the rest.
    """
    if missing <= 0:
        return None
    lives = [life for life in descendants(owner, replay) if life.born <= t]
    pods = [life.as_of(t) for life in lives]
    newest = max(pods, key=lambda pod: (pod.created, pod.version), default=None)
    started = max((pod.created for pod in pods if pod.active and pod.ready), default=0)

    def age(timestamp: float) -> float:
        return t - replay.local(timestamp)[1]

    failed = [
        pod
        for life, pod in zip(lives, pods, strict=True)
        if newest and pod.revision == newest.revision and _failed_by_itself(life, t)
        if pod.created >= started and age(pod.created) <= MAX_BACKOFF + START_SECONDS
    ]
    latest = {event.uid: event for seen, event in replay.events_about(owner) if seen <= t}
    replaced = [event for event in latest.values() if event.reason in _REPLACED]
    advice = "Correct what the kubelet objects to, in the pod's template or on that node."
    if last := max(failed, key=lambda pod: (pod.created, pod.version), default=None):
        replaces_one = any(
            event.created <= last.created <= (event.last or event.created) + USUAL_SECONDS
            for event in replaced
        )
        if len(failed) > HARMLESS_FAILURES * missing or (replaces_one and last.trouble):
            text = f"its pods keep failing and being replaced, the last being {last.name}"
            text += f" on {last.node}" if last.node else ""
            if said := last.trouble:
                text += f" ({said.reason}{': ' if said.message else ''}{said.message})"
            return Hold("rejected", text, advice)
    # This moment may fall between two failures, when the next pod has only just been created.
    if newest and newest.active and (newest.trouble or age(newest.created) > USUAL_SECONDS):
        return None
    revisions = replay.dependents(owner, ControllerRevision)
    since = max([started, *(life.first.created for life in revisions)])
    recent = [
        e for e in replaced if e.last >= since and age(e.last) <= EVENT_REFILL + USUAL_SECONDS
    ]
    if (times := sum(event.count for event in recent)) > HARMLESS_FAILURES * missing:
        spec = owner.as_of(t)
        return Hold(
            "rejected",
            f"its pods keep failing: its controller has replaced one {times} times",
            f"See why with: kubectl get events -n {spec.namespace}",
        )
    return None


def _failed_by_itself(life: Life[Pod], t: float) -> bool:
    """A pod that is deleted may end as Failed too, if its container does not exit with 0."""
    return life.state.first(lambda p: p and p.phase == "Failed" and not p.deleting) <= t


def in_the_way(
    spec: Workload, goal: Goal, pods: list[Pod], around: Surroundings, replay: Replay, t: float
) -> Hold | None:
    """Something that is no part of its goal, and that its controller waits for all the same."""
    counted = {pod.uid for pod in goal.pods}
    others = [pod for pod in pods if pod.uid not in counted]
    if isinstance(spec, DaemonSet) and spec.strategy == "RollingUpdate" and not spec.surges:
        # A node that is down is no longer eligible. But while a pod is left on it, it counts
        # against maxUnavailable: rollingUpdate, in pkg/controller/daemon/update.go.
        down = {pod.node: cause for pod in others if (cause := around.cause(pod))}
        all_taken = len(down) >= spec.may_be_unavailable(goal.wanted)
        at_rest = len(goal.pods) == goal.wanted and all(p.active and p.ready for p in goal.pods)
        if all_taken and at_rest and len(goal.updated) < len(goal.pods):
            cause = down[min(down)]
            return cause._replace(
                text=f"{cause.text}, which uses up the maxUnavailable of its update",
                advice=f"{cause.advice} Or raise maxUnavailable.",
            )
    if isinstance(spec, Deployment) and spec.strategy == "Recreate" and not goal.pods:
        # Its controller goes on when the last old pod is removed, and not when it has stopped.
        held = (around.cause(pod) for pod in others if pod.deleting)
        if goal.wanted and (finalizer := next(filter(None, held), None)):
            return finalizer
    if len(goal.pods) >= goal.wanted:
        return None
    life = replay.lives[spec.uid]
    if any(home.deleted <= t for home in replay.beside(life, Namespace)):
        text = f"its namespace {spec.namespace} is being deleted, and takes no new pod"
        return Hold("refused", text, "Create the namespace again once it has gone.")
    if isinstance(spec, StatefulSet):
        for other in replay.pods_beside(life):
            pod = other.state.at(t)
            foreign = pod and pod.controller != spec.uid and spec.wants(pod.name)
            if pod and foreign and not pod.deleting and around.age(pod.created) > USUAL_SECONDS:
                text = f"a pod that is not its own has taken the name {pod.name}"
                return Hold("refused", text, f"Delete the pod {pod.name}, if nothing needs it.")
    return None
