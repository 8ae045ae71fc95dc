"""Warnings, and what a history keeps of their messages.

A message may quote a webhook, a registry or a container, and so any secret. So only phrases of
Kubernetes' own are kept, with nothing in them but names of objects and quantities.
"""

import re

from podtruth.history.objects import Event, Owner
from podtruth.history.selectors import Json, dig
from podtruth.model.keeping import Keeper, epoch, metadata
from podtruth.model.kind import KindModel, ResourceModel

_NAME = r"[a-z0-9][a-z0-9.-]{0,252}"
_AMOUNTS = r"[\w./-]+=[\d.]+[a-zA-Z]{0,2}(?:,[\w./-]+=[\d.]+[a-zA-Z]{0,2})*"
_PATTERNS = rf"""
exceeded quota(?:: {_NAME}, requested: {_AMOUNTS}, used: {_AMOUNTS}, limited: {_AMOUNTS})?
failed quota|status unknown for quota|insufficient quota
must specify (?:limits|requests)\.(?:cpu|memory)
m(?:in|ax)imum (?:cpu|memory) usage per (?:Pod|Container)
already exists|object is being deleted|is being terminated
must be no more than 63 (?:characters|bytes)
violates PodSecurity "(?:restricted|baseline):(?:latest|v[\d.]{{3,5}})"
unable to validate against any security context constraint
admission webhook "{_NAME}" denied the request|failed calling webhook "{_NAME}"
ValidatingAdmissionPolicy '{_NAME}'
(?:serviceaccount|secret|configmap|persistentvolumeclaim|RuntimeClass) "{_NAME}" not found
no PriorityClass
\b\d{{1,6}}/\d{{1,6}} nodes are available|Insufficient (?:cpu|memory|ephemeral-storage)
Too many pods|untolerated taint|were unschedulable|didn't have free ports
didn't match (?:Pod's node affinity/selector|pod (?:anti-)?affinity rules|pod topology spread)
unbound immediate PersistentVolumeClaims|volume node affinity conflict
Failed to pull image|ErrImage(?:Never)?Pull|ImagePullBackOff|Back-off pulling image
Back-off restarting failed container|runAsNonRoot|CreateContainerConfigError
low on resource: (?:memory|ephemeral-storage|pids)|Node is not ready
reached the specified backoff limit|active longer than specified deadline
is recreating (?:failed|terminated) Pod|Found failed daemon pod
"""
_PHRASES = re.compile("|".join(_PATTERNS.strip().splitlines()))
LEFT_OUT = "(the message is left out)"
# Other warnings, such as those of probes and hooks, carry nothing but what a container printed.
_QUOTED_REASONS = """BackOff BackoffLimitExceeded DeadlineExceeded Evicted Failed FailedCreate
    FailedDaemonPod FailedMount FailedScheduling NodeNotReady RecreatingFailedPod"""
# Only `podtruth status` has a use for these, and it stores no history.
_VERBATIM_REASONS = """FailedAttachVolume FailedCreatePodSandBox ProvisioningFailed
    ReplicaSetCreateError"""


def gist(message: str) -> str:
    # What follows a denial is the webhook's or the policy's own text.
    own = re.split(r"(?<=denied the request)|(?<=denied request)", message[:4000])[0]
    return "; ".join(dict.fromkeys(_PHRASES.findall(own))) or LEFT_OUT * bool(message)


def quoted(message: str, keeper: Keeper) -> str:
    return message[:2000] if keeper.verbatim else gist(message)


def _keep(raw: Json, keeper: Keeper) -> Event:
    about, reason = raw.get("involvedObject") or {}, raw.get("reason", "")
    told = reason in _QUOTED_REASONS.split() or (
        keeper.verbatim and reason in _VERBATIM_REASONS.split()
    )
    return Event(
        **metadata(raw),
        about=Owner(about.get("kind", ""), about.get("name", ""), about.get("uid", "")),
        reason=reason if re.fullmatch("[A-Z][A-Za-z]{0,60}", reason) else "Other",
        message=quoted(raw.get("message", "") if told else "", keeper),
        last=epoch(dig(raw, "series", "lastObservedTime") or raw.get("lastTimestamp")) or 0,
        count=(dig(raw, "series", "count") or raw.get("count") or 1) if keeper.verbatim else 0,
    )


KIND = KindModel(ResourceModel(record=Event, keep=_keep))
