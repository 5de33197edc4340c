"""Settles a table's date order and decimal mark, or says what would settle them.

The column itself comes first, then the layout, then whatever else the file shows.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from pdq_assets.project.layout import DateOrder, DecimalMark, Format
from pdq_assets.readers.columns.by_content import follows, net_amounts, values_of
from pdq_assets.readers.money import Signs
from pdq_assets.readers.places import format_remedy, quoted
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.result import UnreadableFile
from pdq_assets.readers.rows.running_balance import Overruled
from pdq_assets.readers.values.amount_column import AmountEvidence, only_mark
from pdq_assets.readers.values.amounts import shape_of
from pdq_assets.readers.values.date_column import DateEvidence
from pdq_assets.readers.values.dates import looks_like_date, parse_date
from pdq_assets.readers.words.currencies import WHOLE_UNITS, currency_code, currency_in_header
from pdq_assets.readers.words.folding import words
from pdq_assets.readers.words.headers import fields_suggested
from pdq_assets.readers.words.months import MONTHS

_DATE_IN_TEXT = re.compile(r"\b\d\d?[-/.]\d\d?[-/.]\d{4}\b")
ANY_DATE_IN_TEXT = re.compile(
    r"\b(?:\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ]?[^\W\d]{3,9}[- ]?\d{2,4}|20\d{6})\b"
)
_NEAR = timedelta(days=7)
_EAST_ASIAN = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")  # where a comma is never decimal
_MONTH_IN_TEXT = re.compile(r"(?<!\d )\b([^\W\d]+) (\d{4})\b")
_DECIMAL_MARKS: tuple[DecimalMark, ...] = (".", ",")


@dataclass(frozen=True)
class Notation:
    dates: DateOrder
    decimal: DecimalMark | None
    signs: Signs
    overruled: Overruled = field(default_factory=Overruled)


@dataclass
class NotationFinder:
    """Works out one table's notation. Where it cannot, it keeps the doubt and takes any."""

    plan: Plan
    settings: Format
    notes: list[str] = field(default_factory=list)
    doubt: UnreadableFile | None = None

    def date_order(self, evidence: DateEvidence, others: Sequence[DateEvidence] = ()) -> DateOrder:
        preferred = self.settings.dates
        orders = evidence.possible_orders(preferred)
        if preferred in orders:
            return preferred
        if evidence.is_mixed() and len(orders) > 1:
            self._doubt_mixed_dates(evidence)
            return orders[0]
        example = evidence.example_in_doubt(orders)
        if not example:
            if preferred and evidence.proven_order():
                self.notes.append(f"its dates are {orders[0]}, and cannot be {preferred}")
            return orders[0]
        if evidence.is_dotted() and "day-first" in orders and "year-first" not in orders:
            return "day-first"  # no country writes the month first with dots
        shown = {each.proven_order() for each in (*others, self._other_dates(evidence))}
        shown |= self._orders_within_title(evidence, orders) | self._orders_near_others(orders)
        shown.intersection_update(orders)
        if len(shown) == 1 and (order := shown.pop()):
            self.notes.append(f"dates are read {order}, as the rest of the file shows")
            return order
        row, text = example
        days = " or ".join(
            dict.fromkeys(
                f"{day.day} {day:%B %Y}" for o in orders if (day := parse_date(text).under(o))
            )
        )
        self._doubt(
            row,
            f"{self._column('paid_on')} holds {quoted(text)}, which could be {days}, and no date "
            f"in the file shows whether dates are {' or '.join(orders)}",
            format_remedy("dates", *orders),
        )
        return orders[0]

    def decimal_mark(
        self, evidence: AmountEvidence, others: Sequence[AmountEvidence] = ()
    ) -> DecimalMark | None:
        mark = evidence.proven_mark() or self.settings.decimal
        if mark or not evidence.first_in_doubt:
            return mark
        elsewhere = [*(each.proven_mark() for each in others), *self._other_marks()]
        if not evidence.proofs and (mark := only_mark(elsewhere)):
            self.notes.append(f'the decimal mark is "{mark}", as the rest of the file shows')
            return mark
        row, at, text = evidence.first_in_doubt
        if not evidence.proofs and (mark := self._mark_by_balance() or self._mark_by_unit(text)):
            return mark
        self._doubt(
            row,
            f"column {quoted(self.plan.heading.headers[at])} holds {quoted(text)}, and the other "
            "amounts do not show whether that mark separates thousands or decimals",
            format_remedy("decimal", ".", ","),
        )
        return None

    def _doubt_mixed_dates(self, evidence: DateEvidence) -> None:
        row, day_first = evidence.example_only_of("day-first")
        other_row, month_first = evidence.example_only_of("month-first")
        self._doubt(
            row,
            f"{self._column('paid_on')} holds {quoted(day_first)}, which is day-first, but row "
            f"{other_row} holds {quoted(month_first)}, which is month-first",
            "Write all the dates in one order, and add the file again.",
        )

    def _doubt(self, row: int, cause: str, remedy: str) -> None:
        self.doubt = self.doubt or UnreadableFile(cause, place=self.plan.place(row), remedy=remedy)

    def _column(self, field: str) -> str:
        return f"column {quoted(self.plan.heading.headers[self.plan.positions[field]])}"

    def _titles(self) -> list[str]:
        return [cell for _, cells in self.plan.heading.titles for cell in cells]

    def _other_dates(self, evidence: DateEvidence) -> DateEvidence:
        heading = self.plan.heading
        dates = [text for title in self._titles() for text in _DATE_IN_TEXT.findall(title)]
        for at, header in enumerate(heading.headers):
            if "paid_on" in fields_suggested(header) or not heading.is_named(at):
                dates += filter(looks_like_date, heading.values(at))
        separators = {cell.separator for cell in evidence.counts}
        return DateEvidence.of(text for text in dates if parse_date(text).separator in separators)

    def _orders_within_title(
        self, evidence: DateEvidence, orders: list[DateOrder]
    ) -> set[DateOrder | None]:
        """The orders that put every date in a month that a title names, like "April 2024"."""
        named = {
            (int(year), MONTHS[name])
            for title in self._titles()
            for name, year in _MONTH_IN_TEXT.findall(words(title))
            if name in MONTHS
        }
        return {
            order
            for order in orders
            if all(
                (day := c.under(order)) and (day.year, day.month) in named for c in evidence.counts
            )
        }

    def _orders_near_others(self, orders: list[DateOrder]) -> set[DateOrder | None]:
        """The one order that puts dates near those which their rows, or the titles, spell out."""
        at, heading = self.plan.positions["paid_on"], self.plan.heading
        in_titles = _plain_dates(self._titles(), orders)
        near: set[DateOrder | None] = set()
        for cells in heading.payments:
            spans = [
                (day - _NEAR, day + _NEAR)
                for day in _plain_dates(cells[:at] + cells[at + 1 :], orders)
            ]
            spans += [(min(in_titles), max(in_titles))] if len(set(in_titles)) > 1 else []
            days = {order: parse_date(cells[at]).under(order) for order in orders}
            fits = [o for o, day in days.items() if day and any(a <= day <= b for a, b in spans)]
            near.update(fits if len(fits) == 1 else ())
        return near

    def _mark_by_balance(self) -> DecimalMark | None:
        """Only one reading of 1,500 takes a balance from 900 to 2,400."""
        heading, positions = self.plan.heading, self.plan.positions
        if "balance" not in positions:
            return None
        return only_mark(
            mark
            for mark in _DECIMAL_MARKS
            if follows(
                values_of(heading, positions["balance"], mark),
                net_amounts(heading, positions, mark),
            )
        )

    def _mark_by_unit(self, text: str) -> DecimalMark | None:
        heading, positions = self.plan.heading, self.plan.positions
        header = heading.headers[self.plan.money_positions[0]]
        named = heading.values(positions["currency"]) if "currency" in positions else []
        codes = {shape_of(text).currency, currency_in_header(header), *map(currency_code, named)}
        codes.discard(None)
        if (codes and codes <= WHOLE_UNITS) or _EAST_ASIAN.search(header):
            return "." if shape_of(text).in_doubt == "," else ","
        return None

    def _other_marks(self) -> list[DecimalMark | None]:
        heading = self.plan.heading
        return [shape_of(title).proves for title in self._titles() if _is_priced(title)] + [
            shape_of(cell).proves
            for at, header in enumerate(heading.headers)
            if fields_suggested(header) & {"amount", "debit", "credit", "balance"}
            for cell in heading.values(at)
        ]


def _plain_dates(texts: Sequence[str], orders: list[DateOrder]) -> list[date]:
    """The dates within texts that can be read in only one way."""
    cells = (parse_date(found) for text in texts for found in ANY_DATE_IN_TEXT.findall(text))
    readings = (
        set(map(cell.under, (*orders, "day-first", "month-first"))) - {None} for cell in cells
    )
    return [day for days in readings if len(days) == 1 and (day := days.pop())]


def _is_priced(title: str) -> bool:
    shape = shape_of(title)
    return shape.places == 2 or shape.currency is not None
