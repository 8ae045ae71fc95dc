"""A loopback stand-in for the channel and both release hosts, which can misbehave."""

import hashlib
import io
import json
import tarfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from podtruth.providers.binaries.control_plane import OFFICIAL_ETCD
from podtruth.providers.binaries.local_build import KUBERNETES


class Releases(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files: dict[str, bytes | Path] = {}
        self.cut = self.stalled = "nothing"  # the ending of a path that gets this treatment
        self.asked, self.closing = threading.Event(), threading.Event()
        self.requests = []
        address = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "PODTRUTH_CHANNEL": f"{address}/channel",
            "PODTRUTH_KUBERNETES_MIRROR": f"{address}/k8s",
            "PODTRUTH_ETCD_MIRROR": f"{address}/etcd",
            "no_proxy": "127.0.0.1",
            "NO_PROXY": "127.0.0.1",
        }
        self.list_in_channel()

    def list_in_channel(self, *versions):
        record = {"name": "kubernetes-server", "build": "0", "build_number": 0}
        packages = {f"kubernetes-server-{v}-0.tar.bz2": record | {"version": v} for v in versions}
        self.files["/channel/linux-64/repodata.json"] = json.dumps({"packages": packages}).encode()

    def add_kubernetes(self, version, programs=None, architecture="amd64"):
        for name in KUBERNETES:
            path = f"/k8s/v{version}/bin/linux/{architecture}/{name}"
            self.files[path] = programs / name if programs else f"{name} {version}".encode()
            self.files[f"{path}.sha256"] = hashlib.sha256(self.body(path)).hexdigest().encode()
        for pointer in ("stable", f"stable-{version.rpartition('.')[0]}"):
            self.files[f"/k8s/{pointer}.txt"] = f"v{version}\n".encode()

    def add_etcd(self, program=b"etcd", architecture="amd64"):
        release, buffer = f"etcd-v{OFFICIAL_ETCD}-linux-{architecture}", io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=0) as archive:
            entry = tarfile.TarInfo(f"{release}/etcd")
            entry.size = len(program)
            archive.addfile(entry, io.BytesIO(program))
        digest = hashlib.sha256(buffer.getvalue()).hexdigest()
        sums = f"{'0' * 64}  etcd-v{OFFICIAL_ETCD}-darwin-amd64.zip\n{digest}  {release}.tar.gz\n"
        self.files[f"/etcd/v{OFFICIAL_ETCD}/{release}.tar.gz"] = buffer.getvalue()
        self.files[f"/etcd/v{OFFICIAL_ETCD}/SHA256SUMS"] = sums.encode()

    def body(self, path):
        file = self.files[path]
        return file.read_bytes() if isinstance(file, Path) else file


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        with suppress(ConnectionError):
            if self.path.endswith(self.server.stalled):
                self.server.asked.set()
                self.server.closing.wait()
            if self.path not in self.server.files:
                self.send_error(404)
                return
            body = self.server.body(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:5] if self.path.endswith(self.server.cut) else body)

    def do_HEAD(self):
        self.send_error(404)

    def log_message(self, format, *args):
        """Keep the test's output clean."""


@contextmanager
def serving(monkeypatch, cache):
    """Points every download at a new server, and at an empty cache."""
    with Releases() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in (server.environment | {"PODTRUTH_CACHE": str(cache)}).items():
            monkeypatch.setenv(name, value)
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
