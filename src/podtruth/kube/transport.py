"""The way to a kubeconfig's server: its address, its proxy, and TLS as kubectl verifies it."""

import ssl
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import unquote

import urllib3
from urllib3.contrib.socks import SOCKSProxyManager
from urllib3.util import Url, parse_url

from podtruth.errors import UsageError
from podtruth.kube.credentials import read_file
from podtruth.kube.kubeconfig import Server, Target
from podtruth.transient import private_file

CONNECTIONS = 32


def address_of(target: Target) -> Url:
    server = target.server
    scheme = "" if "://" in server.server else "http://"  # even beside an authority, for kubectl
    url = _parsed(scheme + server.server.rstrip("/"), "server")
    if url.scheme not in ("http", "https") or url.auth:
        raise UsageError("The kubeconfig's `server` must be like https://HOST:PORT. Correct it.")
    return url


def is_loopback(address: Url) -> bool:
    with suppress(ValueError):
        return ip_address((address.host or "").strip("[]")).is_loopback
    return address.host == "localhost"


def proxy_of(server: Server, address: Url) -> Url | None:
    if server.proxy_url:
        return _parsed(server.proxy_url, "proxy-url")
    if is_loopback(address):
        return None
    from requests.utils import get_environ_proxies, select_proxy  # slow to import

    proxies = get_environ_proxies(address.url)
    proxy = select_proxy(address.url, {k: v for k, v in proxies.items() if k == address.scheme})
    return _parsed(proxy if "://" in proxy else f"http://{proxy}", "proxy") if proxy else None


def tls_for(server: Server, certificate: bytes) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Go trusts whatever is in its pool, and asks less of an authority than Python 3.13 does.
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    context.hostname_checks_common_name = False
    authority = server.certificate_authority_data or read_file(server.certificate_authority)
    try:
        if server.insecure_skip_tls_verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)  # it is said once
        elif authority:
            context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
        else:
            context.load_default_certs()
        if certificate:
            with private_file(certificate) as file:  # ssl reads only files
                context.load_cert_chain(file, password="")
    except (ssl.SSLError, ValueError):
        raise UsageError(
            "The kubeconfig's authority, client certificate or key is not valid PEM, or the last "
            "two do not match. Get the kubeconfig again."
        ) from None
    return context


def pool_for(server: Server, proxy: Url | None, tls: ssl.SSLContext) -> urllib3.PoolManager:
    options: dict[str, Any] = {
        "maxsize": CONNECTIONS,
        "ssl_context": tls,
        "cert_reqs": tls.verify_mode,
    }
    if server.tls_server_name:
        options["server_hostname"] = server.tls_server_name
    if proxy is None:
        return urllib3.PoolManager(**options)
    bare, login = proxy._replace(auth=None), unquote(proxy.auth or "")
    if (proxy.scheme or "").startswith("socks5"):  # the proxy looks the name up, as it does for Go
        name, _, password = login.partition(":")
        url = bare._replace(scheme="socks5h").url
        return SOCKSProxyManager(url, name or None, password or None, **options)
    headers = urllib3.make_headers(proxy_basic_auth=login or None)
    return urllib3.ProxyManager(bare.url, proxy_headers=headers, **options)


def _parsed(text: str, setting: str) -> Url:
    with suppress(urllib3.exceptions.LocationParseError):
        if (url := parse_url(text)).host:
            return url
    raise UsageError(f"The `{setting}` for this cluster is not an address. Correct it.")
