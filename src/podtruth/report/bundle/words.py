"""How repro.sh spells what comes from a history.

The history may be a stranger's, so every such word is quoted, and objects are named as kind/name,
which kubectl cannot take for a flag.
"""

from collections import Counter
from collections.abc import Iterable
from shlex import quote

from podtruth.history.marks import UPDATE_LABEL
from podtruth.history.objects import Pod
from podtruth.model.kinds import KINDS
from podtruth.text import one_line


class BeyondKubectlError(Exception):
    """Its text ends the sentence "kubectl alone cannot show this, because ..."."""


def word(text: object) -> str:
    return quote(one_line(str(text), 10_000))


def named(kind: str, name: str) -> str:
    return word(f"{kind.lower() if kind in (*KINDS, 'ServiceAccount') else 'pod'}/{name}")


def workload_of(pod: Pod) -> str:
    """The name of its owner, or of its owner's Deployment, which is the same on every cluster."""
    if not pod.owners:
        return "unowned"
    return pod.owners[0].name.removesuffix(f"-{pod.labels.get('pod-template-hash')}")


def update_of(pod: Pod) -> str:
    return pod.labels.get(UPDATE_LABEL, "0")


def summary(pods: Iterable[Pod], by_update: bool = True) -> str:
    """As the function of this name in shell/pods.sh prints it."""
    counts = Counter(
        f"{workload_of(pod)} {pod.state}"
        + f" (update {update_of(pod)})" * (by_update and update_of(pod) != "0")
        for pod in pods
    )
    return ", ".join(f"{counts[sort]} {sort}" for sort in sorted(counts)) or "no pods"
