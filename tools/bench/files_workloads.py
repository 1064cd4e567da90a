"""The file workloads. Each mapping exists three times: in mappings/ for Penstock, in
files_polars.py and in files_duckdb.py."""

from dataclasses import dataclass
from pathlib import Path

from files_data import ORDERS, PRODUCTS, REVIEWS, WIDE, Table, write_table

MAPPINGS = Path(__file__).resolve().parent / "mappings"


@dataclass(frozen=True)
class Workload:
    description: str
    table: Table
    rows: int
    mapping: str
    source: str = "in.csv"
    target: str = "out.csv"
    quote_all: bool = False

    def prepare(self, folder: Path, rows: int, seed: int) -> None:
        """Writes the source file and connection.yaml."""
        write_table(folder / self.source, self.table, rows, seed, self.quote_all)
        (folder / "connection.yaml").write_text(
            f"name: {self.mapping}\n"
            f"source: {{file: {{path: {self.source}}}}}\n"
            f"target: {{file: {{path: {self.target}}}}}\n"
            + (MAPPINGS / f"{self.mapping}.yaml").read_text()
        )


WORKLOADS = {
    "orders": Workload("text, date, picklist and number scripts", ORDERS, 2_000_000, "orders"),
    "quoted": Workload("orders, all quoted, CRLF", ORDERS, 1_700_000, "orders", quote_all=True),
    "wide": Workload("100 columns, all copied", WIDE, 300_000, "copy"),
    "narrow": Workload("100 columns, 5 used", WIDE, 300_000, "pick"),
    "functions": Workload(
        "regex, substring, trim, case, decimals", PRODUCTS, 2_000_000, "products"
    ),
    "unicode": Workload("mostly non-ASCII text", REVIEWS, 1_200_000, "reviews"),
    "jsonl": Workload("orders to JSON Lines", ORDERS, 2_000_000, "orders", target="out.jsonl"),
    "gzip": Workload("orders from gzip", ORDERS, 2_000_000, "orders", source="in.csv.gz"),
    "zstd": Workload("orders to zstd", ORDERS, 2_000_000, "orders", target="out.csv.zst"),
}
