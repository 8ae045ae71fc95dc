"""Two checks of an operator that need no definition of its status.

An operator is level-triggered: what it makes depends on the spec, and not on how the spec came to
be. So a resource that was changed to a spec must end like one that was created with it, and a new
process must find nothing to do.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from podtruth.check.rules.progress.waits import OPERATOR_RETRY_SECONDS
from podtruth.history.selectors import Json, dig
from podtruth.kube.client import ApiError
from podtruth.providers.terms import LackingError
from podtruth.scenario.operator import Operator
from podtruth.scenario.operator_output import calls_a_container
from podtruth.scenario.verbs import Scenario
from podtruth.scenario.waking import differences
from podtruth.scenario.workload import Workload
from podtruth.text import counted

# What tells one sort of pod from another, whatever their names: the images of their containers.
Pods = Counter[tuple[str, ...]]

_REGISTRY = "podtruth.invalid/"  # an operator may read the version from the tag, so that stays
_HOLDS_A_ROLLOUT = re.compile(r'"OnDelete"|"paused": true|"partition": "?[1-9]|"pause": \{')
_SIZES = ("replicas", "replicaCount", "instances")
_MAX_ROUNDS = 50
_FIRST_SYNC_SECONDS = 3  # for a new process, once it is up, to go over the resource


def pods_of(resource: Workload) -> Pods:
    specs = (pod.read().get("spec") for pod in resource.pods(active=True))
    return Counter(tuple(sorted(c["image"] for c in spec["containers"])) for spec in specs if spec)


def _edited(spec: Json, edit: Callable[[str, Any], Any]) -> Json:
    """The fields of a spec in which `edit` changes a value, at whatever depth."""

    def changed(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: changed(part, name) for name, part in value.items()}
        if isinstance(value, list):
            return [changed(part, key) for part in value]
        return edit(key, value)

    return {key: part for key, part in changed(spec).items() if part != spec[key]}


def other_sizes(spec: Json, more: int) -> Json:
    """For a kind with no scale: the fields that give a size, such as that of each pool of nodes."""

    def grown(key: str, value: Any) -> Any:
        return value + more if key in _SIZES and type(value) is int and value else value

    if not (change := _edited(spec, grown)):
        raise LackingError("its spec gives no size; name its path as `replicas` in --kinds")
    return change


def other_images(scenario: Scenario, spec: Json) -> Json:
    """The fields of a spec that name an image, each with another."""

    def moved(key: str, value: Any) -> Any:
        is_image = key in ("image", "imageName", "repository") and isinstance(value, str) and value
        return _REGISTRY + value.rpartition("/")[2] if is_image else value

    change = _edited(spec, moved)
    if not change:
        raise LackingError("its spec names no image to change")
    if _HOLDS_A_ROLLOUT.search(json.dumps(spec, default=str)):
        raise LackingError("its spec holds a rollout back on purpose")
    if not scenario.simulated:
        raise LackingError("real nodes could not pull the made-up image")
    return change


@contextmanager
def ending_with(
    scenario: Scenario, operator: Operator, resource: Workload, wanted: Pods
) -> Iterator[None]:
    """The block changes the resource, which must then come to have these pods.

    It fails only where the operator has stopped short, and neither its status nor its log says that
    it is waiting for something. On simulated nodes that may be an answer from a container.
    """
    before, had = resource.read(), pods_of(resource)
    scenario.require(had != wanted, f"a change of {resource.name} that makes for other pods")
    try:
        yield
    except ApiError as error:
        if error.status not in (400, 403, 422):
            raise
        raise LackingError("its CRD or a webhook does not allow the change") from error
    for _ in range(_MAX_ROUNDS):
        pods = resource.now.pods
        if pods_of(resource) == wanted and all(pod.ready for pod in pods if not pod.terminal):
            scenario.settle()
            return
        if not scenario.hold(OPERATOR_RETRY_SECONDS, until=lambda s: s[resource].pods != pods):  # noqa: B023
            break
        scenario.hold(1)
    found = pods_of(resource)
    said = differences(before, resource.read(), custom=False)
    said = [path for path in said if not path.endswith("observedGeneration")]
    waits = scenario.simulated and calls_a_container(operator.output().decode(errors="replace"))
    steady = pods == resource.now.pods and all(pod.ready for pod in pods if not pod.terminal)
    scenario.require(
        steady and not waits and _counts_only(said, before),
        f"{resource.name} to end its change (its operator seems to wait for something, and a "
        "container answers only under --provider kind)",
    )
    lacking, extra = counted((wanted - found).total(), "pod"), (found - wanted).total()
    what = "it has the pods of one that was created with its spec"
    gap = f"{lacking} missing, {extra} too many"
    scenario.sometime(lambda _: found == wanted, f"{what} ({gap})", about=resource)


def _counts_only(paths: list[str], raw: Json) -> bool:
    return all(type(dig(raw, "status", *path.split("."))) is int for path in paths)


def restart_at_rest(scenario: Scenario, operator: Operator, resource: Workload) -> None:
    """Nothing shows when an operator with nothing to do is up, so it gets twice its first start."""
    first = next(state.t for state in scenario.states() if state[resource].pods)
    pods, since = {pod.uid for pod in resource.pods(active=True)}, scenario.now()
    scenario.never(
        lambda state: {pod.uid for pod in state[resource].pods if pod.active} != pods,
        "a restart of its operator changed its pods",
        since=since,
        about=resource,
    )

    def restarted() -> set[str]:
        before = resource.read()
        operator.restart()
        scenario.hold(2 * first + _FIRST_SYNC_SECONDS)
        return set(differences(before, resource.read(), custom=True))

    # What changes with every start, such as the leader's name, is no fault.
    if paths := restarted():
        paths -= restarted()
    fields = ", ".join(sorted(paths)[:5])
    what = f"its status is the same after a restart of its operator ({fields})"
    scenario.sometime(lambda _: not paths, what.removesuffix(" ()"), about=resource)
