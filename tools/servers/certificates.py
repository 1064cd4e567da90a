"""Throwaway certificates for loopback."""

from dataclasses import dataclass
from pathlib import Path

from .process import HOST, find, run


@dataclass(frozen=True)
class Certificates:
    """PEM files: an authority, and a certificate from it for a server or a client."""

    ca: Path
    cert: Path
    key: Path


def make_certificates(folder: Path) -> Certificates:
    new = [find("openssl"), "req", "-x509", "-days", "30", "-noenc"]
    new += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    run([*new, "-subj", "/CN=Test authority", "-keyout", "ca.key", "-out", "ca.pem"], folder)
    new += ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    new += ["-addext", f"subjectAltName=IP:{HOST},DNS:localhost"]
    run([*new, "-subj", "/CN=localhost", "-keyout", "key.pem", "-out", "cert.pem"], folder)
    return Certificates(folder / "ca.pem", folder / "cert.pem", folder / "key.pem")
