"""Times the orders workload from ten rows to twenty million and prints a Markdown table.

The largest size needs about 4.5 GB of disk under build/.
"""

import argparse
import shutil
from pathlib import Path

from files_workloads import WORKLOADS
from measure import PENSTOCK, describe_machine, measure, scratch_folder, summarize

WORKLOAD = WORKLOADS["orders"]
SMALL_ROWS = 10
SMALL_ROUNDS = 30
LARGE_ROWS = (2_000_000, 20_000_000)
LARGE_ROUNDS = 3


def table_row(rows: int, rounds: int, fresh_state: bool) -> str:
    command: list[str | Path] = [PENSTOCK, "run", "connection.yaml", "--state", "state"]
    with scratch_folder() as scratch:
        folder = Path(scratch)
        WORKLOAD.prepare(folder, rows, seed=1)
        if not fresh_state:
            measure(command, folder)
            (folder / WORKLOAD.target).unlink()
        costs = []
        for _ in range(rounds):
            costs.append(measure(command, folder))
            (folder / WORKLOAD.target).unlink()
            if fresh_state:
                shutil.rmtree(folder / "state")
    cost = summarize(costs)
    cells = [
        f"{rows:,}",
        "fresh" if fresh_state else "existing",
        str(rounds),
        f"{cost.seconds * 1000:,.0f} ms",
        f"{rows / cost.seconds:,.0f}",
        f"{cost.peak_mib:.0f} MiB",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench/run scale", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the two large sizes")
    options = parser.parse_args()

    print(f"Penstock on {describe_machine()}.\n")
    print("| Rows | State folder | Runs | Median wall time | Rows a second | Peak memory |")
    print("|--:|---|--:|--:|--:|--:|")
    for fresh_state in (True, False):
        print(table_row(SMALL_ROWS, SMALL_ROUNDS, fresh_state), flush=True)
    for rows in LARGE_ROWS:
        scaled = max(1, round(rows * options.scale))
        print(table_row(scaled, LARGE_ROUNDS, fresh_state=True), flush=True)


if __name__ == "__main__":
    main()
