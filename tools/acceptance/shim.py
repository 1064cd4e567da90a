#!/usr/bin/env python3
"""Stands in for `penstock`, and turns commands that read a connection file into a server's.

The server is PENSTOCK_SERVER, its file root is TMPDIR, and the real program is SHIMMED_PENSTOCK.
"""

import os
import subprocess
import sys
from pathlib import Path

import yaml

PENSTOCK = os.environ["SHIMMED_PENSTOCK"]


def apply(file: str) -> None:
    """Exits as `apply` does if the file is refused."""
    folder = Path(file).resolve().parent.relative_to(Path(os.environ["TMPDIR"]).resolve())
    command = [PENSTOCK, "apply", file, "--update-systems", "--folder", str(folder)]
    if status := subprocess.call(command, stdout=sys.stderr):
        sys.exit(status)


def connection_name(file: str) -> str:
    documents = yaml.safe_load_all(Path(file).read_bytes())
    return next(str(each["name"]) for each in documents if each.get("kind") != "System")


def translate(words: list[str]) -> list[str]:
    match words:
        case ["run", file, *options]:
            apply(file)
            return ["start", connection_name(file), "--wait", *options]
        case ["check", file]:
            apply(file)
            sys.exit(0)
        case ["rerun", *_] if "--connection" in words:
            at = words.index("--connection")
            apply(words[at + 1])
            return [*words[:at], "--latest", *words[at + 2 :]]
    return words


os.execv(PENSTOCK, [PENSTOCK, *translate(sys.argv[1:])])
