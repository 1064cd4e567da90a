"""HTTP itself: malformed requests, and the limits on size and rate."""

import contextlib
import re
import socket

import pytest

from servers import PATIENCE_SECONDS, wait_until

from .samples import connection

MIB = 1 << 20


def connect(server):
    host, port = server.addresses["http"].split(":")
    return socket.create_connection((host, int(port)), PATIENCE_SECONDS)


def statuses(server, request):
    """Sends bytes as they are, and gives the status of each reply."""
    replies = b""
    with connect(server) as stream, contextlib.suppress(ConnectionError):
        stream.sendall(request.replace(b"TOKEN", b"Authorization: Bearer " + server.token.encode()))
        stream.shutdown(socket.SHUT_WR)
        while data := stream.recv(65536):
            replies += data
    return [int(status) for status in re.findall(rb"HTTP/1\.[01] (\d+)", replies)]


def test_malformed_json_is_refused(http):
    for body in (
        *("{", "[]", "null", "7", '{"connection": 7}', '{"connection": {}} x', '{"x": 1}'),
        '{"expected_revision": "one"}',
        '{"expected_revision": 1e99}',
        '{"connection": {"on_error": "SOMETIMES"}}',
        b'{"folder": "\xff"}',
        '{"connection": ' + "[" * 100_000,
        '{"connection": {"tests": [{"row": {"n": ' + '{"a": ' * 5000 + "1" + "}" * 5002 + "]}}",
    ):
        refusal = http.post("/api/connections", body, status=400)
        assert refusal["code"] == "INVALID_ARGUMENT"
        assert refusal["error"]


@pytest.mark.parametrize("value", [7, True, [], {}], ids=str)
def test_a_constant_is_a_text_or_null(http, value):
    sections = [{"name": "s", "fields": [{"to": "n", "value": value}]}]
    http.post("/api/connections", {"connection": connection(sections=sections)}, status=400)


def test_bad_paths_and_parameters_are_refused(server, http):
    assert http.get("/api/absent", status=404)["code"] == "NOT_FOUND"
    assert http.call("PATCH", "/api/runs", status=405)["error"]
    assert "page_sise" in http.get("/api/runs", page_sise=1, status=400)["error"]
    for query in ("page_size=many", "page_size=-1", "page_size=99999999999", "connection=%ff"):
        http.get(f"/api/runs?{query}", status=400)
    for name in ("%ff", "%00", "%", "..%2f..", "a%0d%0ab", "x" * 4000):
        assert http.send("GET", f"/api/connections/{name}").json["error"]
    assert http.send("GET", "/api/runs?page_token=%ff%00nonsense").status in (200, 400)
    assert server.log()


def test_malformed_http_harms_nothing(server, http):
    server.apply()
    start = b"POST /api/projects/start/test HTTP/1.1\r\nHost: x\r\nTOKEN\r\n"
    for request in (
        b"",
        b"\x00\xff" * 500,
        b"GET\r\n\r\n",
        b"GET /api/runs HTTP/9.9\r\n\r\n",
        b"GET /api/runs HTTP/1.1\r\nno colon\r\n\r\n",
        b"GET /api/runs HTTP/1.1\r\nX: " + b"x" * 100_000 + b"\r\n\r\n",
        start + b"Content-Length: -1\r\n\r\n",
        start + b"Content-Length: 100\r\n\r\nn\n1\n",
        start + b"Content-Length: 4\r\nContent-Length: 5\r\n\r\nn\n1\n\n",
        start + b"Transfer-Encoding: chunked\r\n\r\n4\r\nn\n1\n\r\nzz\r\n",
    ):
        assert statuses(server, request) in ([], [400], [413], [431]), request[:80]
    assert http.get("/api/runs")["runs"] == []


def test_one_connection_serves_several_requests(server, http, penstock):
    server.apply()
    chunked = b"POST /api/projects/start/test HTTP/1.1\r\nHost: x\r\nTOKEN\r\n"
    chunked += b"Transfer-Encoding: chunked\r\n\r\n2\r\nn\n\r\n2\r\n1\n\r\n0\r\n\r\n"
    health = b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"
    assert statuses(server, health + chunked + health) == [200, 202, 200]
    http.watch("last")
    assert penstock.read() == "n\n1\n"


def test_silent_clients_do_not_block_others(server, http):
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(connect(server)).sendall(b"GET /healthz HT")
        http.get("/api/status")
        server.stop()


def test_a_large_request_is_refused(serve, penstock):
    server = serve("--max-request-mib", 1)
    server.apply()
    fits, large = (b"n\n" + b"1234567\n" * (size // 8) for size in (MIB - 1024, 3 * MIB))
    assert server.http.run(fits)["state"] == "FINISHED"
    for body in (large, iter([large])):
        refusal = server.http.post("/api/projects/start/test", body, status=413)
        assert refusal["code"] == "RESOURCE_EXHAUSTED"
        assert "--max-request-mib" in refusal["error"]
    assert server.grpc.code("StartRun", connection="test", payload=large) == "RESOURCE_EXHAUSTED"
    assert len(penstock.runs()) == 1


def test_each_token_has_its_own_rate(serve):
    server = serve("--rate-limit", 3)
    busy, grpc = server.clients(server.new_token("VIEWER")["secret"])

    def refusal():
        reply = busy.send("GET", "/api/status")
        return reply.status == 429 and reply.json

    assert wait_until(refusal)["code"] == "RESOURCE_EXHAUSTED"
    wait_until(lambda: grpc.code("GetStatus") == "RESOURCE_EXHAUSTED")
    server.http.get("/api/status")
    assert busy.send("GET", "/healthz").status == 200
    wait_until(lambda: busy.send("GET", "/api/status").status == 200)
