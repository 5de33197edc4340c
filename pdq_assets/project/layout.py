"""The part of a contract that says how its files are read."""

import codecs
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, field_validator

from pdq_assets.project.fields import FIELDS

PAYMENT_FIELDS = FIELDS.named("read")
# Columns that shape or check the amount without being fields of a payment.
AMOUNT_PARTS = ("debit", "credit", "direction", "balance", "fee")
COLUMN_KEYS = PAYMENT_FIELDS + AMOUNT_PARTS
MARK_MEANINGS = ("out", "in", "transfer", "pending", "cancelled", "memo", "booked")

FailedRows = Literal["keep", "omit"]
DateOrder = Literal["day-first", "month-first", "year-first"]
DecimalMark = Literal[".", ","]
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)


def _as_list(value: object) -> object:
    if value is None or value == "":
        return []
    return [value] if isinstance(value, str) else value


Headers = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class Strict(BaseModel):
    """A misspelt setting is an error, never silently ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Format(Strict):
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    failed: FailedRows | None = None
    marks: dict[str, str] = {}  # what each word in a direction or status column means
    only_payments: bool = False  # no row is a total, a balance or a remark

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        if encoding is not None:
            try:
                "a".encode(codecs.lookup(encoding).name)
            except LookupError:
                raise ValueError(f'"{encoding}" is not an encoding; try utf-8 or cp1252') from None
        return encoding

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator in ("tab", "\\t"):
            return "\t"
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError('a separator is one character, such as ";", or the word tab')
        return separator

    @field_validator("marks", mode="before")
    @classmethod
    def _marks_as_typed(cls, marks: object) -> object:
        """Takes WORD=MEANING, as options give it, or several with semicolons between."""
        pairs = marks.split(";") if isinstance(marks, str) else marks
        if not isinstance(pairs, list | tuple):
            return marks
        parts = [str(pair).rpartition("=") for pair in pairs]
        if not all(equals for _, equals, _ in parts):
            raise ValueError('write each mark as WORD=MEANING, such as "Sent=out"')
        return {word.strip(): meaning.strip().lower() for word, _, meaning in parts}

    @field_validator("marks")
    @classmethod
    def _known_meanings(cls, marks: dict[str, str]) -> dict[str, str]:
        for word, meaning in marks.items():
            if meaning not in MARK_MEANINGS:
                choices = ", ".join(MARK_MEANINGS)
                raise ValueError(f'"{word}" cannot mean "{meaning}"; use one of {choices}')
        return marks

    @field_validator("sheet", mode="before")
    @classmethod
    def _sheet_as_text(cls, sheet: object) -> object:
        return str(sheet) if isinstance(sheet, int) else sheet  # YAML reads 2024 as a number


class Layout(Strict):
    columns: dict[str, Headers] = {}
    format: Format = Format()

    @field_validator("columns")
    @classmethod
    def _known_fields(cls, columns: dict[str, Headers]) -> dict[str, Headers]:
        for field in columns:
            if field not in COLUMN_KEYS:
                raise ValueError(f'"{field}" is not a field; use one of {", ".join(COLUMN_KEYS)}')
        return columns
