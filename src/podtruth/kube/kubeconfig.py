"""Reading a kubeconfig as kubectl does. What podtruth cannot honour, it refuses by name.

The client library's loader merges files in another order, and drops the settings that it does not
know. No message here quotes a value, since any of them may be a credential.
"""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import yaml

from podtruth.documents import read_documents
from podtruth.errors import UsageError

T = TypeVar("T")

_CHECK = "Check it with `kubectl config view`."

SERVICE_TOKEN_FILENAME = "/var/run/secrets/kubernetes.io/serviceaccount/token"
SERVICE_CERT_FILENAME = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt"


class _Part(msgspec.Struct, frozen=True, kw_only=True, rename="kebab", omit_defaults=True):
    pass


class Server(_Part, frozen=True):
    server: str = ""
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = False
    certificate_authority: str = ""
    certificate_authority_data: bytes = b""
    proxy_url: str = ""
    extensions: tuple[dict[str, Any], ...] = ()


class User(_Part, frozen=True):
    client_certificate: str = ""
    client_certificate_data: bytes = b""
    client_key: str = ""
    client_key_data: bytes = b""
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    impersonate: str = msgspec.field(default="", name="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = {}
    auth_provider: dict[str, Any] | None = None
    exec: dict[str, Any] | None = None


class _Context(_Part, frozen=True):
    cluster: str = ""
    user: str = ""
    namespace: str = "default"


class Target(NamedTuple):
    """One context, with every path made absolute."""

    context: str
    cluster: str
    server: Server
    user: User
    files: str = ""  # empty inside a pod
    namespace: str = "default"


def named_kubeconfig(given: str | None) -> str | None:
    """The files that the user named, with a flag or in KUBECONFIG, as absolute paths."""
    files = [given] if given else os.environ.get("KUBECONFIG", "").split(os.pathsep)
    paths = [Path(file).expanduser().absolute() for file in files if file]
    if paths and not any(path.exists() for path in paths):
        raise UsageError(f"There is no kubeconfig {paths[0]}. Give its path with --kubeconfig.")
    return os.pathsep.join(map(str, paths)) or None


def target_to_read(given: str | None, context: str | None) -> Target:
    """Reading harms nothing, so kubectl's own defaults will do: its file, or the pod's account."""
    default = Path.home() / ".kube" / "config"
    if (files := named_kubeconfig(given)) or default.is_file():
        return load(files or str(default), context)
    host, port = (os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    if context or not (host and port and Path(SERVICE_TOKEN_FILENAME).is_file()):
        raise UsageError(f"There is no {default}. Name a kubeconfig with --kubeconfig.")
    address = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    server = Server(server=address, certificate_authority=SERVICE_CERT_FILENAME)
    home = Path(SERVICE_TOKEN_FILENAME).with_name("namespace")
    namespace = home.read_text().strip() if home.is_file() else "default"
    user = User(token_file=SERVICE_TOKEN_FILENAME)
    return Target("in-cluster", "in-cluster", server, user, "", namespace)


def load(files: str, context: str | None) -> Target:
    """`files` is a list as in KUBECONFIG. The first file to say something has the last word."""
    configs = {path: _read(path) for path in map(Path, files.split(os.pathsep)) if path.exists()}

    def entry(sort: str, name: str, shape: type[T]) -> T:
        for path, config in configs.items():
            listed = config.get(f"{sort}s") or []
            if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
                raise UsageError(f"In the kubeconfig {path}, `{sort}s` is not a list. {_CHECK}")
            found = [item.get(sort) or {} for item in listed if item.get("name") == name]
            if len(found) > 1:
                raise UsageError(f"The kubeconfig {path} has the {sort} {name} twice. Remove one.")
            if found:
                return _converted(found[0], shape, path, f"the {sort} {name}")
        raise UsageError(
            f"The kubeconfig {files} has no {sort} {name!r}. "
            "`kubectl config get-contexts` lists what it has."
        )

    currents = (config.get("current-context") for config in configs.values())
    if not (context := context or str(next(filter(None, currents), ""))):
        raise UsageError(f"The kubeconfig {files} has no current-context. Name one with --context.")
    chosen = entry("context", context, _Context)
    user = entry("user", chosen.user, User) if chosen.user else User()
    server = entry("cluster", chosen.cluster, Server)
    target = Target(context, chosen.cluster, server, user, files, chosen.namespace)
    if fault := _fault(target.server, user):
        raise UsageError(f"Cannot use the context {context} of {files}: {fault}.")
    return target


def as_kubeconfig(target: Target, namespace: str) -> bytes:
    """One that holds this context alone."""
    own = {"cluster": "podtruth", "user": "podtruth", "namespace": namespace}
    parts = {"cluster": target.server, "user": target.user, "context": own}
    lists = {f"{sort}s": [{"name": "podtruth", sort: part}] for sort, part in parts.items()}
    return msgspec.json.encode(
        {"apiVersion": "v1", "kind": "Config", "current-context": "podtruth"} | lists
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        documents = read_documents(path)
    except UsageError as error:
        if not isinstance(cause := error.__cause__, yaml.YAMLError | ValueError) or " over " in str(
            error
        ):
            raise
        mark = getattr(cause, "problem_mark", None)
        line = f", line {mark.line + 1}," if mark else ""
        raise UsageError(f"The kubeconfig {path}{line} is not valid YAML. {_CHECK}") from None
    content = documents[0].content if documents else {}
    if not isinstance(content, dict) or content.get("kind", "Config") != "Config":
        raise UsageError(f"{path} is not a kubeconfig. Give another file with --kubeconfig.")
    return content


def _converted(raw: Any, shape: type[T], path: Path, what: str) -> T:
    if isinstance(raw, dict):
        raw = {key: value for key, value in raw.items() if value not in (None, "")}
        for key, value in raw.items():
            if key in ("certificate-authority", "client-certificate", "client-key", "tokenFile"):
                raw[key] = str(path.parent / value) if isinstance(value, str) else value
            elif key.endswith("-data") and isinstance(value, str):
                raw[key] = "".join(value.split())
        if isinstance(plugin := raw.get("exec"), dict) and "/" in str(plugin.get("command")):
            raw["exec"] = plugin | {"command": str(path.parent / plugin["command"])}
    try:
        return msgspec.convert(raw, shape)
    except msgspec.ValidationError as error:
        raise UsageError(f"In the kubeconfig {path}, {what} is wrong: {error}. {_CHECK}") from None


def _fault(server: Server, user: User) -> str | None:
    """What kubectl refuses, and what it can do and podtruth cannot."""
    authority = server.certificate_authority or server.certificate_authority_data
    certificate = user.client_certificate or user.client_certificate_data
    provider = user.auth_provider or {}
    pairs = {
        "certificate-authority": (server.certificate_authority, server.certificate_authority_data),
        "client-certificate": (user.client_certificate, user.client_certificate_data),
        "client-key": (user.client_key, user.client_key_data),
    }
    faults = {
        "its cluster has no `server`. Add it": not server.server,
        **{
            f"it has both `{key}` and `{key}-data`. Keep one": all(pair)
            for key, pair in pairs.items()
        },
        "it has an authority, and `insecure-skip-tls-verify`. Keep one": authority
        and server.insecure_skip_tls_verify,
        "it has a client certificate and no key. Add `client-key`": certificate
        and not any(pairs["client-key"]),
        "it has both a token and a `username`. Keep one": (user.token or user.token_file)
        and (user.username or user.password),
        "`as-groups`, `as-uid` and `as-user-extra` need `as`. Add it": not user.impersonate
        and (user.as_groups or user.as_uid or user.as_user_extra),
        "`proxy-url` must begin with http://, https:// or socks5://": server.proxy_url
        and not re.match(r"(https?|socks5)://", server.proxy_url),
        "podtruth knows no `auth-provider` but oidc. Use a credential plugin": provider
        and provider.get("name") != "oidc",
        "it has both `auth-provider` and `exec`. Keep one": provider and user.exec,
    }
    return next((text for text, found in faults.items() if found), None)
