"""One `podtruth run` on a mutated binary, whose results are read as they come."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from podtruth.check.reasons import UNFINISHED
from podtruth.errors import UsageError
from podtruth.report.folder import RESULTS, read_results

from .batches import Batch
from .edits import build
from .program import RELEASE, Program
from .sets import FOLDER

POLL_SECONDS = 1.0


def run(program: Program, batch: Batch, out: Path, evidence: str, deadline: float) -> None:
    """It ends when the batch is over, or at the deadline, which is on the monotonic clock."""
    out.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as binaries, (out / "output.txt").open("w") as output:
        build(program, batch.mutants, Path(binaries))
        # The child stops in good order when its lifeline closes, which our own death also does.
        theirs, ours = os.pipe()
        options = [f"--kubernetes={RELEASE}", f"--binaries={binaries}", f"--out={out}"]
        options += ["--retries=0", f"--lifeline={theirs}"]
        options += [*batch.scenarios, "--", "-p", "mutation.order"]
        path = filter(None, [os.environ.get("PYTHONPATH"), str(FOLDER)])
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "podtruth", "run", *options],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            pass_fds=[theirs],
            start_new_session=True,  # or Ctrl-C would reach it twice
        )
        os.close(theirs)
        try:
            _follow(child, batch, out, evidence, deadline)
        finally:
            os.close(ours)
            child.wait()


def _follow(
    child: subprocess.Popen[bytes], batch: Batch, out: Path, evidence: str, deadline: float
) -> None:
    read = 0
    while not batch.is_over and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        has_ended = child.poll() is not None
        if (out / RESULTS).exists() and (written := (out / RESULTS).stat().st_mtime_ns) != read:
            read = written
            for result in read_results(out).scenarios:
                if UNFINISHED not in result.reasons:
                    batch.see(result, evidence)
        if has_ended and not batch.is_over:
            if child.returncode == UsageError.exit_code:
                raise UsageError((out / "output.txt").read_text())
            batch.abandon(evidence)
