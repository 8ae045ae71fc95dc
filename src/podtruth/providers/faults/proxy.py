"""A loopback proxy between one controller and the API server.

It acts with the administrator's credentials, so it serves only the holder of its own certificate.
"""

import asyncio
import secrets
import ssl
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import aiohttp
from aiohttp import web
from yarl import URL

from podtruth.history.records import FaultSort
from podtruth.kube.client import MERGE, Api
from podtruth.kube.kubeconfig import Server, Target, User, as_kubeconfig
from podtruth.providers.embedded.pki import Authority
from podtruth.providers.embedded.ports import LOOPBACK
from podtruth.providers.faults.calls import Call, is_plural
from podtruth.providers.state import write_private

CONFLICT_LABEL = "podtruth.dev/conflict"
_HOP_BY_HOP = {"connection", "content-length", "host", "keep-alive", "transfer-encoding"}


class Trap(NamedTuple):
    """What becomes of one write. `sprung` is called before the controller hears anything."""

    sort: FaultSort
    sprung: Callable[[], None]


class Proxy:
    def __init__(self, upstream: Api, state_dir: Path) -> None:
        self.trap: Callable[[Call], Trap | None] = lambda _: None
        self.watches: Counter[str] = Counter()  # those that are open, by resource
        self._held: list[str] = []
        self._upstream = upstream
        self._folder = state_dir / f"proxy-{secrets.token_hex(4)}"
        self._folder.mkdir(mode=0o700)
        authority = Authority(self._folder, "podtruth-proxy-ca")
        own, self._client = authority.issue("proxy", serves=True), authority.issue("controller")
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=own.authority)
        tls.load_cert_chain(own.certificate, own.key)
        tls.verify_mode = ssl.CERT_REQUIRED
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="proxy", daemon=True)
        self._thread.start()
        self._port = asyncio.run_coroutine_threadsafe(self._listen(tls), self._loop).result()

    def kubeconfig(self, namespace: str = "default") -> str:
        certificate, key, authority = map(str, self._client)
        server = Server(server=f"https://{LOOPBACK}:{self._port}", certificate_authority=authority)
        target = Target("", "", server, User(client_certificate=certificate, client_key=key))
        return str(write_private(self._folder / "kubeconfig", as_kubeconfig(target, namespace)))

    def is_watching(self, kind: str) -> bool:
        return any(n and is_plural(plural, kind) for plural, n in list(self.watches.items()))

    def hold(self, kind: str) -> None:
        self._held.append(kind)

    def release(self, kind: str) -> None:
        self._held.remove(kind)

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._shut(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self, tls: ssl.SSLContext) -> int:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._upstream.tls, limit=0),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            skip_auto_headers=("Accept-Encoding", "Content-Type"),
        )
        self._server = web.Server(self._serve, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(self._server, shutdown_timeout=2)
        await self._runner.setup()
        await web.TCPSite(self._runner, LOOPBACK, 0, ssl_context=tls).start()
        return int(self._runner.addresses[0][1])

    async def _shut(self) -> None:
        # Watches never end, and aiohttp logs a traceback for one that it has to time out.
        for site in self._runner.sites:
            await site.stop()
        for connection in self._server.connections:
            if connection.transport:
                connection.transport.abort()
        await self._runner.cleanup()
        await self._session.close()

    async def _serve(self, request: web.BaseRequest) -> web.StreamResponse:
        call = Call.of(request.method, request.path, request.query.get("watch"))
        try:
            return await self._answer(request, call, await request.content.read())
        except (aiohttp.ClientError, ConnectionError):  # the server is down, or the client gone
            return _cut(request)

    async def _answer(
        self, request: web.BaseRequest, call: Call, body: bytes
    ) -> web.StreamResponse:
        trap = self.trap(call) if call.writes else None
        if trap and trap.sort == "refuse":
            trap.sprung()
            return _refusal(500, "InternalError", "podtruth refused this write")
        if trap and trap.sort == "conflict":
            trap.sprung()
            await self._change(call)
            return _refusal(409, "Conflict", "the object has been modified, by podtruth")
        address = URL(self._upstream.server + request.raw_path, encoded=True)
        async with self._session.request(
            request.method,
            address,
            headers=_passed_on(request.headers),
            data=body or None,
            allow_redirects=False,
        ) as answer:
            if trap:
                trap.sprung()
                if trap.sort == "lose":
                    return _cut(request)
            return await self._relay(request, call, answer)

    async def _relay(
        self, request: web.BaseRequest, call: Call, answer: aiohttp.ClientResponse
    ) -> web.StreamResponse:
        response = web.StreamResponse(status=answer.status, headers=_passed_on(answer.headers))
        watching = call.verb == "watch" and answer.ok
        self.watches[call.plural] += watching
        try:
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                while watching and any(is_plural(call.plural, kind) for kind in list(self._held)):
                    await asyncio.sleep(0.02)
                await response.write(chunk)
            return response
        finally:
            self.watches[call.plural] -= watching

    async def _change(self, call: Call) -> None:
        """A controller may count on hearing of the write that it lost to, so there is one."""
        async with self._session.patch(
            self._upstream.server + call.object_path,
            json={"metadata": {"labels": {CONFLICT_LABEL: secrets.token_hex(4)}}},
            headers={"Content-Type": MERGE},
        ):
            pass


def _passed_on(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in _HOP_BY_HOP]


def _refusal(code: int, reason: str, message: str) -> web.Response:
    status = {"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure"}
    return web.json_response(
        status | {"code": code, "reason": reason, "message": message}, status=code
    )


def _cut(request: web.BaseRequest) -> web.Response:
    if request.transport:
        request.transport.abort()
    return web.Response(status=502)  # which nobody receives
