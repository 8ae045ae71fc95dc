"""What an inconclusive result needed, what happened, and what to try next.

A result stores its reasons as text, so they are recognised by their words. That way the results of
older releases get advice too.
"""

import re
import shlex
from typing import NamedTuple

from podtruth.history.records import ClusterInfo
from podtruth.judging.result import ScenarioResult
from podtruth.report.command import cluster_flags, selection
from podtruth.text import one_line


class Advice(NamedTuple):
    why: tuple[str, ...]  # a sentence for each reason
    step: str  # it ends where the command begins
    command: str

    @property
    def next(self) -> str:
        return f"{self.step}: {self.command}"


class _Cause(NamedTuple):
    words: str
    need: str  # empty where the reason says it
    step: str = ""  # empty: run it again
    run_flags: tuple[str, ...] = ()
    watch_for: str = "2m"


_QUIET = "Try again when the machine and the cluster are less busy"
_AS_TOLD = "Do that, and try again"
_CAUSES = (
    _Cause(r"^the scenario needed ", ""),
    _Cause(r"^never reached: ", "the cluster to reach a certain state"),
    _Cause(r"^it could not start", "a cluster", "Put that right, and try again"),
    _Cause(
        r"^the run ended before|^the worker that|^the history has no end|^the search (did not|was)",
        "to run to the end",
    ),
    _Cause(
        r"^the controller manager crashed while",
        "a running controller manager",
        "Run the scenarios one at a time, to see which one causes the crash",
        ("--workers=1",),
    ),
    _Cause(r"^the watch ended too soon", "more time", "Watch for longer", watch_for="10m"),
    _Cause(r"^a quota was wrong from the start", "more time", "Watch for longer", watch_for="6m"),
    _Cause(
        r"^a node was lost before", "to see how it began", "Read the node's Events, or watch on"
    ),
    _Cause(r"^only \d+ of \d+ programs", "to judge half of the programs", _QUIET),
    _Cause(r"^nothing was judged", "a workload to judge", _AS_TOLD),
    _Cause(r"^[^:]* could not be judged: ", "to read every kind involved", _AS_TOLD),
    _Cause(
        r"could (only be polled|no longer be read)",
        "to watch every kind",
        "Grant the account list and watch on that kind, and try again",
    ),
    _Cause(
        r"do not share one resourceVersion order",
        "all writes in one order",
        "Try again on a cluster that keeps all kinds in one etcd",
    ),
    _Cause(
        r"^the cluster's clock moved",
        "a steady clock",
        "Check that both clocks are synchronised, and try again",
    ),
    _Cause(
        r"may be to blame: |^a backlog leaves",
        "a cluster that keeps up, to tell a slow status from a wrong one",
        _QUIET,
    ),
    _Cause(
        r"^the (observer|recorder) saw nothing|^the watch of |^the last lists failed"
        r"|^the API server could not be reached",
        "an unbroken record of the cluster",
    ),
)
_ERROR = _Cause("", "to run to the end", "Put that right, and try again")


def advise(result: ScenarioResult, cluster: ClusterInfo) -> Advice:
    """The next step is the one for the first reason, which the others often follow from."""
    reasons = result.reasons or ("no reason was recorded",)
    causes = [next((c for c in _CAUSES if re.search(c.words, r)), _ERROR) for r in reasons]
    first, is_scenario = causes[0], "::" in result.id
    step = first.step or ("Run it alone" if is_scenario else "Try again")
    step += ", with the search's other options" * (result.id == "explore")
    return Advice(tuple(map(_sentence, causes, reasons)), step, _command(result.id, cluster, first))


def _sentence(cause: _Cause, reason: str) -> str:
    reason = one_line(reason, 800).rstrip(".")
    if not cause.need:
        return f"{reason[0].upper()}{reason[1:]}."
    link = "it stopped: " if cause is _ERROR else "it " * reason.startswith("never ")
    return f"podtruth needed {cause.need}, but {link}{reason}."


def _command(result_id: str, cluster: ClusterInfo, cause: _Cause) -> str:
    name, _, scope = result_id.partition(" ")
    if name == "watch":
        where = "--all-namespaces" if scope == "all namespaces" else f"--namespace={scope}"
        context = [f"--context={cluster.context}"] * bool(cluster.context)
        words = ["watch", *context, where, f"--for={cause.watch_for}"]
    elif name == "explore":
        words = ["explore", *cluster_flags(cluster)]
    else:
        words = ["run", *cluster_flags(cluster), *(cause.run_flags or selection(result_id))]
    return shlex.join(["podtruth", *map(one_line, words)])
