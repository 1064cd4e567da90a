"""PostgreSQL and MariaDB, from Debian's packages."""

import contextlib
import os
import pwd
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .process import HOST, PASSWORD, USER, Process, find, free_port, private_folder, run

DATABASE = "penstock"


@dataclass(frozen=True)
class Server:
    """A running server. Its user may do anything; `dataclasses.replace` gives another login."""

    scheme: str
    port: int
    pid: int
    folder: Path
    host: str = HOST
    user: str = USER
    password: str = PASSWORD
    database: str = DATABASE

    @property
    def url(self) -> str:
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}"
        return f"{self.scheme}://{login}@{self.host}:{self.port}/{self.database}"

    @property
    def odbc(self) -> str:
        """The ODBC connection string of a PostgreSQL server."""
        return (
            f"Driver={{PostgreSQL Unicode}};Server={self.host};Port={self.port};"
            f"Database={self.database};Uid={self.user};Pwd={self.password};BoolsAsChar=0;CommLog=0"
        )


@contextlib.contextmanager
def postgres(*settings: str, durable: bool = False) -> Iterator[Server]:
    """PostgreSQL, with settings such as `work_mem=64MB`. Only a `durable` one syncs to disk."""
    versions = Path("/usr/lib/postgresql").glob("*/bin")
    folders = sorted(versions, key=lambda path: float(path.parent.name), reverse=True)
    initdb, program = find("initdb", folders), find("postgres", folders)
    with _lent_folder("postgres") as folder:
        data, port = folder / "data", free_port()
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        _run([initdb, "-D", data, "-U", USER, "--pwfile=password", *options], folder)
        _run([program, "--single", "-D", data, "postgres"], folder, f"create database {DATABASE}\n")

        own = [f"listen_addresses={HOST}", f"port={port}", "unix_socket_directories="]
        own += ["timezone=UTC"] if durable else ["timezone=UTC", "fsync=off"]
        command = [program, "-D", str(data), *(f"--{setting}" for setting in (*own, *settings))]
        ready = "ready to accept connections"
        with _serving(command, folder, ready, stop=signal.SIGQUIT) as process:
            yield Server("postgresql", port, process.pid, folder)


@contextlib.contextmanager
def mariadb(*settings: str, durable: bool = False) -> Iterator[Server]:
    """MariaDB, with settings such as `sql_mode=`. Only a `durable` one syncs to disk."""
    install, program = find("mariadb-install-db"), find("mariadbd", [Path("/usr/sbin")])
    with _lent_folder("mariadb") as folder:
        port = free_port()
        shared = ["--no-defaults", f"--datadir={folder}/data", "--skip-name-resolve"]
        shared += [f"--tmpdir={folder}", "--character-set-server=utf8mb4"]
        shared += [] if durable else ["--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"]
        _run([install, *shared, "--skip-test-db", "--force"], folder)
        (folder / "init.sql").write_text(
            f"create database {DATABASE};\n"
            f"create user '{USER}'@'{HOST}' identified by '{PASSWORD}';\n"
            f"grant all on *.* to '{USER}'@'{HOST}' with grant option;\n"
        )
        (folder / "init.sql").chmod(0o644)

        own = [f"bind-address={HOST}", f"port={port}", f"socket={folder}/socket"]
        own += [f"init-file={folder}/init.sql", "default-time-zone=+00:00"]
        command = [program, *shared, *(f"--{setting}" for setting in (*own, *settings))]
        with _serving(command, folder, "ready for connections", stop=signal.SIGKILL) as process:
            yield Server("mysql", port, process.pid, folder)


def _account() -> dict[str, Any]:
    """Both servers refuse to run as root, so root lends them the account `nobody`."""
    options: dict[str, Any] = {"env": {"PATH": os.environ["PATH"]}}
    if os.geteuid() != 0:
        return options
    nobody = pwd.getpwnam("nobody")
    return options | {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextlib.contextmanager
def _lent_folder(name: str) -> Iterator[Path]:
    with private_folder(name) as folder:
        account = _account()
        os.chown(folder, account.get("user", -1), account.get("group", -1))
        yield folder


def _run(command: Sequence[str | Path], folder: Path, stdin: str = "") -> None:
    run(command, folder, stdin, **_account())


def _serving(command: Sequence[str], folder: Path, ready: str, stop: signal.Signals) -> Process:
    return Process(command, folder / "server.log", ready, stop, **_account())
