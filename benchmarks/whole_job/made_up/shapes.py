"""Books of awkward shapes. Each is written to an empty folder, at a size of its own kind."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import duckdb

from pdq_resources.sql import literal

PAYOUTS = 10
ROWS_OF_A_WIDE_FILE = 20
DESCRIPTION_BYTES = 2_048
YEARS = 3
ROWS_OF_A_SOURCE = 200

_HEADER_AND_ROW = b"Date,Amount,Currency,Supplier\n2024-01-05,12.50,GBP,Acme Ltd\n"
_CHUNK_BYTES = 10**6
_PASSAGES = 2_000
# Dated evenly, in the order of their numbers. A supplier mostly has one category.
_ORDERS = """
    CREATE TABLE orders AS SELECT
        number,
        'INV-' || (1000000 + number) AS "Invoice number",
        DATE '2022-01-01' + (number * $days // $rows)::INT AS "Date",
        ((100 + hash(number, 1) % 500000) * 0.01)::DECIMAL(18, 2) AS "Amount",
        'GBP' AS "Currency",
        translate(left(md5(supplier::VARCHAR), 9), '0123456789', 'ilmnoprstu') || ' Ltd'
            AS "Supplier",
        goods || ' for site ' || hash(number, 3) % 90 AS "Description",
        if(hash(number, 4) % 2 = 0, goods, NULL) AS "Category"
    FROM (
        SELECT range AS number, hash(range, 2) % ceil(pow($rows, 0.6))::INT AS supplier,
            ['Travel', 'Software', 'Cleaning', 'Freight', 'Catering', 'Repairs', 'Printing'][
                1 + (supplier + (hash(range, 5) % 10 = 0)::INT)::BIGINT % 7] AS goods
        FROM range($rows)
    )
"""


@dataclass(frozen=True)
class ShapedBooks:
    orders: dict[str, list[Path]]  # by source; all are laid out alike
    payouts: list[Path] = field(default_factory=list)
    spending: tuple[int, Decimal] = (0, Decimal(0))  # payments, and their sum


@dataclass(frozen=True)
class Shape:
    write: Callable[[Path, int], ShapedBooks]
    size: int
    title: str  # with a place for the size
    refused_above: int | None = None  # the size past which it breaks a documented limit


class _Ledger:
    def __init__(self, folder: Path, rows: int, days: int = 365) -> None:
        self.folder, self.database = folder, duckdb.connect()
        self.database.execute("SET enable_progress_bar = false")
        self.database.execute(_ORDERS, {"rows": rows, "days": days})
        self.spending = self.database.sql('SELECT count(*), sum("Amount") FROM orders').fetchall()[
            0
        ]

    def export(self, name: str, query: str) -> Path:
        self.database.execute(f"COPY ({query}) TO {literal(self.folder / name)}")
        return self.folder / name

    def orders(self, name: str, where: str = "true", more: str = "") -> Path:
        query = f"SELECT * EXCLUDE (number) {more} FROM orders WHERE {where} ORDER BY number"
        return self.export(name, query)


def listed_ids(folder: Path, orders: int) -> ShapedBooks:
    ledger = _Ledger(folder, orders)
    payouts = f"""
        SELECT 'RUN-' || number * {PAYOUTS} // {orders} AS "Transaction id",
            max("Date") + 2 AS "Date", sum("Amount") AS "Amount", 'GBP' AS "Currency",
            'Payment run' AS "Payee",
            string_agg("Invoice number", ' ' ORDER BY number) AS "Description"
        FROM orders GROUP BY 1 ORDER BY 1
    """
    files = {"orders": [ledger.orders("orders.csv")]}
    return ShapedBooks(files, [ledger.export("payouts.csv", payouts)], ledger.spending)


def many_columns(folder: Path, columns: int) -> ShapedBooks:
    ledger = _Ledger(folder, ROWS_OF_A_WIDE_FILE)
    usual = len(ledger.database.table("orders").columns) - 1
    kinds = ["'code ' || hash(number, {0}) % 9", "hash(number, {0}) % 1000", "NULL"]
    more = "".join(f', {kinds[n % 3].format(n)} AS "Field {n}"' for n in range(columns - usual))
    return ShapedBooks({"orders": [ledger.orders("wide.csv", more=more)]}, [], ledger.spending)


def long_descriptions(folder: Path, rows: int) -> ShapedBooks:
    """Each description has two long passages of made-up words."""
    ledger = _Ledger(folder, rows)
    ledger.database.execute(f"""
        CREATE TABLE passages AS
        SELECT range % {_PASSAGES} AS passage, string_agg(translate(
            left(md5((hash(range) % 5000)::VARCHAR), 7), '0123456789', 'ilmnoprstu'
        ), ' ' ORDER BY range) AS words
        FROM range({_PASSAGES * DESCRIPTION_BYTES // 16}) GROUP BY 1
    """)
    described = f"""
        SELECT orders.* EXCLUDE (number)
            REPLACE (concat_ws(' ', "Description", a.words, b.words) AS "Description")
        FROM orders JOIN passages AS a ON a.passage = (hash(number, 6) % {_PASSAGES})::BIGINT
            JOIN passages AS b ON b.passage = (hash(number, 7) % {_PASSAGES})::BIGINT
        ORDER BY number
    """
    return ShapedBooks({"orders": [ledger.export("long.csv", described)]}, [], ledger.spending)


def year_to_date(folder: Path, rows: int) -> ShapedBooks:
    """Each month's export repeats its year so far, so a payment is in 6.5 files on average."""
    ledger = _Ledger(folder, rows * 2 // 13, days=365 * YEARS)
    files = [
        ledger.orders(f"ytd-{year}-{month:02}.csv", f'year("Date") = {year} AND {so_far}')
        for year in range(2022, 2022 + YEARS)
        for month in range(1, 13)
        for so_far in [f'month("Date") <= {month}']
    ]
    return ShapedBooks({"orders": files}, [], ledger.spending)


def many_sources(folder: Path, sources: int) -> ShapedBooks:
    ledger = _Ledger(folder, sources * ROWS_OF_A_SOURCE)
    files = {
        f"branch-{n}": [ledger.orders(f"branch-{n}.csv", f"number % {sources} = {n}")]
        for n in range(sources)
    }
    return ShapedBooks(files, [], ledger.spending)


def blank_lines(folder: Path, millions: int) -> ShapedBooks:
    with gzip.open(folder / "blank.csv.gz", "wb") as file:
        file.writelines([_HEADER_AND_ROW, *[b"\n" * _CHUNK_BYTES] * millions])
    return ShapedBooks({"orders": [folder / "blank.csv.gz"]}, [], (1, Decimal("12.50")))


def long_line(folder: Path, megabytes: int) -> ShapedBooks:
    with (folder / "line.csv").open("wb") as file:
        file.writelines([_HEADER_AND_ROW.rstrip(), *[b"x" * _CHUNK_BYTES] * megabytes, b"\n"])
    return ShapedBooks({"orders": [folder / "line.csv"]}, [], (1, Decimal("12.50")))


SHAPES = {
    "listed-ids": Shape(listed_ids, 20_000, "{:,} orders, and 10 payouts that list them"),
    "columns": Shape(many_columns, 300, "{:,} columns, 20 rows", refused_above=2_000),
    "descriptions": Shape(long_descriptions, 20_000, "{:,} rows with 2 KB descriptions"),
    "year-to-date": Shape(year_to_date, 200_000, "36 year-to-date exports, {:,} rows in all"),
    "sources": Shape(many_sources, 100, "{:,} sources of 200 rows"),
    "blank-lines": Shape(blank_lines, 190, "A gzip of {:,} million blank lines", refused_above=1),
    "long-line": Shape(long_line, 200, "A line of {:,} MB", refused_above=0),
}
