"""Reading `--manifest` once, since standard input cannot be read again by each worker."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from podtruth.errors import UsageError
from podtruth.kube.manifest.plan import Plan, read_plan
from podtruth.scenario.operator import check_command
from podtruth.transient import private_file


@contextmanager
def handed_over(options: argparse.Namespace) -> Iterator[Plan | None]:
    """While this is open, `options.manifest` names one private file that holds what is used."""
    if given := getattr(options, "handed_over", None):
        options.manifest = [given]
    if options.operator is not None:
        check_command(options.operator)
        if not options.manifest:
            raise UsageError("--operator needs --manifest, with a CRD and a custom resource.")
    if not options.manifest:
        yield None
        return
    plan = read_plan(options.manifest, options.operator is not None)
    with private_file(msgspec.json.encode([found.raw for found in plan.used])) as file:
        options.manifest = [str(file)]
        # For a child run, which would otherwise read the user's files, or our input, again.
        options.arguments = [*options.arguments, f"--handed-over={file}"]
        yield plan
