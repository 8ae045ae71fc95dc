"""What one line of the API server's audit log says about a request."""

from datetime import datetime
from typing import NamedTuple

import msgspec

from podtruth.history.selectors import Json, dig

# By the names of their clients in the controller manager.
_CONTROLLERS = {
    "replicaset-controller": "ReplicaSet",
    "replication-controller": "ReplicationController",
    "deployment-controller": "Deployment",
    "statefulset-controller": "StatefulSet",
    "daemon-set-controller": "DaemonSet",
    "job-controller": "Job",
    "cronjob-controller": "CronJob",
    "generic-garbage-collector": "GarbageCollector",
}
_START = b'{"kind":"Event","apiVersion":"audit.k8s.io/'


class PodId(NamedTuple):
    name: str
    uid: str


class AuditEvent(NamedTuple):
    id: str  # of the request, which may have a line for its arrival and one for its answer
    verb: str
    resource: str  # as in "pods", or "pods/eviction"
    namespace: str
    name: str
    by: str  # the kind whose controller asked, or GarbageCollector, or else empty
    received: float  # like `logged`, in seconds since the epoch on the cluster's clock
    logged: float
    code: int  # 0 while there is no answer
    message: str
    dry_run: bool
    has_body: bool  # the log has the body of the request
    owner: str  # the UID of the controller that the request's object names
    pods: tuple[PodId, ...]  # those in the answer

    @property
    def succeeded(self) -> bool:
        return 200 <= self.code < 300

    @property
    def deletes_pods(self) -> bool:
        return self.verb in ("delete", "deletecollection") or self.resource == "pods/eviction"


def parse(line: bytes) -> AuditEvent | None:
    """None for a part of a line, which a server that is killed may leave before the next one."""
    try:
        raw = msgspec.json.decode(line[max(line.rfind(_START), 0) :], type=dict)
    except msgspec.DecodeError:
        return None
    about, response = raw.get("objectRef") or {}, raw.get("responseObject") or {}
    request = raw.get("requestObject")
    if not isinstance(request, dict):  # a JSON patch is a list
        request = {}
    by = _controller(raw.get("userAgent", ""))
    # Anybody else's patch may hold anything.
    metadata = (request.get("metadata") or {}) if by else {}
    owners = metadata.get("ownerReferences") or ()
    return AuditEvent(
        id=raw["auditID"],
        verb=raw["verb"],
        resource="/".join(filter(None, (about.get("resource"), about.get("subresource")))),
        namespace=about.get("namespace", ""),
        name=about.get("name") or metadata.get("name", ""),
        by=by,
        received=datetime.fromisoformat(raw["requestReceivedTimestamp"]).timestamp(),
        logged=datetime.fromisoformat(raw["stageTimestamp"]).timestamp(),
        code=dig(raw, "responseStatus", "code") or 0,
        message=dig(raw, "responseStatus", "message") or response.get("message", ""),
        dry_run="dryRun=" in raw["requestURI"] or _asks_for_dry_run(request),
        has_body=bool(request),
        owner=next((owner["uid"] for owner in owners if owner.get("controller")), ""),
        pods=_pods(response),
    )


def _controller(user_agent: str) -> str:
    """The user does not tell: on the embedded provider, all controllers share one.

    The agent is `kube-controller-manager/v1.34.3 (linux/amd64) kubernetes/df11db1/CLIENT`. Where
    each controller has an account, CLIENT begins with `system:serviceaccount:kube-system:`.
    """
    if not user_agent.startswith("kube-controller-manager/"):
        return ""
    return _CONTROLLERS.get(user_agent.rpartition("/")[2].rpartition(":")[2], "")


def _asks_for_dry_run(request: Json) -> bool:
    options = request.get("deleteOptions") if request.get("kind") == "Eviction" else request
    return isinstance(options, dict) and bool(options.get("dryRun"))


def _pods(response: Json) -> tuple[PodId, ...]:
    kind = response.get("kind", "")
    if kind in ("Pod", "PartialObjectMetadata"):
        objects = [response]
    elif kind in ("PodList", "PartialObjectMetadataList"):
        objects = response.get("items") or []
    else:
        objects = []
    return tuple(PodId(it["metadata"]["name"], it["metadata"].get("uid", "")) for it in objects)
