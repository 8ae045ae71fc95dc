"""What a reader should know of a namespace, although it decides no workload's state."""

from collections.abc import Iterator, Sequence

from podtruth.check.state.pods import Surroundings
from podtruth.commands.status.answer import Answer, Look
from podtruth.commands.status.removed import FAILURES
from podtruth.history.objects import Pod

_MOST = 10


def notes_on(look: Look, answers: Sequence[Answer] = ()) -> list[str]:
    found = list(dict.fromkeys((*_bare_pods(look), *_removed_jobs(look, answers))))
    more = [f"There are {len(found) - _MOST} more such notes."] if len(found) > _MOST else []
    return found[:_MOST] + more


def _bare_pods(look: Look) -> Iterator[str]:
    around, choice = Surroundings(look.case, look.now), look.choice
    for life in look.case.replay.of_kind(Pod):
        pod = life.state.at(look.now)
        if not pod or pod.owners or not choice.admits("Pod", pod.namespace, pod.name):
            continue
        if not choice.matches(pod):
            continue
        name = f"The pod {pod.namespace}/{pod.name}"
        alone = "It belongs to no workload, so it decides nothing."
        if pod.phase == "Failed":
            yield f"{name} has failed. {alone}"
        elif cause := around.cause(pod):
            yield f"{name} is stuck ({cause.sort}). {alone}"


def _removed_jobs(look: Look, answers: Sequence[Answer]) -> Iterator[str]:
    """Those that have no answer, such as the Jobs of an earlier release."""
    replay = look.case.replay
    answered = {(one.namespace, one.name) for one in answers if one.key == "Job"}
    for _, event in replay.events if not look.choice.selector else ():
        job = event.about
        unseen = job.kind == "Job" and job.uid not in replay.lives
        failed = unseen and event.reason in FAILURES and (event.namespace, job.name) not in answered
        if failed and look.choice.admits("Job", event.namespace, job.name):
            yield f"An Event says that an earlier Job {event.namespace}/{job.name} failed."
