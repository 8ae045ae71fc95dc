"""How long a refused create excuses a controller that takes no step.

Each workload is asked for a pod at 10 s. Once its retry is due, it has 9 s for the step, and a Job
has one more.
"""

from podtruth.history import records as r
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.story import Story, honest, pod_limit, stateful_set
from tests.tolerances.tables import outcome, table

DENIED = "admission webhook denied the request"


def _asked_for_a_pod(story, name="web"):
    stateful_set(story, 0, name).at(10).scale(name, 1)
    return story


def _enqueue(story, name, times):
    for index in range(times):
        story.change(name, labels={"touched": str(index)})


def _refused(story, name, syncs, refusals):
    """The audit log has the last so many of its syncs as refused."""
    _enqueue(story, name, syncs)
    for _ in range(refusals):
        story.add(r.Refused(story.t, story.objects[name].uid, "create", DENIED))


def retries(syncs, refusals, seconds):
    story = _asked_for_a_pod(Story(audited=True))
    _refused(story, "web", syncs, refusals)
    return story.judge(10 + seconds)


def job_retries(version, refusals, seconds):
    story = Story(version, audited=True)
    story.at(10).workload(Job, "job", replicas=1, status={})
    _refused(story, "job", 30, refusals)
    return story.judge(10 + seconds)


def events(count, seconds):
    story = _asked_for_a_pod(Story())
    for _ in range(count):
        story.refuse("web", message=DENIED)
    return story.judge(10 + seconds)


def scenario_waits(syncs, seconds):
    """A quota is full until 11 s. Then the scenario waits so long for the pod, and gives up."""
    story = Story(audited=True)
    story.new(ResourceQuota, "cap", status={"used.pods": 0}, used={"pods": "0"}, **pod_limit(0))
    _enqueue(_asked_for_a_pod(story), "web", syncs)
    story.at(11).change("cap", **pod_limit(1))
    story.at(11 + seconds).give_up("web", since=11)
    return story.judge(story.t)


def name_of(length):
    """No pod can be made for a StatefulSet whose name is too long."""
    story = Story(audited=True)
    return honest(_asked_for_a_pod(story, "w" * length), "w" * length).judge(30)


@table(
    # Ten refusals and two failures that nobody heard of: 5 ms, doubled 11 times, is 10.24 s.
    (retries, 30, 10, 19.1, "pass"),
    (retries, 30, 10, 19.4, "fail progress"),
    (retries, 30, 30, 1008.9, "pass"),
    (retries, 30, 30, 1009.2, "fail progress"),
    # A Job's 1 s, doubled twice.
    (job_retries, "1.34.3", 1, 13.9, "pass"),
    (job_retries, "1.34.3", 1, 14.2, "fail progress"),
    (job_retries, "1.34.3", 30, 69.9, "pass"),
    (job_retries, "1.34.3", 30, 70.2, "fail progress"),
    (job_retries, "1.27.4", 30, 369.9, "pass"),
    (job_retries, "1.27.4", 30, 370.2, "fail progress"),
    # The next Event may take 30 s.
    (events, 1, 38.9, "pass"),
    (events, 1, 39.2, "fail progress"),
    # After 20 of them, the spam filter may hold it back for 300 s more.
    (events, 20, 39.2, "pass"),
    (events, 19, 39.2, "fail progress"),
    (events, 20, 338.9, "pass"),
    (events, 20, 339.2, "fail progress"),
    # A scenario sits out a retry of 41 s, and not one of 82 s.
    (scenario_waits, 12, 45, "inconclusive never_reached"),
    (scenario_waits, 11, 45, "fail progress"),
    (name_of, 53, "pass"),
    (name_of, 52, "fail progress"),
)
def test_refusals(story, arguments, expected):
    assert outcome(story(*arguments)) == expected
