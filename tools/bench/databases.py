"""Times Penstock, psql, Sling and dlt on loads into PostgreSQL and prints two Markdown tables."""

import argparse
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import servers
from databases_data import write_contacts
from databases_tools import PEERS, PSQL, commands, environment, sling_program
from databases_workloads import WORKLOADS
from measure import Cost, describe_machine, measure, scratch_folder, summarize

ROWS = 1_000_000
# The same for every tool. Nothing runs in the background, and no statement spills to disk.
SETTINGS = (
    "shared_buffers=1GB",
    "work_mem=256MB",
    "temp_buffers=256MB",
    "maintenance_work_mem=256MB",
    "max_wal_size=8GB",
    "checkpoint_timeout=1h",
    "autovacuum=off",
    "jit=off",
)


class Track:
    """A server on which each run gets the database `work` as the workload's setup left it."""

    def __init__(self, server: servers.Server, folder: Path) -> None:
        self.server = server
        self.folder = folder
        self.url = replace(server, database="work").url + "?sslmode=disable"

    def sql(self, script: str, database: str = servers.DATABASE) -> str:
        url = replace(self.server, database=database).url
        command = [*PSQL, "--tuples-only", "--no-align", url]
        return subprocess.check_output(command, input=script, cwd=self.folder, text=True).strip()

    def set_up(self, script: str) -> None:
        self.sql("set client_min_messages = error; drop database if exists start;")
        self.sql("create database start;")
        self.sql(f"{script}vacuum (freeze, analyze);", "start")

    def reset(self) -> None:
        shutil.rmtree(self.folder / "state", ignore_errors=True)
        self.sql("set client_min_messages = error; drop database if exists work with (force);")
        # This way of copying ends with a checkpoint, so no run pays for the one before it.
        self.sql("create database work template start strategy file_copy;")

    def digest(self, query: str) -> str:
        """The number of rows, and a hash of their text that does not depend on their order."""
        totals = "count(*) || ' rows, hash ' || coalesce(sum(hashtextextended(r::text, 0)), 0)"
        return self.sql(f"select {totals} from ({query}) r;", "work")


def race(name: str, track: Track, options: argparse.Namespace) -> dict[str, Cost]:
    """Runs the tools in turns, so that a slow spell of the machine falls on all of them."""
    tools = commands(name, track.folder, track.url)
    rounds = {tool: options.peer_rounds if tool in PEERS else options.rounds for tool in tools}
    costs: dict[str, list[Cost]] = {tool: [] for tool in tools if rounds[tool]}
    digests = {}
    track.set_up(WORKLOADS[name].setup)
    for turn in range(max(rounds.values())):
        for tool in (tool for tool in tools if turn < rounds[tool]):
            track.reset()
            costs[tool].append(measure(tools[tool], track.folder))
            if turn == 0:
                digests[tool] = track.digest(WORKLOADS[name].result)
    if len(set(digests.values())) > 1:
        sys.exit(f"{name}: the tools left different rows: {digests}")
    return {tool: summarize(each) for tool, each in costs.items()}


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def ratios(costs: dict[str, Cost]) -> list[str]:
    ours, floor = costs["Penstock"], costs["psql"]
    cells = [f"{ours.seconds / floor.seconds:.2f}"]
    if peers := [peer for peer in PEERS if peer in costs]:
        name = min(peers, key=lambda peer: costs[peer].seconds)
        least_cpu = min(costs[peer].cpu_seconds for peer in peers)
        cells += [
            f"{costs[name].seconds / ours.seconds:.2f} ({name})",
            f"{costs[name].seconds / floor.seconds:.2f}",
            f"{ours.cpu_seconds / least_cpu:.2f}",
        ]
    else:
        cells += ["", "", ""]
    return [*cells, f"{ours.peak_mib:.0f} MiB"]


def report(track: Track, rows: int, options: argparse.Namespace) -> None:
    postgres = track.sql("show server_version;").split()[0]
    sling = sling_program().with_name("VERSION").read_text().strip()
    print(f"PostgreSQL {postgres}, Sling {sling} and dlt {version('dlt')} on {describe_machine()}.")
    print(f"{rows:,} rows; medians of {options.rounds} (Sling and dlt: {options.peer_rounds}).\n")
    print_row("Workload", "Tool", "Wall time", "Client CPU time", "Peak memory")
    print("|---|---|--:|--:|--:|")
    results = {}
    for name in options.workload or WORKLOADS:
        results[name] = race(name, track, options)
        title = f"`{name}`: {WORKLOADS[name].description}"
        for tool, cost in results[name].items():
            times = (f"{seconds:.2f} s" for seconds in (cost.seconds, cost.cpu_seconds))
            print_row(title, tool, *times, f"{cost.peak_mib:.0f} MiB")
            title = ""

    print("\nAll tools left the same rows. The targets are in brackets.\n")
    print_row(
        "Workload",
        "Penstock / psql (at most 1.2)",
        "Faster peer / Penstock (at least 2, given room)",
        "Room: faster peer / psql",
        "CPU time, Penstock / leaner peer (at most 0.2)",
        "Penstock's memory (under 150 MiB)",
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name, costs in results.items():
        print_row(f"`{name}`", *ratios(costs))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench/run databases", description=__doc__)
    parser.add_argument("workload", nargs="*", help=f"any of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="1 is a million rows")
    parser.add_argument("--rounds", type=int, default=3, help="of Penstock and psql (default: 3)")
    parser.add_argument(
        "--peer-rounds", type=int, default=1, help="of Sling and dlt; 0 skips them (default: 1)"
    )
    parser.add_argument("--seed", type=int, default=1, help="picks the generated data")
    options = parser.parse_args()
    if unknown := [name for name in options.workload if name not in WORKLOADS]:
        parser.error(f"no workload {unknown[0]}; choose from {', '.join(WORKLOADS)}")
    if options.rounds < 1 or options.peer_rounds < 0:
        parser.error("--rounds must be at least 1, and --peer-rounds at least 0")
    return options


def main() -> None:
    options = parse_options()
    rows = max(1, round(ROWS * options.scale))
    with scratch_folder() as scratch, servers.postgres(*SETTINGS, durable=True) as server:
        track = Track(server, Path(scratch))
        write_contacts(track.folder, rows, options.seed)
        with environment(track.folder, track.url):
            report(track, rows, options)


if __name__ == "__main__":
    main()
