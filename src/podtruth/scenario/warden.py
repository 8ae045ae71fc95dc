"""A process group that ends with podtruth, however podtruth ends."""

import subprocess

# It leads the group, and kills it when its input ends, which the kernel sees to.
_WARDEN = ["sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]


class Warden:
    def __init__(self) -> None:
        self._process = subprocess.Popen(_WARDEN, stdin=subprocess.PIPE, process_group=0)
        self.group = self._process.pid

    def __enter__(self) -> "Warden":
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def end(self) -> None:
        self._process.communicate()
