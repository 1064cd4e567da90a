"""Measures whole processes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
PENSTOCK = Path(os.environ.get("PENSTOCK", BUILD / "bin/penstock")).resolve()


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def measure(command: Sequence[str | Path], folder: Path) -> Cost:
    """Runs the command in the folder, and exits with its messages if it fails."""
    # A child's peak memory starts at its parent's, so the parent has to be tiny: GNU time.
    report = folder / "usage"
    wrapped = ["/usr/bin/time", "--format=%U %S %M", f"--output={report}", *map(str, command)]
    start = time.perf_counter()
    result = subprocess.run(wrapped, cwd=folder, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))}: exit code {result.returncode}\n{result.stderr}")
    user, system, peak_kib = map(float, report.read_text().split())
    return Cost(seconds, user + system, peak_kib / 1024)


def summarize(costs: Sequence[Cost]) -> Cost:
    """Returns the median times and the highest peak."""
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.cpu_seconds for cost in costs),
        max(cost.peak_mib for cost in costs),
    )


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """Lies under build/, because /tmp may be held in memory and the files reach gigabytes."""
    BUILD.mkdir(exist_ok=True)
    return tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD)


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{len(os.sched_getaffinity(0))} cores of {next(models, os.uname().machine)}"
