"""Splits the start of a table into titles, header and body."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_low

from pdq_assets.project.headers import header_key
from pdq_assets.project.layout import Layout
from pdq_assets.readers.table import RawTable, Row
from pdq_assets.readers.values.dates import looks_like_date
from pdq_assets.readers.values.kinds import (
    REST_OF_A_NUMBER,
    filled,
    is_money,
    is_number,
    is_wording,
    looks_like_payment,
)
from pdq_assets.readers.words.headers import PLAIN, fields_suggested, rank
from pdq_assets.readers.words.labels import label_of

MONEY_FIELDS = ("amount", "debit", "credit")
_PAYMENTS_THAT_CONFIRM = 5


@dataclass(frozen=True)
class Heading:
    headers: tuple[str, ...]  # unique, with #3 for a third column that has none
    written: tuple[str, ...]  # as the file has them; empty if it has no header
    last_row: int  # the body starts after this row
    titles: list[Row]
    body: list[Row]  # a sample

    @cached_property
    def payments(self) -> list[list[str]]:
        """The sample rows that say most about the columns, each as wide as the header."""
        rows = [cells for _, cells in self.body]
        likely = list(filter(looks_like_payment, rows)) or filter(filled, rows)
        width = len(self.headers)
        return [[*cells, *[""] * width][:width] for cells in likely]

    @cached_property
    def usual_fill(self) -> int:
        return median_low(map(filled, self.payments)) if self.payments else len(self.headers)

    @cached_property
    def _columns(self) -> list[tuple[str, ...]]:
        return list(zip(*self.payments, strict=True))

    def values(self, at: int) -> list[str]:
        return list(filter(str.strip, self._columns[at])) if self.payments else []

    def is_named(self, at: int) -> bool:
        return at < len(self.written) and bool(self.written[at])


def find_heading(table: RawTable, layout: Layout, *, payments: bool) -> Heading:
    if table.headers is not None:
        written = _tidy(table.headers)
        return Heading(_unique(written, table.width), written, 0, [], table.sample)
    rows = [row for row in table.sample if "".join(row[1]).strip()]
    at = _payments_header(rows, layout) if payments else _any_header(rows)
    if at is None:
        start = _first_payment(rows) if payments else 0
        last_row = rows[start - 1][0] if start else 0
        width = _width(table, (), rows[start:])
        return Heading(_unique((), width), (), last_row, rows[:start], rows[start:])
    written, end = _tidy(rows[at][1]), at + 1
    if payments and end < len(rows) and _completes(written, rows[end][1]):
        written, end = _stacked(written, _tidy(rows[end][1])), end + 1
    if payments and end < len(rows) and _numbers_the_columns(rows[end][1]):
        end += 1
    headers = _unique(written, _width(table, written, rows[end:]))
    return Heading(headers, written, rows[end - 1][0], rows[:at], rows[end:])


def _payments_header(rows: list[Row], layout: Layout) -> int | None:
    """The row that names most fields; failing that, the words just above the first payment."""
    named = {
        header_key(header): field for field, headers in layout.columns.items() for header in headers
    }
    best, best_score, payments = None, (0, 0), 0
    for at, (_, cells) in enumerate(rows):
        if any(looks_like_date(cell) or is_money(cell) for cell in cells):
            payments += looks_like_payment(cells)
            if payments >= _PAYMENTS_THAT_CONFIRM and best is not None:
                break
            continue
        known = {named[header_key(cell)] for cell in cells if header_key(cell) in named}
        fields = known.union(*map(fields_suggested, cells))
        if "paid_on" in fields and fields.intersection(MONEY_FIELDS) and filled(cells) > 1:
            score = (len(known), len(fields))
            is_followed = best is None or any(looks_like_payment(row[1]) for row in rows[at:])
            if best is not None and payments and len(known) <= best_score[0]:
                is_followed &= not _is_plain(rows[best][1])  # or else this starts a second table
            if score > best_score and is_followed:
                best, best_score, payments = at, score, 0
    if best is not None and not any(_is_under(row[1], rows[best][1]) for row in rows[:best]):
        return best
    return _above_first_payment(rows)


def _is_plain(header: Sequence[str]) -> bool:
    """Whether it heads payments beyond doubt, as "Statement date, Total" does not."""
    return any(rank("paid_on", cell) >= PLAIN for cell in header) and any(
        rank(field, cell) >= PLAIN for cell in header for field in MONEY_FIELDS
    )


def names_payment_fields(cells: Sequence[str]) -> bool:
    return _is_plain(cells) and not any(looks_like_date(cell) or is_number(cell) for cell in cells)


def _is_under(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a row reads as a payment with that header, and so cannot be a title."""
    pairs = [(cell, fields_suggested(name)) for cell, name in zip(cells, header, strict=False)]
    return (
        filled(cells) >= filled(header) - 1
        and any("paid_on" in fields and looks_like_date(cell) for cell, fields in pairs)
        and any(fields.intersection(MONEY_FIELDS) and is_number(cell) for cell, fields in pairs)
        and not any(map(label_of, cells))
    )


