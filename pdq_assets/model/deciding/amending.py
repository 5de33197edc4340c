"""Reads a correction as people type it: a field's name, and then its value."""

import re
from contextlib import suppress
from datetime import date, datetime

from pydantic import BaseModel

from pdq_assets.model.corrections import CORRECTABLE, corrected_cell
from pdq_assets.project.fields import Fields
from pdq_assets.project.headers import header_key
from pdq_resources.errors import PdqError
from pdq_resources.warehouses.definition import MASKED_TEXT

_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %B %Y", "%d %b %Y")
_ELSEWHERE = {
    "category": "Use `pdq set-category`.",
    "supplier": "Correct its payee, or use `pdq merge-suppliers`.",
    **dict.fromkeys(("amount", "currency"), "Money is corrected by a file; `pdq add` adds one."),
}


class Correction(BaseModel):
    field: str
    value: str | None  # None only where a date is masked
    cells: list[str] = []  # for a dimension, the keys of the row's `other` that it stands in

    def __str__(self) -> str:
        return f"{self.field} {self.value or MASKED_TEXT}"


def read_correction(text: str, fields: Fields) -> Correction:
    name, *rest = re.split(r" ?[=:] ?| ", " ".join(text.split()), maxsplit=1)
    allowed = [*CORRECTABLE, *(dimension.name for dimension in fields.dimensions)]
    field = ({"date": "paid_on"} | {header_key(n): n for n in allowed}).get(header_key(name))
    if field is None:
        remedy = _ELSEWHERE.get(name.lower(), f"Name one of {', '.join(allowed)}.")
        raise PdqError(f"{name!r} is not a field that can be corrected", remedy=remedy)
    if not (value := "".join(rest)):
        raise PdqError(f"no {field} is given", remedy="Give the field, and then its value.")
    if field in CORRECTABLE:
        return Correction(field=field, value=str(_day(value)) if field == "paid_on" else value)
    [dimension] = (each for each in fields.dimensions if each.name == field)
    cells = dict.fromkeys((corrected_cell(field), *map(header_key, dimension.headers)))
    return Correction(field=field.lower(), value=value, cells=list(cells))


def _day(text: str) -> date:
    days = set()
    for spelling in _DATES:
        with suppress(ValueError):
            days.add(datetime.strptime(text, spelling).date())  # noqa: DTZ007
    if len(days) != 1 or not 1900 <= min(days).year < 2200:
        cause = "could be either of two days" if len(days) > 1 else "is not a payment's date"
        raise PdqError(f"{text!r} {cause}", remedy="Write it as 2025-03-31.")
    return days.pop()
