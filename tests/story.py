"""Builds small histories by hand, for the tests of everything that reads one."""

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.verdict import judge
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.statefulset import StatefulSet

EPOCH = 1_800_000_000
FIRST_RETRY = 0.005
LONG_AGO = {"phase": "Running", "ready_since": EPOCH - 1000}
LABELS = {"app": "x"}
SELECTOR = (o.Requirement("app", "In", ("x",)),)


class Story:
    """Each call is one write, a millisecond after the last. `at` moves the clock.

    Every rule applies, so a workload needs the pods that its spec asks for, or a reason why not.
    """

    def __init__(self, version="1.34.3", ordered=True, **header):
        cluster = r.ClusterInfo(provider="embedded", version=version, nodes="simulated")
        self.header = r.Header(scenario="story", cluster=cluster, namespace="ns", **header)
        self.records = [r.Synced(0.5, ordered), r.Clock(0.5, EPOCH, EPOCH + 0.01)]
        self.t, self.version, self.objects = 1.0, 0, {}

    @classmethod
    def of(cls, history):
        """A recorded history to go on with, as an idle machine would have recorded it."""
        replay, story = Replay(history), cls()
        story.header = replace(history.header, canaries=(), poll=0, reproduces=())
        dropped = r.Seen | r.End | r.Probe | r.Stall | r.Sample
        story.records = [x for x in history.records if not isinstance(x, dropped)]
        story.records += [r.Seen(t, "watch", event) for t, event in replay.events]
        for change in replay.changes:
            story.version += 1
            version = story.objects[change.object.name] = replace(
                change.object, version=story.version
            )
            story.add(r.Seen(change.t, "watch", version, change.gone))
        return story.at(replay.end)

    def at(self, t):
        self.t = t
        return self

    def add(self, record):
        self.records.append(record)

    def put(self, version, gone=False):
        self.t, self.version = round(self.t + 0.001, 6), self.version + 1
        version = self.objects[version.name] = replace(version, version=self.version)
        self.add(r.Seen(self.t, "watch", version, gone))
        return version

    def new(self, kind, name, owner=None, **fields):
        if owner:
            parent = self.objects[owner]
            fields["owners"] = (o.Owner(parent.kind, owner, parent.uid, True, True),)
        fields.setdefault("labels", LABELS)
        uid, created = f"{name}@{self.version}", EPOCH + int(self.t)
        return self.put(kind(uid=uid, name=name, version=0, created=created, **fields))

    def workload(self, kind, name, **fields):
        defaults = {"generation": 1, "selector": SELECTOR, "template": "t1"}
        return self.new(kind, name, **(defaults | {"status": {"observedGeneration": 1}} | fields))

    def pod(self, name, owner, ready=False, revision=None, **fields):
        if revision:
            fields["labels"] = LABELS | {"controller-revision-hash": revision}
        self.new(o.Pod, name, owner, **fields)
        if ready:
            self.ready(name)

    def change(self, name, **fields):
        return self.put(replace(self.objects[name], **fields))

    def spec(self, name, **fields):
        self.change(name, generation=self.objects[name].generation + 1, **fields)

    def scale(self, name, replicas):
        """A change of its spec that its controller acknowledges at once."""
        self.spec(name, replicas=replicas)
        self.status(name, observedGeneration=self.objects[name].generation)

    def ready(self, name):
        self.change(name, phase="Running", ready=True, ready_since=EPOCH + int(self.t))

    def unready(self, name):
        self.change(name, ready=False, ready_since=None)

    def status(self, name, **counters):
        self.change(name, status=self.objects[name].status | counters)

    def terminate(self, name, **fields):
        self.change(name, deleting=True, **fields)

    def remove(self, name):
        self.put(self.objects[name], gone=True)

    def subject(self, name):
        version = self.objects[name]
        return r.Subject(version.kind, name, version.uid)

    def refuse(self, name, **fields):
        if self.header.audited:
            self.add(r.Refused(self.t, self.objects[name].uid, "create", fields.get("message", "")))
        about = o.Owner(self.objects[name].kind, name, self.objects[name].uid)
        self.new(o.Event, f"event-{self.version}", about=about, reason="FailedCreate", **fields)

    def keep_refusing(self, name, until, message):
        """From now on, as often as its controller's work queue retries."""
        pause = FIRST_RETRY
        while self.t < until:
            self.refuse(name, message=message)
            self.at(self.t + pause)
            pause *= 2
        return self.at(until)

    def probes(self, controller, until, silent=(0, 0)):
        """A canary that answers at once, except for one probe that is held up while silent."""
        for second in range(until):
            if second == silent[0] and silent[1]:
                self.add(r.Probe(silent[1], second, controller))
            elif not silent[0] < second < silent[1]:
                self.add(r.Probe(second + 0.01, second, controller))

    def history(self, end=None):
        return r.History(self.header, self.records + ([r.End(end)] if end else []))

    def in_order_of_time(self):
        """After writes were put in at earlier times."""
        self.records.sort(key=lambda record: record.t)
        for index, record in enumerate(self.records):
            if isinstance(record, r.Seen):
                self.records[index] = replace(record, object=replace(record.object, version=index))
        self.version = len(self.records)
        return self

    def give_up(self, name, since):
        """The scenario waited in vain for a step of this workload's controller, until now."""
        self.add(r.Wait(self.t, since, "pods", False, self.subject(name), {"ready": 9}, gated=True))

    def judge(self, end):
        return judge(self.history(end))

    def findings(self, end, rule):
        return [finding for finding in self.judge(end).findings if finding.rule == rule]

    def truth(self, name, t):
        """Each field's one true value at `t`, or its range where there are several."""
        case = Case(Replay(self.history(t + 1)))
        fields = case.fields(case.workload(self.objects[name].uid))
        values = {field: entry.truth.steps.at(t) for field, entry in fields.items()}
        return {k: v.low if v.low == v.high else tuple(v) for k, v in values.items()}


