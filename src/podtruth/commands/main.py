"""Starting a command, and turning its errors into one message and an exit code."""

import argparse
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from pkgutil import iter_modules

from podtruth.commands.arguments import parser
from podtruth.endings import outlet
from podtruth.errors import PodtruthError

# kubectl's global flags that have a value. People put them before the command.
_GLOBAL_FLAGS = ("-n", "--namespace", "--context", "--kubeconfig", "-o", "--output")
_STATUS_FLAGS = ("-l", "--selector", "-f", "--filename", "--wait", "--from")


def _commands() -> set[str]:
    return {module.name for module in iter_modules([str(Path(__file__).parent)])}


def _command_first(arguments: list[str]) -> list[str]:
    """`-n shop status web` is `status -n shop web`."""
    index = 0
    while index < len(arguments) and arguments[index].startswith("-"):
        if arguments[index] in ("-h", "--help", "--version"):
            return arguments
        index += 2 if arguments[index] in (*_GLOBAL_FLAGS, *_STATUS_FLAGS) else 1
    if index == 0 or index >= len(arguments) or arguments[index] not in _commands():
        return arguments
    return [arguments[index], *arguments[:index], *arguments[index + 1 :]]


def _parse(arguments: list[str]) -> argparse.Namespace:
    """As for kubectl, flags may stand among the names of workloads."""
    if arguments[:1] == ["status"]:
        options, rest = parser().parse_known_args(arguments)
        if not any(word.startswith("-") for word in rest):
            options.workload = [*options.workload, *rest]
            return options
    return parser().parse_args(arguments)


def kubectl_plugin() -> int:
    """`kubectl podtruth -A` is `podtruth status -A`. The other commands go by their names."""
    if "".join(_command_first(sys.argv[1:])[:1]) not in (*_commands(), "--version"):
        sys.argv.insert(1, "status")
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        sys.stdout, sys.stderr = outlet(1), outlet(2)
    arguments = _command_first(list(sys.argv[1:] if argv is None else argv))
    runs_pytest = arguments[:1] in (["run"], ["matrix"], ["bisect"])
    for index, (word, following) in enumerate(pairwise(arguments)):
        if word == "--faults" and ("/" in following or ".py" in following):  # a path, not its value
            arguments[index] = "--faults=all"
    split = arguments.index("--") if runs_pytest and "--" in arguments else None
    options = _parse(arguments[:split])
    options.arguments = arguments[1:split]
    options.pytest_arguments = [] if split is None else arguments[split + 1 :]
    options.pytest_arguments += getattr(options, "pytest_flags", None) or ()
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
