"""Reads exchange rates. Each is staged as: one unit of `currency` is worth `rate` of `base`.

A file has a row for each rate or, as the European Central Bank's has, a column for each currency.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path

from pdq_assets.project.layout import DateOrder, DecimalMark, Layout
from pdq_assets.readers.result import Reading, UnreadableFile
from pdq_assets.readers.schedules.grid import Grid, GridEntry, read_schedule
from pdq_assets.readers.schedules.periods import month_of
from pdq_assets.readers.values.amount_column import only_mark
from pdq_assets.readers.values.amounts import shape_of
from pdq_assets.readers.values.dates import parse_date
from pdq_assets.readers.values.kinds import filled, is_number, is_wording
from pdq_assets.readers.words.currencies import CODES, currency_code, currency_in_header

RATE, BASE = "rate", "base"
EURO = "EUR"
PLACES = 12

_RATE = """rate, fx, value, mid, close, *kurs, kurz, koers, taux, cours, tasso, cambio, câmbio,
    tasa, taxa, курс"""
_UNITS = """units, unit, per, nominal, quantity, menge, einheit*, množství, номинал, единиц,
    кількість"""
_FROM = "from, source, denom, von, de"
_NO_RATE = ("", "-", "–", ".", "n/a", "na", "nan")
_PAIR = re.compile(r"([A-Z]{3})[-/ ]?([A-Z]{3})")
# Its XML has a row for each rate, but is against the euro like its other files.
_ECB_NAMESPACE = b"ecb.int/vocabulary"


def read_rates(path: Path, name: str, layout: Layout, output: Path) -> Reading:
    with path.open("rb") as file:
        entries_of = partial(_entries, is_ecb=_ECB_NAMESPACE in file.read(1_000))
    return read_schedule(
        path, name, layout, output, header_score=_header_score, entries_of=entries_of
    )


def _header_score(cells: Sequence[str]) -> int:
    return filled(cells) if filled(cells) == sum(map(is_wording, cells)) > 1 else 0


def _entries(grid: Grid, *, is_ecb: bool) -> Iterator[GridEntry]:
    columns = range(len(grid.headers))
    dated = [at for at in columns if grid.mostly(at, lambda v: _day(v) and not is_number(v))]
    serial = (at for at in columns if grid.mostly(at, _day))
    day_at = grid.one_of("paid_on", "the date", dated[:1], serial)
    order = grid.date_order(grid.values(day_at))
    named = {at: code for at in columns if (code := grid.headers[at].upper()) in CODES}
    coded = [at for at in columns if grid.mostly(at, _pair)]
    rates = list(named) if named and not coded else [_rate_column(grid, day_at)]
    is_ecb = is_ecb or (not coded and EURO not in named.values())
    if is_ecb:
        grid.notes.append("it is read as the European Central Bank's: each rate is for one euro")
    # "Units per GBP" is the other way round too.
    per = re.split(r"\b(?:per|pro|par|por)\b", grid.headers[rates[0]], flags=re.IGNORECASE)[1:]
    priced = EURO if is_ecb else currency_in_header(per[0]) if per and len(coded) == 1 else None
    units_at = next((at for at in grid.named(_UNITS) if at not in rates and coded), None)
    units_at = units_at if units_at is not None and grid.mostly(units_at, is_number) else None
    pair_at = _currency_columns(grid, coded) if coded or not named else []
    marks = (shape_of(cell).proves for at in rates for cell in grid.values(at)[:200])
    decimal = grid.layout.format.decimal or only_mark(marks)
    seen: dict[tuple[date, str, str], Decimal] = {}
    for row, cells in grid.body:
        for at in (at for at in rates if cells[at].strip().lower() not in _NO_RATE):
            if (day := _day(cells[day_at], order)) is None:
                raise grid.fault(row, day_at, cells[day_at], "a date")
            codes = [code for each in pair_at for code in _codes(grid, row, each, cells[each])]
            currency, base, *_ = [*filter(None, [priced]), *(codes or [named[at]]), ""]
            rate = _number(grid, row, at, cells[at], decimal)
            if units_at is not None:
                rate = round(rate / _number(grid, row, units_at, cells[units_at], decimal), PLACES)
            if seen.setdefault((day, currency, base), rate) != rate:
                raise UnreadableFile(
                    f"{base if priced else currency} has a second, different rate for {day}",
                    place=f"row {row}",
                    remedy="Keep one rate for each currency and day.",
                )
            yield GridEntry(row, day, None, currency, {RATE: f"{rate.normalize():f}", BASE: base})


def _day(cell: str, order: DateOrder | None = None) -> date | None:
    """A month's rate holds from its first day."""
    if (parsed := parse_date(cell)).is_date:
        return parsed.under(order) if order else parsed.day_first or parsed.month_first
    month = month_of(cell)
    return date(month.year, month.number, 1) if month and month.year else None


def _pair(cell: str) -> Sequence[str]:
    """One currency, or two as in EUR/GBP."""
    if code := currency_code(cell):
        return [code]
    match = _PAIR.fullmatch(cell.strip().upper())
    return match.groups() if match and CODES.issuperset(match.groups()) else []


def _codes(grid: Grid, row: int, at: int, cell: str) -> Sequence[str]:
    """Long histories hold currencies that are no more, so any three letters will do."""
    if codes := _pair(cell) or re.findall(r"^[A-Z]{3}$", cell.strip().upper()):
        return codes
    raise grid.fault(row, at, cell, "a currency")


def _currency_columns(grid: Grid, coded: Sequence[int]) -> list[int]:
    """The one whose unit is priced comes first."""
    capitals = [at for at in coded if grid.mostly(at, lambda cell: len(cell.strip()) in (3, 6, 7))]
    coded = capitals or coded
    priced = (at for at in grid.named(_FROM) if at in coded)
    first = grid.one_of("currency", "the currency that is priced", priced, coded)
    return [first, *(at for at in coded if at != first)]


def _rate_column(grid: Grid, day_at: int) -> int:
    numeric = [at for at in range(len(grid.headers)) if at != day_at and grid.mostly(at, is_number)]
    named = (at for at in grid.named(_RATE) if at in numeric)
    return grid.one_of("amount", "the rate", named, set(numeric) - {*grid.named(_UNITS)}, numeric)


def _number(grid: Grid, row: int, at: int, cell: str, decimal: DecimalMark | None) -> Decimal:
    """A rate may have more places than money has. Where nothing says otherwise, 1,085 has three."""
    shape, text = shape_of(cell), re.sub(r"[\s']", "", cell)
    mark = shape.proves or (decimal if shape.in_doubt and text[0] != "0" else None)
    text = text.replace("," if mark == "." else ".", "") if mark else text
    try:
        number = round(Decimal(text.replace(",", ".")), PLACES)
        if 0 < number < 10**PLACES:
            return number
    except InvalidOperation:
        pass
    raise grid.fault(row, at, cell, "a rate above zero")
