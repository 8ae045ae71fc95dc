"""The fields that a history keeps of every object, and of those that all kinds' truths read.

Histories get posted in public, so this is an allow-list: env, args, annotations and the data of a
ControllerRevision have no place here, and a pod template is only a salted fingerprint.
"""

from collections.abc import Iterable, Mapping

import msgspec


class Value(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    pass


class Owner(Value, frozen=True):
    kind: str
    name: str
    uid: str
    controller: bool = False
    blocks_deletion: bool = False
    group: str = ""  # empty for the core group

    @property
    def key(self) -> str:
        return key_of(self.group, self.kind)


def key_of(group: str, kind: str) -> str:
    """A built-in kind goes by its name, and a custom one by `Name.group`, whose group has a dot."""
    return f"{kind}.{group}" if "." in group else kind


class Requirement(Value, frozen=True):
    """One clause of a label selector or a node selector."""

    key: str
    operator: str
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
        try:
            difference = int(value or "") - int(self.values[0])
        except (ValueError, IndexError):
            return False
        return difference > 0 if self.operator == "Gt" else difference < 0


Selector = tuple[Requirement, ...]

# Stands for a node's name among its labels; a label key cannot hold a space.
NODE_NAME = "field metadata.name"


# A Job's controller removes this from a pod once it has counted it, or decided not to.
JOB_TRACKING = "batch.kubernetes.io/job-tracking"


def scaled(amount: int | str | None, total: int, *, up: bool) -> int:
    """A number of pods, given as such or as a percentage of a total."""
    if not isinstance(amount, str):
        return amount or 0
    digits = amount.removesuffix("%")
    hundredths = int(digits) * total if digits.isdecimal() and len(digits) < 10 else 0
    return -(-hundredths // 100) if up else hundredths // 100


def selects(selector: Selector, labels: Mapping[str, str]) -> bool:
    for requirement in selector:  # noqa: SIM110 - this runs for every version of every pod
        if not requirement.matches(labels):
            return False
    return True


class Taint(Value, frozen=True):
    key: str
    effect: str
    value: str = ""


class Toleration(Value, frozen=True):
    key: str = ""
    effect: str = ""
    value: str | None = None  # None is the operator Exists
    comparison: str = ""  # Gt or Lt, in place of Equal


class Object(Value, frozen=True, kw_only=True, tag_field="kind", tag=True):
    uid: str
    name: str
    version: int  # resourceVersion
    namespace: str = ""
    created: float = 0  # like every stored timestamp: whole seconds since the epoch
    deleting: bool = False
    finalizers: tuple[str, ...] = ()
    owners: tuple[Owner, ...] = ()
    labels: dict[str, str] = {}
    images: tuple[str, ...] = ()  # as fingerprints; only of a custom resource and of what it owns

    @property
    def kind(self) -> str:
        return type(self).__name__

    @property
    def controller(self) -> str | None:
        """The UID of the owner that controls this object."""
        for owner in self.owners:
            if owner.controller:
                return owner.uid
        return None

    @property
    def parent(self) -> Owner | None:
        """Its controller or, failing that, a custom owner: not every operator sets the flag."""
        ranked = (owner for owner in self.owners if owner.controller or "." in owner.group)
        return max(ranked, key=lambda owner: owner.controller, default=None)


Amounts = tuple[tuple[str, int], ...]  # by their names in a quota, in thousandths


class Cost(Value, frozen=True):
    """What quotas see of a pod."""

    asked: Amounts = ()  # the least; it is below `held` only while a resize is pending
    held: Amounts | None = None  # by the larger of spec and status; None with no status
    scopes: tuple[tuple[str, str], ...] = ()  # those that it is in, as if they were labels


class Crash(Value, frozen=True):
    """The last run of a container that has been restarted."""

    container: str
    restarts: int
    how: str  # as in "Error, exit code 1"
    ran: float  # for so many seconds
    back: float  # when it was started again or, until then, when it ended; 0 if that is not told


class Trouble(Value, frozen=True):
    """Why a pod is not Ready, in the words of its scheduler or its kubelet."""

    reason: str  # such as Unschedulable or CrashLoopBackOff
    message: str = ""
    container: str = ""
    since: float = 0
    patience: float = 0  # how long its probes may rightly take
    claims: tuple[str, ...] = ()
    crash: Crash | None = None


class Pod(Object, frozen=True, kw_only=True):
    phase: str = "Pending"
    ready: bool = False
    ready_since: float | None = None
    restarts: int = 0
    init_restarts: int = 0
    node: str = ""
    aimed_at: str = ""  # the single node that its required affinity names
    index: int | None = None  # in an indexed Job
    expires: float | None = None  # when a quota stops counting it, once it is deleted
    disrupted: bool = False  # it is being evicted or preempted
    cost: Cost = Cost()
    trouble: Trouble | None = None
    families: tuple[str, ...] = ()  # of its addresses
    addresses: tuple[str, ...] = ()  # their fingerprints, in the same order
    ports: tuple[str, ...] = ()  # the named ones, as in http/TCP
    port_numbers: tuple[tuple[str, int], ...] = ()  # of those, and then of its sidecars'
    dns_name: str = ""  # hostname.subdomain, if its spec has both
    deletion_cost: int = 0
    runs_once: bool = False  # a custom resource owns it, and its restartPolicy is not Always
    claimed: tuple[str, ...] | None = None  # its volumes that are claims, if a StatefulSet made it
    # What a failure policy reads. Only a Job's pod has these, once it has ended or been deleted.
    exits: tuple[tuple[str, int], ...] = ()  # each container that failed, and its code
    conditions: tuple[str, ...] = ()  # as in DisruptionTarget=True

    @property
    def terminal(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def active(self) -> bool:
        return not self.deleting and not self.terminal

    @property
    def revision(self) -> str:
        return self.labels.get("controller-revision-hash") or self.labels.get(
            "pod-template-hash", ""
        )

    @property
    def state(self) -> str:
        if self.terminal:
            return self.phase.lower()
        if self.deleting:
            return "terminating"
        return "ready" if self.ready else self.phase.lower()


class Workload(Object, frozen=True, kw_only=True):
    """Anything whose status counts pods."""

    generation: int = 0
    replicas: int = 0  # spec.replicas
    min_ready: int = 0
    selector: Selector = ()
    template: str = ""  # equal within one history if and only if the pod templates are
    strategy: str = ""
    max_unavailable: int | str | None = None
    max_surge: int | str | None = None
    history_limit: int | None = None  # revisionHistoryLimit; None if it has none, or not recorded
    status: dict[str, int] = {}  # its counters, and a 1 for each condition that is true

    def reported(self, field: str) -> int:
        return self.status.get(field, 0)  # the API omits most zeros

    @property
    def finished(self) -> bool:
        """Whether it has ended for good, as only a Job does."""
        return False

    @property
    def ending(self) -> bool:
        """Whether it has, or has said how it will."""
        return False

    @property
    def said(self) -> Iterable[str]:
        """The names of the fields in its status."""
        return self.status

    @property
    def told(self) -> object:
        """Its whole status, in a form that differs whenever a write changed something."""
        return {field: value for field, value in self.status.items() if value}


class Custom(Workload, frozen=True, kw_only=True):
    """A custom resource. Of its spec and status it has only numbers, selectors and single words."""

    of: str
    numbers: dict[str, int] = {}  # by their paths
    selectors: dict[str, Selector] = {}
    selecting: bool = False  # its pods are those of `selector`, whoever owns them
    words: dict[str, str] = {}  # its phases, and the `status` of some conditions, by their names
    counters: tuple[str, ...] = ()  # the status fields that look like counts of pods; no values
    revision: str = ""  # that a pod's label has if it is up to date
    partition: int | str | None = None  # how many pods an update is to leave as they are
    has_status: bool = False
    explained: bool = False  # its status has a message, or a condition that is not True
    paused: bool = False
    stopped: bool = False  # its spec says to run no pods for now
    aborted: bool = False
    conditions_saw: int | None = None  # the observedGeneration of its conditions
    handled: bool | None = None  # whether kopf's annotation holds its present spec

    @property
    def kind(self) -> str:
        return self.of

    @property
    def told(self) -> object:
        return {field: value for field, value in self.status.items() if value} | self.words


class Placement(Value, frozen=True):
    """What a DaemonSet's template says about nodes."""

    required: Selector = ()
    any_of: tuple[Selector, ...] | None = None
    tolerations: tuple[Toleration, ...] = ()
    host_network: bool = False


class ControllerRevision(Object, frozen=True, kw_only=True):
    template: str = ""
    number: int = 0  # its `revision`; 0 if that was not recorded


class PersistentVolumeClaim(Object, frozen=True, kw_only=True):
    unbound: bool = False


class Node(Object, frozen=True, kw_only=True):
    taints: tuple[Taint, ...] = ()
    ready: str = ""  # True, False or Unknown; empty if it has not said


class Namespace(Object, frozen=True, kw_only=True):
    """Its `namespace` is its own name."""

    node_selector: Selector = ()  # only on OpenShift, whose DaemonSets keep to it


class Event(Object, frozen=True, kw_only=True):
    """A warning."""

    about: Owner
    last: float = 0  # when it was last told
    count: int = 0  # how often it was given; only `podtruth status` keeps that
    reason: str = ""
    message: str = ""
