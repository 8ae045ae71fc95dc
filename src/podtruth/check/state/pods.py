"""What keeps one pod from being available, or from going, where waiting will not mend it."""

import re

from podtruth.check.case import Case
from podtruth.history.objects import (
    JOB_TRACKING,
    Crash,
    Event,
    Node,
    PersistentVolumeClaim,
    Pod,
    Trouble,
)
from podtruth.model.controller import Hold
from podtruth.model.kinds.pod_trouble import (
    CRASHING,
    MOUNTED,
    NOMINATED,
    NOT_READY,
    RESTARTED,
    STABLE_SECONDS,
    UNSCHEDULED,
)
from podtruth.model.obstacles.refusals import EVENT_REFILL

# These give way by themselves, if other pods finish starting or stopping.
PATIENT = ("quota", "scheduling")
# A pod is given this long to be looked at by a scheduler, or to turn Ready if it has no probe.
# Kubernetes sets no limit. This is podtruth's own choice, far more than either usually takes.
USUAL_SECONDS = 30.0
# A pod that waits for a claim to be bound is given this long. This is podtruth's own choice: a new
# claim is unbound for a moment even if a volume is at hand.
CLAIM_SECONDS = 5.0
# To pull its images and start. This is podtruth's own choice, after the default of a Deployment's
# progressDeadlineSeconds.
START_SECONDS = 600.0
# A container may crash this often as it starts, such as while its database is not up yet, and not
# be in a crash loop. This is podtruth's own choice. The kubelet's own word counts at once.
HARMLESS_RESTARTS = 2
# A container has recovered once it has run for twice as long as before its last crash, and at least
# for this long: the first after harmless restarts, and the second after more. These are podtruth's
# own choices. The kubelet's, STABLE_SECONDS, would hold a gate for ten minutes after a rough start.
RECOVERY_SECONDS, LOOP_RECOVERY_SECONDS = 10.0, 60.0
# The longest pause between two tries to mount a volume: maxDurationBeforeRetry, in
# pkg/util/goroutinemap/exponentialbackoff.
_LONGEST_RETRY = 122.0
_IMAGE = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")


