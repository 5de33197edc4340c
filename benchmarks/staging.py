"""Times landing and staging a large CSV file, beside dlt and a bare DuckDB copy to Parquet.

    python benchmarks/staging.py [--rows N] [--files N] [--repeats N] [--only pdq,copy,dlt]

Each contender runs in a process of its own, and its clock starts after its imports.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

Work = Callable[[], int]  # gives the number of rows written

CONTRACT = """\
role: orders
spending: positive
columns:
  id: Transaction number
  paid_on: Date
  amount: Amount
  currency: Currency
  payee: Supplier
  description: Description
  account: Account
  category: Category
format:
  dates: day-first
"""
# About 390 bytes a row, with dates and amounts as a British ledger writes them.
PAYMENTS = """
SELECT
    'TX' || lpad(i::VARCHAR, 10, '0') AS "Transaction number",
    strftime(DATE '2024-01-01' + (hash(i, 1) % 366)::INT, '%d/%m/%Y') AS "Date",
    format('{:,}.{:02}', hash(i, 2) % 250000, hash(i, 3) % 100) AS "Amount",
    'GBP' AS "Currency",
    'Supplier ' || hash(i, 4) % 20000 || ' Limited' AS "Supplier",
    'Payment of invoice ' || hash(i, 5) % 100000000 || ' under contract ' || md5('c' || i)
        || ', for goods and services delivered to site ' || hash(i, 6) % 900
        || ' as agreed in the framework ' || md5('f' || i) AS "Description",
    'GB29NWBK6016' || lpad((hash(i, 7) % 40)::VARCHAR, 10, '0') AS "Account",
    'Category ' || hash(i, 8) % 130 AS "Category",
    'Department of Works and Buildings' AS "Department",
    'Cost centre ' || hash(i, 9) % 400 AS "Cost centre",
    md5('b' || i) AS "Batch",
    'Approved by officer ' || hash(i, 10) % 70 AS "Approval"
FROM range($first, $end) AS numbers(i)
"""


def generate(folder: Path, rows: int, files: int) -> None:
    import duckdb

    folder.mkdir()
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        for number in range(files):
            bounds = {"first": rows * number // files, "end": rows * (number + 1) // files}
            connection.execute(f"COPY ({PAYMENTS}) TO '{folder}/{number:05}.csv'", bounds)


def prepare_pdq(files: Path, folder: Path) -> Work:
    import pandas  # noqa: F401  Arrow imports it on first use, which is start-up too

    from pdq_assets.history.deliveries import deliveries
    from pdq_assets.project.create import create_project
    from pdq_assets.stages.landing.contracts import adopt_contracts
    from pdq_assets.stages.landing.stage import land_files
    from pdq_assets.stages.staging.stage import stage_files

    project = create_project(folder / "project")
    (project.root / "sources").mkdir(exist_ok=True)
    (project.root / "sources" / "spend.yaml").write_text(CONTRACT)
    shutil.copytree(files, project.root / "inbox" / "spend", copy_function=os.link)
    adopt_contracts(project)

    def work() -> int:
        land_files(project, ["spend"])
        stage_files(project)
        return sum(each.staged.rows for each in deliveries(project, "spend") if each.staged)

    return work


def prepare_payments(files: Path, folder: Path) -> Work:
    """What follows staging: each row is given its payment, and each file is profiled."""
    from pdq_assets.history.events import PaymentsBatch
    from pdq_assets.history.journal import replay
    from pdq_assets.project.folder import Project
    from pdq_assets.stages.checks.profiles import profile_files
    from pdq_assets.stages.payments.stage import identify_payments

    prepare_pdq(files, folder)()
    project = Project(folder / "project")

    def work() -> int:
        identify_payments(project)
        profile_files(project)
        return sum(entry.event.rows for entry in replay(project, PaymentsBatch))

    return work


def prepare_copy(files: Path, folder: Path) -> Work:
    import duckdb

    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    copy = f"COPY (FROM read_csv('{files}/*.csv')) TO '{folder}/copy.parquet'"
    return lambda: int(connection.execute(copy).fetchall()[0][0])


def prepare_dlt(files: Path, folder: Path) -> Work:
    """By dlt's fastest route for CSV: DuckDB reads it, and hands over Arrow batches."""
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    import dlt
    import pandas  # noqa: F401
    import pyarrow.parquet as pq
    from dlt.sources.filesystem import filesystem, read_csv_duckdb

    destination = dlt.destinations.filesystem(str(folder / "loaded"))
    pipeline = dlt.pipeline("spend", pipelines_dir=str(folder), destination=destination)
    source = filesystem(str(files), file_glob="*.csv") | read_csv_duckdb(use_pyarrow=True)

    def work() -> int:
        pipeline.run(source, table_name="spend", loader_file_format="parquet")
        return sum(pq.read_metadata(p).num_rows for p in (folder / "loaded").rglob("*.parquet"))

    return work


CONTENDERS = {
    "pdq": prepare_pdq,
    "copy": prepare_copy,
    "dlt": prepare_dlt,
    "payments": prepare_payments,
}


def measure(name: str, files: Path) -> None:
    with tempfile.TemporaryDirectory(dir=files.parent) as folder:
        work = CONTENDERS[name](files, Path(folder))
        wall, cpu = time.perf_counter(), time.process_time()
        rows = work()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"rows": rows, "wall": wall, "cpu": cpu, "peak_mb": peak_mb}))


def run(python: str, *arguments: object) -> str:
    command = [python, __file__, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def compare(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="pdq-benchmark-") as folder:
        files = Path(folder) / "files"
        # Apart, since a child's peak memory starts from its parent's.
        run(sys.executable, "--generate", files, "--rows", options.rows, "--files", options.files)
        size_mb = sum(file.stat().st_size for file in files.iterdir()) / 1e6
        print(f"{options.rows:,} rows, {size_mb:,.0f} MB, {options.files:,} file(s)")
        runs: dict[str, list[dict[str, float]]] = {name: [] for name in options.only.split(",")}
        for _ in range(options.repeats):
            for name, results in runs.items():
                python = options.dlt_python if name == "dlt" else sys.executable
                results.append(json.loads(run(python, "--measure", name, files)))
                if results[-1]["rows"] != options.rows:
                    sys.exit(f"{name} wrote {results[-1]['rows']:,} rows")
    print(f"{'':9}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    for name, results in runs.items():
        wall, cpu = (statistics.median(each[key] for each in results) for key in ("wall", "cpu"))
        print(f"{name:9}{wall:8.2f}{cpu:8.2f}{max(each['peak_mb'] for each in results):9.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--files", type=int, default=1, help="how many files share the rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="pdq,copy,dlt", help=f"of {', '.join(CONTENDERS)}")
    parser.add_argument("--dlt-python", default=sys.executable, help="a Python that has dlt")
    parser.add_argument("--generate", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.generate:
        generate(options.generate, options.rows, options.files)
    elif options.measure:
        measure(options.measure[0], Path(options.measure[1]))
    else:
        compare(options)


if __name__ == "__main__":
    main()
