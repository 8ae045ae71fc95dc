"""Everything that users and nodes do to a workload, its pods and their surroundings."""

from collections.abc import Callable
from typing import NamedTuple

from podtruth.commands.explore import grid_moves
from podtruth.commands.explore.draft import Draft
from podtruth.commands.explore.program import Code, Step
from podtruth.commands.explore.specs import Spec, disruption_limit, settings_of

_ROLLED = ("StatefulSet", "DaemonSet", "Deployment")


def create(d: Draft) -> None:
    random = d.random
    d.spec, d.ready, d.reverse = {}, set(), []
    if d.target.subject:  # a user's own goes in as it is written
        d.spec = {"ready": False} if not d.target.custom and random.random() < 0.4 else {}
        d.add("scenario", "install", d.target.subject, binds=d.name, **d.spec)
        d.happened("created", "turned ready")
        return
    if d.kind == "DaemonSet":
        d.size = d.nodes or 3
    else:
        d.size = d.spec[_size_field(d)] = random.choice([1, 2, 3, 3, 4])
    settings = settings_of(d.kind, d.scope)
    for setting in settings:
        if random.random() < min(0.55, 2.2 / len(settings)):
            d.spec |= setting.draw(random, d.scope)
    # None only undoes a field of the manifest, or of an earlier draw.
    d.spec = {k: v for k, v in d.spec.items() if v is not None or k == "completions"}
    for option, value, chance in (
        ("ready", False, 0.4),
        ("stop_seconds", 4, 0.3),
        ("started", False, 0.05),
    ):
        if random.random() < chance:
            d.spec[option] = value
    if d.nodes:
        d.spec["template"] = Code("pool.template()")
    d.add("scenario", "apply", f"{d.kind.lower()}.yaml", binds=d.name, **d.spec)
    d.happened("created", "turned ready")


def fault(d: Draft) -> None:
    """It is for the move that follows, which may not bring as many writes as it waits for."""
    spec, options = d.random.choice(d.scope.faults), dict[str, object]()
    if spec.sort == "stale":
        own = d.kind.partition(".")[0]
        watched = ["Pod", "Pod", own, *["ReplicaSet"] * (own == "Deployment")]
        options["kind"] = d.random.choice(watched) if spec.kind == "Pod" else spec.kind
    else:
        options["write"] = spec.write + d.random.choice([0, 0, 1, 1, 2, 3])
        options |= {"kind": spec.kind} if spec.kind else {}
    options |= {"seconds": spec.seconds} if spec.seconds else {}
    d.steps.append(Step("scenario", "fault", (spec.sort,), options | {"needed": False}))
    d.happened("fault")


def make_pool(d: Draft) -> None:
    d.nodes = d.random.randint(2, 3)
    d.add("scenario", "node_pool", binds="pool")
    d.add("pool", "add", d.nodes, binds="nodes")


def pause(d: Draft) -> None:
    """No pause, a short one, a quiet stretch, or one that ends in or just around a timer."""
    lengths = [0, 0.3, 1.2, 2, 4, 4]
    for left in d.timers().values():
        lengths += [left / 2, left / 2, left - 0.5, left + 0.5]
    if (seconds := round(d.random.choice(lengths), 1)) > 0:
        d.add("scenario", "hold", seconds)
        d.t += seconds


def set_quota(d: Draft) -> None:
    d.quota = max(0, d.size + d.random.choice([-2, -1, -1, 0, 1]))
    if d.random.random() < 0.3 and not d.target.subject:  # each of our pods asks for 10m
        d.add("scenario", "quota", {"requests.cpu": f"{10 * d.quota}m"}, binds="cap")
    else:
        d.add("scenario", "quota", binds="cap", pods=d.quota)


def _lift_quota(d: Draft) -> None:
    d.quota = None
    d.exists.remove("cap")
    if d.random.random() < 0.5:
        d.add("cap", "delete")
    else:
        d.add("scenario", "quota", pods=20)


