"""The command line and credentials of each control plane component."""

import json
from pathlib import Path
from typing import NamedTuple

from podtruth.providers import audit
from podtruth.providers.embedded.pki import CLUSTER_AUTHORITY, Authority, Credential, signing_key
from podtruth.providers.embedded.ports import LOOPBACK
from podtruth.providers.embedded.protocol import Launch, Program
from podtruth.providers.state import StateDir, write_private
from podtruth.versions import Version

ADMINISTRATORS = "system:masters"


class Ports(NamedTuple):
    etcd: int
    etcd_peer: int
    api: int


class Components:
    """Writes the credentials and the user's kubeconfig, and composes the commands."""

    def __init__(self, state: StateDir, launch: Launch, ports: Ports) -> None:
        self._state, self._launch, self._ports = state, launch, ports
        self._pki = state.path / "pki"
        self._pki.mkdir(mode=0o700)
        self.kubeconfigs: dict[str, str] = {}  # for the controllers that go through a proxy
        self._authority = Authority(self._pki, CLUSTER_AUTHORITY)
        # With one authority for both, any client of the API server could write to etcd.
        self._etcd_authority = Authority(self._pki, "etcd-ca")
        self._token_key = signing_key(self._pki / "service-accounts.key")
        policy = write_private(state.path / "audit-policy.json", audit.POLICY.encode())
        self._audit_flags = audit.server_flags(str(policy), str(audit.create_log(state.path)))
        administrator = self._authority.issue("podtruth", group=ADMINISTRATORS)
        self._write_kubeconfig(state.kubeconfig, administrator)

    def replace(self, name: str, program: Program) -> None:
        self._launch.kubernetes[name] = program

    def command(self, name: str) -> list[str]:
        return {
            "kube-apiserver": self.api_server,
            "kube-controller-manager": self.controller_manager,
            "kube-scheduler": self.scheduler,
        }[name]()

    def etcd(self) -> list[str]:
        own = self._etcd_authority.issue("etcd", serves=True)
        clients, peers = _url(self._ports.etcd), _url(self._ports.etcd_peer)
        return [
            self._launch.etcd,
            f"--data-dir={self._state.path / 'etcd'}",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
            f"--cert-file={own.certificate}",
            f"--key-file={own.key}",
            f"--trusted-ca-file={own.authority}",
            "--client-cert-auth",
            f"--peer-cert-file={own.certificate}",
            f"--peer-key-file={own.key}",
            f"--peer-trusted-ca-file={own.authority}",
            "--peer-client-cert-auth",
            "--enable-grpc-gateway=false",
            "--logger=zap",
            # The data is throw-away, and a lone member has nobody to wait for in an election.
            "--unsafe-no-fsync",
            "--heartbeat-interval=20",
            "--election-timeout=100",
        ]

    def api_server(self) -> list[str]:
        own = self._authority.issue("kube-apiserver", serves=True)
        etcd = self._etcd_authority.issue("etcd-client")
        return [
            *self._program("kube-apiserver"),
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            "--endpoint-reconciler-type=none",  # the others refuse a loopback address
            f"--secure-port={self._ports.api}",
            f"--cert-dir={self._pki}",
            f"--tls-cert-file={own.certificate}",
            f"--tls-private-key-file={own.key}",
            f"--client-ca-file={own.authority}",
            "--anonymous-auth=false",
            "--authorization-mode=RBAC",
            f"--etcd-servers={_url(self._ports.etcd)}",
            f"--etcd-cafile={etcd.authority}",
            f"--etcd-certfile={etcd.certificate}",
            f"--etcd-keyfile={etcd.key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self._token_key}",
            f"--service-account-signing-key-file={self._token_key}",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--allow-privileged",
            *(f"--{name}={value}" for name, value in self._audit_flags.items()),
            *self._before("kube-apiserver", Version(1, 20), "--insecure-port=0"),
        ]

    def controller_manager(self) -> list[str]:
        return [
            *self._controller("kube-controller-manager"),
            f"--service-account-private-key-file={self._token_key}",
            f"--root-ca-file={self._authority.certificate}",
            # It creates this directory, by default under /usr.
            f"--flex-volume-plugin-dir={self._state.path / 'volume-plugins'}",
            *self._before("kube-controller-manager", Version(1, 22), "--port=0"),
        ]

    def scheduler(self) -> list[str]:
        return [
            *self._controller("kube-scheduler"),
            *self._before("kube-scheduler", Version(1, 23), "--port=0"),
        ]

    def _controller(self, name: str) -> list[str]:
        credential = self._authority.issue(name, group=ADMINISTRATORS)
        kubeconfig = self._write_kubeconfig(self._pki / f"{name}.kubeconfig", credential)
        return [
            *self._program(name),
            f"--kubeconfig={self.kubeconfigs.get(name, kubeconfig)}",
            "--leader-elect=false",
            "--secure-port=0",
        ]

    def _program(self, name: str) -> list[str]:
        return [self._launch.kubernetes[name].path, *self._launch.flags]

    def _before(self, name: str, version: Version, flag: str) -> list[str]:
        return [flag] if self._launch.kubernetes[name].version < version else []

    def _write_kubeconfig(self, path: Path, credential: Credential) -> Path:
        name = self._state.path.name
        cluster = {
            "server": _url(self._ports.api),
            "certificate-authority": str(credential.authority),
        }
        # Given inline, the Python client would copy the key to the shared temporary directory.
        user = {
            "client-certificate": str(credential.certificate),
            "client-key": str(credential.key),
        }
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }
        return write_private(path, json.dumps(kubeconfig, indent=2, ensure_ascii=False).encode())


def _url(port: int) -> str:
    return f"https://{LOOPBACK}:{port}"
