"""What a history keeps of a StatefulSet, and which pods are its members."""

from podtruth.history.objects import Pod, Workload
from podtruth.history.replay import Replay
from podtruth.history.selectors import Json, dig
from podtruth.model.keeping import Keeper


class StatefulSet(Workload, frozen=True, kw_only=True):
    ordered: bool = True
    first_ordinal: int = 0
    partition: int = 0
    # Whether its strategy has a `rollingUpdate`. Without one, a pod that is deleted during an
    # update may come back on either revision. None: not recorded.
    has_partition: bool | None = None
    current_revision: str = ""
    update_revision: str = ""
    claims: tuple[str, ...] = ()  # the names of its claim templates
    deletes_claims: tuple[str, ...] | None = None  # whenDeleted, whenScaled; None: it has no policy
    service: str | None = None  # serviceName; None: not recorded
    match_labels: tuple[str, ...] = ()  # the keys of its selector's

    @property
    def told(self) -> object:
        return super().told, self.current_revision, self.update_revision

    def ordinal(self, pod_name: str) -> int | None:
        parent, _, digits = pod_name.rpartition("-")
        member = parent == self.name and digits.isascii() and digits.isdigit()
        return int(digits) if member and int(digits[-260:]) < 2**31 else None

    def wants(self, pod_name: str) -> bool:
        ordinal = self.ordinal(pod_name)
        return ordinal is not None and 0 <= ordinal - self.first_ordinal < self.replicas

    def lacks_claim(self, pod: Pod) -> bool:
        """Whether a pod that is to stay has no volume for one of the claim templates."""
        known = pod.claimed is not None and pod.active and self.wants(pod.name)
        return known and not set(self.claims) <= set(pod.claimed or ())


def keep(raw: Json, keeper: Keeper) -> StatefulSet:
    policy = raw["spec"].get("persistentVolumeClaimRetentionPolicy")
    claims = raw["spec"].get("volumeClaimTemplates") or ()
    return StatefulSet(
        **keeper.workload(raw),
        ordered=raw["spec"].get("podManagementPolicy") != "Parallel",
        first_ordinal=dig(raw, "spec", "ordinals", "start") or 0,
        partition=dig(raw, "spec", "updateStrategy", "rollingUpdate", "partition") or 0,
        has_partition=dig(raw, "spec", "updateStrategy", "rollingUpdate") is not None,
        current_revision=dig(raw, "status", "currentRevision") or "",
        update_revision=dig(raw, "status", "updateRevision") or "",
        claims=tuple(dig(claim, "metadata", "name") or "" for claim in claims),
        deletes_claims=policy and tuple(when for when in policy if policy[when] == "Delete"),
        service=raw["spec"].get("serviceName") or "",
        match_labels=tuple(dig(raw, "spec", "selector", "matchLabels") or ()),
    )


def ordinal_of(spec: StatefulSet, pod_name: str, replay: Replay) -> int | None:
    """From 1.38 on, `web-01` is no longer another way to write `web-1`."""
    ordinal = spec.ordinal(pod_name)
    return ordinal if replay.version < (1, 38) or pod_name == f"{spec.name}-{ordinal}" else None


def running_and_ready(pod: Pod) -> bool:
    return pod.ready and pod.phase == "Running"
