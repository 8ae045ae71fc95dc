"""The lines of a history. `t` is seconds since its start, on one monotonic clock."""

from typing import Annotated, Any, Generic, Literal, NamedTuple

import msgspec
from typing_extensions import TypeVar

from podtruth.history.objects import Object, Value
from podtruth.versions import Version

FORMAT = 3
# The allowed lag. Kubernetes promises none, so this is podtruth's own choice: an idle controller
# reacts in well under a second, and the rest leaves room for a conflict and its retry.
DEFAULT_BUDGET = 3.0
# An operator that a scenario starts owes nothing until its first step, for at most this long. It
# may first have to win a leader election, whose lease lasts 15 s by controller-runtime's default.
DEFAULT_OPERATOR_START = 30.0
# A healthy canary is probed this often, so only a longer silence counts as delay. This is
# podtruth's own choice: several probes fit into the allowed lag, and they add little load.
PROBE_SECONDS = 1.0
MAX_SECONDS = 1e8

K = TypeVar("K", bound=Object, default=Object)
Seconds = Annotated[float, msgspec.Meta(ge=-MAX_SECONDS, le=MAX_SECONDS)]
Epoch = Annotated[float, msgspec.Meta(ge=0, le=1e11)]


class ClusterInfo(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    provider: str
    version: str
    nodes: str  # simulated or real
    flags: tuple[str, ...] = ()  # the controller manager's, where the cluster is podtruth's
    feature_gates: dict[str, bool] = {}  # those that were set; the others have their defaults
    controller_version: str | None = None  # where a local build's differs from the server's
    upgrade_to: str = ""  # the release that the run's scenarios upgrade to
    binaries: dict[str, str] = {}  # the SHA-256 of each program of an embedded cluster
    name: str = ""  # in the kubeconfig, like the context. Bundles leave both out.
    context: str = ""
    server: str = ""  # only in results, and never in a history

    @property
    def controllers(self) -> Version:
        """The version that decides what a field means, and which bugs there are."""
        return Version.parse(self.controller_version or self.version)


class Header(msgspec.Struct, frozen=True, kw_only=True, tag_field="record", tag="header"):
    format: int = FORMAT
    podtruth: str = ""  # the release that wrote it
    scenario: str
    promise: str = ""  # the first paragraph of the scenario's docstring
    cluster: ClusterInfo
    namespace: str = ""
    started: str = ""  # for people; nothing is computed from it
    budget: Annotated[float, msgspec.Meta(gt=0, le=3600)] = DEFAULT_BUDGET
    poll: Seconds = 0  # the interval; 0 is off
    canaries: tuple[str, ...] = ()  # the controllers whose responsiveness is measured
    extra_rules: tuple[str, ...] = ()  # opt-in rules that the scenario asked for
    reproduces: tuple[str, ...] = ()  # catalogue entries whose trigger the scenario pulls
    issue: str = ""  # the address of the one that is being triaged
    local_build: bool = False  # --binaries replaced some of the release's programs
    attach_operator_log: bool = False  # the user asked for that log in the results and the bundle
    # Whether other runs of it, by --repeat or by `explore`, showed its finding. None: not known.
    showed_again: bool | None = None
    known: tuple[dict[str, Any], ...] = ()  # the user's own catalogue entries
    kinds: tuple[dict[str, Any], ...] = ()  # the user's definitions of custom kinds
    source: str = ""  # of a scenario that `podtruth explore` wrote
    operator_start: Annotated[float, msgspec.Meta(gt=0, le=3600)] = DEFAULT_OPERATOR_START
    passive: bool = False  # from `podtruth watch`: no scenario acted, and anyone else may have
    # The API server's audit log was followed, so every `Deletion` and `Refused` is recorded.
    audited: bool = False


class Subject(Value, frozen=True):
    kind: str
    name: str
    uid: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


COLLECTOR = "GarbageCollector"  # stands where the other controllers go by their kind
OPERATOR = "Operator"  # the kind of the subject that `scenario.start` runs
CONTROLLER_MANAGER = Subject("Process", "kube-controller-manager")


class Record(Value, frozen=True, tag_field="record", tag=str.lower):
    t: Seconds


class Seen(Record, Generic[K], frozen=True):
    """One stored version of an object, as one witness saw it."""

    via: Literal["list", "watch", "poll", "write"]
    object: K
    gone: bool = False


class Synced(Record, frozen=True):
    """The first lists are in. `ordered` is whether the kinds share one resourceVersion counter."""

    ordered: bool


class Unwatched(Record, frozen=True):
    """A kind cannot be watched. It is polled instead, or else it cannot be read at all."""

    kind: str
    polled: bool
    reason: str
    served: bool = True  # or else the server has no such API


class Unrecorded(Record, frozen=True):
    """The history lacks a fact about a workload, so what depends on that fact is not judged."""

    uid: str
    what: str  # for people, as in "their scopes"
    # A status field, or "progress" for whether it stood still. Empty if everything depends on it.
    needed_for: str = ""


class Served(Record, frozen=True, kw_only=True):
    """What is known of a custom kind from `t` on. Status fields go by their names."""

    kind: str
    trouble: str = ""  # why its objects are out of sight, if they are
    kept: tuple[str, ...] = ()  # the paths that its objects are recorded with
    written: tuple[str, ...] = ()  # the fields that some object was seen to have
    promised: tuple[str, ...] = ()  # those that its CRD tells readers to rely on
    pruned: tuple[str, ...] = ()  # the kept paths that its CRD's schema does not allow
    scale: str = ""  # the field that its scale subresource names
    scale_selector: str = ""  # and the path of the selector
    replicas: str = ""  # and the path of the wanted number
    has_status: bool = True  # as a subresource, so that writing it leaves the generation alone
    owns_pods: bool = False  # some object of it was seen to, itself or through a workload
    created: Epoch = 0  # its CRD's time
    package: str = ""  # the one whose `Kind` it was recorded by
    near: str = ""  # if it is not served: a kind that is, and has nearly its name


class Sample(Record, frozen=True):
    """A round of polling ended."""


class Gap(Record, frozen=True):
    """Changes between `since` and `t` may be missing."""

    since: Seconds
    reason: str


class Clock(Record, frozen=True):
    """The cluster's clock, in seconds since the epoch, is between `low` + t and `high` + t."""

    low: Epoch
    high: Epoch


class Upgrade(Record, frozen=True):
    """A watch saw the API server report another version, or a scenario replaced the controllers."""

    version: Annotated[str, msgspec.Meta(pattern=r"^\d{1,4}\.\d{1,4}\.\d{1,4}([-+][\w.+-]*)?$")]


FaultSort = Literal[
    "kill", "pause", "stale", "refuse", "conflict", "lose", "restart-api", "upgrade"
]


class Fault(Record, frozen=True):
    """Something was made to go wrong for a controller at `since`, and was over at `t`."""

    since: Seconds
    sort: FaultSort
    subject: Subject
    kind: str = ""  # whose watch was held back
    write: str = ""  # the one that set it off, as in "create pods"

    @property
    def outage(self) -> bool:
        """The API server was away, for every controller and for the recorder."""
        return self.sort in ("restart-api", "upgrade")

    @property
    def ages(self) -> bool:
        """Its controller goes on from the cache that it had. A new process reads a new one."""
        return self.outage or self.sort in ("pause", "stale")

    def __str__(self) -> str:
        who, write = self.subject.name, f"`{self.write}`"
        after = f" just after {write}" if self.write else ""
        return {
            "kill": f"{who} was killed{after}",
            "pause": f"{who} was paused{after}",
            "stale": f"the watch of {self.kind} was held back from {who}",
            "refuse": f"{write} was refused to {who}",
            "conflict": f"{write} by {who} met a conflict",
            "lose": f"{who} lost the answer to {write}",
            "restart-api": f"the API server was restarted{after}",
            "upgrade": "the control plane was upgraded",
        }[self.sort]


class Stall(Record, frozen=True):
    """The observer could not run, or a watch was held up, between `since` and `t`."""

    since: Seconds


class Probe(Record, frozen=True):
    """A controller answered, at `t`, a change made to its canary at `since`."""

    since: Seconds
    controller: str


class Ignored(Record, frozen=True):
    """A change made to a canary at `since` had no answer by `t`, while the other canaries had."""

    since: Seconds
    controller: str
    # Why no backlog explains that: it served a newer object at once, or it did no work at all.
    evidence: Literal["overtaken", "idle"]


class Backlog(Record, frozen=True):
    """From `since` to `t` a controller wrote without pause, and kept its objects waiting.

    A history that leaves some objects out carries these, as measured on all of them.
    """

    since: Seconds
    controller: str
    objects: int
    longest: Seconds  # wait of an object that it did serve


class Confined(Record, frozen=True):
    """Only one namespace could be read, so a controller may have had a backlog out of sight."""

    reason: str


class Deletion(Record, frozen=True):
    """The audit log says who first asked for a pod's deletion, or for its eviction, at `t`."""

    pod: str  # its name, since the log has no UID
    # The kind whose controller asked, such as ReplicaSet; or GarbageCollector. Empty for anybody
    # else: the scenario, an operator, kubectl, a kubelet, the scheduler or the node controllers.
    by: str = ""


class Refused(Record, frozen=True):
    """The audit log says that the API server refused a write to a workload's controller."""

    owner: str  # the UID of that workload
    verb: Literal["create", "update", "delete"]
    message: str = ""  # as much of it as an Event's would keep


class Action(Record, frozen=True):
    """The scenario is about to write."""

    verb: str
    subject: Subject
    detail: dict[str, Any] = {}


class Request(Record, frozen=True):
    """One write of a kubectl step, in the words of an `Action`: apply, edit, delete or evict."""

    verb: str
    subject: Subject


class Sources(Record, frozen=True):
    """A user's own scenario and manifests, less what is private. Nothing judges or runs them."""

    files: dict[str, str]  # by their paths from the scenario's folder
    arguments: tuple[str, ...]  # by which `podtruth run` runs it in that folder


class Wait(Record, frozen=True):
    """The scenario waited for a trigger from `since`, and either reached it or gave up."""

    since: Seconds
    what: str
    met: bool = True
    subject: Subject | None = None
    pods: dict[str, int] = {}
    gated: bool = False  # it was itself keeping pods from turning Ready
    promised: bool = False  # it was for a user's own objects, which came to a stop by themselves
    reason: str = ""  # for people: where it gave up, what it found


class Cell(Record, frozen=True):
    """A cell of the grid begins. It lasts until the next, and needs no step of an earlier one."""

    name: str


class Rest(Record, frozen=True):
    """A cell's step is over: nothing moves, and every status is true or has had its time."""

    name: str  # the same in every run, as in "unready, step 1"


class Waking(Record, frozen=True):
    """At `since` the scenario woke the controllers of these workloads, and watched until `t`."""

    since: Seconds
    # By UID: the paths in its status whose values were not the same afterwards.
    changed: dict[str, tuple[str, ...]] = {}


class Expect(Record, frozen=True):
    """A claim that a status field takes this value within the budget."""

    subject: Subject
    field: str
    value: int


class Predicate(Record, frozen=True):
    """A claim about all recorded states. Code cannot be stored, so this is where it was true."""

    claim: Literal["never", "sometime"]
    what: str
    true: tuple[tuple[Seconds, Seconds], ...] = ()
    subject: Subject | None = None  # the workload that it is about, if it names one


class Injected(Record, frozen=True):
    """The scenario gave a user's workload a setting that its manifest does not have."""

    setting: str
    timed: bool = False  # it bears only on what waits for minReadySeconds


class Crash(Record, frozen=True):
    """The controller manager panicked. Only a scenario that ran alone is known to be the cause."""

    alone: bool
    trace: str


class Note(Record, frozen=True):
    """Something that the scenario measured, which is reported and never judged."""

    text: str


class Abort(Record, frozen=True):
    """The scenario stopped early: its own `assert` failed, it was skipped, or it hit an error.

    A mistake is an error in its own code, such as a typo.
    """

    cause: Literal["assertion", "skip", "error", "mistake"]
    reason: str


class Closing(Record, frozen=True):
    """A watch's time was up. It went on only to decide what was in doubt by then."""


class End(Record, frozen=True):
    """Everything that happened before `t` is in the history."""


class History(NamedTuple):
    header: Header
    records: list[Record]
