"""Redis, from Debian's package."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from .certificates import make_certificates
from .process import HOST, Process, find, free_port, private_folder

_DURABLE = ("appendonly yes", "appendfsync always", 'save ""')


class Redis(Process):
    def __init__(self, folder: Path, settings: Sequence[str], tls: bool) -> None:
        self.port = free_port()
        self.certificates = make_certificates(folder) if tls else None
        self.url = f"redis://{HOST}:{self.port}"
        own = [f"bind {HOST}", f"port {0 if tls else self.port}", *_DURABLE]
        if made := self.certificates:
            self.url = f"rediss://{HOST}:{self.port}?ca={made.ca}&cert={made.cert}&key={made.key}"
            own += [f"tls-port {self.port}", "tls-ca-cert-file ca.pem"]
            own += ["tls-cert-file cert.pem", "tls-key-file key.pem"]
        (folder / "redis.conf").write_text("\n".join([*own, *settings, ""]))

        # The package redis-server adds only a system service, and this link into redis-tools.
        program = folder / "redis-server"
        program.symlink_to(find("redis-check-rdb"))
        ready = "Ready to accept connections"
        super().__init__([program, "redis.conf"], folder / "server.log", ready)


@contextlib.contextmanager
def redis(*settings: str, tls: bool = False) -> Iterator[Redis]:
    """Redis, which syncs every write unless a setting such as `appendonly no` says otherwise.

    With `tls` it speaks nothing else, and asks for the client certificate that its `url` names.
    """
    with private_folder("redis") as folder, Redis(folder, settings, tls) as server:
        yield server
