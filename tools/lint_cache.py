"""lint_cache.py BUILD CACHE FILE...: runs clang-tidy on the files that have not passed as they are.

A pass is remembered under a hash of everything that could change it, with paths relative to the
working folder, so it also holds in another checkout. Headers are checked through their includers.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-19"
ROOT = Path.cwd()

# Only flags that change the code's meaning are kept: clang rejects some of g++'s others.
FLAGS_WITH_ARGUMENT = ("-isystem", "-iquote", "-include")
FLAG_PREFIXES = ("-D", "-U", "-I", "-std=", "-m", "-pthread", "-fno-exceptions", "-fno-rtti")


@dataclass(frozen=True)
class Unit:
    """A source file and how it is compiled."""

    source: Path
    folder: str
    flags: list[str]


@dataclass(frozen=True)
class Verdict:
    passed: bool
    cached: bool = False


def meaningful_flags(command: str) -> list[str]:
    flags = []
    words = iter(shlex.split(command))
    for word in words:
        if word in FLAGS_WITH_ARGUMENT:
            flags += [word, next(words)]
        elif word.startswith(FLAG_PREFIXES):
            flags.append(word)
    return flags


def load_units(build: Path, sources: list[Path]) -> list[Unit]:
    entries = json.loads((build / "compile_commands.json").read_text())
    by_file = {Path(entry["directory"], entry["file"]): entry for entry in entries}

    def unit_of(source: Path) -> Unit:
        # A file that this build leaves out, such as a fuzzer, borrows a neighbour's flags.
        entry = by_file.get(source) or next(
            entry
            for folder in source.parents
            for file, entry in sorted(by_file.items())
            if file.is_relative_to(folder)
        )
        return Unit(source, entry["directory"], meaningful_flags(entry["command"]))

    return [unit_of(source) for source in sources]


def files_read_by(unit: Unit) -> list[Path] | None:
    """Returns the source and all its headers, or None if it cannot be preprocessed."""
    command = ["g++", *unit.flags, "-M", "-MT", "unit", str(unit.source)]
    result = subprocess.run(command, cwd=unit.folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return None
    names = re.findall(r"(?:\\ |\S)+", result.stdout.replace("\\\n", " "))[1:]
    return [Path(unit.folder, name.replace("\\ ", " ")) for name in names]


@functools.cache
def digest_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@functools.cache
def tool_version() -> str:
    # The other lines name the host's processor.
    lines = subprocess.check_output([TIDY, "--version"], text=True).splitlines()
    return next(line for line in lines if "version" in line)


def cache_key(unit: Unit) -> str | None:
    files = files_read_by(unit)
    if files is None:
        return None
    folders = [folder for folder in unit.source.parents if folder.is_relative_to(ROOT)]
    files += [config for folder in folders if (config := folder / ".clang-tidy").exists()]
    parts = [tool_version(), digest_of(Path(__file__)), *unit.flags]
    parts += [f"{file} {digest_of(file)}" for file in files]
    portable = re.sub(re.escape(str(ROOT)) + r"(?![\w.-])", ".", "\n".join(parts))
    return hashlib.sha256(portable.encode()).hexdigest()


def tidy(unit: Unit, build: Path, cache: Path) -> Verdict:
    key = cache_key(unit)
    if key and (cache / key).exists():
        return Verdict(passed=True, cached=True)
    command = [
        TIDY,
        "--quiet",
        f"--header-filter=^{re.escape(str(ROOT))}/",
        f"--exclude-header-filter=^{re.escape(str(build))}/",
        str(unit.source),
        "--",
        *unit.flags,
    ]
    result = subprocess.run(command, cwd=unit.folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return Verdict(passed=False)
    if key:
        (cache / key).touch()
    return Verdict(passed=True)


def main(build: Path, cache: Path, *files: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    units = load_units(build, [file for file in files if file.suffix == ".cc"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda unit: tidy(unit, build, cache), units))
    failed = sum(not verdict.passed for verdict in verdicts)
    cached = sum(verdict.cached for verdict in verdicts)
    print(f"{len(units)} files, {cached} passed earlier, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*(ROOT / argument for argument in sys.argv[1:])))
