"""What keeps one pod from being available, or from going, where waiting will not mend it."""

from podtruth.check.case import Case
from podtruth.history.objects import JOB_TRACKING, Node, PersistentVolumeClaim, Pod, Trouble
from podtruth.model.controller import Hold
from podtruth.model.kinds.pod_trouble import CRASHING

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
_IMAGE = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")


class Surroundings:
    def __init__(self, case: Case, t: float) -> None:
        self._replay, self._t = case.replay, t
        self._nodes = {n.name: n for life in case.replay.of_kind(Node) if (n := life.state.at(t))}
        self._every_node = bool(self._nodes) and "Node" not in case.replay.unreadable
        claims = (life.state.at(t) for life in case.replay.of_kind(PersistentVolumeClaim))
        self._bound = {(c.namespace, c.name) for c in claims if c and not c.unbound}

    def lost(self, pod: Pod) -> str:
        """What is wrong with its node."""
        if node := self._nodes.get(pod.node):
            return {"False": "is not Ready", "Unknown": "has stopped reporting"}.get(node.ready, "")
        return "is gone" if pod.node and self._every_node else ""

    def doing(self, pod: Pod) -> str:
        if pod.ready and pod.active:
            return f"{pod.name} has not yet been Ready for minReadySeconds"
        return f"{pod.name} is {pod.state}" + ", and waits for readiness" * (pod.state == "running")

    def cause(self, pod: Pod, *, late: bool = False) -> Hold | None:
        """`late` is whether its workload's own deadline has passed."""
        describe = f"kubectl describe pod/{pod.name} -n {pod.namespace}"
        names = [name for name in pod.finalizers if name != JOB_TRACKING]
        if pod.deleting and names and (pod.terminal or self._age(pod.expires or 0) > 0):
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
        if pod.deleting and self._age(pod.expires or 0) > USUAL_SECONDS:
            text = f"{pod.name} was deleted, and its node {pod.node} has not stopped it in time"
            return Hold("node", text, f"Check the kubelet of {pod.node}.")
        if not pod.active or pod.ready:
            return None
        if pod.trouble:
            return self._said(pod, pod.trouble, describe, late)
        age = self._age(pod.created)
        events = self._replay.events_about(self._replay.lives[pod.uid])
        mounts = [e.message for _, e in events if e.reason in ("FailedMount", "FailedAttachVolume")]
        if mounts and age > USUAL_SECONDS:
            text = f"{pod.name} cannot mount a volume or claim: {mounts[-1]}"
            return Hold("claim", text, f"Create what it mounts, or see its events: {describe}")
        if not pod.node and age > USUAL_SECONDS:
            text = f"no scheduler has looked at {pod.name} in {age:.0f} s"
            return Hold("scheduling", text, "Check its schedulerName, and that scheduler.")
        if late or age > START_SECONDS:
            text = f"{pod.name} is still starting after {age:.0f} s, and has not reached readiness"
            return Hold("readiness", text, f"See its events and init containers: {describe}")
        return None

    def _said(self, pod: Pod, said: Trouble, describe: str, late: bool) -> Hold | None:
        why = f": {said.message}" if said.message else ""
        if said.reason == "NotReady":
            age = self._age(max(said.since, pod.created))
            text = f"{pod.name} has run for {age:.0f} s without readiness{why}"
            hold = Hold("readiness", text, f"See its probes and readiness gates: {describe}")
            return hold if late or age > max(said.patience, USUAL_SECONDS) else None
        if said.reason == CRASHING:
            logs = f"kubectl logs {pod.name} -n {pod.namespace} -c {said.container} --previous"
            return Hold("crash-loop", f"{pod.name} is in a crash loop{why}", f"Read why: {logs}")
        if said.reason in _IMAGE:
            text = f"{pod.name} cannot pull its image ({said.reason}){why}"
            return Hold("image", text, "Correct the image's name or tag, or its pull secret.")
        if pod.node:
            text = f"{pod.name} cannot start its container {said.container} ({said.reason}){why}"
            return Hold("container", text, f"See its events: {describe}")
        if said.reason == "SchedulingGated":
            text = f"{pod.name} waits for a scheduling gate"
            return Hold("scheduling", text, "Check the controller that is to remove that gate.")
        if "persistentvolumeclaim" in said.message.lower():
            names = [name for name in said.claims if (pod.namespace, name) not in self._bound]
            text = f"{pod.name} waits for its claim {', '.join(names or said.claims)}{why}"
            advice = (
                f"Create the claim, or see why it waits: kubectl describe pvc -n {pod.namespace}"
            )
            missing = "not found" in said.message
            return (
                Hold("claim", text, advice)
                if missing or self._age(pod.created) > CLAIM_SECONDS
                else None
            )
        return Hold(
            "scheduling",
            f"{pod.name} cannot be scheduled{why.partition(' preemption: ')[0]}",
            "Add or free a node that fits, or loosen its requests, affinity or maxUnavailable.",
        )

    def _age(self, timestamp: float) -> float:
        return self._t - self._replay.local(timestamp)[1] if timestamp else 0
