"""dlt loads the files by its fastest route for CSV: DuckDB reads, Arrow and Parquet carry."""

import os
import sys
from pathlib import Path

import dlt
from dlt.sources.filesystem import filesystem, read_csv_duckdb

from benchmarks.whole_job.stack import WAREHOUSE

BATCH_ROWS = 100_000
READING = {
    "orders": {
        "dtype": {"Amount": "DECIMAL(18, 2)", "Date": "DATE", "Category": "VARCHAR"},
        "date_format": "%d/%m/%Y",
    },
    "payouts": {"dtype": {"Amount": "DECIMAL(18, 2)", "Booking Date": "DATE"}},
}


def load(books: Path) -> None:
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    pipeline = dlt.pipeline(
        "payments",
        pipelines_dir="dlt",
        destination=dlt.destinations.duckdb(WAREHOUSE),
        dataset_name="raw",
    )
    resources = [
        (
            filesystem(str(books / source), file_glob="*.csv").with_name(f"{source}_files")
            | read_csv_duckdb(chunk_size=BATCH_ROWS, use_pyarrow=True, **options)
        ).with_name(source)
        for source, options in READING.items()
    ]
    pipeline.run(resources, loader_file_format="parquet")


if __name__ == "__main__":
    load(Path(sys.argv[1]))
