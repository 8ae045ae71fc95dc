"""Throw-away certificate authorities, and the credentials they issue."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from podtruth.providers.embedded.ports import LOOPBACK
from podtruth.providers.state import write_private

CLUSTER_AUTHORITY = "podtruth-embedded-ca"

_SIGNING_ONLY = x509.KeyUsage(
    digital_signature=True,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=True,
    crl_sign=False,
    encipher_only=False,
    decipher_only=False,
)


class Credential(NamedTuple):
    certificate: Path
    key: Path
    authority: Path


class Authority:
    """Its key stays in memory, so no other process can issue anything."""

    def __init__(self, directory: Path, name: str) -> None:
        self._directory, self._key = directory, _new_key()
        self._name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
        draft = self._draft(self._name, self._key)
        draft = draft.add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        self.certificate = self._sign(name, draft.add_extension(_SIGNING_ONLY, critical=True))

    def issue(self, name: str, *, group: str = "podtruth", serves: bool = False) -> Credential:
        """A client's credential. With `serves`, it is also good for a server on loopback."""
        key = _new_key()
        subject = [
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, group),
            x509.NameAttribute(NameOID.COMMON_NAME, name),
        ]
        draft = self._draft(x509.Name(subject), key)
        usages = [ExtendedKeyUsageOID.CLIENT_AUTH]
        if serves:
            usages.append(ExtendedKeyUsageOID.SERVER_AUTH)
            addresses = x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))])
            draft = draft.add_extension(addresses, critical=False)
        draft = draft.add_extension(x509.ExtendedKeyUsage(usages), critical=False)
        key_file = _write_key(self._directory / f"{name}.key", key)
        return Credential(self._sign(name, draft), key_file, self.certificate)

    def _draft(
        self, subject: x509.Name, key: ec.EllipticCurvePrivateKey
    ) -> x509.CertificateBuilder:
        now = datetime.now(UTC)
        # Python 3.13 and later refuse a chain without key identifiers.
        own = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        issuers = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        return (
            x509.CertificateBuilder()
            .subject_name(subject)
            .issuer_name(self._name)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(hours=1))
            .not_valid_after(now + timedelta(days=365))
            .add_extension(own, critical=False)
            .add_extension(issuers, critical=False)
        )

    def _sign(self, name: str, draft: x509.CertificateBuilder) -> Path:
        pem = draft.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
        return write_private(self._directory / f"{name}.crt", pem)


def signing_key(path: Path) -> Path:
    """A key for service account tokens."""
    return _write_key(path, _new_key())


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _write_key(path: Path, key: ec.EllipticCurvePrivateKey) -> Path:
    pem = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return write_private(path, pem)
