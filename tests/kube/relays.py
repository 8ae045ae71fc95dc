"""Loopback relays in front of a real API server, which tell where a client connected."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


def _direct(client, server):
    return server


def _connect(client, _):
    request = b""
    while not request.endswith(b"\r\n\r\n"):
        request += client.recv(1)
    client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    return int(request.split()[1].rpartition(b":")[2])


def _socks(client, _):
    def read(count):
        return client.recv(count, socket.MSG_WAITALL)

    read(read(2)[1])
    client.sendall(b"\5\0")
    read(4 if read(4)[3] == 1 else read(1)[0])
    port = int.from_bytes(read(2))
    client.sendall(b"\5\0\0\1" + bytes(6))
    return port


PROTOCOLS = {"a": _direct, "b": _direct, "http": _connect, "socks": _socks}


@contextmanager
def relay(name, server_port, visited):
    """Yields its port. Whatever host a client names, it reaches only loopback."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            visited.add(name)
            port = PROTOCOLS[name](self.request, server_port)
            with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
                ends = {self.request: far, far: self.request}
                while data := (near := select.select(ends, [], [])[0][0]).recv(65536):
                    ends[near].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()
