"""Replicas of Penstock's five services. They lie beside the program that PENSTOCK names."""

import base64
import contextlib
import json
import os
import re
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from .api import Api
from .process import HOST, Process, private_folder

SERVICES = ("scheduler", "extractor", "transformer", "loader", "notifier")
_BUILT = Path(__file__).resolve().parents[2] / "build/bin/penstock"
PENSTOCK = Path(os.environ.get("PENSTOCK", _BUILT)).resolve()


class Replica(Process):
    """One process of a service. Its addresses change each time it starts."""

    def __init__(
        self, service: str, flags: Sequence[object], log: Path, env: Mapping[str, str]
    ) -> None:
        command = [f"{PENSTOCK}-{service}", *map(str, flags)]
        super().__init__(command, log, '"listening"', env=env)
        self.service = service
        self._token = env["PENSTOCK_ADMIN_TOKEN"]

    @property
    def http(self) -> str:
        return self._address("http")

    @property
    def grpc(self) -> str:
        return self._address("grpc")

    @property
    def api(self) -> Api:
        return Api(self.http, self._token)

    def entries(self) -> list[dict[str, Any]]:
        """What it has logged since it last started."""
        whole_lines = self.said().split("\n")[:-1]
        return [json.loads(line) for line in whole_lines if line.startswith("{")]

    def metric(self, name: str, **labels: str) -> float:
        """The sum of that metric's series which have these labels."""
        series = re.findall(rf"^{name}(\{{.*\}})? (\S+)", self.api.text("/metrics"), re.MULTILINE)
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        return sum(float(value) for own, value in series if all(w in own for w in wanted))

    def _address(self, protocol: str) -> str:
        return next(str(e[protocol]) for e in self.entries() if e["message"] == "listening")


class Cluster:
    """Services with a prefix of their own, so that many clusters can share a broker and a Redis.

    `files` is their file root. `replicas` is a number for every service, or one for each by name
    (default 1). All get `flags`, and `env` on top of this process's variables.
    """

    def __init__(
        self,
        brokers: str,
        redis_url: str,
        files: Path,
        *flags: object,
        replicas: int | Mapping[str, int] = 1,
        env: Mapping[str, str] | None = None,
        prefix: str | None = None,
    ) -> None:
        self.brokers = brokers
        self.redis_url = redis_url
        self.files = files
        self.prefix = prefix or f"p{secrets.token_hex(4)}"
        self.token = secrets.token_hex(16)
        self.replicas: list[Replica] = []
        self._flags = flags
        self._counts = dict.fromkeys(SERVICES, replicas) if isinstance(replicas, int) else replicas
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PENSTOCK_")}
        self._env = {**inherited, "PENSTOCK_ADMIN_TOKEN": self.token, **(env or {})}

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            # Holds the logs, the blobs and the key.
            self.folder = stack.enter_context(private_folder("cluster"))
            stack.callback(self._kill_all)
            (self.folder / "secret.key").touch(0o600)
            (self.folder / "secret.key").write_bytes(base64.encodebytes(secrets.token_bytes(32)))
            for service in SERVICES:
                for _ in range(self._counts.get(service, 1)):
                    self.add(service, wait=False)
            for replica in self.replicas:
                replica.wait_until_up()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def add(self, service: str, *flags: object, wait: bool = True) -> Replica:
        """Starts another replica, perhaps with further flags."""
        own = ["--kafka", self.brokers, "--redis", self.redis_url, "--prefix", self.prefix]
        own += ["--listen", f"{HOST}:0", "--grpc", f"{HOST}:0", "--files", str(self.files)]
        own += ["--blobs", str(self.folder / "blobs"), "--state", str(self.folder / "state")]
        own += ["--secret-key-file", str(self.folder / "secret.key")]
        log = self.folder / f"{service}-{len(self.of(service)) + 1}.log"
        replica = Replica(service, [*own, *self._flags, *flags], log, self._env)
        self.replicas.append(replica)
        replica.start(wait)
        return replica

    def of(self, service: str) -> list[Replica]:
        """A service's replicas, including those that have ended."""
        return [replica for replica in self.replicas if replica.service == service]

    @property
    def scheduler(self) -> Replica:
        """One that can answer."""
        for replica in self.of("scheduler"):
            if replica.is_up() and not replica.frozen:
                return replica
        raise RuntimeError("no scheduler is up")

    @property
    def api(self) -> Api:
        return self.scheduler.api

    @property
    def client_env(self) -> dict[str, str]:
        """The variables that make `penstock` a client of this cluster."""
        return {"PENSTOCK_SERVER": self.scheduler.grpc, "PENSTOCK_TOKEN": self.token}

    def topic(self, name: str) -> str:
        return f"{self.prefix}.{name}"

    def log_tails(self, lines: int = 30) -> str:
        tails = []
        for replica in self.replicas:
            tail = replica.log.read_text(errors="replace").splitlines()[-lines:]
            tails += [f"== {replica.log.name}", *tail]
        return "\n".join(tails)

    def _kill_all(self) -> None:
        for replica in self.replicas:
            replica.kill()
