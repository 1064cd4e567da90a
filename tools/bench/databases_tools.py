"""The command with which each tool does a database workload."""

import contextlib
import json
import os
import socket
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from databases_workloads import WORKLOADS
from measure import PENSTOCK

Command = list[str | Path]

PSQL = ["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
PEERS = ("Sling", "dlt")
# The text columns are left out: given every column, this Sling mixes up their order.
SLING_TYPES = {"number": "bigint", "born": "date", "score": "integer", "balance": "decimal"}


def sling_program() -> Path:
    return next(Path(sysconfig.get_path("purelib")).glob("sling_linux_*/bin/sling-linux-*"))


def sling_command(name: str, folder: Path, url: str) -> Command:
    options: dict[str, object] = {"use_bulk": True, "add_new_columns": False}
    command: Command = [sling_program(), "run", "--tgt-conn", url]
    if name == "copy":
        command += ["--src-conn", url, "--src-stream", "public.originals"]
    else:
        types = json.dumps(SLING_TYPES)
        command += ["--src-stream", f"file://{folder}/mapped.csv", "--columns", types]
    if name == "upsert":
        command += ["--mode", "incremental", "--primary-key", "email"]
    else:
        command += ["--mode", "truncate"]  # Unlike full-refresh, it keeps the table.
    if name == "accounts":
        options["post_sql"] = WORKLOADS[name].from_staged
    table = "public.staged" if name == "accounts" else "public.contacts"
    return [*command, "--tgt-object", table, "--tgt-options", json.dumps(options)]


def commands(name: str, folder: Path, url: str) -> dict[str, Command]:
    """Also writes the files that the commands need."""
    (folder / "connection.yaml").write_text(WORKLOADS[name].connection)
    (folder / "floor.sql").write_text(WORKLOADS[name].floor)
    tools: dict[str, Command] = {
        "Penstock": [PENSTOCK, "run", "connection.yaml", "--state", "state"],
        "psql": [*PSQL, "--file=floor.sql", url],
    }
    if name == "copy":
        # The floor reads a file, so this shows what reading the table adds to it.
        pipe = '"$@" -c "copy originals to stdout" | "$@" -c "copy contacts from stdin"'
        tools["psql, piped"] = ["sh", "-c", pipe, "sh", *PSQL, f"--dbname={url}"]
    return tools | {
        "Sling": sling_command(name, folder, url),
        "dlt": [sys.executable, Path(__file__).with_name("databases_dlt.py"), name],
    }


@contextlib.contextmanager
def environment(folder: Path, url: str) -> Iterator[None]:
    """Sets the variables that the tools read, and keeps the peers from calling home."""
    # Sling's update check has no switch. A proxy on a port where nothing listens ends it at once.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        os.environ |= {
            "BENCH_URL": url,
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "NO_PROXY": "127.0.0.1",
            "SLING_DISABLE_TELEMETRY": "true",
            "SLING_HOME_DIR": str(folder / "sling"),
            "SLING_DIRECT_INSERT": "true",  # Appends without a staging table.
            "SLING_LOADED_AT_COLUMN": "false",
            "SLING_PROCESS_BW": "false",  # Does not count bytes.
            "SLING_SHOW_PROGRESS": "false",
            "RUNTIME__DLTHUB_TELEMETRY": "false",
            "DLT_DATA_DIR": str(folder / "dlt"),
            "DATA_WRITER__DISABLE_COMPRESSION": "true",
        }
        yield
