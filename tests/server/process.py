"""A `penstock serve` process on free loopback ports."""

import json
import signal
import subprocess

from servers import PATIENCE_SECONDS

from .clients import Grpc, Http, open_channel

FREE_PORTS = ("--listen", "127.0.0.1:0", "--grpc", "127.0.0.1:0")


class Server:
    """Its file root is the test's folder. Later `penstock` commands are its admin's."""

    def __init__(self, penstock, log_file, args, env):
        self.penstock, self.log_file, self.args, self.env = penstock, log_file, args, env
        self.channel = None
        self.start()

    def start(self):
        with self.log_file.open("ab") as log:
            before = len(self.log())
            command = ("serve", *FREE_PORTS, *self.args)
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = self.penstock.start(*command, env=self.env, **streams)

        def listening():
            assert self.process.poll() is None, self.log_file.read_text()
            return [line for line in self.log()[before:] if line["message"] == "listening"]

        self.penstock.wait_until(listening, self.process)
        (self.addresses,) = listening()
        token_file = self.penstock.folder / ".penstock/admin-token"
        self.token = self.env.get("PENSTOCK_ADMIN_TOKEN") or token_file.read_text().strip()
        self.close()
        self.channel = open_channel(self.addresses["grpc"])
        self.http, self.grpc = self.clients(self.token)
        self.penstock.env["PENSTOCK_SERVER"] = self.addresses["grpc"]
        self.penstock.env["PENSTOCK_TOKEN"] = self.token

    def stop(self, how=signal.SIGTERM):
        """Later commands work on the state folder."""
        self.process.send_signal(how)
        code = self.process.wait(PATIENCE_SECONDS)
        assert code == (-how if how == signal.SIGKILL else 0), self.log_file.read_text()
        del self.penstock.env["PENSTOCK_SERVER"], self.penstock.env["PENSTOCK_TOKEN"]

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        self.start()

    def close(self):
        if self.channel:
            self.channel.close()

    def clients(self, token):
        return Http(self.addresses["http"], token), Grpc(self.channel, token)

    def log(self):
        """Fails on a line that is not JSON."""
        *whole, _ = self.log_file.read_text().split("\n")
        return [json.loads(line) for line in whole]

    def apply(self, settings="", input=None, **options):
        self.penstock.connect(settings, input)
        return self.penstock("apply", "connection.yaml", **options)

    def new_token(self, role, **more):
        owner = {"owner": f"The {role.lower()}", "email": f"{role.lower()}@example.com"}
        return self.http.post("/api/tokens", owner | {"role": role} | more)
