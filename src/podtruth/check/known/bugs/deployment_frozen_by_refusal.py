from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.bugs.deployment_name_too_long import LONGEST_NAME
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import next_wake
from podtruth.check.known.entry import Bug, Excuse, Function, issue, source, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.counting import Span, at_most
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.obstacles.refusals import news_delay, refusals
from podtruth.model.obstacles.retries import failures, retry_delay
from podtruth.model.pods import owns

# After so many retries it drops the Deployment from its queue: maxRetries in
# deployment_controller.go.
MAX_RETRIES = 15


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    sets = (life.state for life in case.replay.dependents(owner, ReplicaSet))
    for since, until in stretches(combine(_lacks_its_set, owner.state, *sets)):
        spans = (Span(max(a, since), min(b, until), "") for a, b in _refused(case, owner, since))
        for a, b in stretches(at_most(span for span in spans if span.start < span.end)):
            yield from standstill(case, owner, a, b)


def _lacks_its_set(spec: Deployment | None, *sets: ReplicaSet | None) -> bool:
    """A paused Deployment creates none, and writes its status."""
    if spec is None or spec.paused or spec.deleting:
        return False
    return not any(rs and owns(spec, rs) and rs.template == spec.template for rs in sets)


def _refused(case: Case, owner: Life[Deployment], since: float) -> Iterator[tuple[float, float]]:
    """Each refusal explains the time until the next sync."""
    replay, lag = case.replay, case.lag(owner)
    # A name that is too long is the other bug, and must fail on a release that has its fix.
    name_fits = len(owner.name) <= LONGEST_NAME
    heard = (one for one in replay.remembered(refusals, owner) if name_fits or one.charge)
    for t in (one.t for one in heard if one.t >= lag.oldest_view(since)):
        end = t + retry_delay(owner, replay, since, t)
        if failures(owner, replay, since, t) > MAX_RETRIES:  # there may be no retry
            end = next_wake(case, owner, t)
        yield lag.oldest_view(t - news_delay(replay)), end
    if name_fits and not replay.header.audited:  # Events are dropped or expire, and this stays
        for a, b in stretches(owner.state.map(lambda d: d and d.reason == "ReplicaSetCreateError")):
            yield lag.oldest_view(a), b


BUG = Bug(
    title="A Deployment's status freezes while its new ReplicaSet cannot be created",
    harm="The Deployment goes on reporting its old counts and Available, even if its pods fail "
    "meanwhile, so monitoring misses an outage.",
    cause="A sync ends at the refused create of its new ReplicaSet, before it works out its "
    "status. It only sets the condition Progressing.",
    function=Function("getNewReplicaSet", "pkg/controller/deployment/sync.go"),
    status="unreported",
    related=(issue(116447), issue(112010), source("deployment/sync.go")),
    workaround="Read the condition Progressing, whose reason is ReplicaSetCreateError, and the "
    "ReplicaSets' own statuses. Under a quota, delete old ReplicaSets or raise it.",
    symptoms=wrong(
        "Deployment",
        either="replicas readyReplicas availableReplicas updatedReplicas unavailableReplicas "
        "terminatingReplicas Available ReplicaFailure",
        low="observedGeneration",
    ),
    excuses=excuses,
)
