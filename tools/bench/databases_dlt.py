"""databases_dlt.py WORKLOAD: dlt's side, on its fast path of Arrow batches and COPY."""

import os
import sys
from collections.abc import Iterator

import dlt
import pyarrow as pa
import pyarrow.csv

from databases_workloads import WORKLOADS

URL = os.environ["BENCH_URL"]
TYPES = {
    "number": pa.int64(),
    "phone": pa.string(),
    "born": pa.date32(),
    "score": pa.int32(),
    "balance": pa.decimal128(12, 2),
}


def batches() -> Iterator[object]:
    yield from pyarrow.csv.open_csv(
        "mapped.csv",
        read_options=pyarrow.csv.ReadOptions(block_size=8 << 20),
        convert_options=pyarrow.csv.ConvertOptions(column_types=TYPES),
    )


def resource(workload: str) -> object:
    if workload == "copy":
        # Imported late, to spare the other workloads SQLAlchemy's start-up.
        from dlt.sources.sql_database import sql_table

        table = sql_table(
            URL.replace("postgresql:", "postgresql+psycopg2:"),
            "originals",
            backend="connectorx",
            backend_kwargs={"conn": URL, "return_type": "arrow_stream"},
        )
        return table.apply_hints(table_name="contacts")
    if workload == "upsert":
        return dlt.resource(
            batches,
            name="contacts",
            primary_key="email",
            write_disposition={
                "disposition": "merge",
                "strategy": "upsert",
                "skip_unchanged_rows": True,
            },
        )
    return dlt.resource(batches, name="staged" if workload == "accounts" else "contacts")


def main() -> None:
    workload = sys.argv[1]
    pipeline = dlt.pipeline(
        "bench",
        pipelines_dir="state",
        destination=dlt.destinations.postgres(URL, create_indexes=False),
        dataset_name="public",
    )
    pipeline.run(resource(workload), loader_file_format="csv")
    if workload == "accounts":
        with pipeline.sql_client() as client:
            client.execute_sql(WORKLOADS[workload].from_staged)


if __name__ == "__main__":
    main()
