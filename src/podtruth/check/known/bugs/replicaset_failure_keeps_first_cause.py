from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.check.rules.failure_cause import cause
from podtruth.history.replay import Life
from podtruth.model.kinds.replicaset import ReplicaSet, refused_creates
from podtruth.model.obstacles.refusals import events_rate_limited, news_delay


def excuses(case: Case, owner: Life[ReplicaSet]) -> Iterator[Excuse]:
    """For as long as it keeps a message that was true when it was written."""
    replay = case.replay
    for start, end, named in owner.state.map(lambda rs: rs and cause(rs.failure)).pieces():
        if not named:
            continue
        heard_by = case.lag(owner).due(start) + news_delay(replay)
        refusals = replay.remembered(refused_creates, owner)
        was_true = any(one.t <= heard_by and cause(one.message) == named for one in refusals)
        if was_true or start <= replay.start or events_rate_limited(owner, replay, start):
            yield Excuse(start, end)


BUG = Bug(
    title="ReplicaFailure keeps its first message when pods are refused for another cause",
    harm="The user is sent to fix a cause that has already gone.",
    cause="The condition is written only if it is absent, so its message is that of the first "
    "refusal.",
    function=Function("calculateStatus", "pkg/controller/replicaset/replica_set_utils.go"),
    status="reported",
    url=issue(127081),
    related=(pull(127111),),
    workaround="Read its latest FailedCreate Event.",
    symptoms=(
        Symptom("failure-cause", "ReplicaSet"),
        Symptom("failure-cause", "ReplicationController"),
    ),
    excuses=excuses,
)
