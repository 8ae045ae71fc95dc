"""A loopback proxy to a real API server, which breaks one namespace's requests when told to.

Through it the cluster's clock is always SKEW seconds ahead: in Date headers and in every object.
"""

import json
import re
import secrets
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from podtruth.kube.client import Api

SKEW = 30
_TIMESTAMP = re.compile(rb'(?<=")\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?=Z")')
_EXPIRED = b'{"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}}\n'


class Proxy(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, api):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api, self.token = api, secrets.token_hex()
        self.until = defaultdict(float)  # by namespace and fault

    def handle_error(self, request, client_address):
        """Clients hang up, and some are killed."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != f"Bearer {self.server.token}":
            return self.answer(401)
        if self.path == "/fault":
            order = json.loads(body)
            key = order["namespace"], order["fault"]
            self.server.until[key] = time.monotonic() + order["seconds"]
            return self.answer(200)
        watch = "watch=true" in self.path
        for status in (429, 500):
            if self.suffers(str(status)) or (watch and self.suffers(f"{status} to watches")):
                return self.answer(status)
        api = self.server.api
        response = api._pool.urlopen(
            self.command,
            api.server + self.path,
            body=body or None,
            headers={"Content-Type": self.headers.get("Content-Type", "application/json")},
            preload_content=False,
            retries=False,
        )
        if watch and response.status == 200:
            return self.stream(response)
        return self.answer(response.status, self.skewed(response.data), response.headers["Date"])

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def suffers(self, fault):
        namespace = self.path.partition("/namespaces/")[2].partition("/")[0]
        return time.monotonic() < self.server.until.get((namespace, fault), 0)

    def skew(self):
        return timedelta(seconds=SKEW + 60 * self.suffers("step"))

    def skewed(self, data):
        def later(match):
            return (datetime.fromisoformat(match[0].decode()) + self.skew()).isoformat().encode()

        return _TIMESTAMP.sub(later, data)

    def begin(self, status, date, *header):
        self.send_response_only(status)
        if date:
            self.send_header("Date", format_datetime(parsedate_to_datetime(date) + self.skew()))
        self.send_header(*header)
        self.end_headers()

    def answer(self, status, body=b"{}", date=None):
        self.begin(status, date, "Content-Length", str(len(body)))
        self.wfile.write(body)

    def stream(self, response):
        self.begin(200, response.headers["Date"], "Transfer-Encoding", "chunked")
        self.close_connection = True
        with response, suppress(OSError, urllib3.exceptions.HTTPError):
            for chunk in response.stream(None):
                while self.suffers("stall") or (
                    self.suffers("stall status") and "/replicasets" in self.path
                ):
                    time.sleep(0.05)
                if self.suffers("cut"):
                    return self.send(chunk[: len(chunk) // 2])
                self.send(_EXPIRED if self.suffers("expire") else self.skewed(chunk))
            return self.send(b"")
        return None

    def send(self, chunk):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))


@contextmanager
def proxied(cluster, kubeconfig):
    """Write a kubeconfig, with the context `proxied`, that leads through a proxy."""
    with Api(cluster.kubeconfig) as api, Proxy(api) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        server = {"server": f"http://127.0.0.1:{proxy.server_port}"}
        config = {
            "clusters": [{"name": "it", "cluster": server}],
            "users": [{"name": "it", "user": {"token": proxy.token}}],
            "contexts": [{"name": "proxied", "context": {"cluster": "it", "user": "it"}}],
            "current-context": "proxied",
        }
        kubeconfig.write_text(json.dumps(config))
        try:
            yield
        finally:
            proxy.until.clear()
            proxy.shutdown()
