"""What a custom resource's phase or condition claims about its pods, laid beside those pods."""

from collections.abc import Iterator
from typing import NamedTuple

from podtruth.history.objects import Custom
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps, combine
from podtruth.model.counting import Between, Span, at_most
from podtruth.model.custom.belonging import Selected, workloads
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.truth import counted, in_sight
from podtruth.model.custom.words import Sense, is_named_as_batch, sense_of
from podtruth.model.fields import Means, Phase


class Pods(NamedTuple):
    """Those of a resource at one moment, without those of its Jobs."""

    ready: int
    unready: int  # and those that are being deleted
    wanted: int | None  # at least; None if neither it nor a workload of its own says

    @property
    def all_ready(self) -> bool:
        return self.ready >= max(self.wanted or 0, 1) and not self.unready


def phases_of(kind: Kind) -> dict[str, Phase]:
    return {name: meaning for name, meaning in kind.fields.items() if isinstance(meaning, Phase)}


def said(kind: Kind, owner: Life[Custom], name: str, replay: Replay) -> Steps[str]:
    """Empty while it says nothing, is being deleted, or is out of sight."""

    def word(it: Custom | None, seen: bool) -> str:
        if not it or it.deleting or not seen:
            return ""
        lacks_selector = isinstance(kind.pods, Selected) and not kind.pods.of(it)
        return "" if lacks_selector else it.words.get(name, "")

    return combine(word, owner.state, in_sight(kind, owner, replay))


def senses(kind: Kind, owner: Life[Custom], name: str, replay: Replay) -> Steps[Sense | None]:
    """By convention, which yields to a definition of the same word."""
    phase = phases_of(kind)[name]
    return said(kind, owner, name, replay).map(
        lambda word: sense_of(name, phase, word) if phase.meaning_of(word) is None else None
    )


def is_batch(kind: Kind, owner: Life[Custom], replay: Replay) -> bool:
    """Work that ends: it is named so, or it only has Jobs, or all its own pods have succeeded."""
    if is_named_as_batch(kind.name):
        return True
    if tops := workloads(owner, replay):
        return not owner.last.replicas and all(top.first.kind == "Job" for top in tops)
    pods = kind.pods(owner, replay)
    return bool(pods) and all(pod.last.phase == "Succeeded" for pod in pods)


def serves(kind: Kind, owner: Life[Custom], replay: Replay) -> bool:
    """Whether convention applies: it is meant to keep pods running."""
    has_some = kind.pods(owner, replay) or workloads(owner, replay) or owner.last.replicas
    return bool(has_some) and not is_batch(kind, owner, replay)


def pods_of(kind: Kind, owner: Life[Custom], replay: Replay) -> Steps[Pods]:
    ready: list[Span] = []
    unready: list[Span] = []
    for held in kind.pods.held(owner, replay):
        if not (held.pod.terminal or (held.parent and held.parent.first.kind == "Job")):
            span = Span(held.start, held.end, held.pod.name)
            if held.pod.ready:
                ready.append(span)
            if held.pod.deleting or not held.pod.ready:
                unready.append(span)
    sized = [
        top.state.map(lambda it: it.replicas if it else None)
        for top in workloads(owner, replay)
        if top.first.kind not in ("Job", "DaemonSet") and not isinstance(top.first, Custom)
    ]

    def wanted(it: Custom | None, *sizes: int | None) -> int | None:
        own = [it.numbers[p] for p in (kind.replicas, "spec.replicas") if it and p in it.numbers]
        if it and (0 in own or it.stopped):
            return 0
        theirs = [size for size in sizes if size is not None]
        return sum(theirs) if theirs and not any(own) else max([*own, sum(theirs)]) or None

    return combine(Pods, at_most(ready), at_most(unready), combine(wanted, owner.state, *sized))


def against_definition(
    kind: Kind, owner: Life[Custom], name: str, replay: Replay
) -> Iterator[tuple[float, float, str]]:
    """Each (from, until, what) in which a defined word was said, and its meaning did not hold."""
    phase, words = phases_of(kind)[name], said(kind, owner, name, replay)
    for word in sorted(set(words.values)):
        for means in phase.meaning_of(word) or ():
            truth = counted(kind, means.count, owner, replay)

            def broken(now: str, have: Between, it: Custom | None) -> str:
                return _broken(means, have, it) if it and now == word else ""  # noqa: B023

            for start, end, bound in combine(broken, words, truth.steps, owner.state).pieces():
                if bound:
                    have = truth.steps.at(start)
                    fact = truth.explain(start, have.high if "least" in bound else have.low)
                    yield start, end, f"{name} said {word}, which means {bound}, while {fact}"


def _broken(means: Means, have: Between, it: Custom) -> str:
    def number(bound: int | str | None) -> int | None:
        return it.numbers.get(bound) if isinstance(bound, str) else bound

    least, most, below = number(means.at_least), number(means.at_most), number(means.below)
    if least is not None and have.high < least:
        return f"at least {least}"
    if most is not None and have.low > most:
        return f"at most {most}"
    if below is not None and have.low >= below:
        return f"fewer than {below}"
    return ""


def was_judged(kind: Kind, owner: Life[Custom], name: str, replay: Replay) -> bool:
    """Whether it ever claimed something of pods. A `Pending` in passing is too little."""
    phase = phases_of(kind)[name]
    words = [word for word in said(kind, owner, name, replay).values if word]
    if any(map(phase.meaning_of, words)):
        return True
    usual = [sense_of(name, phase, w) if phase.meaning_of(w) is None else None for w in words]
    return (Sense.UP in usual or usual[-1:] == [Sense.PENDING]) and serves(kind, owner, replay)
