"""A client that grpcio-tools generates from the protos, and the routes that they declare."""

import importlib
import re
import sys
import tempfile
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from google.protobuf import message_factory
from grpc_tools import protoc

PROTOS = Path(__file__).resolve().parents[2] / "proto"


def _generate():
    with tempfile.TemporaryDirectory() as folder:
        includes = [f"-I{PROTOS}", f"-I{resources.files('grpc_tools') / '_proto'}"]
        outputs = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
        files = [f"penstock/v1/{name}.proto" for name in ("connection", "run", "api")]
        assert protoc.main(["protoc", *includes, *outputs, *files]) == 0
        sys.path.insert(0, folder)
        try:
            names = ("api_pb2", "api_pb2_grpc", "run_pb2")
            return [importlib.import_module(f"penstock.v1.{name}") for name in names]
        finally:
            sys.path.remove(folder)


api, services, runs = _generate()


@dataclass(frozen=True)
class Method:
    service: str
    name: str
    request: type
    streams: bool
    role: str
    for_starters: bool
    audited: bool
    addresses: list[str]  # Such as `GET /api/runs/{run}`.

    def requests(self, values):
        """Each of its verbs and paths, with the values in their places."""
        return [re.sub(r"\{(\w+)\}", lambda m: values[m[1]], a).split() for a in self.addresses]


def _describe(method):
    route = method.GetOptions().Extensions[api.route]
    return Method(
        method.containing_service.name,
        method.name,
        message_factory.GetMessageClass(method.input_type),
        method.server_streaming,
        api.Role.Name(route.role),
        route.for_starters,
        route.audited,
        [address for address in (route.http, route.raw_http) if address],
    )


METHODS = {
    method.name: _describe(method)
    for service in api.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
