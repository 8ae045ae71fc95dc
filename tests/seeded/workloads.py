"""A correct controller of each kind, at any size, which can be made to be late, lie or stall."""

from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.story import LONG_AGO, Story, counted, members, pod_limit, revision, stateful_set

MAKERS = ("ReplicaSet", "Deployment", "StatefulSet", "DaemonSet", "Job")
KINDS = (*MAKERS, "PodDisruptionBudget", "ResourceQuota")
_LIES_IN = {
    "DaemonSet": "numberReady",
    "Job": "active",
    "PodDisruptionBudget": "currentHealthy",
    "ResourceQuota": "used.pods",
}


class Namespaced(Story):
    namespace = "ns"

    def new(self, kind, name, owner=None, **fields):
        place = {} if kind is o.Node else {"namespace": self.namespace}
        return super().new(kind, name, owner, **place | fields)


def new_story(version, *, watched):
    return Namespaced(version, passive=watched, audited=not watched)


class Model:
    """The object under test is `it`. Those that only count pods have a ReplicaSet beside them."""

    def __init__(self, story, kind):
        self.story, self.kind, self.field = story, kind, _LIES_IN.get(kind, "readyReplicas")
        self.owner = "it" if kind in MAKERS and kind != "Deployment" else "rs"
        self.pods = self.wanted = self.unready = self.error = 0
        if kind == "StatefulSet":
            stateful_set(story, 0, "it", ordered=False)
        elif kind == "DaemonSet":
            story.workload(DaemonSet, "it", strategy="RollingUpdate")
            revision(story, "it", "t1")
        elif kind == "Job":
            story.workload(Job, "it", completions=100_000, status={})
        elif kind == "Deployment":
            story.workload(Deployment, "it", strategy="RollingUpdate", max_surge=1)
            story.workload(ReplicaSet, "rs", owner="it")
        else:
            story.workload(ReplicaSet, self.owner)
        if kind == "PodDisruptionBudget":
            story.workload(PodDisruptionBudget, "it", min_available=0)
        if kind == "ResourceQuota":
            story.new(ResourceQuota, "it", status={"used.pods": 0}, **pod_limit(100_000))
        self.write()

    def wait(self, seconds):
        self.story.at(self.story.t + seconds)

    def want(self, more):
        """The controller acknowledges it at once, and owes the pods."""
        story, had = self.story, self.wanted
        self.wanted += more
        if self.kind == "DaemonSet":
            for index in range(had, self.wanted):
                story.new(o.Node, f"n{index}")
        else:
            for name in dict.fromkeys(("it", self.owner) if self.kind in MAKERS else ("rs",)):
                story.spec(name, replicas=self.wanted)
        self.write()

    def make(self, rate=None):
        """All the pods that it owes, at once or at so many a second. They are ready at once."""
        fields = {
            "StatefulSet": {"revision": "it-r1"},
            "DaemonSet": {"revision": "it-t1"},
            "Job": {"finalizers": (o.JOB_TRACKING,)},
        }.get(self.kind, {})
        while self.pods < self.wanted:
            node = {"node": f"n{self.pods}"} if self.kind == "DaemonSet" else {}
            self.story.new(o.Pod, f"it-{self.pods}", self.owner, **self._pod(**fields | node))
            self.pods += 1
            if rate:
                self.wait(1 / rate - 0.001)
            if self.pods % (rate or 500) == 0:
                self.write()
        self.write()

    def _pod(self, revision=None, **fields):
        labels = {"app": "x"} | ({"controller-revision-hash": revision} if revision else {})
        return {"labels": labels, "ready": True} | LONG_AGO | fields

    def grow(self, more, rate=None):
        self.want(more)
        self.make(rate)

    def flap(self, lag=0.0, index=0):
        """A pod turns unready, or ready again, and the status follows after so many seconds."""
        name = f"it-{index}"
        if self.story.objects[name].ready:
            self.story.unready(name)
            self.unready += 1
        else:
            self.story.ready(name)
            self.unready -= 1
        self.wait(lag)
        self.write()

    def lie(self, error):
        """From now on one field is too high by so much."""
        self.error = error
        self.write()

    def refuse(self):
        story = self.story
        if story.header.audited:
            story.add(r.Refused(story.t, story.objects[self.owner].uid, "create", "denied"))
        else:
            story.refuse(self.owner, message="denied")

    def write(self):
        pods, wanted, ready = self.pods, self.wanted, self.pods - self.unready
        if self.owner == "rs":
            self._status("rs", counted(pods, ready))
        status = {
            "ReplicaSet": counted(pods, ready),
            "Deployment": {
                "replicas": pods,
                "updatedReplicas": pods,
                "readyReplicas": ready,
                "availableReplicas": ready,
                "unavailableReplicas": wanted - ready,
                "Available": int(ready >= wanted),
            },
            "StatefulSet": members(pods, readyReplicas=ready, availableReplicas=ready),
            "DaemonSet": {
                "desiredNumberScheduled": wanted,
                "currentNumberScheduled": pods,
                "updatedNumberScheduled": pods,
                "numberReady": ready,
                "numberAvailable": ready,
                "numberUnavailable": wanted - ready,
            },
            "Job": {"active": pods, "ready": ready},
            "PodDisruptionBudget": {
                "expectedPods": pods,
                "currentHealthy": ready,
                "disruptionsAllowed": ready,
            },
            "ResourceQuota": {"used.pods": pods},
        }[self.kind]
        status[self.field] += self.error
        self._status("it", status)

    def _status(self, name, status):
        version = self.story.objects[name]
        if not isinstance(version, Job | ResourceQuota):
            status = status | {"observedGeneration": version.generation}
        if version.status | status != version.status:
            self.story.status(name, **status)
