"""Reads a budget: a row for each line and month, or a row for each line and a column a month.

A figure may be for a quarter or a year instead. Every other column is kept as text.
 The stage tells the category and the dimensions among them.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import chain

from pdq_assets.project.layout import DateOrder, DecimalMark
from pdq_assets.readers.places import quoted
from pdq_assets.readers.result import UnreadableFile
from pdq_assets.readers.schedules.grid import Grid, GridEntry, read_schedule
from pdq_assets.readers.schedules.periods import (
    BUDGET,
    SPAN,
    YEAR,
    YEARS,
    Month,
    month_of,
    quarter_of,
    span_of,
    spans_two_years,
    year_of,
)
from pdq_assets.readers.values.amount_column import only_mark
from pdq_assets.readers.values.amounts import shape_of, signed_value
from pdq_assets.readers.values.dates import parse_date
from pdq_assets.readers.values.kinds import filled, is_number
from pdq_assets.readers.words.currencies import currency_code, currency_in_header, is_currency
from pdq_assets.readers.words.folding import any_word, words
from pdq_assets.readers.words.headers import LIKELY, rank
from pdq_assets.readers.words.labels import Label, label_of, mentions_total

_MONTH = """month, period*, monat, mois, mes, mese, maand, månad, måned, miesiąc, okres, měsíc,
    месяц, період, период, місяць, zeitraum, date, datum, data, fecha, дата"""
_QUARTER = "quarter, qtr, quartal, trimestre, kwartaal, квартал"


def _header_score(cells: Sequence[str]) -> int:
    """The only number that a header may have is a year."""
    months = {month_of(cell) for cell in cells} - {None}
    if any(is_number(c) and not (month_of(c) or YEARS.fullmatch(c.strip())) for c in cells):
        return 0
    return filled(cells) + len(months) * (len(months) > 1) if filled(cells) > 1 else 0


def _entries(grid: Grid) -> Iterator[GridEntry]:
    order = grid.date_order(grid.headers)
    months = _headed(grid, partial(month_of, order=order)) or _headed(grid, quarter_of)
    year_at, currency_at = _year_column(grid), _currency_column(grid)
    month_at = None if len(months) > 1 else _month_column(grid, year_at, is_needed=not months)
    if month_at is None and not months:
        months = _headed(grid, year_of) or {_amount_column(grid, {year_at}): Month(1, length=12)}
    taken = {*months, month_at, year_at, currency_at}
    figures = list(months) if month_at is None else [_amount_column(grid, taken)]
    # Numbers among or after the months' columns are their totals.
    labels = [
        at
        for at in range(len(grid.headers))
        if at not in {*taken, *figures} and grid.values(at)
        if not (month_at is None and at > figures[0] and grid.mostly(at, is_number))
    ]
    _refuse_repeats(grid, months)
    marks = (shape_of(cell).proves for at in figures for cell in grid.values(at))
    decimal = grid.layout.format.decimal or only_mark(marks)
    order = order if month_at is None else grid.date_order(grid.values(month_at))
    opening = next(iter(months.values()), None)
    sums: list[list[Decimal]] = [[Decimal(0)] * len(figures)]
    for row, cells in grid.body:
        amounts = [_amount(grid, row, at, cells[at], decimal) for at in figures]
        texts = [cells[at] for at in range(len(cells)) if at in labels or at == month_at]
        if amounts.count(None) == len(amounts) or _is_total(texts, amounts, sums):
            continue
        sums.append([sum_ + (amount or 0) for sum_, amount in zip(sums[-1], amounts, strict=True)])
        others = {grid.headers[at]: " ".join(cells[at].split()) for at in labels}
        years = grid.titles if year_at is None else cells[year_at]
        for at, amount in zip(figures, amounts, strict=True):
            month = months[at] if month_at is None else _month_in(grid, row, month_at, cells, order)
            opening = opening or month
            rolls_over = month.number < opening.number and (
                month_at is None or spans_two_years(years)
            )
            if amount is None:
                continue
            span = {}
            if month.length > 1:
                own = grid.headers[at] if month_at is None else cells[month_at]
                span, rolls_over = {SPAN: span_of(month, own if month.year else years)}, False
            day = date(month.year or _year(grid, years, rolls_over=rolls_over), month.number, 1)
            currency = _currency(grid, row, cells, at, currency_at)
            yield GridEntry(row, day, amount, currency, others | span)


def _headed(grid: Grid, read: Callable[[str], Month | None]) -> dict[int, Month]:
    return {at: month for at, header in enumerate(grid.headers) if (month := read(header))}


def _year_column(grid: Grid) -> int | None:
    named = (at for at in grid.named(YEAR) if grid.mostly(at, YEARS.search))
    periods = (at for at in grid.named(_MONTH) if grid.mostly(at, year_of))
    return next(chain(named, periods), None)


def _month_column(grid: Grid, year_at: int | None, *, is_needed: bool) -> int | None:
    """If none is headed as a month's or a quarter's, the figures are a whole year's."""
    named = [at for at in grid.named(_MONTH) if at != year_at and grid.mostly(at, _month_or_number)]
    columns = range(len(grid.headers))
    found = [at for at in columns if grid.mostly(at, lambda v: month_of(v) and not is_number(v))]
    found = found or [at for at in columns if grid.mostly(at, quarter_of)]
    is_headed = any(at != year_at for at in grid.named(f"{_MONTH}, {_QUARTER}"))
    if not ((is_needed and is_headed) or named or found or grid.given("paid_on") is not None):
        return None
    dated = [at for at in named if at in found]
    return grid.one_of("paid_on", "the month", dated[:1], named[:1], found[:1])


