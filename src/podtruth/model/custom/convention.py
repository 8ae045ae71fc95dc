"""What a custom resource's status means when nobody has said: only what is unambiguous."""

from msgspec.structs import replace

from podtruth.history.records import Served
from podtruth.model.custom.keeping import count_of
from podtruth.model.custom.kind import Kind
from podtruth.model.fields import GENERATION, Count, Generation, Meaning

CONVENTION = {"replicas": "existing", "readyReplicas": "ready", "availableReplicas": "available"}
SHAPE = (*CONVENTION, *GENERATION)


def completed(kind: Kind, served: Served) -> Kind:
    """With every field that it has or may have, so that a recorder knows what to keep."""
    states = CONVENTION | (
        {served.scale: "existing"} if served.scale not in ("", *CONVENTION) else {}
    )
    usual: dict[str, Meaning] = {
        name: Count(state, selector=served.scale_selector, conventional=True)
        for name, state in states.items()
    }
    fields = {}
    for name, meaning in (usual | GENERATION | dict(kind.fields)).items():
        if name not in kind.ignored:
            count = count_of(meaning)
            timed = bool(count and count.pods == "available")
            lag = meaning.lag or (count and count.lag) or kind.lag
            fields[name] = replace(meaning, timed=timed, lag=lag)
    return replace(
        kind, fields=fields, replicas=kind.replicas or served.replicas or "spec.replicas"
    )


def is_unambiguous(name: str, meaning: Meaning, served: Served) -> bool:
    """An absent count is zero only in a kind that is known to have that field."""
    if isinstance(meaning, Generation):
        return served.has_status and name in served.written
    return name in (*served.written, *served.promised)
