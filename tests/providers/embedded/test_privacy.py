"""Other users of the machine, and other machines, get nothing from a running cluster."""

import http.client
import ssl
import stat
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from podtruth.providers.embedded.pki import CLUSTER_AUTHORITY
from podtruth.providers.interface import Cluster
from podtruth.providers.state import StateDir


def listeners(cluster: Cluster) -> list[tuple[str, str, int]]:
    supervisor = StateDir(Path(cluster.state_dir)).record().supervisor
    assert supervisor
    parent = psutil.Process(supervisor.pid)
    return sorted(
        (process.name(), *connection.laddr)
        for process in (parent, *parent.children())
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN and connection.laddr
    )


def ask(cluster: Cluster, port: int, authority: str, client: str | None = None) -> int:
    pki = Path(cluster.state_dir, "pki")
    context = ssl.create_default_context(cafile=pki / f"{authority}.crt")
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    if client:
        context.load_cert_chain(pki / f"{client}.crt", pki / f"{client}.key")
    with closing(http.client.HTTPSConnection("127.0.0.1", port, context=context)) as connection:
        connection.request("GET", "/version")
        with connection.getresponse() as response:
            return response.status


def test_it_listens_only_on_loopback(embedded: Cluster) -> None:
    assert [(name, address) for name, address, _ in listeners(embedded)] == [
        ("etcd", "127.0.0.1"),
        ("etcd", "127.0.0.1"),
        ("kube-apiserver", "127.0.0.1"),
    ]


def test_its_files_are_private(embedded: Cluster) -> None:
    root = Path(embedded.state_dir)
    paths = [root, *root.rglob("*")]
    assert Path(embedded.kubeconfig) in paths
    for path in paths:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_the_api_server_refuses_anonymous_clients(embedded: Cluster) -> None:
    (port,) = (port for name, _, port in listeners(embedded) if name == "kube-apiserver")
    assert ask(embedded, port, CLUSTER_AUTHORITY, "podtruth") == 200
    assert ask(embedded, port, CLUSTER_AUTHORITY) == 401


@pytest.mark.parametrize("client", [None, "podtruth"])
def test_etcd_serves_only_the_api_server(embedded: Cluster, client: str | None) -> None:
    for port in (port for name, _, port in listeners(embedded) if name == "etcd"):
        assert ask(embedded, port, "etcd-ca", "etcd-client") == 200
        with pytest.raises((ssl.SSLError, ConnectionError)):
            ask(embedded, port, "etcd-ca", client)
