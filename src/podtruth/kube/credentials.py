"""Who a kubeconfig's user is to the server, just now."""

import math
import sys
import time
from base64 import b64encode
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from podtruth.errors import UsageError
from podtruth.history.selectors import dig
from podtruth.kube.kubeconfig import Server, Target, User
from podtruth.text import one_line

# A token in a file may be rotated, as a pod's is.
TOKEN_FILE_SECONDS = 60.0


class Credentials(NamedTuple):
    authorization: str = ""
    certificate: bytes = b""  # with its key
    expires: float = math.inf  # by the wall clock

    def __repr__(self) -> str:
        return "Credentials(...)"


# A process has many connections, and a plugin may be slow, or ask for a touch of a key.
_from_plugins: dict[bytes, Credentials] = {}


def credentials(target: Target, *, refused: Credentials | None = None) -> Credentials:
    user = target.user
    certificate = user.client_certificate_data or read_file(user.client_certificate)
    if certificate:
        certificate += b"\n" + (user.client_key_data or read_file(user.client_key))
    if user.token_file and (not user.token or Path(user.token_file).is_file()):
        token = read_file(user.token_file).decode(errors="replace").strip()
        return Credentials(
            _bearer(token, "tokenFile"), certificate, time.time() + TOKEN_FILE_SECONDS
        )
    if user.token:
        return Credentials(_bearer(user.token, "token"), certificate)
    if user.username or user.password:
        basic = b64encode(f"{user.username}:{user.password}".encode()).decode()
        return Credentials(f"Basic {basic}", certificate)
    if user.auth_provider:
        # Refreshing it would spend the refresh token, and kubectl would never learn the new one.
        token = str(dig(user.auth_provider, "config", "id-token") or "")
        return Credentials(
            _bearer(token, "id-token, which any kubectl command renews,"), certificate
        )
    if certificate or not user.exec:
        return Credentials("", certificate)
    key = msgspec.json.encode((target.server, user.exec))
    kept = _from_plugins.get(key)
    if kept is None or kept is refused or kept.expires <= time.time():
        kept = _from_plugins[key] = _run_plugin(target.server, user.exec)
    return kept


def impersonation(user: User) -> list[tuple[str, str]]:
    headers = [("Impersonate-User", user.impersonate), ("Impersonate-Uid", user.as_uid)]
    headers += [("Impersonate-Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    if not all(value.isprintable() for _, value in headers):
        raise UsageError("The kubeconfig's `as` settings hold a control character. Remove it.")
    # Headers are sent as Latin-1, and the server reads them as UTF-8.
    return [(name, value.encode().decode("latin-1")) for name, value in headers if value]


def read_file(path: str) -> bytes:
    try:
        return Path(path).read_bytes() if path else b""
    except OSError as error:
        raise UsageError(
            f"Cannot read {path}, which the kubeconfig names: {error.strerror}. Correct the path."
        ) from error


def _bearer(token: str, origin: str) -> str:
    if not (token and token.isascii() and token.isprintable()):
        raise UsageError(f"The kubeconfig's {origin} is not one line of plain text. Log in again.")
    return f"Bearer {token}"


def _run_plugin(server: Server, plugin: dict[str, Any]) -> Credentials:
    # The client takes half a second to import, and most kubeconfigs have no plugin.
    from kubernetes.config.config_exception import ConfigException
    from kubernetes.config.exec_provider import ExecProvider
    from kubernetes.config.kube_config import ConfigNode

    name = plugin.get("command")
    if plugin.get("interactiveMode") == "Always" and not (sys.stdin and sys.stdin.isatty()):
        raise UsageError(
            f"The credential plugin {name} has `interactiveMode: Always`. Use a terminal."
        )
    authority = server.certificate_authority_data or read_file(server.certificate_authority)
    told = replace(server, certificate_authority="", certificate_authority_data=authority)
    nodes = [ConfigNode("kubeconfig", part) for part in (plugin, msgspec.to_builtins(told))]  # type: ignore[no-untyped-call]
    try:
        status = ExecProvider(nodes[0], None, nodes[1]).run()  # type: ignore[no-untyped-call]
        ends = status.get("expirationTimestamp")
        expires = datetime.fromisoformat(ends).timestamp() if ends else math.inf
        pair = [status.get(key) or "" for key in ("clientCertificateData", "clientKeyData")]
        certificate = "\n".join(pair).encode() if all(pair) else b""
        token = (
            ""
            if certificate and not status.get("token")
            else _bearer(status["token"], "plugin's token")
        )
    except (ConfigException, OSError) as error:
        raise UsageError(
            f"The credential plugin {name} failed: {one_line(str(error), 300)}. "
            "Log in again, so that kubectl works with this context."
        ) from None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise UsageError(
            f"The credential plugin {name} gave no token or certificate. Check its `exec`."
        ) from None
    # One that is out of date when it comes is still not asked for with each request.
    return Credentials(token, certificate, max(expires, time.time() + 1))
