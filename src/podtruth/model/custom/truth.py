"""What a custom resource's status should say, given what its `Kind` says that each field counts."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from podtruth.history.objects import Custom, Pod, Workload, selects
from podtruth.history.records import Served
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, TICK, Steps, combine
from podtruth.model.counting import UNDEFINED, Between, Span, Truth, at_most, count, undefined_while
from podtruth.model.custom.belonging import Held, Selected, named, workloads
from podtruth.model.custom.convention import SHAPE
from podtruth.model.custom.keeping import count_of, path_of_field
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.revisions import is_updated
from podtruth.model.fields import STATES, Count, Flag, Generation, Meaning, Phase
from podtruth.model.kinds import KINDS
from podtruth.model.pods import deadline, generation, reported

# What the built-in workloads call each count.
_THEIRS = {
    "existing": ("replicas", "currentNumberScheduled"),
    "ready": ("readyReplicas", "numberReady"),
    "available": ("availableReplicas", "numberAvailable"),
    "updated": ("updatedReplicas", "updatedNumberScheduled"),
}
_FACTS = {
    "existing": "{} pod{s} existed",
    "updated": "{} pod{s} {were} up to date",
    "": "{} pod{s} qualified",
}
_COMPONENT = "app.kubernetes.io/component"
_BATCH = "(Jobs)"
_NESTED = "they own other custom resources, so only an upper bound is judged; say more with --kinds"
_LOOSE = "they have several sets of pods, so only bounds are judged; say which set with --kinds"


def truth(kind: Kind, owner: Life[Custom], replay: Replay) -> dict[str, Truth]:
    served = _served(kind, owner, replay)
    held, truths = list(kind.pods.held(owner, replay)), {}
    for name, meaning in kind.fields.items():
        count = count_of(meaning)
        if isinstance(meaning, Phase):  # the rule `phase` judges it
            continue
        if (
            count
            and count.conventional
            and name not in SHAPE
            and not _scales_pods(kind, owner, held, replay)
        ):
            continue
        found = _count(kind, count, owner, held, replay) if count else generation(owner)
        if isinstance(meaning, Flag):
            found = _reaches(found, meaning.at_least, owner)
        unknown = partial(_unknown, kind, name, meaning)
        undefined_while(combine(unknown, served, owner.state), [found])
        truths[name] = found
    return truths


def counted(kind: Kind, c: Count, owner: Life[Custom], replay: Replay) -> Truth:
    return _count(kind, c, owner, list(kind.pods.held(owner, replay)), replay)


def in_sight(kind: Kind, owner: Life[Custom], replay: Replay) -> Steps[bool]:
    return _served(kind, owner, replay).map(lambda now: bool(now and not now.trouble))


def _scales_pods(kind: Kind, owner: Life[Custom], held: list[Held], replay: Replay) -> bool:
    """Whether a scale whose field has an unusual name is in pods, and not in shards or racks.

    It is not if the resource has `replicas` besides. Otherwise the first size at which it had pods
    tells: it must have had no more pods than that. Its status is on trial, and is no evidence.
    """
    versions = [version for version in owner.state.values if version]
    if any("replicas" in version.status for version in versions) or (
        kind.replicas != "spec.replicas" and any("spec.replicas" in v.numbers for v in versions)
    ):
        return False
    own = [one for one in held if one.pod.active and set_of(one.top, None) != _BATCH]
    active = at_most(Span(one.start, one.end, one.pod.name) for one in own)
    tops = [top for top in workloads(owner, replay) if top.first.kind != "Job"]
    for start, end, size in owner.state.map(lambda it: it.replicas if it else 0).pieces():
        if size and (most := max(active.during(start, end - TICK / 2))):
            asked = sum(it.replicas for top in tops if (it := top.state.before(end)))
            return max(active.before(end) or most, asked) <= size
    return False


def _served(kind: Kind, owner: Life[Custom], replay: Replay) -> Steps[Served | None]:
    records = replay.served.get(kind.key, [])
    # Of one that was made while its kind was in sight, nothing earlier was missed.
    records = records[max(0, sum(record.t <= owner.born for record in records) - 1) :]
    before = records[0] if records and records[0].t <= owner.born else None
    return Steps([-FOREVER, *(record.t for record in records)], [before, *records])


def _unknown(
    kind: Kind, name: str, meaning: Meaning, now: Served | None, it: Custom | None
) -> bool:
    """Most operators stop writing the status of a resource that is being deleted."""
    if not it:
        return False
    if not now or now.trouble or it.deleting or path_of_field(name, meaning) in now.pruned:
        return True
    if isinstance(meaning, Generation):  # readers take an absent one for no promise, and not for 0
        return name not in it.status
    pods = kind.pods
    return isinstance(pods, Selected) and not pods.of(it)


def _reaches(counted: Truth, at_least: int | str, owner: Life[Custom]) -> Truth:
    def reached(have: Between, it: Custom | None) -> Between:
        needed = at_least if isinstance(at_least, int) else it.numbers.get(at_least) if it else None
        if needed is None or have == UNDEFINED:
            return UNDEFINED
        return Between(int(have.low >= needed), int(have.high >= needed))

    facts = (
        f"fewer than {at_least} of its pods qualified",
        f"at least {at_least} of its pods qualified",
    )
    return Truth(combine(reached, counted.steps, owner.state), facts)


def _count(kind: Kind, c: Count, owner: Life[Custom], held: list[Held], replay: Replay) -> Truth:
    state = c.pods if isinstance(c.pods, str) else ""
    if state == "unavailable":
        return _unavailable(kind, c, owner, held, replay)
    fact = _FACTS.get(state, "{} pod{s} {were} " + state)
    pods = kind.pods
    tops = [] if isinstance(pods, Selected) else list(filter(pods.admits, workloads(owner, replay)))
    spans: dict[str, list[Span]] = {
        set_of(top, None): [] for top in tops if top.first.kind != "ReplicaSet"
    }
    for one in held:
        spans.setdefault(set_of(one.top, one.pod), []).extend(_spans(kind, c, owner, one, replay))
    total = count((span for some in spans.values() for span in some), fact)
    if c.conventional and (len(spans) > 1 or _BATCH in spans):
        # Only its author knows which set the field is about. Jobs are helpers, if there is another.
        lows = [count(some, "").steps for name, some in spans.items() if name != _BATCH]
        total.steps = combine(_bounds, total.steps, *lows)
        total.loose = _LOOSE * (len(lows) > 1)
    if c.conventional and any(isinstance(top.first, Custom) for top in tops):
        total.loose = _NESTED
    for top in tops:
        if error := _error(top, state, replay):
            total.steps = combine(_widened, total.steps, error)
    return total


def _unavailable(
    kind: Kind, c: Count, owner: Life[Custom], held: list[Held], replay: Replay
) -> Truth:
    """Of the pods that exist, as in Prometheus, or of those wanted, as in a Deployment."""
    existing = _count(kind, replace(c, pods="existing"), owner, held, replay)
    available = _count(kind, replace(c, pods="available"), owner, held, replay)
    makers = {top.uid: top for top in workloads(owner, replay)}
    for top in list(makers.values()):
        if top.first.kind == "Deployment":  # whose ReplicaSets want more during a surge
            del makers[top.uid]
            makers |= {life.uid: life for life in workloads(top, replay)}
    sizes = [life.state.map(lambda it: it.replicas if it else 0) for life in makers.values()]

    def short(pods: Between, up: Between, it: Custom | None, *sizes: int) -> Between:
        if UNDEFINED in (pods, up):
            return UNDEFINED
        own = it.numbers.get("spec.replicas", it.replicas) if it else 0
        fewest, most = min(pods.low, own or pods.low), max(pods.high, own, sum(sizes))
        return Between(max(0, fewest - up.high), max(0, most - up.low))

    steps = combine(short, existing.steps, available.steps, owner.state, *sizes)
    found = Truth(steps, "{} pod{s} {were} unavailable")
    found.loose = existing.loose
    return found


def set_of(top: Life[Workload] | None, pod: Pod | None) -> str:
    """ReplicaSets are revisions of one set of pods."""
    if top and top.first.kind != "ReplicaSet":
        return _BATCH if top.first.kind == "Job" else top.label
    return pod.labels.get(_COMPONENT, "") if pod else ""


def _bounds(total: Between, *sets: Between) -> Between:
    return Between(min(one.low for one in sets), total.high) if sets else UNDEFINED


def _spans(kind: Kind, c: Count, owner: Life[Custom], held: Held, replay: Replay) -> Iterator[Span]:
    pod, test = held.pod, STATES[c.pods] if isinstance(c.pods, str) else c.pods
    readings = {
        c.terminating or kind.terminating if pod.deleting and c.pods != "terminating" else "",
        c.finished or kind.finished
        if pod.terminal and c.pods not in ("succeeded", "failed")
        else "",
    }
    if (
        "excluded" in readings
        or not test(pod)
        or not selects(named(c.labels, owner.name), pod.labels)
    ):
        return
    sure = held.sure and "either" not in readings
    if (
        c.conventional
        and held.top
        and (held.top.first.kind == "Job" or isinstance(held.top.first, Custom))
    ):
        sure = False  # a helper's, or the field may count those custom resources
    if c.conventional and replay.dependents(replay.lives[pod.uid], Workload):
        sure = False  # it leads a group, and the field may count whole groups

    def view(it: Custom | None) -> tuple[bool, int, int]:
        it = it or owner.last
        return (
            selects(it.selectors.get(c.selector, ()), pod.labels),
            it.numbers.get(kind.min_ready, 0),
            it.min_ready,
        )

    fresh = is_updated(kind, owner, held, replay) if c.pods == "updated" else Steps.constant(True)
    for a, b, (chosen, least, most) in owner.state.map(view).pieces(held.start, held.end):
        may, must = -FOREVER, -FOREVER
        if c.pods == "available":
            most = max(most, held.parent.as_of(a).min_ready if held.parent else 0)
            may, must = deadline(pod, least, replay)[0], deadline(pod, most, replay)[1]
        if not (chosen or c.conventional):
            continue
        for since, until, qualifies in fresh.pieces(max(a, may), b):
            if qualifies is not False:
                yield Span(
                    since, until, pod.name, must if sure and chosen and qualifies else FOREVER
                )


def _error(top: Life[Workload], state: str, replay: Replay) -> Steps[int] | None:
    """How far a built-in workload's own status is off. An operator that repeats it is not to blame.

    That workload has a finding of its own, which may be a known bug.
    """
    kind = KINDS.get(top.first.kind)
    truths = replay.remembered(kind.status.truth, replay.lives[top.uid]) if kind else {}
    for field in truths.keys() & _THEIRS.get(state, ()):
        said = reported(top, field, gone=None)
        return combine(
            lambda n, true: 0 if n is None else n - true.nearest(n), said, truths[field].steps
        )
    return None


def _widened(true: Between, error: int) -> Between:
    if true == UNDEFINED:
        return true
    return Between(max(0, true.low + min(error, 0)), true.high + max(error, 0))


def creating(kind: Kind, owner: Life[Custom], replay: Replay) -> Steps[bool]:
    """While it has fewer active pods than its replicas."""
    held = kind.pods.held(owner, replay)
    active = at_most(Span(one.start, one.end, one.pod.name) for one in held if one.pod.active)
    return combine(
        lambda it, n: bool(it and not it.deleting and n < it.replicas), owner.state, active
    )
