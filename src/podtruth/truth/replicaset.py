"""What a ReplicaSet's or a ReplicationController's status should say. Only active pods count."""

from podtruth.history.objects import Pod, ReplicaSet
from podtruth.history.replay import Life, Replay
from podtruth.truth.counting import Span, Truth, count, undefined_while
from podtruth.truth.pods import available, generation, min_ready, owned, terminating, tracks

TERMINATING = ("terminatingReplicas", "DeploymentReplicaSetTerminatingReplicas")


def truth(owner: Life[ReplicaSet], replay: Replay) -> dict[str, Truth]:
    pods = owned(owner, replay, Pod)
    active = [(a, b, pod) for a, b, pod in pods if pod.active]
    ready = [(a, b, pod) for a, b, pod in active if pod.ready]
    seconds = min_ready(owner)
    labels = owner.state.map(lambda rs: (rs or owner.first).template_labels)
    truths = {
        "observedGeneration": generation(owner),
        "replicas": count(
            (Span(a, b, pod.name) for a, b, pod in active), "{} pod{s} {were} active"
        ),
        "fullyLabeledReplicas": count(
            (
                Span(since, until, pod.name)
                for a, b, pod in active
                for since, until, wanted in labels.pieces(a, b)
                if wanted.items() <= pod.labels.items()
            ),
            "{} pod{s} had every label of the template",
        ),
        "readyReplicas": count(
            (Span(a, b, pod.name) for a, b, pod in ready), "{} pod{s} {were} ready"
        ),
        "availableReplicas": count(
            (span for a, b, pod in ready for span in available(pod, a, b, seconds, replay)),
            "{} pod{s} {were} available",
        ),
    }
    if owner.first.kind == "ReplicaSet" and tracks(owner, replay, *TERMINATING):
        truths["terminatingReplicas"] = terminating(pods)
    # After a change of selector, which pods it owns is no longer known from the first one.
    selector = owner.first.selector
    if owner.last.selector != selector:
        changed = owner.state.map(lambda rs: bool(rs and rs.selector != selector))
        undefined_while(changed, truths.values())
    return truths
