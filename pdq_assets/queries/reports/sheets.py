"""Writes tables to a workbook, within Excel's limits. Text never becomes a formula or a link."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, count, islice
from typing import Any, NamedTuple

from pdq_assets.project.folder import messages

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_UNITS = 32_767  # of UTF-16
# Excel has no days before 1900, and takes that year for a leap year.
FIRST_DAY = date(1900, 3, 1)
PROGRESS_EVERY_ROWS = 100_000

_NUMBER_FORMATS = {
    "text": "@",
    "prose": "@",
    "count": "#,##0",
    "event": "0",
    "money": "#,##0.00######",
    "day": "yyyy-mm-dd",
    "month": "mmm yyyy",
    "rate": "0.00##########",
    "share": "0%",
    "flag": "General",
}
_WIDTHS = {"money": 19, "prose": 70, "text": 14}


class SheetColumn(NamedTuple):
    header: str | date
    kind: str = "text"
    width: int | None = None


CURRENCY = SheetColumn("Currency", width=12)


class Sheets:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._formats = {
            kind: workbook.add_format(
                {"num_format": code, "text_wrap": kind == "prose", "valign": "top"}
            )
            for kind, code in _NUMBER_FORMATS.items()
        }
        # The quote prefix keeps a header text when it is edited, as "@" does for the cells.
        header = {"bold": True, "font_color": "white", "bg_color": "#1F4468", "quote_prefix": True}
        self._header = workbook.add_format(header | {"num_format": "mmm yyyy", "align": "left"})

    def add(
        self,
        name: str,
        columns: Sequence[SheetColumn],
        rows: Iterable[Sequence[object]],
        *,
        frozen_columns: int = 0,
    ) -> None:
        """Rows that a sheet has no room for go on to "NAME 2", and so on."""
        remaining = iter(rows)
        for number in count(1):
            first = list(islice(remaining, 1))
            if number > 1 and not first:
                return
            sheet = self._workbook.add_worksheet(name if number == 1 else f"{name} {number}")
            self._fill(sheet, columns, islice(chain(first, remaining), MAX_ROWS - 1))
            sheet.freeze_panes(1, frozen_columns)

    def _fill(
        self, sheet: Any, columns: Sequence[SheetColumn], rows: Iterable[Sequence[object]]
    ) -> None:
        for place, column in enumerate(columns):
            # The filter's button covers the end of a header.
            fitting = max(_WIDTHS.get(column.kind, 12), len(str(column.header)) + 4)
            sheet.set_column(place, place, column.width or fitting)
            _write(sheet, 0, place, column.header, self._header)
        formats = [self._formats[column.kind] for column in columns]
        line = 0
        for line, row in enumerate(rows, start=1):
            for place, value in enumerate(row):
                _write(sheet, line, place, value, formats[place])
            if line % PROGRESS_EVERY_ROWS == 0:
                messages.info("Sheet %s: %s rows", sheet.name, f"{line:,}")
        sheet.autofilter(0, 0, line, len(columns) - 1)
        sheet.repeat_rows(0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)


def _write(sheet: Any, line: int, place: int, value: object, cell_format: Any) -> None:
    match value:
        case None:
            pass
        case str():
            sheet.write_string(line, place, _fitted(value), cell_format)
        case bool():
            sheet.write_boolean(line, place, value, cell_format)
        case Decimal() | int() | float():
            sheet.write_number(line, place, value, cell_format)
        case date() if value >= FIRST_DAY:
            sheet.write_datetime(line, place, value, cell_format)
        case _:
            sheet.write_string(line, place, str(value), cell_format)


def _fitted(text: str) -> str:
    if (
        len(text) * 2 <= MAX_CELL_UNITS
        or len(units := text.encode("utf-16-le")) <= MAX_CELL_UNITS * 2
    ):
        return text
    return units[: (MAX_CELL_UNITS - 1) * 2].decode("utf-16-le", errors="ignore") + "…"