class Surroundings:
    def __init__(self, case: Case, t: float, *, dumped: bool = False) -> None:
        self._replay, self._t, self._dumped = case.replay, t, dumped
        self._nodes = {n.name: n for life in case.replay.of_kind(Node) if (n := life.state.at(t))}
        self._every_node = bool(self._nodes) and "Node" not in case.replay.unreadable
        claims = (life.state.at(t) for life in case.replay.of_kind(PersistentVolumeClaim))
        self._claims = {(c.namespace, c.name): c for c in claims if c}

    def lost(self, pod: Pod) -> str:
        """What is wrong with its node."""
        if node := self._nodes.get(pod.node):
            return {"False": "is not Ready", "Unknown": "has stopped reporting"}.get(node.ready, "")
        return "is gone" if pod.node and self._every_node else ""

    def crash(self, pod: Pod) -> Crash | None:
        """Its last one, until it has recovered. Between two crashes a pod may well be Ready."""
        return None if self._dumped and pod.ready else self._recent_crash(pod)

    def doubt(self, pod: Pod) -> Hold | None:
        """A dump does not show for how long a Ready pod has run, if nothing has happened since."""
        crash = self._recent_crash(pod)
        if not crash or crash.restarts <= HARMLESS_RESTARTS:
            return None
        return Hold(
            "unknown",
            f"{pod.name} is Ready after {crash.restarts} restarts, and the dump does not show "
            "whether it has stopped crashing",
            "Take the dump again in a few minutes, with the Nodes, whose heartbeats tell its time.",
        )

    def _recent_crash(self, pod: Pod) -> Crash | None:
        crash = pod.trouble.crash if pod.trouble and pod.active else None
        return crash if crash and self.age(crash.back) < _recovery(crash) else None

    def doing(self, pod: Pod) -> str:
        if crash := self.crash(pod):
            return f"{pod.name} has crashed, and has yet to run for {_recovery(crash):.0f} s since"
        said = pod.trouble if pod.active else None
        if said and said.reason == NOMINATED:
            return f"{pod.name} waits for the pods that it preempts to leave {said.message}"
        if said and (claims := self._unbound(pod, said)):
            return f"{pod.name} waits for a volume for its claim {', '.join(claims)}"
        if pod.ready and pod.active:
            return f"{pod.name} has not yet been Ready for minReadySeconds"
        return f"{pod.name} is {pod.state}" + ", and waits for readiness" * (pod.state == "running")

    def cause(self, pod: Pod, *, late: bool = False) -> Hold | None:
        """`late` is whether its workload's own deadline has passed."""
        describe = f"kubectl describe pod/{pod.name} -n {pod.namespace}"
        names = [name for name in pod.finalizers if name != JOB_TRACKING]
        if pod.deleting and names and (pod.terminal or self.age(pod.expires or 0) > 0):
            return Hold(
                "finalizer",
                f"{pod.name} was deleted, and is held by the finalizer {', '.join(names)}",
                "Check the controller that owns that finalizer before you remove it by hand.",
            )
        if not pod.terminal and (how := self.lost(pod)):
            return Hold(
                "node",
                f"{pod.name} is on a lost node: {pod.node} {how}",
                f"Bring {pod.node} back or, once it is surely off, delete that Node.",
            )
        if pod.deleting and self.age(pod.expires or 0) > USUAL_SECONDS:
            text = f"{pod.name} was deleted, and its node {pod.node} has not stopped it in time"
            return Hold("node", text, f"Check the kubelet of {pod.node}.")
        if (crash := self.crash(pod)) and crash.restarts > HARMLESS_RESTARTS:
            why = f": {crash.how}, after {crash.restarts} restarts"
            if pod.ready:
                why += f". It is Ready for now, and has yet to run for {_recovery(crash):.0f} s"
            return _crash_loop(pod, crash.container, why)
        if not pod.active or pod.ready:
            return None
        said, age = pod.trouble, self.age(pod.created)
        if said and said.reason not in (MOUNTED, UNSCHEDULED, RESTARTED):
            return self._said(pod, said, describe, late)
        if said and (claims := self._unbound(pod, said)):
            # The scheduler writes nothing while the volume of a WaitForFirstConsumer claim is made.
            return self._unprovisioned(pod, claims, overdue=late or age > START_SECONDS)
        if not pod.node and age > USUAL_SECONDS:
            text = f"no scheduler has looked at {pod.name} in {age:.0f} s"
            return Hold("scheduling", text, "Check its schedulerName, and that scheduler.")
        if not said and age > USUAL_SECONDS:
            if event := self._recurring(pod, "FailedMount", "FailedAttachVolume"):
                text = f"{pod.name} cannot mount a volume or claim: {event.message}"
                return Hold("claim", text, f"Create what it mounts, or see its events: {describe}")
            if event := self._recurring(pod, "FailedCreatePodSandBox"):
                text = f"{pod.name} gets no sandbox on {pod.node}: {event.message}"
                return Hold("container", text, "Check that node's network plugin and runtime.")
        if late or age > START_SECONDS:
            text = f"{pod.name} is still starting after {age:.0f} s, and has not reached readiness"
            return Hold("readiness", text, f"See its events and init containers: {describe}")
        return None

    def _said(self, pod: Pod, said: Trouble, describe: str, late: bool) -> Hold | None:
        why = f": {said.message}" if said.message else ""
        if said.reason == NOT_READY:
            age = self.age(max(said.since, pod.created))
            text = f"{pod.name} has run for {age:.0f} s without readiness{why}"
            hold = Hold("readiness", text, f"See its probes and readiness gates: {describe}")
            return hold if late or age > max(said.patience, USUAL_SECONDS) else None
        if said.reason == CRASHING:
            return _crash_loop(pod, said.container, why)
        if said.reason in _IMAGE:
            text = f"{pod.name} cannot pull its image ({said.reason}){why}"
            return Hold("image", text, "Correct the image's name or tag, or its pull secret.")
        if pod.node:
            text = f"{pod.name} cannot start its container {said.container} ({said.reason}){why}"
            return Hold("container", text, f"See its events: {describe}")
        if said.reason == "SchedulingGated":
            text = f"{pod.name} waits for a scheduling gate{why}"
            return Hold("scheduling", text, "Check the controller that is to remove that gate.")
        if said.reason == NOMINATED:
            text = f"{pod.name} still waits for the pods that it preempts to leave {said.message}"
            hold = Hold("scheduling", text, f"See what keeps those pods on {said.message}.")
            return hold if late or self.age(pod.created) > START_SECONDS else None
        if re.search("persistentvolumeclaim|binding volumes", said.message, re.IGNORECASE):
            names = self._unbound(pod, said)
            text = f"{pod.name} waits for its claim {', '.join(names or said.claims)}{why}"
            advice = (
                f"Create the claim, or see why it waits: kubectl describe pvc -n {pod.namespace}"
            )
            missing = "not found" in said.message
            return (
                Hold("claim", text, advice)
                if missing or self.age(pod.created) > CLAIM_SECONDS
                else None
            )
        return Hold(
            "scheduling",
            f"{pod.name} cannot be scheduled{_about_the_nodes(why)}",
            "Add or free a node that fits, or loosen its requests, affinity or maxUnavailable.",
        )

    def _unbound(self, pod: Pod, said: Trouble) -> list[str]:
        claims = ((name, self._claims.get((pod.namespace, name))) for name in said.claims)
        return [name for name, claim in claims if not claim or claim.unbound]

    def _unprovisioned(self, pod: Pod, names: list[str], *, overdue: bool) -> Hold | None:
        advice = f"See why, and check its provisioner: kubectl describe pvc -n {pod.namespace}"
        for name in names if self.age(pod.created) > USUAL_SECONDS else ():
            claim = self._claims.get((pod.namespace, name))
            if claim and (event := self._recurring(claim, "ProvisioningFailed")):
                text = f"{pod.name} gets no volume for its claim {name}: {event.message}"
                return Hold("claim", text, advice)
        text = f"{pod.name} still has no volume for its claim {', '.join(names)}"
        return Hold("claim", text, advice) if overdue else None

    def _recurring(self, about: Pod | PersistentVolumeClaim, *reasons: str) -> Event | None:
        """The last such warning, unless it has stopped coming.

        Whoever fails tries again, after a pause that doubles. So while it goes on failing, the
        silence since the last warning is about as long as the time before it, at most. The spam
        filter may stretch that. A volume that another pod holds is told of only once.
        """
        life = self._replay.lives[about.uid]
        events = [event for _, event in self._replay.events_about(life) if event.reason in reasons]
        for event in sorted(events, key=lambda e: e.last or e.created, reverse=True):
            last = event.last or event.created
            pause = min(2 * (last - about.created), EVENT_REFILL + _LONGEST_RETRY)
            if self.age(last) <= max(pause, USUAL_SECONDS / 2):
                return event
            holders = (
                event.message.partition("already used by pod(s) ")[2].replace(",", " ").split()
            )
            beside = self._replay.pods_beside(life) if holders else []
            if any(pod.name in holders and pod.deleted > self._t for pod in beside):
                return event
        return None

    def age(self, timestamp: float) -> float:
        return self._t - self._replay.local(timestamp)[1] if timestamp else 0


def _recovery(crash: Crash) -> float:
    least = LOOP_RECOVERY_SECONDS if crash.restarts > HARMLESS_RESTARTS else RECOVERY_SECONDS
    return min(max(2 * crash.ran, least), STABLE_SECONDS)


def _crash_loop(pod: Pod, container: str, why: str) -> Hold:
    logs = f"kubectl logs {pod.name} -n {pod.namespace} -c {container} --previous"
    return Hold("crash-loop", f"{pod.name} is in a crash loop{why}", f"Read why: {logs}")


def _about_the_nodes(message: str) -> str:
    """The scheduler goes on to say that neither preemption nor freeing a ResourceClaim helps."""
    return message.partition(" preemption: ")[0].removesuffix(" no new claims to deallocate,")
