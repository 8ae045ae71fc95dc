"""Loopback ports that nothing else can take before their component listens."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

LOOPBACK = "127.0.0.1"


@contextmanager
def reserved_port() -> Iterator[int]:
    # Linux hands a bound port to nobody else, yet lets a server that names it listen there, as
    # long as both sockets set SO_REUSEADDR (Go's do) and this one never listens.
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((LOOPBACK, 0))
        yield holder.getsockname()[1]