def _above_first_payment(rows: list[Row]) -> int | None:
    if not any(looks_like_payment(cells) for _, cells in rows):
        return _any_header(rows)
    first = _first_payment(rows)
    payment = rows[first][1]
    needed = [at for at, cell in enumerate(payment) if looks_like_date(cell) or is_money(cell)]
    for at in reversed(range(first)):
        cells = rows[at][1]
        is_over_them = all(column < len(cells) and is_wording(cells[column]) for column in needed)
        if is_over_them and filled(cells) >= max(2, filled(payment) / 2):
            return at
    return None


def _first_payment(rows: list[Row]) -> int:
    """Where a table with no header starts; a damaged first payment is part of it."""
    fills = {at: filled(cells) for at, (_, cells) in enumerate(rows) if looks_like_payment(cells)}
    if not fills:
        return 0
    enough = max(2, median_low(fills.values()) - 2)
    dates = Counter(at for row in fills for at in _dated(rows[row][1])[:1])
    [(usual_date, _)] = dates.most_common(1)
    usual = median_low(len(rows[row][1]) for row in fills)

    def is_title(cells: Sequence[str]) -> bool:
        is_dated_elsewhere = bool(_dated(cells)) and usual_date not in _dated(cells)
        return is_dated_elsewhere and (is_wording(cells[0]) or len(cells) != usual)

    return next(
        (
            at
            for at, (_, cells) in enumerate(rows)
            if filled(cells) >= enough
            and not is_title(cells)
            and any(looks_like_date(cell) or is_money(cell) for cell in cells)
        ),
        0,
    )


def _dated(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if looks_like_date(cell)]


def _any_header(rows: list[Row]) -> int | None:
    """The first row that is about as full as the rest, unless it holds values."""
    if not rows:
        return None
    usual = median_low(filled(cells) for _, cells in rows[len(rows) // 2 :])
    at = next(at for at, (_, cells) in enumerate(rows) if filled(cells) > usual * 0.6)
    cells = rows[at][1]
    holds_values = any(looks_like_date(cell) or is_money(cell) for cell in cells)
    return None if holds_values or not any(map(is_wording, cells)) else at


def _completes(header: Sequence[str], below: Sequence[str]) -> bool:
    """Whether the next row is the header's second line, as with Debit and Credit under Amount."""
    if any(looks_like_date(cell) or is_number(cell) for cell in below) or _tidy(below) == header:
        return False
    return {"debit", "credit"} <= set().union(*map(fields_suggested, below)) and not all(header)


def _stacked(upper: Sequence[str], lower: Sequence[str]) -> tuple[str, ...]:
    headers, group = [], ""
    for at in range(max(len(upper), len(lower))):
        above, below = (row[at] if at < len(row) else "" for row in (upper, lower))
        group = above or group
        headers.append(f"{group} {below}".strip() if below else above)
    return tuple(headers)


def _numbers_the_columns(cells: Sequence[str]) -> bool:
    numbers = [cell.strip() for cell in cells if cell.strip()]
    return len(numbers) > 2 and numbers == [str(n) for n in range(1, len(numbers) + 1)]


def _width(table: RawTable, written: Sequence[str], body: list[Row]) -> int:
    """In delimited text, cells past this width mean that a row has slipped."""
    lengths = Counter(len(cells) for _, cells in body if len(cells) > 1)
    if not table.separator:
        return table.width
    if not written:
        return lengths.most_common(1)[0][0] if lengths else table.width
    longer = sum(count for length, count in lengths.items() if length > len(written))
    # Commas stray into any text, so with them only rows that are all alike tell.
    is_usual = len(lengths) == 1 if table.separator == "," else longer > lengths.total() / 2
    if longer >= 3 and is_usual and not _splits_numbers(table, body):
        return max(lengths)  # the header leaves out the last columns
    return len(written)


def _splits_numbers(table: RawTable, body: list[Row]) -> bool:
    return table.separator == "," and any(
        is_number(cell) and "." not in cell and re.match(REST_OF_A_NUMBER, following)
        for _, cells in body
        for cell, following in pairwise(cells)
    )


def _tidy(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple(" ".join(cell.replace("\ufeff", "").replace("\0", "").split()) for cell in cells)


def _unique(written: Sequence[str], width: int) -> tuple[str, ...]:
    headers: dict[str, str] = {}
    for at in range(width):
        header = name = (written[at] if at < len(written) else "") or f"#{at + 1}"
        repeat = 1
        while header.casefold() in headers:
            repeat += 1
            header = f"{name} ({repeat})"
        headers[header.casefold()] = header
    return tuple(headers.values())
