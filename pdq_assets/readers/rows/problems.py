"""Says why a row that may be a payment cannot be read as one."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from pdq_assets.project.layout import DateOrder
from pdq_assets.project.remedies import Remedy
from pdq_assets.readers.columns.direction import meanings_remedy
from pdq_assets.readers.places import column_remedy, marks_remedy, quoted
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.rows.suspects import Suspect
from pdq_assets.readers.values.amounts import magnitude, shape_of
from pdq_assets.readers.values.dates import (
    YEARS,
    is_out_of_range,
    lacks_year,
    looks_like_date,
    parse_date,
)
from pdq_assets.readers.values.kinds import is_number, is_wording
from pdq_assets.readers.words.currencies import currency_code, is_currency

_CORRECT_CELL = "Correct the cell, and add the file again."
_CORRECT_ROW = "Correct the row, and add the file again."


class Problem(NamedTuple):
    cause: str
    remedy: str


OPEN_QUOTE = Problem("a quotation mark is not closed, and takes in later rows", _CORRECT_ROW)


def miscount(cells: int, width: int) -> Problem:
    advice = "Put quotes around any cell that holds the separator. " if cells > width else ""
    return Problem(f"it has {cells} cells, where the table has {width}", advice + _CORRECT_ROW)


def currency_of(cell: str) -> str | None:
    """Any three letters pass as a code, since the list of currencies changes."""
    code = cell.strip()
    is_code = len(code) == 3 and code.isascii() and code.isalpha()
    return currency_code(code) or (code.upper() if is_code and not is_currency(code) else None)


def is_unknown_currency(cell: str) -> bool:
    return bool(cell.strip("- ")) and not is_currency(cell) and not currency_of(cell)


class Problems:
    """Exports are mostly sound, so an option that reads the row comes before correcting it."""

    def __init__(self, plan: Plan, order: DateOrder, is_known_mark: Callable[[str], bool]) -> None:
        self._plan = plan
        self._order = order
        self._is_known_mark = is_known_mark
        self._headers = plan.heading.headers

    def of(self, row: Suspect, slip: Problem | None) -> Problem | None:
        if slip and slip.remedy == _CORRECT_ROW and slip is not OPEN_QUOTE:  # a short row
            return slip._replace(remedy=self._as_memo(row) or _CORRECT_ROW)
        return slip or self._date(row) or self._amount(row) or self._currency(row)

    def _date(self, row: Suspect) -> Problem | None:
        if row.has_date:
            return None
        at = self._plan.positions["paid_on"]
        wanted = "a date"
        if parse_date(row.cells[at])[:2] != (None, None):
            wanted = f"a {self._order} date"
        elif is_out_of_range(row.cells[at]):
            wanted = f"a date in the years {YEARS[0]} to {YEARS[-1]}"
        remedy = self._other_column(row, "paid_on", looks_like_date)
        if lacks_year(row.cells[at]):
            wanted, remedy = "a date with its year", remedy or "Export it with the dates in full."
        return Problem(self._cause(row, at, wanted), remedy or self._correct(row, at))

    def _amount(self, row: Suspect) -> Problem | None:
        if row.amount is not None:
            return None
        positions = self._plan.money_positions
        written = [at for at in positions if not shape_of(row.cells[at]).is_blank]
        for at in written:
            if magnitude(row.cells[at], None) is None:
                exactly = " that can be held exactly" if is_number(row.cells[at]) else ""
                return Problem(self._cause(row, at, f"an amount{exactly}"), self._correct(row, at))
        if written:
            return self._direction(row)
        remedy = self._correct(row, positions[0])
        if len(positions) == 1:
            remedy = self._other_column(row, "amount", is_number) or remedy
            return Problem(self._cause(row, positions[0], "an amount"), remedy)
        names = " and ".join(quoted(self._headers[at]) for at in positions)
        return Problem(f"columns {names} are both empty", remedy)

    def _direction(self, row: Suspect) -> Problem:
        at = self._plan.positions["direction"]
        cause = self._cause(row, at, "a debit or credit mark")
        if not row.cells[at].strip():
            remedy = Remedy("Say what an empty cell means. ", marks_remedy({"": "out"}))
            return Problem(cause, remedy)
        words = dict.fromkeys(map(str.strip, (*self._plan.heading.values(at), row.cells[at])))
        known = list(filter(self._is_known_mark, words))
        return Problem(cause, meanings_remedy(list(words), known))

    def _currency(self, row: Suspect) -> Problem | None:
        at = self._plan.positions.get("currency")
        if at is None or not is_unknown_currency(row.cells[at]):
            return None
        remedy = Remedy(
            "Such rows can be listed without counting. ",
            marks_remedy({row.cells[at].strip(): "memo"}),
            " Or write a three-letter code.",
        )
        return Problem(self._cause(row, at, "a currency code"), remedy)

    def _other_column(self, row: Suspect, field: str, fits: Callable[[str], bool]) -> str | None:
        """Offers a column that is filled both in this row and in all the first rows."""
        for at in self._plan.named_as(field):
            cells = (cells[at] for cells in (row.cells, *self._plan.heading.payments))
            if at != self._plan.positions[field] and all(map(fits, cells)):
                return column_remedy(field, self._headers[at])
        return None

    def _correct(self, row: Suspect, faulty: int) -> str:
        is_mistyped = any(map(str.isdigit, row.cells[faulty]))
        return (not is_mistyped and self._as_memo(row)) or _CORRECT_CELL

    def _as_memo(self, row: Suspect) -> str | None:
        """A row that is no payment can be named by a word that no readable row has."""
        for word in (cell.strip() for cell in row.cells if is_wording(cell) and '"' not in cell):
            if word.lower() not in self._words_of_payments and word.isprintable():
                as_memo = marks_remedy({word: "memo"})
                return Remedy("It may be no payment. ", as_memo, " Or complete the row.")
        return None

    @cached_property
    def _words_of_payments(self) -> set[str]:
        date, money = self._plan.positions["paid_on"], self._plan.money_positions
        return {
            cell.strip().lower()
            for _, cells in self._plan.heading.body
            if len(cells) >= len(self._headers)
            and parse_date(cells[date]).is_date
            and any(is_number(cells[at]) for at in money)
            for cell in cells
        }

    def _cause(self, row: Suspect, at: int, wanted: str) -> str:
        column = f"column {quoted(self._headers[at])}"
        if not row.cells[at].strip():
            return f"{column} is empty, and should hold {wanted}"
        return f"{column} holds {quoted(row.cells[at])}, which is not {wanted}"
