"""What every server needs: its program, a port, a folder and a process."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

HOST = "127.0.0.1"
USER = "penstock"
PASSWORD = "Tr0ub4dor-horse"
PATIENCE_SECONDS = 120  # Only ends a hang.

T = TypeVar("T")

# Below the kernel's range for outgoing connections, which could take a stopped server's port.
_PORTS = range(15_000, 32_000)
_given_ports: set[int] = set()


def find(name: str, folders: Sequence[Path] = ()) -> str:
    path = os.pathsep.join([*map(str, folders), *os.get_exec_path()])
    if program := shutil.which(name, path=path):
        return program
    raise RuntimeError(f"{name} is not installed; see tools/setup/*.packages")


def free_port() -> int:
    while True:
        port = secrets.choice(_PORTS)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            if port not in _given_ports:
                _given_ports.add(port)
                return port


@contextlib.contextmanager
def private_folder(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"penstock-{name}-") as folder:
        yield Path(folder).resolve()


def run(command: Sequence[str | Path], folder: Path, stdin: str = "", **options: Any) -> None:
    """Runs a command to its end, and shows its output only if it fails."""
    options |= {"cwd": folder, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, input=stdin, text=True, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}")


def wait_until(condition: Callable[[], T | None], what: str = "the condition") -> T:
    """Gives the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


class Process:
    """A program that runs in its log's folder, and is up once the log says `ready`.

    It dies with the thread that started it, so a killed test leaves nothing behind.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        ready: str,
        stop: signal.Signals = signal.SIGKILL,
        **options: Any,
    ) -> None:
        self.command = command
        self.log = log
        self.frozen = False
        self._ready = ready
        self._stop = stop
        self._options = options
        self._process: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def pid(self) -> int:
        return self._started().pid

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def said(self) -> str:
        """The log since the last start."""
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def start(self, wait: bool = True) -> None:
        """Starts it, or starts it again with the data that it left."""
        if self.running:
            raise RuntimeError(f"{self.command[0]} is already running")
        tied = [find("setpriv"), "--pdeathsig", self._stop.name, *self.command]
        with self.log.open("ab") as output:
            self._log_start = output.tell()
            self._process = subprocess.Popen(
                tied,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,  # Ctrl-C reaches only the starter, which stops things in order.
                **self._options,
            )
        if wait:
            self.wait_until_up()

    def is_up(self) -> bool:
        return self.running and self._ready in self.said()

    def wait_until_up(self) -> None:
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: self.is_up() or not self.running)
        if not self.is_up():
            self.kill()
            raise RuntimeError(f"{self.command[0]} did not start:\n{self.said()[-10_000:]}")

    def kill(self) -> None:
        if self.running:
            self._started().send_signal(self._stop)
            self.thaw()
            self._started().wait()

    def restart(self) -> None:
        self.kill()
        self.start()

    def terminate(self) -> int:
        """Asks it to stop, and gives its exit code."""
        self._started().terminate()
        return self.wait()

    def wait(self) -> int:
        """Gives its exit code once it has ended."""
        return self._started().wait(PATIENCE_SECONDS)

    def freeze(self) -> None:
        self._started().send_signal(signal.SIGSTOP)
        self.frozen = True

    def thaw(self) -> None:
        self._started().send_signal(signal.SIGCONT)
        self.frozen = False

    def _started(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            raise RuntimeError(f"{self.command[0]} was never started")
        return self._process
