"""HTTP and gRPC clients of one process, which `serve` and the cluster's services share."""

import http.client
import json
from dataclasses import dataclass
from urllib.parse import urlencode

import grpc
from prometheus_client.parser import text_string_to_metric_families

from servers import PATIENCE_SECONDS

from .stubs import METHODS, services


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def lines(self):
        return [json.loads(line) for line in self.text.splitlines()]


@dataclass
class Http:
    address: str
    token: str | None

    def send(self, verb, path, body=None, headers=None, **query):
        """A dictionary is sent as JSON."""
        own = {"Authorization": f"Bearer {self.token}"} if self.token is not None else {}
        if isinstance(body, dict):
            body = json.dumps(body)
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE_SECONDS)
        try:
            target = f"{path}?{urlencode(query)}" if query else path
            data = body.encode() if isinstance(body, str) else body
            connection.request(verb, target, data, own | (headers or {}))
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())
        finally:
            connection.close()

    def call(self, verb, path, body=None, status=200, **options):
        """Checks the status and gives the JSON."""
        reply = self.send(verb, path, body, **options)
        assert reply.status == status, reply.text
        return reply.json

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def delete(self, path, **options):
        return self.call("DELETE", path, **options)

    def start(self, payload=None, connection="test", **options):
        """Queues a run, and gives its id."""
        reply = self.send("POST", f"/api/projects/start/{connection}", payload, **options)
        assert reply.status == (200 if "ended" in reply.json else 202), reply.text
        return reply.json["id"]

    def run(self, payload=None, connection="test", **options):
        """Gives the run once it has ended."""
        return self.post(f"/api/projects/start/{connection}", payload, wait="true", **options)

    def watch(self, run):
        """Gives the run once it has ended or is paused."""
        reply = self.send("GET", f"/api/runs/{run}/watch")
        assert reply.status == 200, reply.text
        return reply.lines[-1]

    def state(self, run):
        return self.get(f"/api/runs/{run}")["state"]

    def metrics(self):
        return list(text_string_to_metric_families(self.send("GET", "/metrics").text))

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        samples = [sample for family in self.metrics() for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


@dataclass
class Grpc:
    channel: grpc.Channel
    token: str | None

    def __call__(self, name, /, **fields):
        """Calls a method. A stream is read to its end."""
        method = METHODS[name]
        stub = getattr(services, f"{method.service}Stub")(self.channel)
        metadata = [("authorization", f"Bearer {self.token}")] if self.token is not None else []
        request = method.request(**fields)
        reply = getattr(stub, name)(request, metadata=metadata, timeout=PATIENCE_SECONDS)
        return list(reply) if method.streams else reply

    def code(self, name, /, **fields):
        """The name of the status with which a call ends."""
        try:
            self(name, **fields)
        except grpc.RpcError as error:
            return error.code().name
        return "OK"


def open_channel(address, credentials=None):
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    if credentials:
        return grpc.secure_channel(address, credentials, options)
    return grpc.insecure_channel(address, options)
