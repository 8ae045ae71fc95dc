"""The last step of every scenario: wake each controller that is at rest, and see what it does.

check/rules/woken.py says why, and judges the outcome.
"""

import re
from collections.abc import Iterator
from typing import Any

from podtruth.check.case import Case
from podtruth.check.rest import last_news, pending
from podtruth.check.rules import find
from podtruth.history.objects import Custom, Workload
from podtruth.history.records import Waking
from podtruth.history.replay import Life
from podtruth.history.selectors import Json, dig
from podtruth.kube.client import ApiError
from podtruth.scenario.stage import Stage

# A Job's controller gathers changes for 1 s. The other built-in ones answer at once.
ANSWER_SECONDS = 1.3
# Beyond the allowed lag, so that an ordinary measured delay does not put a finding in doubt.
MARGIN_SECONDS = 0.4
# A workload that needs longer than this to be surely at rest is not woken.
MAX_QUIET_SECONDS = 10.0

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")


def wake(stage: Stage) -> None:
    quiet = [t for _, t in resting(stage) if t < stage.now() + MAX_QUIET_SECONDS]
    stage.watch_until(max(quiet, default=0) + MARGIN_SECONDS)
    owners = [owner for owner, t in resting(stage) if t < stage.now()]
    since = stage.now()
    changed = _changes(stage, owners, 1)
    until = stage.now()
    if again := [owner for owner in owners if changed.get(owner.uid)]:
        # What changes at every sync, such as a count of syncs, was not missed.
        for uid, paths in _changes(stage, again, 2).items():
            changed[uid] = tuple(path for path in changed[uid] if path not in paths)
    stage.record(Waking(until, since, changed))


def resting(stage: Stage) -> Iterator[tuple[Life[Workload], float]]:
    """Each workload with nothing pending, and from when its controller has surely caught up."""
    case = Case(stage.replay())
    now = case.replay.end
    # Waking would repair what a rule has found already, and it is to be reported once.
    wrong = {finding.uid for finding in find(case) if finding.end >= now}
    for owner in case.workloads:
        present = owner.state.at(now) and owner.uid not in wrong
        if present and _is_ours(stage, case, owner) and not pending(case, owner, now):
            yield owner, case.lags.with_timers(owner).due(last_news(case, owner, now))


def _is_ours(stage: Stage, case: Case, owner: Life[Workload]) -> bool:
    """A namespace that the user lent may hold objects that are not to be written to."""
    created, seen = {subject.uid for subject in stage.created}, set()
    life: Life[Workload] | None = owner
    while life and life.uid not in created and life.uid not in seen:
        seen.add(life.uid)
        life = case.workload(life.last.controller or "")
    return not stage.terms.namespace or bool(life and life.uid in created)


def _changes(stage: Stage, owners: list[Life[Workload]], count: int) -> dict[str, tuple[str, ...]]:
    """Wake them all. For each that could be, return the paths that differ afterwards."""
    case, woken = Case(stage.replay()), []
    for owner in owners:
        path = stage.path(owner.first.kind, owner.name)
        patch = case.kind(owner).controller.wake(count)
        patch["metadata"] = patch.get("metadata", {}) | {"uid": owner.uid}
        try:
            woken.append((owner, path, patch, stage.api.patch(path, patch)))
        except ApiError as error:  # it has gone, or the account or a webhook does not let us
            if error.transient:
                raise
    now = stage.now()
    answers = (
        case.lag(owner).bare.due(now) if isinstance(owner.first, Custom) else now + ANSWER_SECONDS
        for owner, *_ in woken
    )
    stage.watch_until(max(answers, default=now))
    changed = {}
    for owner, path, patch, before in woken:
        if (after := stage.api.find(path)) and after["metadata"]["uid"] == owner.uid:
            paths = differences(before, after, custom=isinstance(owner.first, Custom))
            asked = tuple(dig(patch, "spec", "hard") or ())  # which a quota's status repeats
            redact = stage.recorder.secrets.redact
            changed[owner.uid] = tuple(redact(p) for p in paths if not p.endswith(asked))
    return changed


def differences(before: Json, after: Json, *, custom: bool) -> list[str]:
    """The paths in which two objects' statuses differ.

    A built-in status omits its zeros, so a field that comes or goes has changed. An operator may
    note that it has handled the touch, as kopf does, so a new field of a custom one does not count.
    """
    old, new = (dict(_flat(raw.get("status") or {}, "")) for raw in (before, after))
    paths = old.keys() & new.keys() if custom else old.keys() | new.keys()
    return sorted(path for path in paths if old.get(path) != new.get(path))


def _flat(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Times and messages are left out: a controller may refresh them with every sync."""
    if isinstance(value, dict):
        for key, part in value.items():
            if key != "message":
                yield from _flat(part, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for index, part in enumerate(value):
            name = part.get("type", index) if isinstance(part, dict) else index
            yield from _flat(part, f"{path}.{name}")
    elif not (isinstance(value, str) and _TIMESTAMP.match(value)):
        yield path, value
