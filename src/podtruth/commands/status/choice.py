"""Which workloads were asked about."""

import re
from typing import NamedTuple

from podtruth.errors import UsageError
from podtruth.history.objects import Custom, Object, Workload
from podtruth.history.replay import Life, Replay
from podtruth.model.kinds import WITH_PODS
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


class Choice(NamedTuple):
    kind: str = ""  # as the user wrote it
    name: str = ""
    namespace: str = ""

    @classmethod
    def read(cls, words: list[str], namespace: str) -> "Choice":
        """`deploy/web`, `deployment.apps web` or `deployments`, as kubectl takes them."""
        text = "/".join(words)
        if not (found := re.fullmatch(r"(?:([A-Za-z][\w.-]*)(?:/([a-z0-9][a-z0-9.:-]*))?)?", text)):
            raise UsageError(
                f"Cannot read {text[:80]!r}. Give one KIND/NAME, as in deployment/web."
            )
        return cls(found[1] or "", found[2] or "", namespace)

    def __str__(self) -> str:
        what = "/".join(filter(None, (self.kind, self.name))) or "workload"
        return what + (f" in the namespace {self.namespace}" if self.namespace else "")

    def is_kind(self, key: str) -> bool:
        word, _, group = self.kind.lower().partition(".")
        name, _, own = key.partition(".")
        return is_plural(_SHORT.get(word, word), name) and (
            not own or own.endswith(group.removeprefix("v1."))
        )

    @property
    def built_in(self) -> bool:
        return not self.kind or any(map(self.is_kind, SHOWN))

    def admits(self, kind: str, namespace: str, name: str) -> bool:
        return (
            (not self.kind or self.is_kind(kind))
            and self.name in ("", name)
            and self.namespace in ("", namespace)
        )

    def among(self, replay: Replay) -> list[Life[Workload]]:
        """A Deployment stands for its ReplicaSets, and a CronJob for its Jobs."""
        return [
            life
            for life in replay.of_kind(Workload)
            if (now := life.state.at(replay.end))
            and (now.kind in SHOWN or isinstance(now, Custom))
            and self.admits(now.kind, now.namespace, now.name)
            and (self.kind or not _is_part(now, replay))
        ]


def _is_part(version: Object, replay: Replay) -> bool:
    above = replay.lives.get(version.controller or "")
    return bool(above and above.first.kind in SHOWN and above.state.at(replay.end))
