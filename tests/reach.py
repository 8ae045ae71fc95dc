"""What a run's histories gave the truths and the rules to judge."""

import ast
import inspect
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.rules import RULES, find
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.model.kinds import KINDS
from podtruth.model.kinds.service.record import Endpoints


def unmoved_fields(histories):
    """Each `Kind.field rises` or `falls` that no status did. A condition is 0 or 1."""
    moves = defaultdict(set)
    for history in histories:
        case = Case(Replay(history))
        for owner in case.workloads:
            for name, field in case.fields(owner).items():
                said = [value for value in field.reported.values if value is not None]
                key = f"{owner.first.kind}.{field.kind.status.stands_for(name)}"
                moves[key] |= {"rises" if b > a else "falls" for a, b in pairwise(said) if a != b}
    fields = (f"{kind.name}.{name}" for kind in KINDS.values() for name in kind.status.fields)
    return {f"{key} {way}" for key in fields for way in {"rises", "falls"} - moves[key]}


def idle_rules(histories):
    """Those that had nothing to judge.

    A rule about lateness had something if it finds fault once no lag is allowed. Any other had
    something if it got as far as the last test before one of its findings, or if its situation is
    listed in `_SITUATIONS` and came about.
    """
    hasty = (h._replace(header=replace(h.header, budget=1e-4)) for h in histories)
    late = {finding.rule for history in hasty for finding in find(Case(Replay(history)))}
    deciding = {name: set(_deciding_lines(rule)) for name, rule in RULES.items()}
    files = {file for lines in deciding.values() for file, _ in lines}
    reached = set()

    def trace(frame, event, _):
        if frame.f_code.co_filename not in files:
            return None
        reached.add((frame.f_code.co_filename, frame.f_lineno))
        return trace

    sys.settrace(trace)
    try:
        for history in histories:
            find(Case(Replay(history)))
    finally:
        sys.settrace(None)
    replays = [Replay(history) for history in histories]
    met = {name for name, situation in _SITUATIONS.items() if any(map(situation, replays))}
    return {name for name, lines in deciding.items() if not lines & reached} - late - met


def _deciding_lines(rule):
    home = Path(inspect.getfile(rule.check or rule.check_history))
    for path in home.parent.glob("*.py") if home.name == "__init__.py" else [home]:
        for function in ast.walk(ast.parse(path.read_text())):
            if not isinstance(function, ast.FunctionDef):
                continue
            nodes = list(ast.walk(function))
            tests = [node.lineno for node in nodes if isinstance(node, ast.If | ast.For)]
            for node in nodes:
                if isinstance(node, ast.Call) and ast.unparse(node.func) in ("about", "Finding"):
                    earlier = [line for line in tests if line <= node.lineno]
                    yield str(path), max(earlier, default=node.lineno)


def _of(kind, test):
    """Whether a test holds of some workload of this kind, given its life and the replay."""
    return lambda replay: any(
        test(life, replay) for life in replay.of_kind(o.Workload) if life.first.kind == kind
    )


def _loses(kind):
    """A dependent went while its owner was there, and the scenario had no hand in that."""

    def test(owner, replay):
        handled = {action.subject.uid for action in replay.records(r.Action)}
        own = (life for life in replay.dependents(owner, o.Object) if life.first.kind == kind)
        return any(life.deleted < owner.deleted and life.uid not in handled for life in own)

    return test


def _is_updated(life, _=None):
    return any(version.template != life.first.template for _, _, version in life.versions())


def _expires(job, replay):
    deleted = {action.subject.uid for action in replay.records(r.Action) if action.verb == "delete"}
    return job.gone < replay.end and job.uid not in deleted and not job.first.owners


def _fails_thrice(owner, replay):
    return sum(pod.last.phase == "Failed" for pod in replay.dependents(owner, o.Pod)) >= 3


def _prunes_among_several(owner, replay):
    revisions = replay.dependents(owner, o.Workload)
    return len(revisions) > 2 and _loses("ReplicaSet")(owner, replay)


_SITUATIONS = {
    "canary": lambda replay: replay.records(r.Probe),
    "disruption-condition": _of("PodDisruptionBudget", lambda life, _: life.last.status),
    "endpoint-targets": lambda replay: any(e.last.subsets for e in replay.of_kind(Endpoints)),
    "failed-pod-backoff": _of("DaemonSet", _fails_thrice),
    "history-lost": _of("Deployment", _loses("ReplicaSet")),
    "needless-deletion": _of("StatefulSet", _loses("Pod")),
    "pruning-order": _of("Deployment", _prunes_among_several),
    "recreate": _of("Deployment", lambda d, _: d.first.strategy == "Recreate" and _is_updated(d)),
    "removed": _of("Job", _expires),
    "revision": _of("StatefulSet", _is_updated),
    "revision-pruning": _of("DaemonSet", _loses("ControllerRevision")),
    "update-pace": _of("StatefulSet", lambda life, _: life.last.min_ready and _is_updated(life)),
    "woken": lambda replay: any(waking.changed for waking in replay.records(r.Waking)),
}
