"""One namespace as the API server gives it, for the tests of states that need no cluster."""

import time

from podtruth.commands.status.answer import Look
from podtruth.commands.status.choice import Choice
from podtruth.history import objects as o
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.record.extract import Extractor
from tests.story import EPOCH, LABELS, Story

DAY = 86_400


def stamp(t):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(EPOCH + t))


def container(restarts=0, *, ran=1, back=0, ready=True, code=1):
    """It last ran for so many seconds, and has been running again since the time `back`."""
    last = {"exitCode": code, "startedAt": stamp(back - 1 - ran), "finishedAt": stamp(back - 1)}
    return {
        "name": "main",
        "ready": ready,
        "restartCount": restarts,
        "state": {"running": {"startedAt": stamp(back)}},
        "lastState": {"terminated": last} if restarts else {},
    }


def running(*containers, since=0):
    ready = str(all(one["ready"] for one in containers))
    condition = {"type": "Ready", "status": ready, "lastTransitionTime": stamp(since)}
    return {"phase": "Running", "conditions": [condition], "containerStatuses": list(containers)}


class Scene(Story):
    def __init__(self):
        super().__init__(passive=True)
        self._extract = Extractor()
        self._extract.verbatim = True

    def raw_pod(self, name, owner, status, created=0, labels=None, **spec):
        above = self.objects[owner]
        reference = {"apiVersion": "apps/v1", "kind": above.kind, "name": owner, "uid": above.uid}
        meta = {
            "name": name,
            "uid": name,
            "resourceVersion": "1",
            "creationTimestamp": stamp(created),
            "labels": LABELS | (labels or {}),
            "ownerReferences": [reference | {"controller": True}],
        }
        spec = {"nodeName": "node", "containers": [{"name": "main"}]} | spec
        return self.put(self._extract("Pod", {"metadata": meta, "spec": spec, "status": status}))

    def one_pod(self, status, **more):
        self.workload(ReplicaSet, "rs", replicas=1)
        self.raw_pod("p", "rs", status, **more)
        return self

    def job(self, name="job", **fields):
        return self.workload(Job, name, **{"replicas": 1, "completions": 1} | fields)

    def end_job(self, name, how):
        """As its controller does, with a backoffLimit of 0."""
        phase, counter = ("Succeeded", "succeeded") if how == "Complete" else ("Failed", "failed")
        self.change(name, backoff_limit=0)
        self.pod(f"{name}-pod", name, finalizers=(o.JOB_TRACKING,))
        self.change(f"{name}-pod", phase=phase)
        self.change(f"{name}-pod", finalizers=())
        self.status(name, **{how: 1, counter: 1})
        return self

    def warn(self, name, reason, last, message="", count=1):
        it = self.objects[name]
        about = o.Owner(it.kind, name, it.uid)
        self.new(
            o.Event,
            f"e{self.version}",
            about=about,
            reason=reason,
            message=message,
            count=count,
            last=EPOCH + last,
        )
        return self

    def look(self, t, choice=None, dumped=False):
        return Look(self.history(), t, choice or Choice(), dumped=dumped)

    def answer(self, t, **more):
        (only,) = self.look(t, **more).states()
        return only

    def state(self, t, **more):
        answer = self.answer(t, **more)
        return answer.state, answer.reason
