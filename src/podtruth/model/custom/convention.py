"""What a custom resource's status means when nobody has said: only what is unambiguous."""

from msgspec.structs import replace

from podtruth.history.records import Served
from podtruth.model.custom.keeping import count_of
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.words import usual_phases
from podtruth.model.fields import GENERATION, Count, Generation, Meaning, Phase

CONVENTION = {"replicas": "existing", "readyReplicas": "ready", "availableReplicas": "available"}
_DERIVED: dict[str, Meaning] = {
    name: Count(state, terminating="either", finished="either", conventional=True)
    for name, state in {"updatedReplicas": "updated", "unavailableReplicas": "unavailable"}.items()
}
SHAPE = (*CONVENTION, *_DERIVED, *GENERATION)


def completed(kind: Kind, served: Served) -> Kind:
    """With every field that it has or may have, so that a recorder knows what to keep."""
    states = dict(CONVENTION)
    if served.scale not in ("", *SHAPE):
        named = (state for state in ("ready", "available") if state in served.scale.lower())
        states[served.scale] = next(named, "existing")
    usual: dict[str, Meaning] = {
        name: Count(state, selector=served.scale_selector, conventional=True)
        for name, state in states.items()
    }
    usual = dict(usual_phases(kind.name)) | usual | _DERIVED
    fields = {}
    for name, meaning in (usual | GENERATION | dict(kind.fields)).items():
        if name not in kind.ignored:
            count = count_of(meaning)
            timed = bool(count and count.pods in ("available", "unavailable"))
            spans = bool(count and count.pods in ("updated", "unavailable"))
            lag = meaning.lag or (count and count.lag) or kind.lag
            fields[name] = replace(meaning, timed=timed, lag=lag, spans_objects=spans)
    return replace(
        kind, fields=fields, replicas=kind.replicas or served.replicas or "spec.replicas"
    )


def is_unambiguous(name: str, meaning: Meaning, served: Served) -> bool:
    """An absent count is zero only in a kind that is known to have that field."""
    if isinstance(meaning, Generation):
        return served.has_status and name in served.written
    if isinstance(meaning, Phase):
        return name in served.written
    return name in (*served.written, *served.promised)
