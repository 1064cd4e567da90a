"""Times Penstock, Polars and DuckDB on file-to-file workloads and prints a Markdown table."""

import argparse
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from files_compare import first_difference
from files_workloads import WORKLOADS, Workload
from measure import PENSTOCK, Cost, describe_machine, measure, scratch_folder, summarize

HERE = Path(__file__).resolve().parent
PEERS = ("Polars", "DuckDB")


def commands(workload: Workload) -> dict[str, list[str | Path]]:
    job = [workload.mapping, workload.source, workload.target]
    return {
        "Penstock": [PENSTOCK, "run", "connection.yaml", "--state", "state"],
        "Polars": [sys.executable, HERE / "files_polars.py", *job],
        "DuckDB": [sys.executable, HERE / "files_duckdb.py", *job, *workload.table.header],
    }


def race(workload: Workload, folder: Path, rounds: int) -> dict[str, Cost]:
    """Runs the tools in turns, so that a slow spell of the machine falls on all of them."""
    tools = commands(workload)
    outputs = {tool: folder / f"{tool}-{workload.target}" for tool in tools}
    costs: dict[str, list[Cost]] = {tool: [] for tool in tools}
    for remaining in reversed(range(rounds)):
        for tool, command in tools.items():
            shutil.rmtree(folder / "state", ignore_errors=True)
            costs[tool].append(measure(command, folder))
            # Deleting an output spares the next tool from sharing the disk with its write-back.
            if remaining:
                (folder / workload.target).unlink()
            else:
                (folder / workload.target).rename(outputs[tool])
    for peer in PEERS:
        if difference := first_difference(outputs["Penstock"], outputs[peer]):
            sys.exit(f"{workload.description}: the outputs differ at {difference}")
    return {tool: summarize(costs[tool]) for tool in tools}


def table_row(name: str, options: argparse.Namespace) -> str:
    workload = WORKLOADS[name]
    rows = max(1, round(workload.rows * options.scale))
    with scratch_folder() as scratch:
        folder = Path(scratch)
        workload.prepare(folder, rows, options.seed)
        megabytes = (folder / workload.source).stat().st_size / 1e6
        costs = race(workload, folder, options.rounds)
    ratio = min(costs[peer].seconds for peer in PEERS) / costs["Penstock"].seconds
    cells = [
        f"`{name}`: {workload.description}",
        f"{rows:,}",
        f"{megabytes:.0f} MB",
        *(f"{cost.seconds:.2f} s, {cost.peak_mib:.0f} MiB" for cost in costs.values()),
        f"{ratio:.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench/run files", description=__doc__)
    parser.add_argument("workload", nargs="*", help=f"any of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="1 is about 200 MB of CSV each")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each tool (default: 5)")
    parser.add_argument("--seed", type=int, default=1, help="picks the generated data")
    options = parser.parse_args()
    if unknown := [name for name in options.workload if name not in WORKLOADS]:
        parser.error(f"no workload {unknown[0]}; choose from {', '.join(WORKLOADS)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    print(f"Polars {version('polars')} and DuckDB {version('duckdb')} on {describe_machine()}.")
    print(f"Wall time (median of {options.rounds}) and peak memory of the whole process.\n")
    print("| Workload | Rows | Input | Penstock | Polars | DuckDB | Fastest peer / Penstock |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in options.workload or WORKLOADS:
        print(table_row(name, options), flush=True)


if __name__ == "__main__":
    main()
