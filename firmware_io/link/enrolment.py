"""A site's certificate authority, and the folder that it makes for each computer."""

import ipaddress
import os
import secrets
from collections.abc import Collection
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from airfield.errors import InputError
from airfield.saving import saving
from airfield.site import Site
from firmware_io.link.credentials import AUTHORITY, REVOKED_FILE, Revoked, common_name, members

# A box may boot believing that it is 1970, and an expiry would be an outage. Revoke instead.
VALID_FROM = datetime(1970, 1, 1, tzinfo=timezone.utc)
VALID_UNTIL = datetime(9999, 12, 31, 23, 59, 59, tzinfo=timezone.utc)
PEM = serialization.Encoding.PEM

Outcome = Literal["issued", "kept", "renewed", "revoked"]


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with saving(path) as file:
        os.fchmod(file.fileno(), 0o600 if path.suffix == ".key" else 0o644)
        file.write(content)


def _new_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = ec.generate_private_key(ec.SECP256R1())
    secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    _write(path, secret)
    return key


def _named(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])


def _hosts(address: str | None) -> list[x509.GeneralName]:
    if address is None:
        return []
    host = address.rpartition(":")[0].strip("[]")
    try:
        return [x509.IPAddress(ipaddress.ip_address(host))]
    except ValueError:
        return [x509.DNSName(host.encode("idna").decode())]


def _draft(
    issuer: x509.Name, subject: x509.Name, key: ec.EllipticCurvePrivateKey
) -> x509.CertificateBuilder:
    serial = x509.random_serial_number()
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), serial, VALID_FROM, VALID_UNTIL
    )
    is_authority = issuer == subject
    limits = x509.BasicConstraints(is_authority, 0 if is_authority else None)
    return builder.add_extension(limits, critical=True)


class _Authority:
    """Made on first use."""

    def __init__(self, folder: Path) -> None:
        certificate, key = folder / "ca.pem", folder / "ca.key"
        if not certificate.exists():
            if any(folder.parent.glob("*/ca.pem")):
                raise InputError(f"{certificate}: is missing; restore it, or use a new folder")
            name, secret = _named(f"Holdshort authority {secrets.token_hex(4)}"), _new_key(key)
            own = _draft(name, name, secret).sign(secret, hashes.SHA256())
            _write(certificate, own.public_bytes(PEM))
        try:
            self.certificate = x509.load_pem_x509_certificate(certificate.read_bytes())
            loaded = serialization.load_pem_private_key(key.read_bytes(), None)
        except (OSError, ValueError, TypeError):
            loaded = None
        if not isinstance(loaded, ec.EllipticCurvePrivateKey):
            raise InputError(f"{folder}: ca.pem and ca.key cannot be read; restore them")
        self._key = loaded

    def issue(self, path: Path, name: str, hosts: list[x509.GeneralName]) -> None:
        """Write a certificate and, beside it, its key. Only one with `hosts` can listen."""
        path.unlink(missing_ok=True)
        draft = _draft(self.certificate.subject, _named(name), _new_key(path.with_suffix(".key")))
        uses = [ExtendedKeyUsageOID.CLIENT_AUTH]
        if hosts:
            uses.append(ExtendedKeyUsageOID.SERVER_AUTH)
            draft = draft.add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        draft = draft.add_extension(x509.ExtendedKeyUsage(uses), critical=False)
        _write(path, draft.sign(self._key, hashes.SHA256()).public_bytes(PEM))


def _serves(path: Path, name: str, hosts: list[x509.GeneralName]) -> bool:
    try:
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
    except (OSError, ValueError):
        return False
    lists = (e.value for e in certificate.extensions if e.oid == x509.SubjectAlternativeName.oid)
    return common_name(certificate) == name and [host for own in lists for host in own] == hosts


def enroll(
    site: Site, folder: Path, renew: Collection[str] = (), revoke: Collection[str] = ()
) -> dict[str, Outcome]:
    """Give each member `folder`/NAME, with a certificate if it has none that serves."""
    names = members(site)
    spellings = {name.lower(): name for name in [*(p.name for p in folder.glob("*")), *names]}
    for typed in (*renew, *revoke):
        if typed.lower() not in spellings or typed.lower() == AUTHORITY:
            raise InputError(f"there is no {typed}; the site has {', '.join(names)}")
    ended: dict[str, Outcome] = {spellings[typed.lower()]: "renewed" for typed in renew}
    ended |= {spellings[typed.lower()]: "revoked" for typed in revoke}
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        authority = _Authority(folder / AUTHORITY)
        counts = Revoked.read(folder / AUTHORITY).certificates
        revoked = Revoked(certificates=counts | {name: counts.get(name, 0) + 1 for name in ended})
        listing = revoked.model_dump_json(indent=2).encode()
        _write(folder / AUTHORITY / REVOKED_FILE, listing)
        outcomes: dict[str, Outcome] = {}
        for name in dict.fromkeys([*names, *ended]):
            path, hosts = folder / name / f"{name}.pem", _hosts(site.link.addresses.get(name))
            if ended.get(name) == "revoked" or name not in names:
                path.unlink(missing_ok=True)
                path.with_suffix(".key").unlink(missing_ok=True)
                outcomes[name] = "revoked"
                continue
            outcomes[name], title = "kept", revoked.accepted(name)[0]
            if not _serves(path, title, hosts):
                authority.issue(path, title, hosts)
                outcomes[name] = ended.get(name, "issued")
            _write(folder / name / "ca.pem", authority.certificate.public_bytes(PEM))
            _write(folder / name / REVOKED_FILE, listing)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot write: {error.strerror}") from None
    return outcomes
