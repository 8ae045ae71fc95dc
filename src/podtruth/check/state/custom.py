"""Has a custom resource's present spec been carried out?

Ready pods do not show that, since they may be those of an earlier spec. So it is complete only if
its operator is known to have seen this spec, and its pods are as many as it asks for, up to date
and available. Beyond that acknowledgement, what its status says can only keep the gate shut.
"""

from collections.abc import Sequence
from functools import cached_property
from math import ceil
from typing import Literal, cast

from podtruth.check.case import Case
from podtruth.history.objects import Custom, Pod, Workload
from podtruth.history.replay import Life
from podtruth.model.controller import Goal, Hold
from podtruth.model.custom.belonging import workloads
from podtruth.model.custom.lookup import omissions, recorded_kind
from podtruth.model.custom.phases import is_batch, phases_of
from podtruth.model.custom.revisions import by_label, is_updated
from podtruth.model.custom.truth import set_of
from podtruth.model.custom.words import Sense, is_named_as_scheduled, sense_of, sense_of_other
from podtruth.model.fields import Generation
from podtruth.model.images import is_superseded
from podtruth.text import counted

Standing = tuple[Literal["stuck", "unknown", "progressing", "complete"], Hold | None]

_COMPLETE: Standing = ("complete", None)
_CHECK_OPERATOR = "Check that its operator runs, watches this namespace, and logs no error."


