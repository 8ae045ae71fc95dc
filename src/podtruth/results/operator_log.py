"""Where an operator's output is kept.

No redactor can know what an operator prints, and CI uploads a results folder whole. So the log
stays as it was printed, in a folder that only its user can read, unless they ask to attach it.
"""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from podtruth.errors import PodtruthError
from podtruth.history.records import Header
from podtruth.report.folder import log_path, slug, write_file

MAX_LOGS = 200
MAX_LOG_BYTES = 1 << 20
MAX_SECONDS = 7 * 86400


def keep_log(folder: Path, header: Header, content: bytes) -> str:
    """Its path: relative to the results folder if it is attached, and absolute if it is private."""
    content = content[-MAX_LOG_BYTES:]
    if header.attach_operator_log:
        write_file(folder, log_path(header.scenario), content)
        return log_path(header.scenario)
    # Not in the cache, which CI saves and shares between jobs.
    home = platformdirs.user_log_path("podtruth").absolute()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, path = tempfile.mkstemp(".log", f"operator-{slug(header.scenario)}-", home)
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
    except OSError as error:
        raise PodtruthError(
            f"Cannot keep the operator's log in {home}: {error.strerror}. "
            "Set XDG_STATE_HOME to a folder that you can write to."
        ) from error
    _remove_old(home)
    return path


def _remove_old(home: Path) -> None:
    ages = {}
    for log in home.glob("operator-*.log"):
        with suppress(FileNotFoundError):  # another worker is doing the same
            ages[log] = time.time() - log.stat().st_mtime
    for rank, log in enumerate(sorted(ages, key=ages.__getitem__)):
        if rank >= MAX_LOGS or ages[log] > MAX_SECONDS:
            with suppress(OSError):
                log.unlink()
