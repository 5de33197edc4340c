"""What an amount's shape says: its text with every digit turned into 9.

A column of a million amounts has a few dozen shapes, so the rules run once for each of those.
"""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from pdq_assets.project.layout import DecimalMark
from pdq_assets.readers.table import TYPED
from pdq_assets.readers.words.currencies import currency_code, is_currency

MOST_DIGITS = 18
MOST_PLACES = 8

# East Asian text may have the printable ASCII characters in their full-width forms.
FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}

_TO_SHAPE = str.maketrans("012345678", "9" * 9)
_PLAIN = str.maketrans("−–—‐‑‒－’‘`´", "-------''''", "\ufeff\u200b\u200e\u200f\u202a\u202c")
_PARTS = re.compile(r"([^9]*?)((?:(?<![^\W\d])[.,])?9(?:[9.,' ]*9)?(?:[eE][+-]?9{1,3})?)([^9]*)")
_KOPECKS = re.compile(r"(?<=9)[-=](?=99(?:[^9]*)$)")
_NO_CENTS = re.compile(r"^(?:[.,]-{1,2}|:-|[.,](?!\S))")
_AFFIX = re.compile(r"[-+()]|[^-+() ]+")
_GROUPED = re.compile(r"9*|9{1,3}([.,' ])(?:999\1)*999|9{1,2},(?:99,)+999")
_SIDES = dict.fromkeys(("dr", "db", "d", "s", "af", "дт"), -1) | dict.fromkeys(
    ("cr", "c", "h", "bij", "кт"), 1
)
_LONGEST_AMOUNT = 80


class Shape(NamedTuple):
    is_amount: bool = False
    is_blank: bool = False
    negative: bool = False
    side: int = 0  # -1 after DR, 1 after CR
    places: int = 0
    in_doubt: str = ""  # the mark in 1,234 or 1.234, which may or may not be the decimal one
    proves: DecimalMark | None = None
    currency: str | None = None
    is_money: bool = False  # has decimals, a sign or a currency, as a count or an id has not
    is_long: bool = False  # needs more than its digits and its places


NO_AMOUNT = Shape()


@lru_cache(maxsize=16_384)
def shape_of(cell: str) -> Shape:
    if len(cell) > _LONGEST_AMOUNT:
        return NO_AMOUNT
    narrow = cell if cell.isascii() else cell.translate(FULL_WIDTH)
    return parse_shape(narrow.translate(_TO_SHAPE))


@lru_cache(maxsize=16_384)
def parse_shape(shape: str) -> Shape:
    text = " ".join(shape.translate(_PLAIN).split()).removeprefix("=").strip("\"'")
    if not (rest := text.strip("- ")) or is_currency(rest):
        is_zero = bool(rest) and "-" in text  # as a spreadsheet's accounting format writes it
        return Shape(is_amount=is_zero, is_blank=True, currency=currency_code(rest))
    match = _PARTS.fullmatch(_KOPECKS.sub(".", text)) if len(text) <= _LONGEST_AMOUNT else None
    if not match:
        return NO_AMOUNT
    number = _number(match[2], is_typed=shape.startswith(TYPED))
    if not number.is_amount:
        return NO_AMOUNT
    if _KOPECKS.search(text):
        number = number._replace(proves=None)
    return _with_affixes(number, match[1], _NO_CENTS.sub("", match[3]))


def _number(text: str, *, is_typed: bool) -> Shape:
    digits, has_exponent, _ = text.lower().partition("e")
    last = max(digits.rfind("."), digits.rfind(","))
    mark = digits[last] if last >= 0 else ""
    whole, fraction = (digits[:last], digits[last + 1 :]) if mark else (digits, "")
    proves: DecimalMark | None = None
    if mark and mark in whole:
        whole, fraction, proves = digits, "", "," if mark == "." else "."
    elif mark and not is_typed:
        proves = "." if mark == "." else ","
    if fraction.strip("9") or not _GROUPED.fullmatch(whole):
        return NO_AMOUNT
    in_doubt = len(fraction) == 3 and whole in ("9", "99", "999") and not (is_typed or has_exponent)
    return Shape(
        is_amount=True,
        places=len(fraction),
        in_doubt=mark if in_doubt else "",
        proves=None if in_doubt else proves,
        is_money=bool(mark),
        is_long=bool(has_exponent)
        or digits.count("9") > MOST_DIGITS
        or len(fraction) > MOST_PLACES,
    )


def _with_affixes(number: Shape, before: str, after: str) -> Shape:
    leading, trailing = _AFFIX.findall(before), _AFFIX.findall(after)
    is_bracketed = "(" in leading and ")" in trailing
    if is_bracketed:
        leading.remove("(")
        trailing.remove(")")
    side = _SIDES.get(trailing[-1].lower().rstrip("."), 0) if trailing else 0
    if side:
        trailing.pop()
    elif leading and leading[0].lower() in ("dr", "cr"):
        side = _SIDES[leading.pop(0).lower()]
    signs = [token for token in leading + trailing if token in ("-", "+")]
    units = [token for token in leading + trailing if token not in ("-", "+")]
    codes = {currency_code(unit) for unit in units} - {None}
    negative = is_bracketed or signs == ["-"]
    if len(signs) + is_bracketed > 1 or len(codes) > 1 or (negative and side == 1):
        return NO_AMOUNT
    if not all(is_currency(unit) for unit in units):
        return NO_AMOUNT
    return number._replace(
        negative=negative or side == -1,
        side=side,
        currency=codes.pop() if codes else None,
        is_money=number.is_money or bool(signs or units or is_bracketed),
    )


@lru_cache(maxsize=16_384)
def magnitude(cell: str, decimal: DecimalMark | None) -> Decimal | None:
    """One cell's size, without its sign; None if it has none that pdq can hold."""
    shape = shape_of(cell)
    if not shape.is_amount:
        return None
    cell = cell.translate(FULL_WIDTH)
    parts = re.fullmatch(r"(.*?)(?:(?<=[0-9])[eE]([+-]?[0-9]+)[^0-9]*)?", cell, re.DOTALL)
    assert parts is not None
    digits, exponent = re.sub(r"[^0-9]", "", parts[1]) or "0", int(parts[2] or 0)
    if exponent >= 11 and len(digits) <= 6 and not cell.startswith(TYPED):
        return None  # 1.23457E+11: a spreadsheet has cut the digits off
    is_grouped = shape.in_doubt not in ("", decimal) and int(digits) >= 1000
    value = Decimal(f"{digits}E{exponent - (0 if is_grouped else shape.places)}")
    if value and value.adjusted() >= MOST_DIGITS:
        return None
    value = round(value, MOST_PLACES).normalize()
    return value if len(value.as_tuple().digits) <= MOST_DIGITS else None


def signed_value(cell: str, decimal: DecimalMark | None) -> Decimal | None:
    value = magnitude(cell, decimal)
    return -value if value and shape_of(cell).negative else value
