from functools import partial

from podtruth.check.known.causes.sidecar_ports import sidecar_port_not_found
from podtruth.check.known.entry import Bug, Function, Symptom, issue, pull
from podtruth.check.rules.service.endpoint_targets import SIDECAR

BUG = Bug(
    title="EndpointSlices leave out a named port that is a sidecar's",
    harm="A Service sends no traffic to a container that has become a sidecar.",
    cause="The slices' controller has its own copy of the search for a named targetPort, which "
    "does not look in the init containers that keep running.",
    function=Function("findPort", "staging/src/k8s.io/endpointslice/utils.go"),
    status="reported",
    url=issue(128825),
    related=(pull(128850),),
    fixed=("1.33.0",),
    workaround="Give the targetPort as a number.",
    symptoms=(Symptom("endpoint-targets", "Service", f"EndpointSlice {SIDECAR}"),),
    excuses=partial(sidecar_port_not_found, kind="EndpointSlice"),
)