def _size_field(d: Draft) -> str:
    return "parallelism" if d.kind == "Job" else "replicas"


def _scale(d: Draft) -> None:
    size = d.random.choice([n for n in range(6) if n != d.size])
    d.happened("turned ready" if size > d.size else "stopped")
    d.size, d.ready = size, {pod for pod in d.ready if pod < size}
    if d.kind == "Job":
        d.add(d.name, "patch", parallelism=size)
    else:
        d.add(d.name, "scale", size)


def _update(d: Draft) -> None:
    change: Spec = d.random.choice([{}, {}, {"ready": d.gated}])
    d.spec |= change
    d.add(d.name, "update", **change)
    d.happened("updated", "stopped", "turned ready")


def _roll_back(d: Draft) -> None:
    d.add(d.name, "roll_back")
    d.happened("updated", "stopped", "turned ready")


def _patch(d: Draft) -> None:
    mutable = [setting for setting in settings_of(d.kind, d.scope) if setting.mutable]
    change = d.random.choice(mutable).draw(d.random, d.scope)
    if change.items() <= d.spec.items() and "minReadySeconds" in change:
        change = {"minReadySeconds": 0}
    d.spec |= change
    d.add(d.name, "patch", **change)


def _halt_or_resume(d: Draft) -> None:
    field = "suspend" if d.kind == "Job" else "paused"
    d.spec[field] = not d.spec.get(field)
    d.add(d.name, "patch", **{field: d.spec[field]})
    d.happened("stopped")


def _delete(d: Draft) -> None:
    d.add(d.name, "delete", d.random.choice(["Background", "Foreground", "Orphan", "Orphan"]))
    d.exists.remove(d.name)
    d.happened("stopped")


def _create_again(d: Draft) -> None:
    d.add("scenario", "hold", 10, until=Code(f"lambda state: not state[{d.name}].exists"))
    d.last.pop("updated", None)
    create(d)


def _tell(verb: str, *then: str, **options: str) -> Callable[[Draft], None]:
    def move(d: Draft) -> None:
        pods = range(max(d.size, 1))
        sensible = [pod for pod in pods if (pod in d.ready) == (verb == "unready")]
        pod = d.random.choice(sensible if sensible and verb.endswith("ready") else pods)
        d.ready = d.ready | {pod} if verb == "ready" else d.ready - {pod}
        d.add(d.name, "tell", pod, verb, **options)
        d.happened(verb, *then)

    return move


def _bare_pod(d: Draft) -> None:
    # A StatefulSet adopts only a pod with a name like its own pods'.
    d.add("scenario", "pod", f"{d.name}-9", labels={"app": d.name})
    d.happened("bare pod", "turned ready")


def _guard(d: Draft) -> None:
    limit = disruption_limit(d.random)
    if "guard" in d.exists:
        d.add("guard", "patch", **limit)
    else:
        limit = {k: v for k, v in limit.items() if v is not None or k == "maxUnavailable"}
        selector = {"matchLabels": {"app": d.name}}
        d.add(
            "scenario",
            "apply",
            "poddisruptionbudget.yaml",
            binds="guard",
            selector=selector,
            **limit,
        )


def _serve(d: Draft) -> None:
    publish = d.random.random() < 0.3
    if "front" in d.exists:
        d.add("front", "patch", publishNotReadyAddresses=publish)
    else:
        spec = {"selector": {"app": d.name}, "publishNotReadyAddresses": publish}
        d.add("scenario", "apply", "service.yaml", binds="front", **spec)


def _schedule(d: Draft) -> None:
    """It is due at the next full minute, which about one program in three lives to see."""
    policy = d.random.choice(["Allow", "Forbid", "Replace"])
    d.add("scenario", "apply", "cronjob.yaml", binds="tick", concurrencyPolicy=policy)
    if d.random.random() < 0.5:
        d.add("tick", "adopt", Code(d.name))


