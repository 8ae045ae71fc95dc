"""What no API server of ours can be made to do: an old authority, and a long Retry-After."""

import http.server
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from podtruth.commands import main
from podtruth.kube.client import Api, ApiError
from podtruth.kube.kubeconfig import Server, Target, User

PEM = serialization.Encoding.PEM


def certificate(subject, key, extension):
    """With no key identifiers, as old installers made them."""
    issuer, own = (x509.Name.from_rfc4514_string(f"CN={name}") for name in ("old", subject))
    now = datetime.now(UTC)
    times = now - timedelta(days=1), now + timedelta(days=1)
    builder = x509.CertificateBuilder(
        issuer, own, key.public_key(), x509.random_serial_number(), *times
    )
    return (
        builder.add_extension(extension, critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(PEM)
    )


@contextmanager
def serving(tmp_path, answers):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, wait = answers.pop(0)
            self.send_response(status)
            self.send_header("Retry-After", str(wait))
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")

    key = ec.generate_private_key(ec.SECP256R1())
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    (tmp_path / "server.pem").write_bytes(certificate("server", key, names) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        authority = certificate("old", key, x509.BasicConstraints(True, None))
        cluster = Server(
            server=f"https://127.0.0.1:{server.server_port}", certificate_authority_data=authority
        )
        with Api(Target("old", "old", cluster, User())) as api:
            yield api
        server.shutdown()


def test_an_authority_that_kubectl_accepts_is_accepted(tmp_path):
    with serving(tmp_path, [(200, 0)]) as api:
        assert api.get("/version") == {}


def test_retry_after_is_sat_out_up_to_a_limit(tmp_path, monkeypatch):
    slept = []
    monkeypatch.setattr("tenacity.nap.time.sleep", slept.append)
    with serving(tmp_path, [(429, 7), (503, 9), (200, 0), (429, 4000)]) as api:
        assert (api.get("/version"), slept) == ({}, [7, 9])
        with pytest.raises(ApiError):
            api.get("/version")


def test_a_crash_is_no_lie_and_quotes_nothing(monkeypatch, capsys):
    def crash(_):
        raise ValueError("hunter2")

    monkeypatch.setattr("podtruth.commands.doctor.main", crash)
    assert main.main(["doctor"]) == 3
    said = capsys.readouterr().err
    assert "ValueError" in said
    assert "hunter2" not in said
