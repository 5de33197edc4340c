"""Every day that one cell could mean."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from pdq_assets.project.layout import DateOrder
from pdq_assets.readers.values.amounts import FULL_WIDTH
from pdq_assets.readers.words.folding import words
from pdq_assets.readers.words.months import MONTHS, WEEKDAYS

# Written for both Python and RE2. The day is taken as written, so a time zone shifts nothing.
TIME_OF_DAY = (
    r"(?:T|,?\s+(?:-\s|at\s|в\s)?|_)\d{1,2}[:h]\d{2}(?::\d{2}(?:[.,:]\d+)?)?"
    r"(?:\s*[AaPp]\.?[Mm]\.?)?(?:\s*(?:Z|Uhr|[A-Z]{3,4}))?(?:\s*[+-]\d{2}(?::?\d{2})?)?"
)
_TIME = re.compile(TIME_OF_DAY + r"|(?<=\d{4})\s\d{1,2}\.\d{2}(?:\.\d{2})?$")
_ZONE = re.compile(r"(?<=\d{4}-\d\d-\d\d)(?:Z|[+-]\d\d:\d\d)$")
_EAST_ASIAN = re.compile(r"([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월] ?([0-9]{1,2}) ?[日일]")
_PLAIN = str.maketrans("‐‑–−", "----") | FULL_WIDTH
_NUMERIC = re.compile(
    r"([0-9]{1,4}) ?([-/. ]) ?([0-9]{1,2}) ?(?:\2|') ?([0-9]{1,4})(?:\.| ?[гр]\.?)?"
)
_COMPACT = re.compile(r"([0-9]{8})(?:[T ]?[0-9]{6}(?:\.[0-9]+)?(?:Z|\[.*\])?|\.0+)?")
_SERIAL = re.compile(r"([0-9]{5})(?:[.,][0-9]+)?")
_UNIX = re.compile(r"(1[0-9]{9})(?:[0-9]{3})?|/Date\((1[0-9]{9})[0-9]{3}\)/")
# Most cells. A date that starts with a word has two numbers at least.
_NAME_OR_CODE = re.compile(r"[A-Za-z][ -/:-~]*+[0-9]*+[ -/:-~]*+")
_TOKEN = re.compile(r"[0-9]+|[^\W\d]+")
_FILLERS = frozenset(("st", "nd", "rd", "th", "er", "of", "de", "del", "den", "le", "o"))
_YEAR_WORDS = frozenset(("г", "года", "р", "року"))
YEARS = range(1900, 2200)
_SERIAL_DAYS = range(20_000, 80_000)  # 1954 to 2119
_SERIAL_ZERO = date(1899, 12, 30)
_LONGEST_DATE = 64
EPOCH = date(1970, 1, 1)


class DateCell(NamedTuple):
    day_first: date | None = None
    month_first: date | None = None
    year_first: date | None = None
    separator: str | None = None  # set where the order of the parts matters
    is_number: bool = False  # a date only because it stands in the date column

    def under(self, order: DateOrder | None) -> date | None:
        if order == "month-first":
            return self.month_first
        return self.year_first if order == "year-first" else self.day_first

    @property
    def is_date(self) -> bool:
        return bool(self.day_first or self.month_first or self.year_first)


NO_DATE = DateCell()


@lru_cache(maxsize=65_536)
def parse_date(cell: str) -> DateCell:
    if _NAME_OR_CODE.fullmatch(cell):
        return NO_DATE
    text = " ".join(cell.split()).lstrip("=").strip("\"'\ufeff\u200b\u200e").translate(_PLAIN)
    if not 5 <= len(text) <= _LONGEST_DATE:
        return NO_DATE
    text = _ZONE.sub("", _TIME.sub("", text.partition(" as of ")[0])).strip()
    text = _EAST_ASIAN.sub(r"\1-\2-\3", text)
    if match := _NUMERIC.fullmatch(text):
        return _from_parts(match[1], match[3], match[4], match[2])
    if match := _COMPACT.fullmatch(text):
        digits = match[1]
        if day := _day(digits[:4], digits[4:6], digits[6:]):
            return _certain(day)
        return _from_parts(digits[:2], digits[2:4], digits[4:], "")._replace(is_number=True)
    if len(text) == 6 and text.isascii() and text.isdigit():
        return _from_parts(text[:2], text[2:4], text[4:], "")._replace(is_number=True)
    if (match := _SERIAL.fullmatch(text)) and int(match[1]) in _SERIAL_DAYS:
        return _certain(_SERIAL_ZERO + timedelta(int(match[1])), is_number=True)
    if match := _UNIX.fullmatch(text):
        return _certain(EPOCH + timedelta(seconds=int(match[1] or match[2])), is_number=True)
    return _from_words(text)


@lru_cache(maxsize=65_536)
def looks_like_date(cell: str) -> bool:
    parsed = parse_date(cell)
    return parsed.is_date and not parsed.is_number


def is_out_of_range(cell: str) -> bool:
    """Whether the cell would be a date, but for its year."""
    year = re.search(r"(?<![0-9])[0-9]{4}(?![0-9])", cell)
    return bool(year and int(year[0]) not in YEARS) and looks_like_date(
        re.sub(r"(?<![0-9])[0-9]{4}(?![0-9])", "2000", cell, count=1)
    )


def lacks_year(cell: str) -> bool:
    """Whether the cell is a day and a month, such as 25/04 or September 15."""
    return not parse_date(cell).is_date and any(
        looks_like_date(f"{cell.strip().rstrip('.')}{separator}2000") for separator in " /.-"
    )


def _certain(day: date | None, *, is_number: bool = False) -> DateCell:
    return DateCell(day, day, day, is_number=is_number)


def _from_parts(first: str, middle: str, last: str, separator: str) -> DateCell:
    if len(first) == 4:
        return _certain(_day(first, middle, last))
    return DateCell(
        _day(last, middle, first),
        _day(last, first, middle),
        _day(first, middle, last) if len(last) == 2 else None,
        separator,
    )


def _from_words(text: str) -> DateCell:
    tokens = _TOKEN.findall(words(text))
    numbers = [token for token in tokens if token.isascii() and token.isdigit()]
    names = [t for t in tokens if t not in numbers and t not in _FILLERS and t not in _YEAR_WORDS]
    if len(numbers) == 3 and names and tokens[0] in WEEKDAYS and set(names) <= WEEKDAYS:
        match = _NUMERIC.search(text)
        return _from_parts(match[1], match[3], match[4], match[2]) if match else NO_DATE
    # "mar" is a weekday too, and weekdays come before the month.
    month = next((name for name in reversed(names) if name in MONTHS), None)
    if len(numbers) != 2 or month is None or not set(names) - {month} <= WEEKDAYS:
        return NO_DATE
    day, year = numbers if len(numbers[0]) < 4 else reversed(numbers)
    return _certain(_day(year, str(MONTHS[month]), day))


def _day(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    full_year = int(year) if len(year) == 4 else int(year) + (2000 if int(year) < 69 else 1900)
    try:
        return date(full_year, int(month), int(day)) if full_year in YEARS else None
    except ValueError:
        return None
