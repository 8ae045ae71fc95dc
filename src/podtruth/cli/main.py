"""Arguments, and turning errors into one message and an exit code."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from podtruth.errors import PodtruthError
from podtruth.options import OPTIONS, number

_EXIT_CODES = (
    "exit codes: 0 pass or known; 1 fail (or known, with --strict); 2 bad usage; 3 inconclusive"
)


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
    run.add_argument("-k", metavar="EXPR", help="only scenarios whose names match, as in pytest")
    run.add_argument("-m", metavar="EXPR", help="only scenarios with these markers, as in pytest")
    run.add_argument(
        "--workers", type=number(int, 1, 64), metavar="N", help="scenarios side by side"
    )
    run.add_argument(
        "--dry-run",
        action="store_true",
        help="list the objects, pods and permissions that the run needs, with no cluster",
    )
    run.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="scenario files (default: all built-in ones); arguments after -- go to pytest",
    )

    check = command("check", "judge a history or a bundle again, with no cluster", "out", "strict")
    check.add_argument("history", metavar="HISTORY_OR_BUNDLE")

    report = command("report", "rebuild the pages of a run")
    report.add_argument("folders", nargs=1, metavar="RESULT_DIR")
    report.add_argument("--out", metavar="DIR", help="where the pages go (default: RESULT_DIR)")

    command("doctor", "say which providers can run here, and what the others need")
    clean = command("clean", "remove what crashed runs left behind")
    clean.add_argument("--kept", action="store_true", help="also end clusters left by --keep")
    clean.add_argument("--dry-run", action="store_true", help="only list what would be removed")
    return top


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    split = arguments.index("--") if arguments[:1] == ["run"] and "--" in arguments else None
    options = parser().parse_args(arguments[:split])
    options.pytest_arguments = [] if split is None else arguments[split + 1 :]
    try:
        code: int = import_module(f"podtruth.cli.{options.command}").main(options)
    except PodtruthError as error:
        from podtruth.text import printable

        print(f"podtruth: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print("podtruth: interrupted", file=sys.stderr)
        return PodtruthError.exit_code
    return code
