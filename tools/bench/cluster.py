"""Times the five services beside Kafka Connect on one broker, reads their memory, and times a
one-row run beside a huge run and a stalled one. Prints Markdown.

At full scale it needs about 12 GB of disk, under build/ and TMPDIR.
"""

import argparse
import contextlib
import filecmp
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import servers
from cluster_connect import Connect, connect
from databases_data import write_contacts
from databases_workloads import COMPANY, contact_section
from measure import PENSTOCK, describe_machine, scratch_folder

ROWS = 2_000_000
HUGE_BYTES = 3 * 10**9
QUIET_SAMPLES = 50
SETTLING_SECONDS = 3
FILE_TO_FILE = "source: {file: {path: input.csv}}\ntarget: {file: {path: output.csv}}\n"


def apply(cluster: servers.Cluster, folder: str, connection: str) -> str:
    """Stores a connection whose paths start at that folder of the root, and gives its name."""
    file = cluster.files / folder / "connection.yaml"
    file.write_text(connection)
    command: list[str | Path] = [PENSTOCK, "apply", file, "--folder", folder]
    subprocess.run(command, env=os.environ | cluster.client_env, capture_output=True, check=True)
    stored = cluster.api.items("/api/connections", "connections")
    return next(str(each["connection"]["name"]) for each in stored if each["folder"] == folder)


def start(cluster: servers.Cluster, name: str) -> str:
    return str(cluster.api.post("/api/runs", connection=name)["id"])


def is_under_way(cluster: servers.Cluster, run: str) -> bool:
    return cluster.api.get(f"/api/runs/{run}")["state"] in ("QUEUED", "RUNNING")


def finish(api: servers.Api, run: str) -> None:
    *_, ended = api.stream(f"/api/runs/{run}/watch")
    if ended["state"] != "FINISHED":
        sys.exit(f"a run did not finish: {ended}")


def time_run(cluster: servers.Cluster, name: str) -> float:
    api = cluster.api
    began = time.perf_counter()
    finish(api, api.post("/api/runs", connection=name)["id"])
    return time.perf_counter() - began


def memory_mib(cluster: servers.Cluster, field: str) -> list[float]:
    statuses = (Path(f"/proc/{replica.pid}/status").read_text() for replica in cluster.replicas)
    return [int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024 for status in statuses]


def idle_memory_mib(cluster: servers.Cluster) -> list[float]:
    time.sleep(SETTLING_SECONDS)
    return memory_mib(cluster, "VmRSS")


def prepare_input(folder: Path, options: argparse.Namespace) -> str:
    """Writes input.csv, and gives the connection that maps it."""
    folder.mkdir()
    if options.input:
        shutil.copyfile(options.input, folder / "input.csv")
        return str(options.connection.read_text())
    write_contacts(folder, max(1000, round(ROWS * options.scale)), options.seed)
    (folder / "in.csv").rename(folder / "input.csv")
    (folder / "mapped.csv").unlink()
    return f"name: contacts\n{FILE_TO_FILE}sections:\n{contact_section('', *COMPANY)}"


def race(cluster: servers.Cluster, peer: Connect, connection: str, rounds: int) -> None:
    """Runs the two in turns. The first turn warms up both JVMs, and does not count."""
    folder, name = cluster.files / "race", apply(cluster, "race", connection)
    source, output = folder / "input.csv", folder / "output.csv"
    subprocess.run(
        [PENSTOCK, "run", "connection.yaml"], cwd=folder, capture_output=True, check=True
    )
    expected = output.rename(folder / "expected.csv")
    our_times, peer_times = [], []
    for _ in range(1 + rounds):
        peer_times.append(peer.move(source))
        our_times.append(time_run(cluster, name))
        if not filecmp.cmp(output, expected, shallow=False):
            sys.exit("the cluster and `penstock run` wrote different files")
        output.unlink()
    ours, theirs = statistics.median(our_times[1:]), statistics.median(peer_times[1:])
    megabytes = source.stat().st_size / 1e6
    print(f"A file of {megabytes:,.0f} MB; medians of {rounds}, after one turn to warm up.\n")
    print("| Tool | Timed | Wall time | MB a second |\n|---|---|--:|--:|")
    for tool, timed, seconds in [
        ("Penstock, with its mapping", "from the request to the published file", ours),
        ("Kafka Connect, with none", "from the first line written to the last", theirs),
    ]:
        print(f"| {tool} | {timed} | {seconds:.2f} s | {megabytes / seconds:,.0f} |")
    print(f"\nPenstock is {theirs / ours:.2f} times as fast (target: at least 5).\n", flush=True)


