"""Clients that know nothing of Penstock but its protos."""

import base64
import json
import shutil
import subprocess

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from servers import PATIENCE_SECONDS, wait_until

from .samples import connection, numbers
from .stubs import METHODS, api, runs, services

GRPCURL_VERSION = "1.9.3"


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS * 5)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def test_a_generated_client_drives_a_run(server, penstock):
    options = {"metadata": [("authorization", f"Bearer {server.token}")]}
    catalog, client = services.CatalogStub(server.channel), services.RunsStub(server.channel)
    catalog.PutConnection(api.PutConnectionRequest(connection=connection()), **options)
    run = client.StartRun(api.StartRunRequest(connection="test", payload=b"n\n007\n"), **options)
    *_, ended = client.WatchRun(api.WatchRunRequest(run=run.id), **options)
    assert ended.state == runs.Run.FINISHED
    assert penstock.read() == "n\n007\n"
    with pytest.raises(grpc.RpcError) as refusal:
        client.GetRun(api.GetRunRequest(run="absent"), **options)
    assert refusal.value.code() == grpc.StatusCode.NOT_FOUND
    assert "absent" in refusal.value.details()


def test_malformed_grpc_is_refused(server):
    metadata = [("authorization", f"Bearer {server.token}")]
    for method, codes in [
        ("Runs/StartRun", ("INVALID_ARGUMENT", "INTERNAL")),
        ("Runs/Absent", ("UNIMPLEMENTED",)),
    ]:
        with pytest.raises(grpc.RpcError) as refusal:
            server.channel.unary_unary(f"/penstock.v1.{method}")(b"\xff\xff", metadata=metadata)
        assert refusal.value.code().name in codes


def test_reflection_shows_every_method(server):
    database = ProtoReflectionDescriptorDatabase(server.channel)
    pool = DescriptorPool(database)
    names = [name for name in database.get_services() if name.startswith("penstock.")]
    shown = [method.name for name in names for method in pool.FindServiceByName(name).methods]
    assert sorted(shown) == sorted(METHODS)


def test_the_health_service_follows_a_drain(server):
    def health():
        return HealthStub(server.channel).Check(HealthCheckRequest()).status

    assert health() == HealthCheckResponse.SERVING
    server.grpc("Drain")
    wait_until(lambda: health() == HealthCheckResponse.NOT_SERVING)


def test_curl_posts_a_file_and_follows_the_run(server, penstock):
    def curl(path, *options):
        shared = ("-sS", "--fail-with-body", "--noproxy", "*", "--oauth2-bearer", server.token)
        return output("curl", *shared, *options, f"http://{server.addresses['http']}{path}")

    server.apply()
    text = numbers(300_000)
    # Above 1 MiB curl waits for `100 Continue`; it is told not to give up on that.
    upload = ("--data-binary", f"@{penstock.write('big.csv', text)}", "--expect100-timeout", "999")
    run = json.loads(curl("/api/projects/start/test", *upload))["id"]
    assert json.loads(curl(f"/api/runs/{run}/watch").splitlines()[-1])["state"] == "FINISHED"
    assert penstock.read() == text


@pytest.fixture
def grpcurl(tmp_path_factory):
    if found := shutil.which("grpcurl"):
        return found
    assert shutil.which("micromamba"), "install grpcurl, or micromamba to fetch it"
    prefix = tmp_path_factory.mktemp("conda") / "grpcurl"
    channel = ("--override-channels", "--channel", "conda-forge")
    output("micromamba", "create", "-y", "-p", prefix, *channel, f"grpcurl={GRPCURL_VERSION}")
    return prefix / "bin/grpcurl"


@pytest.mark.long
def test_grpcurl_drives_a_run(grpcurl, server, penstock):
    def call(method, request):
        options = ("-H", f"authorization: Bearer {server.token}", "-d", json.dumps(request))
        return output(grpcurl, "-plaintext", *options, address, f"penstock.v1.{method}")

    address = server.addresses["grpc"]
    assert "penstock.v1.Runs" in output(grpcurl, "-plaintext", address, "list")
    assert "StartRun" in output(grpcurl, "-plaintext", address, "describe", "penstock.v1.Runs")
    call("Catalog/PutConnection", {"connection": connection()})
    payload = base64.b64encode(b"n\n007\n").decode()
    run = json.loads(call("Runs/StartRun", {"connection": "test", "payload": payload}))
    assert '"FINISHED"' in call("Runs/WatchRun", {"run": run["id"]})
    assert penstock.read() == "n\n007\n"
