"""What the provider and its supervisor process tell each other.

The supervisor gets a Launch as its argument, and answers once on its standard output, with an
Outcome. The end of its standard input means "remove the cluster", unless KEEP came first.
"""

import msgspec

from podtruth.versions import Version

KEEP = b"keep\n"


class Program(msgspec.Struct, frozen=True):
    path: str
    version: Version


class Launch(msgspec.Struct, frozen=True, kw_only=True):
    state_dir: str
    version: Version  # the API server's
    kubernetes: dict[str, Program]
    etcd: str
    nodes: int
    flags: list[str] = []  # for every component but etcd


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    version: str = ""
    failure: str | None = None