def _join(d: Draft) -> None:
    d.add("pool", "add")
    d.size += d.kind == "DaemonSet"
    d.happened("turned ready")


def _taint(d: Draft) -> None:
    effect = d.random.choice(["NoSchedule", "NoExecute"])
    node, key = f"nodes[{d.random.randrange(d.nodes)}]", f"taint-{len(d.steps)}"
    d.add(node, "taint", key, effect)
    d.reverse = [Step(node, "untaint", (key,))]
    d.happened("stopped")


def _lose(d: Draft) -> None:
    d.add(f"nodes[{d.random.randrange(d.nodes)}]", "lose")
    d.t += 50


class Move(NamedTuple):
    weight: float
    make: Callable[[Draft], None]
    fits: Callable[[Draft], object] = lambda _: True
    needs_workload: bool = True
    stock: bool = False  # it relies on the labels or the spec of podtruth's own manifest


MOVES = (
    Move(3, _scale, lambda d: d.kind != "DaemonSet" and d.target.scales),
    Move(3, _tell("unready"), lambda d: d.target.custom),
    Move(2, _tell("ready", "turned ready"), lambda d: d.target.custom and "unready" in d.last),
    Move(3, _update, lambda d: d.kind in _ROLLED),
    Move(0.5, _update, lambda d: d.kind.startswith("Replica")),
    Move(2, _roll_back, lambda d: "updated" in d.last),
    Move(1.5, _patch, stock=True),
    Move(
        1.5,
        _halt_or_resume,
        lambda d: d.kind == "Deployment" or (d.kind == "Job" and d.scope.has("SuspendJob")),
    ),
    Move(4, _halt_or_resume, lambda d: d.spec.get("paused") or d.spec.get("suspend")),
    Move(0.7, _delete),
    Move(12, _create_again, lambda d: d.name not in d.exists, needs_workload=False, stock=True),
    Move(9, _tell("ready", "turned ready"), lambda d: d.gated),
    Move(2, _tell("unready"), lambda d: d.gated and d.ready),
    Move(9, _tell("start", "turned ready", among="pending"), lambda d: "started" in d.spec),
    Move(1.5, _tell("crash", "turned ready"), lambda d: d.kind != "Job"),
    Move(2, _tell("fail", "failed", "turned ready")),
    Move(1, _tell("succeed", "turned ready")),
    Move(2, _tell("succeed"), lambda d: d.kind == "Job"),
    Move(2, _tell("delete", "stopped", "turned ready")),
    Move(1, _tell("delete", among="finished"), lambda d: d.last.keys() & {"fail", "succeed"}),
    Move(1, _tell("fail", "failed", among="terminating"), lambda d: "stopped" in d.timers()),
    Move(0.5, _tell("evict", "stopped", "turned ready")),
    Move(3, _tell("evict", "stopped", "turned ready"), lambda d: "guard" in d.exists),
    Move(6, grid_moves.meet, stock=True),
    Move(6, grid_moves.reverse, grid_moves.can_reverse),
    Move(0.5, _tell("pin"), lambda d: d.scope.terms.ours),
    Move(
        0.7,
        _bare_pod,
        lambda d: "bare pod" not in d.last and d.quota is None,
        needs_workload=False,
        stock=True,
    ),
    Move(1.5, set_quota, needs_workload=False),
    Move(2, _lift_quota, lambda d: "cap" in d.exists, needs_workload=False),
    Move(1.2, _guard, lambda d: d.scope.since(21), needs_workload=False, stock=True),
    Move(1.5, _serve, needs_workload=False, stock=True),
    Move(
        1.5, _schedule, lambda d: d.kind == "Job" and d.scope.since(21) and "tick" not in d.exists
    ),
    Move(2, _join, lambda d: d.nodes),
    Move(3, _taint, lambda d: d.nodes),
    Move(0.1, _lose, lambda d: d.nodes),
)
