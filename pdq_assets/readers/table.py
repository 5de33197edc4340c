"""The form that every format is brought to: numbered rows of text, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa

from pdq_assets.columnar.arrays import Integers
from pdq_assets.readers import limits
from pdq_assets.readers.result import AccountBalance, ControlTotal

Row = tuple[int, Sequence[str]]

SAMPLE_ROWS = 300
BATCH_ROWS = 20_000
# Leads a number that the format stored as a number, whose dot is therefore a decimal point.
# It counts as white space, so trimming removes it.
TYPED = "\x1f"


@dataclass(frozen=True)
class RowBatch:
    numbers: Integers
    columns: list[pa.Array]  # text, with no nulls
    lengths: Integers  # how many cells each row came with


@dataclass(frozen=True)
class StatementDetails:
    """What a bank format knows beyond its entries, whose columns are named as pdq's fields."""

    format_name: str
    control_totals: tuple[ControlTotal, ...]
    balances: tuple[AccountBalance, ...] = ()


@dataclass(frozen=True)
class RawTable:
    width: int
    sample: list[Row]  # the first rows
    batches: Callable[[], Iterator[RowBatch]]  # every row, the sample too
    headers: tuple[str, ...] | None = None  # where the format names its columns itself
    sheet: str = ""
    member: str = ""
    hidden: bool = False
    separator: str = ""  # of delimited text, where cells can slip into the wrong column
    row_word: str = "row"
    statement: StatementDetails | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Long delimited text has one column more, which takes in what a row has too much.
        width = max((len(cells) for _, cells in self.sample), default=0)
        limits.enforce(max(width, self.width - bool(self.separator)), limits.COLUMNS, "columns")

    @property
    def is_whole_in_sample(self) -> bool:
        return len(self.sample) < SAMPLE_ROWS


def table_of(rows: list[Row], headers: tuple[str, ...] | None = None) -> RawTable:
    width = len(headers) if headers else max((len(cells) for _, cells in rows), default=0)
    return RawTable(width, rows[:SAMPLE_ROWS], lambda: batches_of(rows, width), headers)


def batches_of(rows: Iterable[Row], width: int) -> Iterator[RowBatch]:
    remaining = iter(rows)
    while some := list(islice(remaining, BATCH_ROWS)):
        yield batch_of(some, width)


def batch_of(rows: Sequence[Row], width: int) -> RowBatch:
    """Short rows are padded, and what a long row has too much goes into the last column."""
    fitted = [
        cells if len(cells) <= width else [*cells[: width - 1], " ".join(cells[width - 1 :])]
        for _, cells in rows
    ]
    columns = [pa.array(cells, pa.string()) for cells in zip_longest(*fitted, fillvalue="")]
    return RowBatch(
        np.array([number for number, _ in rows], np.int64),
        columns + [blank_column(len(rows))] * (width - len(columns)),
        np.array([len(cells) for _, cells in rows], np.int64),
    )


def blank_column(length: int) -> pa.Array:
    offsets = pa.py_buffer(np.zeros(length + 1, np.int32))
    return pa.StringArray.from_buffers(length, offsets, pa.py_buffer(b""))


def cell_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            # A spreadsheet shows 15 digits; the rest is the noise of binary fractions.
            whole = value.is_integer() and abs(value) < 2**53
            return str(int(value)) if whole else f"{TYPED}{Decimal(f'{value:.15g}'):f}"
        case Decimal():
            return f"{TYPED}{value}"
        case datetime():
            return value.isoformat(sep=" ").removesuffix(" 00:00:00")
        case date():
            return value.isoformat()
    return str(value)
