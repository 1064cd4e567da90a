"""Private PostgreSQL and MariaDB servers for tests and benchmarks, from Debian's packages.

Each has a temporary folder and a free loopback port, and is stopped when its `with` block ends.
This needs only the standard library.
"""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

HOST = "127.0.0.1"
USER = "penstock"
PASSWORD = "Tr0ub4dor-horse"
DATABASE = "penstock"
PATIENCE_SECONDS = 120  # Only ends a hang.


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
    initdb, program = _find("initdb", folders), _find("postgres", folders)
    with _private_folder("postgres") as folder:
        data, port = folder / "data", _free_port()
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        _run([initdb, "-D", data, "-U", USER, "--pwfile=password", *options], folder)
        _run([program, "--single", "-D", data, "postgres"], folder, f"create database {DATABASE}\n")

        own = [f"listen_addresses={HOST}", f"port={port}", "unix_socket_directories="]
        own += ["timezone=UTC"] if durable else ["timezone=UTC", "fsync=off"]
        command = [program, "-D", str(data), *(f"--{setting}" for setting in (*own, *settings))]
        ready = "ready to accept connections"
        with _serving(command, folder, ready, stop=signal.SIGQUIT) as pid:
            yield Server("postgresql", port, pid, folder)


@contextlib.contextmanager
def mariadb(*settings: str, durable: bool = False) -> Iterator[Server]:
    """MariaDB, with settings such as `sql_mode=`. Only a `durable` one syncs to disk."""
    install, program = _find("mariadb-install-db"), _find("mariadbd", [Path("/usr/sbin")])
    with _private_folder("mariadb") as folder:
        port = _free_port()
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
        with _serving(command, folder, "ready for connections", stop=signal.SIGKILL) as pid:
            yield Server("mysql", port, pid, folder)


def _find(name: str, folders: Sequence[Path] = ()) -> str:
    path = os.pathsep.join([*map(str, folders), *os.get_exec_path()])
    if program := shutil.which(name, path=path):
        return program
    raise RuntimeError(f"{name} is not installed; see tools/setup/test.packages")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def _process_options(folder: Path) -> dict[str, Any]:
    """Both servers refuse to run as root, so root lends them the account `nobody`."""
    options = {"cwd": folder, "env": {"PATH": os.environ["PATH"]}, "stderr": subprocess.STDOUT}
    if os.geteuid() != 0:
        return options
    nobody = pwd.getpwnam("nobody")
    return options | {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextlib.contextmanager
def _private_folder(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"penstock-{name}-") as folder:
        options = _process_options(Path(folder))
        os.chown(folder, options.get("user", -1), options.get("group", -1))
        yield Path(folder)


def _run(command: Sequence[str | Path], folder: Path, stdin: str = "") -> None:
    options = _process_options(folder)
    done = subprocess.run(command, input=stdin, text=True, stdout=subprocess.PIPE, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}")


@contextlib.contextmanager
def _serving(
    command: Sequence[str | Path], folder: Path, ready: str, stop: signal.Signals
) -> Iterator[int]:
    """Runs a server until its log says `ready`, and gives its process id."""
    log = folder / "server.log"
    # With this, the server also stops if its starter is killed.
    tied = [_find("setpriv"), "--pdeathsig", stop.name, *command]
    with log.open("wb") as output:
        process = subprocess.Popen(tied, stdout=output, **_process_options(folder))
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while ready not in (said := log.read_text(errors="replace")):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{said}")
            time.sleep(0.02)
        yield process.pid
    finally:
        process.send_signal(stop)
        process.wait()
