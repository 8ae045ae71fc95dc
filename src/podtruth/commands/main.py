"""Arguments, and turning errors into one message and an exit code."""

import argparse
import math
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from pkgutil import iter_modules

from podtruth.endings import outlet
from podtruth.errors import PodtruthError
from podtruth.options import OPTIONS, duration, number, versions

_EXIT_CODES = (
    "exit codes: 0 pass or known; 1 fail (or known, with --strict); 2 bad usage; 3 inconclusive"
)
_VERBOSE = "also show the findings of known bugs, and all that was and was not judged"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="podtruth",
        description="Check that Kubernetes workload status tells the truth about pods.",
        epilog=_EXIT_CODES,
    )
    top.add_argument("--version", action="version", version=f"podtruth {version('podtruth')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *options: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name, help=summary, description=summary, epilog=_EXIT_CODES, allow_abbrev=False
        )
        for option in options:
            short = ["-n"] if option == "namespace" else []
            sub.add_argument(*short, f"--{option}", **OPTIONS[option])
        return sub

    run = command("run", "run scenarios on a cluster and judge them", *OPTIONS)
    _add_selection(run)
    run.add_argument("--lifeline", type=int, help=argparse.SUPPRESS)  # both from a parent command
    run.add_argument("--handed-over", help=argparse.SUPPRESS)

    listing = command("list", "show the scenarios and the known bugs, with no cluster")
    listing.add_argument("words", nargs="*", metavar="WORD", help="only those that mention it")
    listing.add_argument(
        "--kubernetes", type=versions, metavar="VERSION", help="only what applies to this release"
    )
    listing.add_argument("-o", "--output", choices=["text", "json"], default="text")

    matrix = command(
        "matrix",
        "run scenarios on several versions in turn, and compare them",
        *(name for name in OPTIONS if name != "kubernetes"),
    )
    matrix.add_argument(
        "--kubernetes",
        type=versions,
        metavar="A,B,C",
        help="versions such as 1.24.3,1.33,latest; required without --bug",
    )
    matrix.add_argument(
        "--upgrades", action="store_true", help="upgrade from each version to the next"
    )
    _add_selection(matrix)

    bisect = command(
        "bisect",
        "find the release at which a bug or a scenario changes",
        *(name for name in OPTIONS if name != "kubernetes"),
    )
    bisect.epilog = "exit codes: 0 a change was found; 2 bad usage; 3 none was found"
    bisect.add_argument(
        "--kubernetes", metavar="A..B", help="a range such as 1.30.3..1.34.3 (default: from 1.21)"
    )
    _add_selection(bisect)

    command(
        "up",
        "leave an embedded cluster running, for kubectl",
        *("kubernetes", "nodes", "feature-gates", "binaries"),
    ).epilog = None

    _add_status(
        command(
            "status",
            "say whether each workload is really done, and if not, why",
            *("budget", "known", "kinds", "feature-gates"),
        )
    )

    watch = command(
        "watch",
        "judge a cluster's workloads as they are, without writing",
        *("out", "strict", "budget", "known", "kinds", "feature-gates"),
    )
    watch.add_argument("--kubeconfig", metavar="FILE", help="default: as for kubectl")
    watch.add_argument("--context", metavar="NAME", help="default: the current one")
    watch.add_argument(
        "-o",
        "--output",
        choices=["text", "json"],
        default="text",
        help="json: one event a line on standard output, and the summary on standard error",
    )
    scope = watch.add_mutually_exclusive_group(required=True)
    scope.add_argument("-n", "--namespace", metavar="NAME", help="watch this namespace")
    scope.add_argument("-A", "--all-namespaces", action="store_true", help="watch them all")
    watch.add_argument(
        "--for",
        dest="duration",
        type=duration,
        default=math.inf,
        metavar="TIME",
        help="as in 90s, 10m or 1h30m (default: until Ctrl-C)",
    )

    explore = command(
        "explore",
        "search for status bugs with generated programs",
        *(name for name in OPTIONS if name not in ("repeat", "retries", "bug", "upgrade-to")),
    )
    explore.add_argument(
        "--for",
        dest="duration",
        type=duration,
        default=600.0,
        metavar="TIME",
        help="how long to start new programs, as in 90s or 1h30m (default: 10m)",
    )
    explore.add_argument(
        "--seed", type=number(int, 0, 10**15), metavar="N", help="fixes the programs (default: any)"
    )
    explore.add_argument("--kind", action="append", help="only this workload kind; repeatable")
    explore.add_argument(
        "--ignore-catalogue", action="store_true", help="shrink and confirm the known bugs too"
    )
    explore.add_argument(
        "--workers", type=number(int, 1, 64), metavar="N", help="programs side by side"
    )

    check = command(
        "check",
        "judge a history or a bundle again, with no cluster",
        "out",
        "strict",
        "known",
        "kinds",
    )
    check.add_argument("history", metavar="HISTORY_OR_BUNDLE")

    report = command("report", "rebuild the pages of a run, or compare runs in one grid")
    report.add_argument(
        "folders", nargs="+", metavar="RESULT_DIR", help="a run, a matrix, or a folder of them"
    )
    report.add_argument("-v", "--verbose", action="store_true", help=_VERBOSE)
    report.add_argument(
        "--out",
        metavar="DIR",
        help="where the pages go (default: the one run or matrix itself, else a new folder)",
    )

    command("kinds", "list the kinds and fields that are judged, with no cluster", "kinds")
    command("doctor", "say which providers can run here, and what the others need")
    clean = command("clean", "remove what crashed runs left behind")
    clean.add_argument("--kept", action="store_true", help="also end clusters left by --keep")
    clean.add_argument("--dry-run", action="store_true", help="only list what would be removed")
    return top


