from functools import partial

from podtruth.check.known.causes.sidecar_ports import sidecar_port_not_found
from podtruth.check.known.entry import Bug, Function, Symptom, issue, pull, wrong
from podtruth.check.rules.service.endpoint_targets import SIDECAR
from podtruth.model.kinds.service.record import ADDRESSES, NOT_READY

BUG = Bug(
    title="Endpoints leave out a named port that is a sidecar's",
    harm="A Service sends no traffic to a container that has become a sidecar.",
    cause="A named targetPort is looked for in the pod's containers, and not in the init "
    "containers that keep running.",
    function=Function("FindPort", "pkg/api/v1/pod/util.go"),
    status="reported",
    url=issue(127958),
    related=(pull(127976),),
    fixed=("1.32.0",),
    workaround="Give the targetPort as a number.",
    symptoms=(
        Symptom("endpoint-targets", "Service", f"Endpoints {SIDECAR}"),
        *wrong("Service", low=f"{ADDRESSES} {NOT_READY}"),
    ),
    excuses=partial(sidecar_port_not_found, kind="Endpoints"),
)
