"""`finished-pods`: a pod that has finished still uses up `count/pods`, though it frees `pods`.

That follows the API, which counts stored objects under `count/`. It is a pitfall.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.resourcequota import OBJECTS, ResourceQuota


def check(case: Case, owner: Life[ResourceQuota]) -> Iterator[Finding]:
    """Once a quota is enough, since every finished pod does the same."""
    field, replay = case.fields(owner).get(OBJECTS), case.replay
    if field is None:
        return
    counting = max(replay.start, owner.state.first(lambda q: q and OBJECTS in q.status))
    finished = (
        (life.state.first(lambda pod: pod and pod.terminal), life) for life in case.pods(owner)
    )
    for ended, life in sorted(finished, key=lambda pair: pair[0]):
        t = case.lag(owner).due(max(ended, counting)) if ended < FOREVER else FOREVER
        if t >= min(replay.end, life.deleted, owner.gone) or life.name not in field.truth.names(t):
            continue
        if not field.error.at(t):
            text = f"{OBJECTS} went on counting {life.name}, which had finished"
            yield about(owner, "finished-pods", text, field=OBJECTS, pod=life.name, start=t)
            return


RULE = Rule(check, Sort.FACT, "Readers expect a finished pod to free its place.", ResourceQuota)
