"""Running a command in a container, as `kubectl exec` does."""

from contextlib import closing, suppress
from urllib.parse import urlencode

import websocket
from kubernetes.stream.ws_client import create_websocket

from podtruth.api.client import REQUEST_SECONDS, Api, ApiError, refusal, transport_errors


def execute(api: Api, pod_path: str, container: str, command: list[str]) -> None:
    """Return when the command has ended. How it ended is not told: it may end its container."""
    query = urlencode({"container": container, "command": command, "stderr": "true"}, doseq=True)
    url = f"{api.configuration.host.replace('http', 'ws', 1)}{pod_path}/exec?{query}"
    headers = {name.lower(): value for name, value in api.credentials().items()}
    with transport_errors():
        try:
            socket = create_websocket(api.configuration, url, headers)  # type: ignore[no-untyped-call]
        except websocket.WebSocketBadStatusException as error:
            status = error.status_code
            raise ApiError(status, refusal(status, error.resp_body or b"")) from error
        except websocket.WebSocketException as error:
            raise OSError(error) from error
        with closing(socket), suppress(websocket.WebSocketException):
            socket.settimeout(REQUEST_SECONDS)
            while socket.connected:
                socket.recv()
