#!/usr/bin/env python3
"""Times mapping scripts in Penstock and in warmed-up Commons JEXL, each on one core.

Exits with 1 if the two disagree on a value or Penstock misses its speed targets.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from script_workloads import WORKLOADS, cases

ROOT = Path(__file__).resolve().parents[2]
JEXL = ROOT / "tools/jexl/run"
MEAN_TARGET = 10
EACH_TARGET = 2


@dataclass(frozen=True)
class Timing:
    nanoseconds: float
    values: list[str | None]


def run(command: list[str | Path]) -> str:
    finished = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} exited with {finished.returncode}")
    return finished.stdout


def measure(command: list[str | Path], core: int) -> dict[str, Timing]:
    output = run(["taskset", "--cpu-list", str(core), *command])
    lines = [json.loads(line) for line in output.split("\n") if line]
    timings = {line["id"]: Timing(line["nanoseconds"], line["values"]) for line in lines}
    if missing := [workload.kind for workload in WORKLOADS if workload.kind not in timings]:
        sys.exit(f"{command[0]} gave no timing for {', '.join(missing)}")
    return timings


def disagreements(penstock: dict[str, Timing], jexl: dict[str, Timing]) -> list[str]:
    """Describes the first differing row of each kind."""
    found = []
    for kind, theirs in jexl.items():
        pairs = zip_longest(penstock[kind].values, theirs.values, fillvalue="(no value)")
        for row, (got, want) in enumerate(pairs):
            if got != want:
                found.append(f"{kind}, row {row}: Penstock gives {got!r}, JEXL {want!r}")
                break
    return found


def report(penstock: dict[str, Timing], jexl: dict[str, Timing]) -> list[str]:
    """Prints the table and returns the targets missed."""
    ratios = {kind: jexl[kind].nanoseconds / penstock[kind].nanoseconds for kind in jexl}
    mean = statistics.geometric_mean(ratios.values())
    print("| Script | Penstock (ns) | JEXL (ns) | Ratio |")
    print("| --- | ---: | ---: | ---: |")
    for kind, ratio in ratios.items():
        ours, theirs = penstock[kind].nanoseconds, jexl[kind].nanoseconds
        print(f"| {kind} | {ours:,.0f} | {theirs:,.0f} | {ratio:.1f} |")
    print(f"| geometric mean | | | {mean:.1f} |")

    missed = [
        f"{kind}: the ratio {ratio:.2f} is below {EACH_TARGET}"
        for kind, ratio in ratios.items()
        if ratio < EACH_TARGET
    ]
    if mean < MEAN_TARGET:
        missed.append(f"the geometric mean {mean:.2f} is below {MEAN_TARGET}")
    return missed


def write_cases(path: Path) -> None:
    path.write_text("".join(json.dumps(case) + "\n" for case in cases()), encoding="utf-8")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--penstock",
        type=Path,
        default=ROOT / "build/bin/penstock-script-bench",
        help="Penstock's side of the benchmark",
    )
    parser.add_argument(
        "--core", type=int, default=max(os.sched_getaffinity(0)), help="the core to run on"
    )
    parser.add_argument(
        "--write", type=Path, metavar="FILE", help="only write the cases, say for a profiler"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.write:
        write_cases(arguments.write)
        return 0
    if not arguments.penstock.is_file():
        sys.exit(f"{arguments.penstock} does not exist: build it first")

    # Built here so that Maven is not confined to one core.
    run([JEXL, "build"])
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "scripts.jsonl")
        write_cases(file)
        penstock = measure([arguments.penstock.resolve(), file], arguments.core)
        jexl = measure([JEXL, "time", file], arguments.core)

    problems = report(penstock, jexl) + disagreements(penstock, jexl)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
