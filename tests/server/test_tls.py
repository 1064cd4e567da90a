"""TLS and client certificates, over HTTP with curl and over gRPC."""

import subprocess

import grpc
import pytest

from servers import make_certificates

from .clients import Grpc, open_channel
from .process import FREE_PORTS


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("ours"))


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    """From another authority."""
    return make_certificates(tmp_path_factory.mktemp("theirs"))


def flags_for(identity):
    return "--tls-cert", identity.cert, "--tls-key", identity.key


def curl(server, path, ca, identity=None, scheme="https"):
    """Gives the HTTP status, or 0 if there was no reply."""
    command = ["curl", "-s", "--noproxy", "*", "-w", "\n%{http_code}", "--cacert", ca]
    command += ["--cert", identity.cert, "--key", identity.key] if identity else []
    command += ["--oauth2-bearer", server.token, f"{scheme}://{server.addresses['http']}{path}"]
    return int(subprocess.run(command, capture_output=True, timeout=60).stdout.split(b"\n")[-1])


def grpc_code(server, ca, identity=None, token=None):
    files = [ca, *([identity.key, identity.cert] if identity else [])]
    credentials = grpc.ssl_channel_credentials(*(path.read_bytes() for path in files))
    with open_channel(server.addresses["grpc"], credentials) as channel:
        return Grpc(channel, token or server.token).code("GetStatus")


def test_tls_covers_both_ports(serve, penstock, ours, theirs):
    server = serve(*flags_for(ours))
    assert curl(server, "/api/status", ours.ca) == 200
    assert grpc_code(server, ours.ca) == "OK"
    penstock("service", "status", "--tls-ca", ours.ca)

    assert curl(server, "/api/status", ours.ca, scheme="http") in (0, 400)
    assert server.grpc.code("GetStatus") == "UNAVAILABLE"
    penstock("service", "status", "--tls-ca", theirs.ca, exit=1)
    assert server.log()


def test_a_client_ca_makes_certificates_required(serve, penstock, ours, theirs):
    server = serve(*flags_for(ours), "--tls-client-ca", ours.ca)
    assert curl(server, "/api/status", ours.ca, ours) == 200
    assert grpc_code(server, ours.ca, ours) == "OK"
    penstock("service", "status", "--tls-ca", ours.ca, *flags_for(ours))

    for identity in (None, theirs):
        assert curl(server, "/api/status", ours.ca, identity) in (0, 401, 403)
        assert grpc_code(server, ours.ca, identity) == "UNAVAILABLE"
    assert grpc_code(server, ours.ca, ours, token="wrong") == "UNAUTHENTICATED"
    for path in ("/healthz", "/readyz", "/metrics"):
        assert curl(server, path, ours.ca) == 200


@pytest.mark.parametrize("flags", [("--listen", "--grpc"), ("--grpc", "--listen")], ids="".join)
def test_plain_text_is_only_for_loopback(penstock, flags):
    stderr = penstock("serve", flags[0], "0.0.0.0:0", flags[1], "127.0.0.1:0", exit=2).stderr
    assert "--tls-cert" in stderr
    assert "--allow-plaintext" in stderr


def test_unusable_tls_settings_stop_the_start(penstock, ours, theirs):
    for flags in (
        ("--tls-cert", ours.cert),
        ("--tls-client-ca", ours.ca),
        ("--tls-cert", ours.cert, "--tls-key", theirs.key),
        ("--tls-cert", "absent.crt", "--tls-key", ours.key),
    ):
        outcome = penstock("serve", *FREE_PORTS, *flags, exit=None)
        assert outcome.exit in (1, 2), flags
        assert "listening" not in outcome.stderr
