"""What an inconclusive result needed, what happened, and what to try next."""

import math
import shlex
from typing import NamedTuple

from podtruth.check.reasons import Code
from podtruth.check.result import ScenarioResult
from podtruth.history.records import ClusterInfo
from podtruth.report.causes import Cause, causes
from podtruth.report.command import cluster_flags, selection
from podtruth.text import one_line


class Advice(NamedTuple):
    why: tuple[str, ...]  # a sentence for each cause
    step: str  # it ends where the command begins
    command: str

    @property
    def next(self) -> str:
        return f"{self.step}: {self.command}"


class _Remedy(NamedTuple):
    need: str  # empty where the reason says it
    step: str = ""  # empty: run it again
    run_flags: tuple[str, ...] = ()
    watch_for: str = "2m"


_QUIET = "Try again when the machine and the cluster are less busy"
_AS_TOLD = "Do that, and try again"
_PUT_RIGHT = "Fix that, and try again"
_SLOW = _Remedy("a cluster that keeps up, to tell a slow status from a wrong one", _QUIET)
_REMEDIES = {
    Code.NO_CLUSTER: _Remedy("a cluster", _PUT_RIGHT),
    Code.UNFINISHED: _Remedy("to run to the end"),
    Code.ERROR: _Remedy("to run to the end", _PUT_RIGHT),
    Code.MISTAKE: _Remedy("to run to the end", "Correct the scenario, and run it again"),
    Code.SHARED_CRASH: _Remedy(
        "a running controller manager",
        "Run the scenarios one at a time, to see which one causes the crash",
        ("--workers=1",),
    ),
    Code.FEW_PROGRAMS: _Remedy("to judge half of the programs", _QUIET),
    Code.NOTHING_JUDGED: _Remedy("a workload to judge", _AS_TOLD),
    Code.NOT_JUDGED: _Remedy("to read every kind involved", _AS_TOLD),
    Code.STATUS_NOT_JUDGED: _Remedy("to know what a custom resource's status means", _AS_TOLD),
    Code.PROGRESS_NOT_JUDGED: _Remedy("to know what held a controller up", watch_for="25m"),
    Code.GAP: _Remedy("an unbroken record of the cluster"),
    Code.NOT_WATCHED: _Remedy(
        "to watch every kind", "Grant the account list and watch on that kind, and try again"
    ),
    Code.NOT_ORDERED: _Remedy(
        "all writes in one order", "Try again on a cluster that keeps all kinds in one etcd"
    ),
    Code.CLOCK_JUMPED: _Remedy(
        "a steady clock", "Check that both clocks are synchronised, and try again"
    ),
    Code.TOO_SOON: _Remedy("more time", "Watch for longer", watch_for="10m"),
    Code.RECOUNT_UNSEEN: _Remedy("more time", "Watch for longer", watch_for="6m"),
    Code.NODE_LOSS_UNSEEN: _Remedy("to see how it began", "Read the node's Events, or watch on"),
    Code.CAUSE_FORGOTTEN: _Remedy(
        "to see how it began", "Watch only that namespace, for less time"
    ),
    Code.DELAY: _SLOW,
    Code.BACKLOG: _SLOW,
    Code.UNSEEN_BACKLOG: _Remedy(
        "to tell a slow status from a wrong one",
        "Use an account that may list and watch in all namespaces, or watch for longer",
        watch_for="6m",
    ),
}
_SAYS_IT_ALL = _Remedy("")
MAX_LAG_SECONDS = 600  # that --budget takes


def advise(result: ScenarioResult, cluster: ClusterInfo, *alike: ScenarioResult) -> Advice:
    """The next step is the one for the first cause, which the others often follow from.

    The scenarios that are `alike` count towards the reasons, and the command is for `result`.
    """
    found = causes(result, *alike) or [Cause(Code.UNTYPED, "no reason was recorded")]
    remedy = _REMEDIES.get(found[0].code, _SAYS_IT_ALL)
    step, flags = remedy.step or ("Run it alone" if "::" in result.id else "Try again"), ""
    if result.attempts and remedy.step in ("", _QUIET):
        step, flags = _after_a_run_alone(result, found[0].code)
    if result.id == "explore":
        step += ", with the search's other options"
    return Advice(tuple(map(_sentence, found)), step, _command(result.id, cluster, remedy) + flags)


def _after_a_run_alone(result: ScenarioResult, code: Code) -> tuple[str, str]:
    """podtruth makes each further attempt alone, so the same again is no advice."""
    tried = f"It ran {len(result.attempts) + 1} times, the last with no other scenario beside it"
    # A finding with an excess outlasted the allowed lag, so twice its length is more than that.
    late = [finding.seconds for finding in result.undecided if finding.excess]
    if code is Code.DELAY and late and 2 * max(late) <= MAX_LAG_SECONDS:
        step = f"{tried}. Use a machine with more CPU to spare, or allow more lag"
        return step, f" --budget={math.ceil(2 * max(late))}"
    if code is Code.GAP or _REMEDIES.get(code) is _SLOW:
        return f"{tried}. Use a machine and a cluster with more CPU to spare", ""
    return f"{tried}. Find the cause on its timeline, and fix that first", ""


def _sentence(cause: Cause) -> str:
    text = cause.text.rstrip(".") + cause.tally
    if cause.code not in _REMEDIES:
        return f"{text[:1].upper()}{text[1:]}."
    link = "it stopped: " if cause.code in (Code.ERROR, Code.MISTAKE) else ""
    return f"podtruth needed {_REMEDIES[cause.code].need}, but {link}{text}."


def _command(result_id: str, cluster: ClusterInfo, remedy: _Remedy) -> str:
    name, _, scope = result_id.partition(" ")
    if name == "watch":
        where = "--all-namespaces" if scope == "all namespaces" else f"--namespace={scope}"
        context = [f"--context={cluster.context}"] * bool(cluster.context)
        words = ["watch", *context, where, f"--for={remedy.watch_for}"]
    elif name == "explore":
        words = ["explore", *cluster_flags(cluster)]
    else:
        words = ["run", *cluster_flags(cluster), *(remedy.run_flags or selection(result_id))]
    return shlex.join(["podtruth", *map(one_line, words)])
