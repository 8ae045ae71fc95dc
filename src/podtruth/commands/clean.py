"""`podtruth clean`: remove what crashed runs left. It goes by their records, never by names."""

import argparse
import sys

from podtruth.errors import PodtruthError
from podtruth.providers.local.teardown import tear_down
from podtruth.providers.state import Record, StateDir
from podtruth.text import printable


def main(options: argparse.Namespace) -> int:
    code = 0
    # Objects on an existing cluster go first, since that cluster may be one of the others.
    found = sorted(StateDir.recorded(), key=lambda pair: pair[1].provider != "existing")
    for state, record in found:
        standing = record.standing()
        subject = printable(f"{state.name} ({record.provider}, {standing})")
        if standing == "live":
            print(f"Left {subject}: a run is using it")
        elif standing == "kept" and not options.kept:
            print(f"Left {subject}: --kept ends it")
        elif options.dry_run:
            print(f"Would remove {subject}")
        elif standing == "kept" and not state.borrow():
            print(f"Left {subject}: a run has just taken it")
        else:
            try:
                _remove(state, record)
            except PodtruthError as error:
                print(f"podtruth: {printable(str(error))}", file=sys.stderr)
                code = PodtruthError.exit_code
            else:
                print(f"Removed {subject}")
    if not found:
        print("Nothing to remove.")
    return code


def _remove(state: StateDir, record: Record) -> None:
    if record.provider == "existing":
        from podtruth.providers.existing import leftovers  # the API client is slow to import

        leftovers.remove(state)
        return
    if record.supervisor:
        record.supervisor.end()
    tear_down(state)