def counted(total, ready=None, available=None):
    """A ReplicaSet's status."""
    ready = total if ready is None else ready
    return {
        "replicas": total,
        "fullyLabeledReplicas": total,
        "readyReplicas": ready,
        "availableReplicas": ready if available is None else available,
    }


def pod_limit(pods):
    """The fields of a ResourceQuota that allows so many."""
    hard = {"pods": str(pods)}
    return {"hard": hard, "enforced": hard, "limits": {"used.pods": pods}}


def pods_used(pods):
    """The fields of a ResourceQuota that has been charged for so many."""
    return {"used": {"pods": str(pods)}, "status": {"used.pods": pods}}


def healthy_replica_set(story, pods=2, **fields):
    story.workload(ReplicaSet, "rs", replicas=pods, **fields)
    for index in range(pods):
        story.pod(f"p{index}", "rs", ready=True)
    story.status("rs", **counted(pods))
    return story


def stateful_set(story, pods, name="web", **fields):
    """With so many ready pods on revision r1, and a true status."""
    first = "r1" if name == "web" else f"{name}-r1"
    defaults = {"replicas": pods, "strategy": "RollingUpdate"}
    revisions = {"current_revision": first, "update_revision": first}
    story.workload(StatefulSet, name, **(defaults | revisions | fields))
    story.new(o.ControllerRevision, first, name, template="t1")
    for ordinal in range(pods):
        story.pod(f"{name}-{ordinal}", name, ready=True, revision=first)
    story.status(name, **members(pods))
    return story


def old_pod(story, name, owner, **fields):
    story.pod(name, owner, **LONG_AGO | fields)
    story.change(name, ready=True)


def daemon_set(story, nodes, name="ds", **fields):
    for node in range(nodes):
        if f"n{node}" not in story.objects:
            story.new(o.Node, f"n{node}")
    story.workload(DaemonSet, name, **{"strategy": "RollingUpdate"} | fields)
    revision(story, name, "t1")
    for node in range(nodes):
        old_pod(story, f"{name}-{node}", name, node=f"n{node}", revision=f"{name}-t1")
    return honest(story, name)


def revision(story, owner, template):
    name = f"{owner}-{template}"
    story.new(
        o.ControllerRevision,
        name,
        owner,
        template=template,
        labels=LABELS | {"controller-revision-hash": name},
    )
    return name


def honest(story, *names):
    """Each gets a true status, so that only its steps are wrong."""
    for name in names:
        true = story.truth(name, story.t + 0.0005)
        counts = {k: v if isinstance(v, int) else v[0] for k, v in true.items()}
        story.status(
            name, **{k: v for k, v in counts.items() if not k.endswith(("Revision", "Failure"))}
        )
    return story


def members(pods, **other):
    """A StatefulSet's status."""
    fields = "replicas readyReplicas availableReplicas currentReplicas updatedReplicas"
    return dict.fromkeys(fields.split(), pods) | other
