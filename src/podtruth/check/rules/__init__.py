"""History -> findings. One file or folder a rule: each has a `RULE`, and is found by its name.

The rules of a single kind are in a folder named after that kind.
"""

from collections.abc import Container, Iterable
from importlib import import_module
from pkgutil import walk_packages

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule
from podtruth.history.objects import Object, Workload

RULES: dict[str, Rule] = {
    name.rpartition(".")[2].replace("_", "-"): rule
    for _, name, _ in walk_packages(__path__, f"{__name__}.")
    if (rule := getattr(import_module(name), "RULE", None))
}


def apply_rules(case: Case, names: Container[str] = RULES) -> tuple[list[Finding], list[Unjudged]]:
    asked = case.replay.header.extra_rules
    rules = [r for name, r in RULES.items() if name in names and (name in asked or not r.opt_in)]
    reports: list[Finding | Unjudged] = []
    for life in case.subjects:
        # A workload whose truth cannot be read is left to the rules that are about any object.
        readable = not isinstance(life.first, Workload) or case.workload(life.uid)
        for rule in rules:
            applies = isinstance(life.first, rule.about) and (readable or rule.about is Object)
            if applies and rule.check:
                reports += rule.check(case, life)
    if case.covers_history:
        reports += (report for r in rules if r.check_history for report in r.check_history(case))
    findings = in_order(report for report in reports if isinstance(report, Finding))
    return findings, [report for report in reports if isinstance(report, Unjudged)]


def find(case: Case) -> list[Finding]:
    return in_order(finding for part in case.parts() for finding in apply_rules(part)[0])


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (f.start, f.kind, f.name, f.field or "", f.rule))
