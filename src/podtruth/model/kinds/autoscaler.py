"""A HorizontalPodAutoscaler. Its status is not judged, but its minimum is part of a release."""

from podtruth.history.objects import Object, key_of
from podtruth.history.selectors import Json
from podtruth.model.keeping import Keeper, metadata
from podtruth.model.kind import KindModel, ResourceModel


class HorizontalPodAutoscaler(Object, frozen=True, kw_only=True):
    target_kind: str = ""  # with its group, if it is a custom kind
    target_name: str = ""
    minimum: int = 1


def _keep(raw: Json, _: Keeper) -> HorizontalPodAutoscaler:
    """These fields are the same in every version of the API."""
    spec = raw["spec"]
    target = spec["scaleTargetRef"]
    group = target.get("apiVersion", "").rpartition("/")[0]
    return HorizontalPodAutoscaler(
        **metadata(raw),
        target_kind=key_of(group, target["kind"]),
        target_name=target["name"],
        minimum=spec.get("minReplicas", 1),
    )


KIND = KindModel(
    ResourceModel(group="autoscaling", record=HorizontalPodAutoscaler, keep=_keep, optional=True)
)
