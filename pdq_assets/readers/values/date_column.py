"""Reads a column of dates, and settles the order of day and month from all of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Integers, Mask
from pdq_assets.columnar.strings import encoded
from pdq_assets.project.layout import DATE_ORDERS, DateOrder
from pdq_assets.readers.values.dates import EPOCH, TIME_OF_DAY, DateCell, parse_date

_MANY_DISTINCT = 2_000
# Up to this share of dates may fit only the other order, and be taken for slips.
_SLIPS = 0.02


@dataclass(frozen=True)
class ParsedDates:
    codes: Integers
    cells: list[DateCell]

    def could_be_dates(self) -> Mask:
        return np.array([cell.is_date for cell in self.cells])[self.codes]

    def under(self, order: DateOrder | None) -> tuple[pa.Array, Mask]:
        days = [cell.under(order) for cell in self.cells]
        numbers = np.array([(day - EPOCH).days if day else 0 for day in days], np.int32)
        readable = np.array([day is not None for day in days])[self.codes]
        return pa.array(numbers[self.codes], pa.date32(), mask=~readable), readable


class DateEvidence:
    """The dates seen so far whose meaning depends on the order of their parts."""

    def __init__(self) -> None:
        self.counts: Counter[DateCell] = Counter()
        self._readable: Counter[DateOrder] = Counter()
        self._certain: set[date] = set()
        self.examples: dict[DateCell, tuple[int, str]] = {}

    @classmethod
    def of(cls, texts: Iterable[str]) -> "DateEvidence":
        evidence = cls()
        for text in texts:
            evidence._see(parse_date(text), 1, 0, text)
        return evidence

    def read(self, texts: pa.Array, numbers: Integers) -> ParsedDates:
        dictionary = texts.dictionary_encode()
        distinct, codes = dictionary.dictionary, dictionary.indices.to_numpy().astype(np.int64)
        if len(distinct) > _MANY_DISTINCT:
            day_codes, days = encoded(pc.replace_substring_regex(distinct, TIME_OF_DAY, ""))
            codes = day_codes[codes]
        else:
            days = distinct.to_pylist()
        cells = [parse_date(day) for day in days]
        self._certain.update(c.day_first for c in cells if c.day_first and c.separator is None)
        if any(cell.separator is not None for cell in cells):
            # Codes are given in order of appearance, so each is a new maximum when first seen.
            firsts = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(cells)))
            counts, rows = np.bincount(codes).tolist(), numbers[firsts].tolist()
            for seen in zip(cells, counts, rows, days, strict=True):
                self._see(*seen)
        return ParsedDates(codes, cells)

    def _see(self, cell: DateCell, count: int, row: int, text: str) -> None:
        if cell.separator is not None and cell.is_date:
            self.counts[cell] += count
            self.examples.setdefault(cell, (row, text))
            for order, day in zip(DATE_ORDERS, cell[:3], strict=True):
                self._readable[order] += count if day else 0

    def possible_orders(self, preferred: DateOrder | None = None) -> list[DateOrder]:
        """The orders that read the most dates; both, if each has dates that only it can read."""
        orders: list[DateOrder] = ["day-first", "month-first"]
        if preferred == "year-first" or self._could_be_year_first():
            orders.append("year-first")
        readable = {order: self._readable[order] for order in orders}
        most = max(readable.values())
        # Where one order reads every date, none can fit only the other.
        if most < self.counts.total() and self.is_mixed() and readable.get("year-first") != most:
            return ["day-first", "month-first"]
        return [order for order in orders if readable[order] == most]

    def proven_order(self) -> DateOrder | None:
        orders = self.possible_orders()
        return orders[0] if len(orders) == 1 else None

    def is_mixed(self) -> bool:
        day_only = sum(n for cell, n in self.counts.items() if _fits_only(cell, "day-first"))
        month_only = sum(n for cell, n in self.counts.items() if _fits_only(cell, "month-first"))
        return min(day_only, month_only) > _SLIPS * (day_only + month_only)

    def example_only_of(self, order: DateOrder) -> tuple[int, str]:
        return next(seen for cell, seen in self.examples.items() if _fits_only(cell, order))

    def example_in_doubt(self, orders: list[DateOrder]) -> tuple[int, str] | None:
        for cell, seen in self.examples.items():
            if len({cell.under(order) for order in orders}) > 1:
                return seen
        return None

    def seems_half_converted(self) -> bool:
        """A spreadsheet set to the other order converts 03/04 wrongly, and leaves 25/04 as text."""
        if not self.counts or any(cell.day_first and cell.month_first for cell in self.counts):
            return False
        months = {day.month for cell in self.counts for day in cell[:2] if day}
        return all(day.day in months for day in self._certain) and any(
            day.month not in months for day in self._certain
        )

    def is_dotted(self) -> bool:
        return all(cell.separator == "." for cell in self.counts)

    def _could_be_year_first(self) -> bool:
        """Nearly any 15/03/24 is also a day of 2015, so the first part must behave like a year."""
        days = [cell.year_first for cell in self.counts if cell.year_first]
        firsts, lasts = len({day.year for day in days}), len({day.day for day in days})
        is_usual = all(cell.separator in ("-", "") for cell in self.counts)
        return bool(days) and (firsts <= lasts if is_usual else firsts < lasts)


def _fits_only(cell: DateCell, order: DateOrder) -> bool:
    return bool(cell.under(order)) and not (cell.day_first and cell.month_first)
