"""What keeps a workload from ever finishing, although no pod that it waits for is stuck."""

from podtruth.check.state.pods import START_SECONDS, USUAL_SECONDS, Surroundings
from podtruth.history.objects import Namespace, Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.model.controller import Goal, Hold
from podtruth.model.kinds.daemonset import MAX_BACKOFF, DaemonSet
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import descendants

# A missing pod may fail and be replaced this often by bad luck, such as when two nodes in a row
# have just filled up. This is podtruth's own choice.
HARMLESS_FAILURES = 2
_REPLACED = ("FailedDaemonPod", "RecreatingFailedPod")
_QUEUE = "kueue.x-k8s.io/queue-name"


def held_job(job: Job) -> Hold | None:
    """Why a Job that has not ended runs no pods. One of the sort `waiting` ends by itself."""
    if job.suspended and _QUEUE in job.labels:
        return Hold(
            "waiting",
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
    deletes each before it makes the next, so at one moment only its Events tell of the others.
    """
    lives = [life for life in descendants(owner, replay) if life.born <= t]
    if missing <= 0 or not lives:
        return None
    pods = [life.as_of(t) for life in lives]
    revision = max(pods, key=lambda pod: (pod.created, pod.version)).revision
    started = max((pod.created for pod in pods if pod.active and pod.ready), default=0)
    failed = [
        life.as_of(t)
        for life in lives
        if _failed_by_itself(life, t)
        and life.first.revision == revision
        and life.first.created >= started
    ]
    if not failed:
        return None
    last = max(failed, key=lambda pod: (pod.created, pod.version))
    age = t - replay.local(last.created)[1]
    if age > MAX_BACKOFF + START_SECONDS:
        return None
    replaces_one = any(
        event.reason in _REPLACED
        and event.created <= last.created <= (event.last or event.created) + USUAL_SECONDS
        for _, event in replay.events_about(owner)
    )
    if len(failed) <= HARMLESS_FAILURES * missing and not (replaces_one and last.trouble):
        return None
    why = ""
    if said := last.trouble:
        why = f" ({said.reason}{': ' if said.message else ''}{said.message})"
    return Hold(
        "rejected",
        f"its pods keep failing and being replaced, the last being {last.name} on {last.node}{why}",
        "Correct what the kubelet objects to, in the pod's template or on that node.",
    )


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