class CustomState:
    """Of one custom resource, at one moment."""

    def __init__(self, case: Case, workload: Life[Workload], t: float) -> None:
        owner = cast(Life[Custom], workload)
        self._replay, self._owner, self._t = case.replay, owner, t
        self._it, self._kind = owner.as_of(t), recorded_kind(owner, case.replay)
        held = self._kind.pods.held(owner, case.replay)
        self._held = [one for one in held if one.start <= t < one.end]
        self._children = [life for life in workloads(owner, case.replay) if life.state.at(t)]
        self._batch = is_batch(self._kind, owner, case.replay)
        self._batch &= not is_named_as_scheduled(self._kind.name)
        # Its Jobs are helpers, unless it is itself work that ends.
        self._active = [
            one
            for one in self._held
            if one.pod.active and not (one.parent and one.parent.first.kind == "Job")
        ]

    def goal(self) -> Goal | None:
        """For the pods that no workload below it answers for."""
        own = [one.pod for one in self._held if not one.top and not one.pod.terminal]
        if self._batch:
            return Goal(len(own), own, own, reached=False) if own else None
        wanted = max(sum(pod.active for pod in own), 0 if self._children else self._size or 0)
        return Goal(wanted, own, own) if own or wanted else None

    def given(self, parts: Sequence[Standing]) -> Standing:
        """`parts` are the standings of its goal and of the workloads below it."""

        def part(state: str) -> Standing | None:
            return next((one for one in parts if one[0] == state), None)

        if first := self._mistake() or self._behind():
            return first
        if self._it.aborted:
            advice = "Read why in its status. Then retry it, or apply a spec that works."
            return "stuck", Hold("failed", "its update was aborted", advice)
        if self._batch:
            return self._ended() or part("stuck") or self._still_running()
        return (
            part("stuck")
            or self._unserved()
            or self._outdated()
            or self._says_failed()
            or part("unknown")
            or part("progressing")
            or self._wrong_size()
            or self._says_not_yet()
            or self._no_proof()
            or _COMPLETE
        )

    @cached_property
    def _size(self) -> int | None:
        """The fewest pods that its spec asks for. A scale may be in shards of several pods."""
        sizes = [self._it.numbers.get(path) for path in (self._kind.replicas, "spec.replicas")]
        if self._it.stopped or 0 in sizes:
            return 0
        return max(self._it.replicas, *(size or 0 for size in sizes)) or None

    @cached_property
    def _acknowledged(self) -> int | None:
        """The generation that its status says its operator has seen."""
        names = [name for name, m in self._kind.fields.items() if isinstance(m, Generation)]
        told = [*map(self._it.status.get, names), self._it.conditions_saw]
        # A greater one is a hash, as old releases of Argo Rollouts write, or is from a backup.
        return min((n for n in told if n is not None and n <= self._it.generation), default=None)

    def _saying(self, *senses: Sense) -> str:
        """The first phase or condition that has one of these senses, in words."""
        phases = phases_of(self._kind)
        for name, word in self._it.words.items():
            phase = phases.get(name)
            if phase and any(means.at_least for means in phase.meaning_of(word) or ()):
                sense: Sense | None = Sense.UP
            else:
                sense = (phase and sense_of(name, phase, word)) or sense_of_other(name, word)
            if sense in senses:
                listed = not phase or phase.condition
                return f"its {'condition ' if listed else ''}{name} is {word}"
        return ""

    def _mistake(self) -> Standing | None:
        for left in omissions(self._replay):
            if left.blinds and left.kind == self._kind.key:
                return _unknown(left.reason, "Correct its definition.")
        return None

    def _behind(self) -> Standing | None:
        seen, generation = self._acknowledged, self._it.generation
        if seen is not None and seen < generation:
            text = f"its operator has yet to see generation {generation}"
        elif seen is None and self._it.handled is False:
            text = "its operator has yet to handle the last change of its spec"
        else:
            return None
        return "progressing", Hold("waiting", text, _CHECK_OPERATOR)

    def _unserved(self) -> Standing | None:
        if self._it.has_status or self._it.status or self._held or self._children:
            return None
        text = "it has no status and no pods, so no operator has acted on it"
        return "unknown", Hold("unserved", text, _CHECK_OPERATOR)

    @cached_property
    def _fresh(self) -> list[bool | None]:
        """Whether each pod is up to date. A workload of its own answers for its own revisions."""
        return [
            by_label(self._kind, self._it, one.pod)
            if one.top
            else is_updated(self._kind, self._owner, one, self._replay).at(self._t)
            for one in self._active
        ]

    def _outdated(self) -> Standing | None:
        it, total = self._it, len(self._active)
        old = self._fresh.count(False)
        if not old and "updatedReplicas" in it.status:
            old = min(total, it.status.get("replicas", self._size or 0))
            old -= it.status["updatedReplicas"]
        spared = it.partition or 0
        if isinstance(spared, str):
            spared = ceil(int(spared.rstrip("%")) * (self._size or total) / 100)
        if old <= spared:
            return None
        text = f"{total - old} of {total} pods are up to date"
        if it.paused:
            return "stuck", Hold("pause", f"it is paused, and {text}", "Set `paused` to false.")
        if failed := self._says_failed():
            return failed
        said = self._saying(Sense.WAITING)
        return _waiting(f"{text}, and {said}" if said else text)

    def _says_failed(self) -> Standing | None:
        """Unlike work that ends, it may yet recover."""
        if said := self._saying(Sense.FAILED):
            return "stuck", Hold("controller", said, "Read its status, and its operator's log.")
        return None

    def _wrong_size(self) -> Standing | None:
        size, have = self._size, len(self._active)
        if size is None:
            if self._active or self._children:
                return None
            advice = "If it has pods, say which they are with `pods` in --kinds."
            return _unknown("it has no pods, and podtruth cannot tell whether it wants any", advice)
        text = f"it has {counted(have, 'pod')}, and its spec asks for {size}"
        if have < size:
            return _waiting(text)
        # With several sets of pods, or a scale in shards, its size is not that of the whole.
        sets = {set_of(one.top, one.pod) for one in self._active}
        nested = any(isinstance(child.first, Custom) for child in self._children)
        in_pods = self._kind.replicas == "spec.replicas" or size == 0
        if have == size or len(sets) > 1 or nested or not in_pods:
            return None
        if "replicas" in self._it.status or self._children:
            return _waiting(text)
        return _unknown(text, "If only some of them count, say which with `pods` in --kinds.")

    def _says_not_yet(self) -> Standing | None:
        """One with no replicas may well say that it is not available."""
        said = self._saying(Sense.PENDING, Sense.WAITING)
        if not said or self._size == 0:
            return None
        advice = "Read its status. If that field says nothing of use, make it `ignored` in --kinds."
        return _unknown(f"its pods are ready, but {said}", advice)

    def _no_proof(self) -> Standing | None:
        it = self._it
        own = [one.pod for one in self._active if not one.top]
        if own and all(pod.runs_once for pod in own) and not self._size and not self._is_ready():
            text = "its pods run only once and have not ended, so it may be work that is not done"
            return _unknown(text, "Wait for them to end, or define a phase that means it is up.")
        if it.generation == 1 or (self._fresh and all(self._fresh)):
            return self._unacknowledged()
        if it.paused:
            text = "it is paused, so its pods may be those of an earlier spec"
            return _unknown(text, "Set `paused` to false.")
        makers = [child.as_of(self._t) for child in self._children]
        # A ReplicaSet of an earlier revision is kept with no pods, and a Job may be long over.
        makers = [
            one
            for one in makers
            if one.kind != "Job" and (one.replicas or one.kind != "ReplicaSet")
        ]
        for one in (*makers, *own):
            if is_superseded(one.images, it.images) and not it.partition:
                text = f"its {one.kind} {one.name} has another tag of an image than its spec names"
                advice = "If that is as it should be, define `updated` in --kinds."
                return _unknown(text, f"{_CHECK_OPERATOR} {advice}")
        return self._unacknowledged()

    def _unacknowledged(self) -> Standing | None:
        """Whatever a resource of the first generation has was made for its present spec."""
        if self._it.generation == 1 or self._acknowledged is not None or self._it.handled:
            return None
        advice = (
            "Have its operator write status.observedGeneration. If another field holds that, "
            "define it as `generation` in --kinds."
        )
        return _unknown("nothing shows that its operator has seen its present spec", advice)

    def _is_ready(self) -> bool:
        """`Running` is also said of work that ends. `Ready` and a defined word are not."""
        phases = phases_of(self._kind)
        for name, word in self._it.words.items():
            if phase := phases.get(name):
                up = sense_of(name, phase, word) is Sense.UP
                if phase.meaning_of(word) or (up and "running" not in f"{name} {word}".lower()):
                    return True
        return False

    def _work(self) -> list[Pod]:
        """A cluster that it runs on may outlive it."""
        return [one.pod for one in self._held if not one.top or one.top.first.kind == "Job"]

    def _ended(self) -> Standing | None:
        jobs = [child.as_of(self._t) for child in self._children if child.first.kind == "Job"]
        pods, advice = self._work(), "Read its status, and the logs of its pods."
        if said := self._saying(Sense.FAILED):
            return "stuck", Hold("failed", said, advice)
        if any(not pod.terminal for pod in pods) or any(not job.finished for job in jobs):
            return None
        succeeded = any(pod.phase == "Succeeded" for pod in pods)
        failed = any(job.reported("Failed") for job in jobs) or bool(pods and not succeeded)
        if said := self._saying(Sense.DONE):
            if failed:
                return _unknown(f"{said}, but its pods have failed", advice)
            return self._unacknowledged() or _COMPLETE
        if failed:
            return _unknown("its pods have failed, and it may or may not try again", advice)
        if (pods or jobs) and not self._saying(*Sense):
            text = "its pods have ended, but nothing in its status says that it needs no more"
            return _unknown(text, advice)
        return None

    def _still_running(self) -> Standing:
        if self._it.stopped:
            return "stuck", Hold("pause", "it is suspended", "Resume it, or see what holds it.")
        running = sum(not pod.terminal for pod in self._work())
        text = f"it has not completed; {running} of its pods are running"
        return self._unserved() or _waiting(text)


def _waiting(text: str) -> Standing:
    return "progressing", Hold("waiting", text, "")


def _unknown(text: str, advice: str) -> Standing:
    return "unknown", Hold("unknown", text, advice)
