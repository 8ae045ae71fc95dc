"""The options of a run, declared once for `podtruth run --x` and for `pytest --podtruth-x`."""

import argparse
import math
import re
import sys
from collections.abc import Callable
from typing import Any

MAX_SHARDS = 50


def number(convert: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = convert(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            sort = "a whole number" if convert is int else "a number"
            raise argparse.ArgumentTypeError(f"give {sort} from {low:g} to {high:g}, not {text!r}")
        return value

    return parse


def duration(text: str) -> float:
    units = {"d": 86400, "h": 3600, "m": 60, "s": 1, "": 1}
    part = r"(\d{1,7}(?:\.\d{1,3})?)([dhms]|$)"
    seconds = sum(float(amount) * units[unit] for amount, unit in re.findall(part, text))
    if not re.fullmatch(f"(?:{part}){{1,4}}", text) or not 0 < seconds <= 365 * units["d"]:
        raise argparse.ArgumentTypeError(
            f"give up to a year, as in 90s or 1h30m, not {text[:40]!r}"
        )
    return seconds


def versions(text: str) -> str:
    """`1.33.x` and `v1.33` are other ways to write `1.33`."""
    return re.sub(r"\bv?(\d+\.\d+)(?:\.[xX*](?![^,\s]))?", r"\1", text)


def shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,3})/(\d{1,3})", text.strip(), re.ASCII)
    if not (match and 1 <= int(match[1]) <= int(match[2]) <= MAX_SHARDS):
        raise argparse.ArgumentTypeError(
            f"give I/N, as in 1/4 to 4/4, with N up to {MAX_SHARDS}; not {text[:40]!r}"
        )
    return int(match[1]), int(match[2])


def feature_gates(text: str) -> dict[str, bool]:
    gates = {}
    for entry in filter(None, map(str.strip, text.split(","))):
        if not (match := re.fullmatch(r"([A-Za-z0-9]{1,100}) *= *(true|false)", entry, re.I)):
            raise argparse.ArgumentTypeError(f"write Name=true,Other=false, not {entry[:60]!r}")
        gates[match[1]] = match[2].lower() == "true"
    return gates


def merged_gates(given: list[dict[str, bool]] | None) -> dict[str, bool]:
    """Of a repeated --feature-gates. The last word on a gate wins."""
    return {name: on for gates in given or () for name, on in gates.items()}


