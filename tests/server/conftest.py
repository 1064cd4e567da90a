"""Fixtures: `serve` starts a server with some flags, and `server` is one with none."""

import signal

import pytest

from .process import Server


@pytest.fixture
def serve(penstock, tmp_path_factory):
    servers = []

    def start(*args, env=None):
        log_file = tmp_path_factory.mktemp("log") / "serve.log"
        servers.append(Server(penstock, log_file, args, env or {}))
        return servers[-1]

    yield start
    for server in servers:
        server.close()
        print(server.log_file.read_text()[-5000:])
        assert server.process.poll() in (None, 0, -signal.SIGKILL), "the server crashed"


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def http(server):
    return server.http
