"""Shared fixtures: `penstock`, the program under test in a folder of its own, and PostgreSQL.

PENSTOCK names the program; the default is build/bin/penstock.
"""

import contextlib
import json
import os
import re
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import servers
from databases import clients

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("PENSTOCK", ROOT / "build/bin/penstock")).resolve()
PATIENCE_SECONDS = 120  # Only ends a hang; no test depends on how long anything takes.
# Statements that take long while the secret `pace` is `slow`. A secret's value is not part of the
# connection, so a run that resumes need not be slow. One line, to fit at any indentation.
DAWDLE = (
    "var digest = (key) -> byte2hex(encodeMacSha256(key, '')); "
    "var slow = digest(secret('pace')) == digest('slow'); "
    "var sum = 0; "
    "for (var i = 0; slow && i < 200000; i++) sum = (sum + i) % 7;"
)
DEFAULT_SETTINGS = {
    "name": "test",
    "source": "{file: {path: in.csv}}",
    "target": "{file: {path: out.csv}}",
}


def counters_of(run):
    """Each section's counters that are not zero, after checking that they balance."""
    sections = {}
    for section in run["sections"]:
        counts = {name: int(count) for name, count in section["counters"].items()}
        processed = counts.pop("processed")
        assert processed == sum(counts.values()), f"the counters do not balance: {section}"
        sections[section["name"]] = {name: count for name, count in counts.items() if count}
    return sections


@dataclass
class Outcome:
    exit: int
    stdout: bytes
    stderr: str
    run: dict = field(default_factory=dict)  # What `run --json` printed.

    @property
    def sections(self):
        return counters_of(self.run)

    @property
    def counters(self):
        """Those of the only section."""
        (counters,) = self.sections.values()
        return counters


class Penstock:
    def __init__(self, folder):
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("PENSTOCK_")}
        self.started = []

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name="out.csv"):
        """A file's text, with its line ends as they are."""
        return (self.folder / name).read_bytes().decode()

    def files(self):
        """The names of all files, hidden ones too, outside the state folder."""
        paths = [path for path in self.folder.rglob("*") if not path.is_dir()]
        names = {str(path.relative_to(self.folder)) for path in paths}
        return {name for name in names if not name.startswith(".penstock/")}

    def connect(self, settings="", input=None):
        """Writes connection.yaml, and in.csv if there is an input.

        Missing default settings go last, so that `settings` keeps its line numbers.
        """
        for key, value in DEFAULT_SETTINGS.items():
            if not re.search(f"^{key}:", settings, re.MULTILINE):
                settings += f"\n{key}: {value}\n"
        self.write("connection.yaml", settings)
        if input is not None:
            self.write("in.csv", input)

    def start(self, *args, env=None, **options):
        """Starts a command, which is killed if the test leaves it running."""
        process = subprocess.Popen(
            [PROGRAM, *map(str, args)],
            cwd=self.folder,
            env=self.env | (env or {}),
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | options,
        )
        self.started.append(process)
        return process

    def __call__(self, *args, exit=0, stdin=b"", **options):
        """Runs a command to its end and checks its exit code, unless that is None."""
        process = self.start(*args, **options)
        stdout, stderr = process.communicate(stdin, timeout=PATIENCE_SECONDS)
        outcome = Outcome(process.returncode, stdout, stderr.decode())
        assert exit in (None, outcome.exit), f"exit code {outcome.exit}:\n{outcome.stderr}"
        return outcome

    def run(self, *args, file="connection.yaml", **options):
        """Runs a connection and checks that its counters balance."""
        outcome = self("run", file, "--json", *args, **options)
        if outcome.stdout:
            outcome.run = json.loads(outcome.stdout)
            counters_of(outcome.run)
        return outcome

    def json_lines(self, *args, **options):
        return [json.loads(line) for line in self(*args, **options).stdout.splitlines()]

    def failures(self, *args):
        return self.json_lines("failures", "list", "--json", *args)

    def runs(self, *args):
        return self.json_lines("runs", "--json", *args)

    def log(self, *args):
        return self.json_lines("logs", "--json", *args)

    def script_log(self, *args):
        """The messages and events that scripts gave, as (row, level, text, parameters)."""
        entries = [entry for entry in self.log(*args) if int(entry["row"])]
        return [(int(e["row"]), e["level"], e["message"], e["parameters"]) for e in entries]

    @staticmethod
    def wait_until(condition, process):
        """Waits for something that a running process is to bring about."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert process.poll() is None, f"it ended first: {process.communicate()}"
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.005)


@pytest.fixture
def penstock(tmp_path):
    assert PROGRAM.is_file(), f"there is no {PROGRAM}; run tools/build, or set PENSTOCK"
    program = Penstock(tmp_path)
    yield program
    for process in program.started:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def postgres_admin():
    with servers.postgres() as server, contextlib.closing(clients.Admin(server)) as admin:
        yield admin
