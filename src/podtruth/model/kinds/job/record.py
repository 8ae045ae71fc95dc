"""What a history keeps of a Job."""

from podtruth.history.objects import Workload
from podtruth.history.selectors import Json, dig
from podtruth.model.keeping import Keeper, epoch
from podtruth.model.kinds.job import policies
from podtruth.model.kinds.job.policies import FailureRule, Indexes, SuccessRule

COMPLETED, FAILED = "completedIndexes", "failedIndexes"
STARTED = "startTime"  # in its status, as 0 while it is not set. Older histories lack it.
_CONTROLLER = "kubernetes.io/job-controller"
_SCHEDULED = "batch.kubernetes.io/cronjob-scheduled-timestamp"


class Job(Workload, frozen=True, kw_only=True):
    """Its `replicas` is its parallelism."""

    completions: int | None = None
    indexed: bool = False
    suspended: bool = False
    backoff_limit: int = 6
    deadline: float | None = None  # its start time plus activeDeadlineSeconds
    time_limit: int | None = None  # activeDeadlineSeconds
    ttl: int | None = None  # ttlSecondsAfterFinished
    failure_policy: bool = False  # rules, or a limit for each index, decide what a failure does
    success_policy: bool = False
    awaits_failure: bool = False  # a deleted pod has failed only once its phase says so
    completed: float | None = None  # its completionTime
    scheduled: int | None = None  # the time for which a CronJob made it, on 1.28 and later
    foreign: bool = False  # another controller manages it
    never_restarts: bool = False  # its pods' restartPolicy is Never, so only sidecars restart
    failure_rules: tuple[FailureRule, ...] = ()
    success_rules: tuple[SuccessRule, ...] = ()
    index_limit: int | None = None  # backoffLimitPerIndex
    max_failed_indexes: int | None = None
    indexes: dict[str, Indexes] = {}  # the lists in its status, whose sizes are among its counters

    @property
    def waits_for_stop(self) -> bool:
        """Whether a deleted pod is neither counted nor replaced until it has stopped."""
        return self.awaits_failure or bool(self.failure_rules)

    @property
    def finished(self) -> bool:
        return bool(self.reported("Complete") or self.reported("Failed"))

    @property
    def ending(self) -> bool:
        """Newer releases say how it will end, and then wait for its pods to stop."""
        decided = self.reported("FailureTarget") or self.reported("SuccessCriteriaMet")
        return self.finished or bool(decided)


def keep(raw: Json, keeper: Keeper) -> Job:
    spec, started = raw["spec"], epoch(dig(raw, "status", "startTime"))
    limit, indexed = spec.get("activeDeadlineSeconds"), spec.get("completionMode") == "Indexed"
    lists = [COMPLETED] * indexed + [FAILED] * ("backoffLimitPerIndex" in spec)
    indexes = {name: policies.indexes(dig(raw, "status", name)) for name in lists}
    fields = keeper.workload(raw) | {"replicas": spec.get("parallelism", 1)}
    fields["status"] |= {name: policies.size(listed) for name, listed in indexes.items() if listed}
    fields["status"][STARTED] = int(started or 0)
    return Job(
        **fields,
        completions=spec.get("completions"),
        indexed=indexed,
        suspended=bool(spec.get("suspend")),
        backoff_limit=spec.get("backoffLimit", 6),
        deadline=None if started is None or limit is None else started + limit,
        time_limit=limit,
        ttl=spec.get("ttlSecondsAfterFinished"),
        failure_policy="podFailurePolicy" in spec or "backoffLimitPerIndex" in spec,
        success_policy="successPolicy" in spec,
        awaits_failure=spec.get("podReplacementPolicy") == "Failed",
        completed=epoch(dig(raw, "status", "completionTime")),
        scheduled=_scheduled(raw),
        foreign=spec.get("managedBy", _CONTROLLER) != _CONTROLLER,
        never_restarts=dig(spec, "template", "spec", "restartPolicy") == "Never",
        failure_rules=policies.failure_rules(spec),
        success_rules=policies.success_rules(spec),
        index_limit=spec.get("backoffLimitPerIndex"),
        max_failed_indexes=spec.get("maxFailedIndexes"),
        indexes=indexes,
    )


def _scheduled(raw: Json) -> int | None:
    try:
        moment = epoch(dig(raw, "metadata", "annotations", _SCHEDULED))
    except ValueError:  # anyone may write an annotation
        return None
    return None if moment is None else int(moment)
