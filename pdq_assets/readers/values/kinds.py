"""First impressions of cells and rows, before any column is known."""

from collections.abc import Sequence

from pdq_assets.readers.values.amounts import shape_of
from pdq_assets.readers.values.dates import looks_like_date

# What follows the comma when 1,234.50 or 12,50 is written without quotes.
REST_OF_A_NUMBER = r"^(?:[0-9]{1,3}|[0-9]{3}\.[0-9]+)$"


def is_number(cell: str) -> bool:
    return shape_of(cell).is_amount


def is_money(cell: str) -> bool:
    shape = shape_of(cell)
    return shape.is_amount and shape.is_money


def is_wording(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not is_number(cell) and not looks_like_date(cell)


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def looks_like_payment(cells: Sequence[str]) -> bool:
    """Whether one cell is a date and another is a number."""
    for at, cell in enumerate(cells):
        if looks_like_date(cell):
            # Long text is the slowest to rule out.
            return any(map(is_number, sorted([*cells[:at], *cells[at + 1 :]], key=len)))
    return False