def _add_status(status: argparse.ArgumentParser) -> None:
    status.epilog = (
        "exit codes: 0 all complete and true; 1 stuck, a false status, or --wait ran out; "
        "2 bad usage; 3 still progressing, or unknown"
    )
    add = status.add_argument
    add("workload", nargs="*", metavar="KIND/NAME", help="default: all of them")
    scope = status.add_mutually_exclusive_group()
    scope.add_argument("-n", "--namespace", metavar="NAME", help="default: the context's")
    scope.add_argument("-A", "--all-namespaces", action="store_true")
    add("--wait", type=duration, metavar="TIME", help="until the pods are complete, as in 5m")
    add(
        "--from",
        dest="dumps",
        action="extend",
        nargs="+",
        metavar="DUMP",
        help="read kubectl's YAML or JSON, or a cluster-info dump, and no cluster",
    )
    add("--kubernetes", metavar="VERSION", help="with --from: the version that the dump is of")
    add("--kubeconfig", metavar="FILE", help="default: as for kubectl")
    add("--context", metavar="NAME", help="default: the current one")
    add("-o", "--output", choices=["text", "json"], default="text")


def _add_selection(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-v", "--verbose", action="store_true", help=_VERBOSE)
    add("-k", metavar="EXPR", help="only scenarios whose names match, as in pytest")
    add("-m", metavar="EXPR", help="only scenarios with these markers, as in pytest")
    add("--workers", type=number(int, 1, 64), metavar="N", help="scenarios side by side")
    add(
        "--dry-run",
        action="store_true",
        help="list the objects, pods and permissions that the run needs, with no cluster",
    )
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="scenario files (default: all built-in ones); arguments after -- go to pytest",
    )


def kubectl_plugin() -> int:
    """`kubectl podtruth -A` is `podtruth status -A`. The other commands go by their names."""
    commands = {module.name for module in iter_modules([str(Path(__file__).parent)])}
    if "".join(sys.argv[1:2]) not in (*commands, "--version"):
        sys.argv.insert(1, "status")
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        sys.stdout, sys.stderr = outlet(1), outlet(2)
    arguments = list(sys.argv[1:] if argv is None else argv)
    runs_pytest = arguments[:1] in (["run"], ["matrix"], ["bisect"])
    for index, (word, following) in enumerate(pairwise(arguments)):
        if word == "--faults" and ("/" in following or ".py" in following):  # a path, not its value
            arguments[index] = "--faults=all"
    split = arguments.index("--") if runs_pytest and "--" in arguments else None
    options = parser().parse_args(arguments[:split])
    options.arguments = arguments[1:split]
    options.pytest_arguments = [] if split is None else arguments[split + 1 :]
    try:
        code: int = import_module(f"podtruth.commands.{options.command}").main(options)
    except PodtruthError as error:
        from podtruth.text import printable

        print(f"podtruth: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print("podtruth: interrupted", file=sys.stderr)
        return PodtruthError.exit_code
    except Exception as error:
        # Python would exit with 1, which means a lie. The message may quote a credential.
        frames = traceback.extract_tb(error.__traceback__)
        own = [f"{Path(f.filename).name}:{f.lineno}" for f in frames if "podtruth" in f.filename]
        print(
            f"podtruth: a bug in podtruth ended it: {type(error).__name__} at "
            f"{' > '.join(own[-4:])}. Please report that, with the command.",
            file=sys.stderr,
        )
        return PodtruthError.exit_code
    return code
