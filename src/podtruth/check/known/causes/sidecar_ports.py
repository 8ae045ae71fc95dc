"""A Service's targetPort is the name of a port that only a sidecar has."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Excuse
from podtruth.check.rules.service.endpoint_targets import SIDECAR
from podtruth.history.replay import Life
from podtruth.model.kinds.service.record import ADDRESSES, NOT_READY, Service


def sidecar_port_not_found(case: Case, owner: Life[Service], kind: str) -> Iterator[Excuse]:
    for life in case.pods(owner):
        pod = life.first  # its ports never change
        of_sidecars = {name for name, _ in pod.port_numbers}.difference(pod.ports)
        for since, until, service in owner.versions(life.born, life.gone) if of_sidecars else ():
            if of_sidecars.isdisjoint(service.targets):
                continue
            yield Excuse(since, until, field=f"{kind} {SIDECAR}")
            # Endpoints list only the pods that have one of the ports.
            if kind == "Endpoints" and {"", *pod.ports}.isdisjoint(service.targets):
                for field in (ADDRESSES, NOT_READY):
                    yield Excuse(since, until, about=pod.name, field=field)