def _month_or_number(cell: str, order: DateOrder | None = None) -> Month | None:
    """In the month's own column, a number is a month's or a spreadsheet's day."""
    if re.fullmatch(r"0?[1-9]|1[0-2]", cell.strip()):
        return Month(int(cell))
    if month := month_of(cell, order) or quarter_of(cell):
        return month
    day = parse_date(cell).under(order)
    return Month(day.month, day.year) if day else None


def _month_in(
    grid: Grid, row: int, at: int, cells: Sequence[str], order: DateOrder | None
) -> Month:
    if month := _month_or_number(cells[at], order):
        return month
    raise grid.fault(row, at, cells[at], "a month such as 2025-04")


def _amount_column(grid: Grid, taken: set[int | None]) -> int:
    free = (at for at in range(len(grid.headers)) if at not in taken)
    numeric = [at for at in free if grid.mostly(at, is_number)]
    return grid.one_of(
        "amount",
        "the budget's amount",
        (at for at in grid.named(BUDGET) if at in numeric and not _is_code(grid.headers[at])),
        (at for at in numeric if rank("amount", grid.headers[at]) >= LIKELY),
        (at for at in numeric if any(shape_of(cell).is_money for cell in grid.values(at))),
        numeric,
    )


def _is_code(header: str) -> bool:
    return bool(any_word("code, id, no, nr, line, код").search(words(header)))


def _currency_column(grid: Grid) -> int | None:
    named = (at for at, header in enumerate(grid.headers) if rank("currency", header) >= LIKELY)
    given = grid.given("currency")
    return (
        next((at for at in named if grid.mostly(at, is_currency)), None) if given is None else given
    )


def _currency(grid: Grid, row: int, cells: Sequence[str], at: int, own: int | None) -> str | None:
    if own is None or not cells[own].strip():
        return shape_of(cells[at]).currency or currency_in_header(grid.headers[at])
    if not is_currency(cells[own]):
        raise grid.fault(row, own, cells[own], "a currency")
    return currency_code(cells[own])


def _amount(grid: Grid, row: int, at: int, cell: str, mark: DecimalMark | None) -> Decimal | None:
    if shape_of(cell).is_blank:
        return None
    if (amount := signed_value(cell, mark)) is None:
        raise grid.fault(row, at, cell, "an amount")
    return amount


def _is_total(
    texts: Sequence[str], amounts: Sequence[Decimal | None], sums: Sequence[Sequence[Decimal]]
) -> bool:
    """By its word alone, or because it is the sum of the last lines. `sums` are running totals."""
    if any(label_of(text) in (Label.TOTAL, Label.MAYBE_TOTAL) for text in texts):
        return True
    start = [sum_ - (amount or 0) for sum_, amount in zip(sums[-1], amounts, strict=True)]
    if any(map(mentions_total, texts)):
        return start in sums[:-1]
    return not filled(texts) and not any(start) and len(sums) > 2


def _year(grid: Grid, text: str, *, rolls_over: bool) -> int:
    found = YEARS.search(text)
    if not found or (rolls_over and not spans_two_years(text)):
        raise UnreadableFile(
            "it does not say which year it is for",
            remedy="Write its months as 2025-04 or Apr 2025, or put 2025 or 2025/26 in a title or"
            " in the file's name.",
        )
    if (
        text is grid.titles
        and (note := f"its months are taken to start in {found[1]}") not in grid.notes
    ):
        grid.notes.append(note)
    return int(found[1]) + rolls_over


def _refuse_repeats(grid: Grid, months: dict[int, Month]) -> None:
    for month, columns in Counter(months.values()).items():
        if columns > 1:
            same = (quoted(grid.headers[at]) for at in months if months[at] == month)
            raise UnreadableFile(
                f"{' and '.join(same)} are the same month", remedy="Keep one column for each month."
            )


read_budget = partial(read_schedule, header_score=_header_score, entries_of=_entries)
