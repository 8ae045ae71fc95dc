"""Files and folders that go with this process, even if it is killed and runs no clean-up."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# It waits for its input to end, as that does however we end.
_REMOVER = ["sh", "-c", "trap '' HUP INT TERM; read _; rm -rf -- \"$1\"", "sh"]


@contextmanager
def removed_after(folder: Path) -> Iterator[None]:
    """The remover has a session of its own, so that killing our process group spares it."""
    with subprocess.Popen(
        [*_REMOVER, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as remover:
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            remover.kill()  # a forked child may still hold its input open


@contextmanager
def private_file(content: bytes) -> Iterator[Path]:
    """A path that this user's other processes can open too.

    On Linux the file is in no folder, and the kernel frees it. Other systems have no path for such
    a file, so there it has a folder of its own, and a remover.
    """
    if sys.platform == "linux":
        with tempfile.TemporaryFile() as file:
            file.write(content)
            file.flush()
            yield Path("/proc/self").resolve() / "fd" / str(file.fileno())
    else:
        path = Path(tempfile.mkdtemp(prefix="podtruth-"), "private")
        with removed_after(path.parent):
            path.write_bytes(content)
            yield path
