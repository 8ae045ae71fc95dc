"""The workloads that went while the gate waited. One that has gone is not thereby done."""

from podtruth.check.state import Assessment, States
from podtruth.commands.status.answer import Answer, Look, bare_answer
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.history.steps import TICK
from podtruth.model.controller import Hold


class Departures:
    """A look has only the last few minutes, so this remembers them for the whole wait."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._answers: dict[tuple[str, str, str], Answer] = {}

    def answers(self, look: Look) -> list[Answer]:
        for life in sorted(look.choice.departed(look.case.replay), key=lambda life: life.gone):
            if life.uid not in self._known:
                self._known.add(life.uid)
                place = life.last.kind, life.last.namespace, life.name
                self._answers.pop(place, None)
                if last := _last_word(life, look):
                    self._answers[place] = bare_answer(*place, last)
        for life in look.chosen:  # one that has been created again answers for its name
            self._answers.pop((life.last.kind, life.last.namespace, life.name), None)
        return list(self._answers.values())


def _last_word(life: Life[Workload], look: Look) -> Assessment | None:
    """None for one that is no part of the release, such as an old one that it removes."""
    case, spec = look.case, life.last
    if not case.workload(life.uid) or (life.first.deleting and not spec.finished):
        return None
    moment = life.gone - TICK if spec.finished else life.deleted - TICK
    state, cause = States(case, max(life.born, moment)).of(life)
    if spec.finished and state == "complete":
        return Assessment(state, Hold("deleted", "it succeeded, and has been removed", ""))
    if cause and cause.sort == "failed":
        advice = f"Read why with: kubectl get events -n {spec.namespace}"
        return Assessment(state, Hold("failed", "it failed, and has been removed", advice))
    owner = case.replay.lives.get(spec.parent.uid) if spec.parent else None
    if state == "complete" or (owner and owner.deleted > look.now):  # which answers for it
        return None
    text = "it was deleted before it was complete" + (f": {cause.text}" if cause else "")
    advice = "Create it again. If it was meant to go, start the gate after its deletion."
    return Assessment("stuck", Hold("deleted", text, advice))
