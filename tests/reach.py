"""What a run's histories gave the truths and the rules to judge."""

import ast
import inspect
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from podtruth.check.case import Case
from podtruth.check.rules import RULES, find
from podtruth.history.replay import Replay
from podtruth.model.kinds import KINDS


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
    """Those that never got as far as the last test before one of their findings."""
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
    return {name for name, lines in deciding.items() if not lines & reached}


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
