"""Which workloads were asked about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from podtruth.history.objects import Custom, Object, Selector, Workload, selects
from podtruth.history.replay import Life, Replay
from podtruth.model.kinds import RECORDED, WITH_PODS
from podtruth.providers.faults.calls import is_plural

SHOWN = (*WITH_PODS, "CronJob")
_SHORT = {
    "deploy": "deployment",
    "sts": "statefulset",
    "ds": "daemonset",
    "rs": "replicaset",
    "rc": "replicationcontroller",
    "cj": "cronjob",
}
_VERSION = re.compile(r"v\d+((alpha|beta)\d+)?(\.|$)")


class Target(NamedTuple):
    """One workload, or with no name all those of a kind."""

    kind: str  # as the user wrote it: deploy, jobs.batch or deployments.v1.apps
    name: str = ""
    namespace: str = ""  # if a file gives one
    key: str = ""  # the kind's name in a history, once that is known for sure
    # A custom resource in a file. It may well be plain configuration, which has no state.
    incidental: bool = False
    required: bool = True  # it is waited for, if it has a name and does not exist

    def __str__(self) -> str:
        return "/".join(filter(None, (self.kind, self.name)))

    @property
    def word(self) -> str:
        return self.kind.lower().partition(".")[0]

    @property
    def group(self) -> str:
        written = self.kind.lower().partition(".")[2]
        version = _VERSION.match(written)
        return written[version.end() :] if version else written

    @property
    def built_in(self) -> str | None:
        """As for kubectl, a word with no group means the built-in kind if there is one."""
        if self.key:
            return self.key if self.key in SHOWN else None
        word = _SHORT.get(self.word, self.word)
        for kind in SHOWN:
            if is_plural(word, kind) and self.group in ("", RECORDED[kind].resource.group):
                return kind
        return None

    def is_in(self, group: str) -> bool:
        """A group may be shortened by whole parts, as in clonesets.apps or cloneset.kruise.io."""
        part = self.group
        return part in ("", group) or group.startswith(f"{part}.") or group.endswith(f".{part}")

    def is_kind(self, key: str) -> bool:
        if exact := self.key or self.built_in:
            return key == exact
        name, _, group = key.partition(".")
        return bool(group) and is_plural(self.word, name) and self.is_in(group)

    def admits(self, kind: str, namespace: str, name: str) -> bool:
        return self.name in ("", name) and self.namespace in ("", namespace) and self.is_kind(kind)


class Choice(NamedTuple):
    targets: tuple[Target, ...] = ()  # none: every workload
    namespace: str = ""
    selector: Selector = ()
    selector_text: str = ""
    # A history keeps no labels of custom resources. These are the UIDs of those that match.
    labelled: frozenset[str] = frozenset()

    def __str__(self) -> str:
        what = ", ".join(map(str, self.targets[:5])) or "workload"
        what += f" or {len(self.targets) - 5} more" if len(self.targets) > 5 else ""
        what += f" with the labels {self.selector_text}" if self.selector else ""
        return what + (f" in the namespace {self.namespace}" if self.namespace else "")

    @property
    def named(self) -> list[Target]:
        return [target for target in self.targets if target.name and target.required]

    def admits(self, kind: str, namespace: str, name: str) -> bool:
        """By all but its labels."""
        return self.namespace in ("", namespace) and (
            not self.targets or any(one.admits(kind, namespace, name) for one in self.targets)
        )

    def matches(self, version: Object) -> bool:
        if self.selector and isinstance(version, Custom):
            return version.uid in self.labelled
        return selects(self.selector, version.labels)

    def among(self, replay: Replay) -> list[Life[Workload]]:
        """A Deployment stands for its ReplicaSets, and a CronJob for its Jobs."""
        found = [life for life in self._lives(replay) if life.state.at(replay.end)]
        if self.targets:
            return found
        heads = {life.uid for life in found if life.first.kind in SHOWN}
        return [life for life in found if life.as_of(replay.end).controller not in heads]

    def departed(self, replay: Replay) -> list[Life[Workload]]:
        """Those that have gone, less the parts of other workloads."""
        return [
            life
            for life in self._lives(replay)
            if life.gone <= replay.end
            and (self.named or not any(owner.key in SHOWN for owner in life.last.owners))
        ]

    def _lives(self, replay: Replay) -> Iterator[Life[Workload]]:
        for life in replay.of_kind(Workload):
            it = life.as_of(replay.end)
            shown = it.kind in SHOWN or isinstance(it, Custom)
            if not (shown and self.admits(it.kind, it.namespace, it.name)):
                continue
            # Often only its template has the labels. Its ReplicaSets or Jobs cannot answer for it:
            # in the middle of a rollout, each may have all the pods that it asks for.
            by_parts = self.selector and not self.targets and it.kind in SHOWN
            parts = replay.dependents(life, Workload) if by_parts else []
            if self.matches(it) or any(self.matches(part.last) for part in parts):
                yield life
