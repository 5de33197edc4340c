"""What reading budgets and rates share. They are small, so a sheet is held whole, as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pdq_assets.project.headers import header_key
from pdq_assets.project.layout import DateOrder, Layout
from pdq_assets.readers import limits
from pdq_assets.readers.formats.detect import open_tables
from pdq_assets.readers.formats.scratch import Scratch
from pdq_assets.readers.places import column_remedy, format_remedy, joined, quoted, within
from pdq_assets.readers.plan import Plan, plan_tables
from pdq_assets.readers.result import OTHER_PREFIX, Reading, UnreadableFile
from pdq_assets.readers.table import Row
from pdq_assets.readers.text_pass import Staged
from pdq_assets.readers.values.amount_column import MONEY
from pdq_assets.readers.values.date_column import DateEvidence
from pdq_assets.readers.values.dates import parse_date
from pdq_assets.readers.words.folding import any_word, words
from pdq_assets.readers.writing import write_staged

MOST_CELLS = 2_000_000
ROWS_ABOVE_A_HEADER = 30


class GridEntry(NamedTuple):
    row: int
    day: date
    amount: Decimal | None
    currency: str | None
    others: dict[str, str]  # by header


@dataclass(frozen=True)
class Grid:
    plan: Plan
    layout: Layout
    titles: str  # what stands above the header, and the sheet's and file's names
    headers: Sequence[str]
    body: Sequence[Row]  # each as wide as the header
    notes: list[str] = field(default_factory=list)

    def values(self, at: int) -> list[str]:
        return [cells[at] for _, cells in self.body if cells[at].strip()]

    def mostly(self, at: int, test: Callable[[str], object]) -> bool:
        values = self.values(at)[:200]
        return sum(bool(test(value)) for value in values) * 2 > len(values)

    def named(self, listing: str) -> list[int]:
        pattern = any_word(listing)
        return [at for at, header in enumerate(self.headers) if pattern.search(words(header))]

    def given(self, name: str) -> int | None:
        """The column that the layout names for a field, if the file has it."""
        keys = [header_key(header) for header in self.layout.columns.get(name, ())]
        found = (
            at
            for at, header in enumerate(self.headers)
            if header_key(header) in keys or header_key(f"#{at + 1}") in keys
        )
        return next(found, None)

    def one_of(self, name: str, what: str, *candidates: Iterable[int]) -> int:
        """The column given, or else the only one in the first list that has any."""
        if (given := self.given(name)) is not None:
            return given
        found: list[int] = next(filter(None, map(list, candidates)), [])
        if len(found) == 1:
            return found[0]
        shown = [self.headers[at] for at in found]
        raise UnreadableFile(
            f"{' and '.join(map(quoted, shown))} could each be {what}"
            if found
            else f"no column holds {what}",
            remedy=column_remedy(name, *shown[:1]),
        )

    def date_order(self, cells: Sequence[str]) -> DateOrder | None:
        evidence = DateEvidence.of(cells)
        orders = evidence.possible_orders(self.layout.format.dates)
        if self.layout.format.dates in orders:
            return self.layout.format.dates
        if not (doubt := evidence.example_in_doubt(orders)) or evidence.is_dotted():
            return orders[0]
        # Monthly figures are dated the first of each month, and not the first days of January.
        for order in orders:
            if all(day.day == 1 for cell in cells if (day := parse_date(cell).under(order))):
                return order
        raise UnreadableFile(
            f"{quoted(doubt[1])} could have its day or its month first",
            remedy=format_remedy("dates", "day-first", "month-first"),
        )

    def fault(self, row: int, at: int, cell: str, what: str) -> UnreadableFile:
        return UnreadableFile(
            f"column {quoted(self.headers[at])} holds {quoted(cell)}, which is not {what}",
            place=f"{self.plan.table.row_word} {row}",
            remedy="Correct the cell and add the file again.",
        )


def read_schedule(
    path: Path,
    name: str,
    layout: Layout,
    output: Path,
    *,
    header_score: Callable[[Sequence[str]], int],
    entries_of: Callable[[Grid], Iterator[GridEntry]],
) -> Reading:
    """The header is the first row with the best score. Any bad cell refuses the file."""
    entries: list[tuple[str, GridEntry]] = []
    with within(name), closing(Scratch()) as scratch:
        tables = open_tables(path, layout.format, scratch)
        plans, notes = plan_tables(
            tables, Layout(format=layout.format), payments=False, infer=False
        )
        for plan in plans:
            with within(plan.part):
                grid = _grid(plan, layout, name, header_score)
                entries += ((plan.part, entry) for entry in entries_of(grid))
            notes += grid.notes
        if not entries:
            raise UnreadableFile("it holds no figures", remedy="Check that it is the right file.")
    others = tuple(dict.fromkeys(header for _, entry in entries for header in entry.others))
    _write(entries, others, output)
    amounts = [entry.amount for _, entry in entries if entry.amount]
    return Reading(
        rows=len(entries),
        bad_rows=0,
        first_problem=None,
        layout=layout,
        headers=tuple(grid.headers),
        other_headers=others,
        lost_columns=(),
        control_totals=(),
        statement_evidence=None,
        spending="negative" if amounts and max(amounts) < 0 else "positive",
        signed_by_format=False,
        notes=tuple(dict.fromkeys(notes)),
    )


def _grid(plan: Plan, layout: Layout, name: str, score: Callable[[Sequence[str]], int]) -> Grid:
    table = plan.table
    rows: list[Row] = [(0, table.headers)] if table.headers else []
    lengths: dict[int, int] = {}
    for batch in table.batches():
        limits.enforce((len(rows) + len(batch.numbers)) * table.width, MOST_CELLS, "cells")
        cells = zip(*(column.to_pylist() for column in batch.columns), strict=True)
        numbered = zip(batch.numbers.tolist(), cells, strict=True)
        rows += (row for row in numbered if "".join(row[1]).strip())
        lengths |= zip(batch.numbers.tolist(), batch.lengths.tolist(), strict=True)
    at = max(range(min(len(rows), ROWS_ABOVE_A_HEADER)), key=lambda at: score(rows[at][1]))
    if not score(rows[at][1]):
        raise UnreadableFile("it has no header", remedy="Name the columns in its first row.")
    width = lengths.get(rows[at][0], table.width) if table.separator else table.width
    headers = [" ".join(cell.split()) or f"#{n}" for n, cell in enumerate(rows[at][1][:width], 1)]
    for number, written in rows[at + 1 :]:
        if "".join(written[width:]).strip():
            raise UnreadableFile(
                "it has more cells than the header",
                place=f"{table.row_word} {number}",
                remedy="Put quotes round a value that holds the separator.",
            )
    titles = joined(*(" ".join(cells) for _, cells in rows[:at]), table.sheet, name)
    body = [(number, cells[:width]) for number, cells in rows[at + 1 :] if cells != rows[at][1]]
    return Grid(plan, layout, titles, headers, body)


def _write(entries: Sequence[tuple[str, GridEntry]], others: Sequence[str], output: Path) -> None:
    parts, found = zip(*entries, strict=True)
    columns = {
        "ordinal": pa.array(range(len(found)), pa.int64()),
        "part": pa.array([part or None for part in parts], pa.string()),
        "row": pa.array([entry.row for entry in found], pa.int64()),
        "paid_on": pa.array([entry.day for entry in found], pa.date32()),
        "amount": pa.array([entry.amount for entry in found], MONEY),
        "currency": pa.array([entry.currency for entry in found], pa.string()),
    } | {
        OTHER_PREFIX + header: pa.array([e.others.get(header) or None for e in found], pa.string())
        for header in others
    }
    write_staged([Staged(columns, np.ones(len(found), np.bool_))], others, output)