def write_repeated(source: Path, target: Path, size: float) -> None:
    header, _, records = source.read_bytes().partition(b"\n")
    target.parent.mkdir()
    with target.open("wb") as output:
        output.write(header + b"\n")
        while output.tell() < size:
            output.write(records.rstrip(b"\r\n") + b"\n")


def apply_numbers(cluster: servers.Cluster, name: str, rows: int, connection: str) -> str:
    (cluster.files / name).mkdir()
    (cluster.files / name / "input.csv").write_text("n\n" + "1234567\n" * rows)
    return apply(cluster, name, f"{connection}name: {name}\n")


@contextlib.contextmanager
def stalled_run(cluster: servers.Cluster) -> Iterator[None]:
    """A run into a PostgreSQL table that another session keeps locked."""
    with servers.postgres() as server:
        psql = ["psql", "--no-psqlrc", "--tuples-only", server.url, "--command"]
        subprocess.check_output([*psql, "create table stalled (n integer)"])
        system = f"{{kind: System, name: db, postgres: {{url: '{server.url}'}}}}\n---\n"
        ends = "source: {file: {path: input.csv}}\ntarget: {system: db}\n"
        name = apply_numbers(cluster, "stalled", 2_000_000, system + ends)
        hold = "lock stalled in exclusive mode; raise notice 'held'; perform pg_sleep(1e6);"
        log = cluster.folder / "psql.log"
        with servers.Process([*psql, f"do $$begin {hold} end$$"], log, ready="held"):
            run = start(cluster, name)
            waiting = [*psql, "select 1 from pg_locks where not granted"]
            servers.wait_until(lambda: subprocess.check_output(waiting).strip(), "the stall")
            yield
            if not is_under_way(cluster, run):
                sys.exit("the stalled run ended")


def report_latency(cluster: servers.Cluster, huge_name: str) -> None:
    small = apply_numbers(cluster, "small", 1, FILE_TO_FILE)
    quiet = [time_run(cluster, small) for _ in range(QUIET_SAMPLES)]
    with stalled_run(cluster):
        huge = start(cluster, huge_name)
        busy: list[float] = []
        while not busy or is_under_way(cluster, huge):
            busy.append(time_run(cluster, small))
            time.sleep(0.05)
        finish(cluster.api, huge)
    print("| A one-row run (target: within 1 s) | Runs | Median | Slowest |\n|---|--:|--:|--:|")
    for when, times in [("alone", quiet), ("beside a huge run and a stalled target", busy)]:
        cells = (f"{seconds * 1000:,.0f} ms" for seconds in (statistics.median(times), max(times)))
        print(f"| {when} | {len(times)} | {' | '.join(cells)} |")
    print(flush=True)


def report_memory(columns: dict[str, list[float]]) -> None:
    print(f"| Resident memory | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for service, *values in zip(servers.SERVICES, *columns.values(), strict=True):
        print(f"| {service} | {' | '.join(f'{mib:.0f} MiB' for mib in values)} |")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench/run cluster", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="1 is 2 million rows, and 3 GB")
    parser.add_argument("--rounds", type=int, default=3, help="of each tool (default: 3)")
    parser.add_argument("--seed", type=int, default=1, help="picks the generated data")
    parser.add_argument(
        "--input", type=Path, help="a CSV file to use instead, with one header line"
    )
    parser.add_argument("--connection", type=Path, help="for --input: maps input.csv to output.csv")
    parser.add_argument("--flags", default="", help="for every service: --flags='--partitions 4'")
    options = parser.parse_args()
    if bool(options.input) != bool(options.connection):
        parser.error("--input and --connection go together")
    if options.rounds < 1 or options.scale <= 0:
        parser.error("--rounds and --scale must be above 0")
    return options


def main() -> None:
    options = parse_options()
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(scratch_folder()))
        connection = prepare_input(root / "race", options)
        broker = stack.enter_context(servers.kafka(light=False))
        store = stack.enter_context(servers.redis())
        cluster = servers.Cluster(broker.brokers, store.url, root, *options.flags.split())
        stack.enter_context(cluster)
        memory = {"Idle (target: under 40 MiB)": idle_memory_mib(cluster)}

        with connect(broker.brokers, root / "connect") as peer:
            print(f"Kafka and Kafka Connect {peer.version()} on {describe_machine()}.")
            race(cluster, peer, connection, options.rounds)

        huge = root / "huge/input.csv"
        write_repeated(root / "race/input.csv", huge, HUGE_BYTES * options.scale)
        report_latency(cluster, apply(cluster, "huge", connection))
        peak = f"Peak on {huge.stat().st_size / 1e9:.2f} GB (target: under 256 MiB)"
        memory[peak] = memory_mib(cluster, "VmHWM")
        memory["Idle afterwards"] = idle_memory_mib(cluster)
        report_memory(memory)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{(error.stderr or b'').decode()}")