OPTIONS: dict[str, dict[str, Any]] = {
    "provider": {
        "choices": ["embedded", "kind", "minikube", "existing"],
        "default": "kind" if sys.platform == "darwin" else "embedded",
        "help": "where the cluster comes from (default: %(default)s)",
    },
    "kubernetes": {
        "type": versions,
        "metavar": "VERSION",
        "help": "1.34.3, or 1.34 for its newest patch (default: latest)",
    },
    "bug": {
        "action": "append",
        "metavar": "BUG",
        "help": "only the scenarios of this bug: an issue's number, its link, or an id",
    },
    "issue": {
        "metavar": "ISSUE",
        "help": "write issue.md as a comment for this: a number of kubernetes/kubernetes, or a URL",
    },
    "upgrade-to": {
        "type": versions,
        "metavar": "VERSION",
        "help": "embedded: run the upgrade scenarios, from --kubernetes through each minor to this",
    },
    "faults": {
        "nargs": "?",
        "const": "all",
        "metavar": "FAULTS",
        "help": "embedded: run each scenario under each of kill, pause, stale, refuse, conflict, "
        "lose and restart-api, or those listed, as in kill@2,stale:Pod",
    },
    "nodes": {"type": number(int, 1, 100), "default": 3, "metavar": "N", "help": "default: 3"},
    "out": {
        "metavar": "DIR",
        "help": "where results go (default: a new folder under podtruth-results/)",
    },
    "strict": {"action": "store_true", "help": "fail on known upstream bugs too"},
    "baseline": {
        "metavar": "PATH",
        "help": "fail only on what is new since these results, or this file of `podtruth baseline`",
    },
    "shard": {
        "type": shard,
        "metavar": "I/N",
        "help": "run the Ith of N parts that take about as long; `podtruth report` joins them",
    },
    "keep": {"action": "store_true", "help": "leave the cluster running, and print how to use it"},
    "budget": {
        "type": number(float, 0.5, 600),
        "default": 3.0,
        "metavar": "SECONDS",
        "help": "how far status may lag behind its pods (default: 3)",
    },
    "poll": {
        "type": number(float, 0, 60),
        "metavar": "SECONDS",
        "help": "the polling interval; 0 is off (default: 0.1; off in cells, and on existing)",
    },
    "repeat": {
        "type": number(int, 1, 1000),
        "default": 1,
        "metavar": "N",
        "help": "run each scenario N times, for a rate",
    },
    "retries": {
        "type": number(int, 0, 5),
        "default": 1,
        "metavar": "N",
        "help": "run an inconclusive scenario again, alone, up to N times (default: 1)",
    },
    "known": {"metavar": "FILE", "action": "append", "help": "your own known-bug entries"},
    "kinds": {
        "metavar": "FILE",
        "action": "append",
        "help": "your own definitions of custom kinds",
    },
    "feature-gates": {
        "type": feature_gates,
        "action": "append",
        "metavar": "GATES",
        "help": "Name=true,Other=false for every component; on existing, what it already has",
    },
    "binaries": {
        "metavar": "DIR",
        "help": "embedded: a local build, whose programs replace those of the release",
    },
    "manifest": {
        "metavar": "FILE",
        "action": "append",
        "help": "put your own workloads through the core scenarios: a file, a folder, or -",
    },
    "operator": {
        "metavar": "COMMAND",
        "help": "run this for the custom resources of --manifest; it may use {namespace}, "
        "{kubeconfig} and {port}",
    },
    "operator-start": {
        "type": number(float, 1, 3600),
        "default": 30.0,
        "metavar": "SECONDS",
        "help": "how long an operator may take to start (default: 30)",
    },
    "attach-operator-log": {
        "action": "store_true",
        "help": "put the operator's log, with any secret in it, into the results and bundles",
    },
    "pod-patch": {"metavar": "FILE", "help": "YAML to merge into every pod template"},
    "node-image": {"metavar": "IMAGE", "help": "the image of the nodes"},
    "minikube-driver": {"metavar": "NAME", "help": "minikube: its --driver"},
    "minikube-arg": {
        "action": "append",
        "metavar": "FLAG",
        "help": "minikube: a flag for its start, as in --minikube-arg=--memory=4g; repeatable",
    },
    "kubeconfig": {"metavar": "FILE", "help": "the kubeconfig (default: $KUBECONFIG)"},
    "context": {"metavar": "NAME", "help": "the context to use; required"},
    "namespace": {
        "metavar": "NAME",
        "help": "work in this empty namespace, one scenario at a time",
    },
    "daemonsets": {
        "action": "store_true",
        "help": "also run the scenarios that put a pod on every node",
    },
}


# The sections of a command's help.
SECTIONS = {
    "what to run": "bug manifest operator operator-start shard repeat faults upgrade-to",
    "the cluster": "provider kubernetes nodes feature-gates binaries keep pod-patch",
    "judging": "baseline strict budget known kinds retries poll",
    "output": "out issue attach-operator-log",
    "kind and minikube": "node-image minikube-driver minikube-arg",
    "an existing cluster": "kubeconfig context namespace daemonsets",
}


def dest(name: str) -> str:
    return name.replace("-", "_")


# The options that mean nothing to the other providers, which refuse them.
ONLY_FOR = {
    "binaries": ("embedded",),
    "upgrade-to": ("embedded",),
    "faults": ("embedded",),
    "node-image": ("kind", "minikube"),
    "minikube-driver": ("minikube",),
    "minikube-arg": ("minikube",),
    "kubeconfig": ("existing",),
    "context": ("existing",),
    "namespace": ("existing",),
}
