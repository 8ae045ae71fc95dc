"""Running a command in a container, as `kubectl exec` does."""

from contextlib import closing, suppress
from typing import Any
from urllib.parse import unquote, urlencode

import websocket

from podtruth.errors import PodtruthError
from podtruth.kube.client import REQUEST_SECONDS, Api, ApiError, refusal, transport_errors


def execute(api: Api, pod_path: str, container: str, command: list[str]) -> None:
    """Return when the command has ended. How it ended is not told: it may end its container."""
    query = urlencode({"container": container, "command": command, "stderr": "true"}, doseq=True)
    url = f"{api.server.replace('http', 'ws', 1)}{pod_path}/exec?{query}"
    tls = {"context": api.tls, "server_hostname": api.target.server.tls_server_name or None}
    options: dict[str, Any] = {"http_no_proxy": ["*"]}
    if proxy := api.proxy:
        if proxy.scheme != "http":
            raise PodtruthError(
                f"podtruth cannot exec in a pod through a {proxy.scheme} proxy. Use an http one."
            )
        login = tuple(unquote(proxy.auth).split(":", 1)) if proxy.auth else None
        options = {"http_proxy_host": proxy.host, "http_proxy_port": proxy.port or 80}
        options |= {"http_proxy_auth": login, "http_no_proxy": ["-"]}
    with transport_errors():
        try:
            socket = websocket.create_connection(
                url,
                REQUEST_SECONDS,
                header=[f"{name}: {value}" for name, value in api.identity()],
                subprotocols=["v4.channel.k8s.io"],
                sslopt=tls,
                **options,
            )
        except websocket.WebSocketBadStatusException as error:
            status = error.status_code
            raise ApiError(status, refusal(status, error.resp_body or b"")) from error
        except websocket.WebSocketException as error:
            raise OSError(error) from error
        with closing(socket), suppress(websocket.WebSocketException):
            socket.settimeout(REQUEST_SECONDS)
            while socket.connected:
                socket.recv()
