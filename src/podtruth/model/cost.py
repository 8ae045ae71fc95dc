"""What a pod is charged for, by the API's rules for init containers, sidecars and overhead."""

import math
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

import msgspec

from podtruth.history.objects import Amounts, Cost
from podtruth.history.selectors import Json

_SIDES = ("requests", "limits")


_UNITS = {f"{letter}i": Decimal(1024) ** n for n, letter in enumerate("KMGTPE", 1)} | {
    letter.strip(): Decimal(1000) ** n for n, letter in enumerate("num kMGTPE", -3)
}


@lru_cache(maxsize=4096)
def thousandths(quantity: str) -> int:
    """The client has a parser, but importing it would cost each worker half a second."""
    number = quantity.rstrip("numkKMGTPEi")
    return math.ceil(Decimal(number) * _UNITS[quantity[len(number) :]] * 1000)


def cost(spec: Json, status: Json) -> Cost:
    statuses = (
        *(status.get("containerStatuses") or ()),
        *(status.get("initContainerStatuses") or ()),
    )
    actual = {one["name"]: one["resources"] for one in statuses if "resources" in one}
    pending = any(one["type"] == "PodResizePending" for one in status.get("conditions") or ())
    pending = pending or status.get("resize") in ("Deferred", "Infeasible")  # before 1.33
    return _cost(msgspec.json.encode([spec, actual, status.get("qosClass"), pending]))


@lru_cache(maxsize=256)  # most writes to a pod change none of this
def _cost(encoded: bytes) -> Cost:
    spec, actual, quality, pending = msgspec.json.decode(encoded)
    scopes = {
        "Terminating" if "activeDeadlineSeconds" in spec else "NotTerminating": "",
        "BestEffort" if quality == "BestEffort" else "NotBestEffort": "",
    }
    if name := spec.get("priorityClassName"):
        scopes["PriorityClass"] = name
    if _reaches_other_namespaces(spec.get("affinity") or {}):
        scopes["CrossNamespacePodAffinity"] = ""
    held = _total(spec, actual, max) if actual else None
    # A container is charged at the larger size, unless its kubelet may never grant that.
    return Cost(_total(spec, actual, min if pending else max), held, tuple(scopes.items()))


def _total(spec: Json, actual: Json, pick: Callable[[int, int], int]) -> Amounts:
    def of(container: Json) -> Counter[str]:
        amounts = _amounts(container.get("resources"))
        for name, now in _amounts(actual.get(container.get("name", ""))).items():
            amounts[name] = pick(amounts[name], now)
        return amounts

    lasting, peak = Counter[str](), Counter[str]()
    for container in spec.get("initContainers") or ():
        peak |= lasting + of(container)  # it runs beside the sidecars that come before it
        if container.get("restartPolicy") == "Always":
            lasting += of(container)
    total = dict(sum(map(of, spec["containers"]), lasting) | peak) | _amounts(spec.get("resources"))
    for name, quantity in (spec.get("overhead") or {}).items():
        total[f"requests.{name}"] = total.get(f"requests.{name}", 0) + thousandths(quantity)
        if total.get(f"limits.{name}"):  # no limit stays no limit
            total[f"limits.{name}"] += thousandths(quantity)
    return tuple(sorted(total.items()))


def _amounts(resources: Json | None) -> Counter[str]:
    return Counter(
        {
            f"{side}.{name}": thousandths(quantity)
            for side in _SIDES
            for name, quantity in ((resources or {}).get(side) or {}).items()
        }
    )


def _reaches_other_namespaces(affinity: Json) -> bool:
    terms = (
        term.get("podAffinityTerm", term)
        for sort in ("podAffinity", "podAntiAffinity")
        for listed in (affinity.get(sort) or {}).values()
        for term in listed or ()
    )
    return any(term.get("namespaces") or "namespaceSelector" in term for term in terms)
