"""The SHA-256 of a program. It is remembered, since hashing a control plane takes seconds."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from podtruth.errors import PodtruthError
from podtruth.providers.binaries.cache import cache_dir


def sha256_of(program: Path) -> str:
    memo = cache_dir() / "digests" / hashlib.sha256(bytes(program)).hexdigest()
    try:
        with program.open("rb") as file:
            stat = program.stat()
            # Unlike the time of modification, the time of change cannot be set back by a build.
            stamp = f"{stat.st_ino} {stat.st_size} {stat.st_ctime_ns}"
            with suppress(OSError, UnicodeDecodeError):
                if known := re.fullmatch(rf"{stamp} ([0-9a-f]{{64}})", memo.read_text()):
                    return known[1]
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise PodtruthError(
            f"Cannot read {program} for its checksum: {error.strerror}. Make it readable, or "
            "remove its folder if that is in podtruth's cache."
        ) from error
    with suppress(OSError):
        memo.parent.mkdir(exist_ok=True)
        memo.write_text(f"{stamp} {digest}")
    return digest
