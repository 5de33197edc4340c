"""Decides which of a file's tables hold payments, and how each one's columns are read."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from pdq_assets.project.headers import header_key
from pdq_assets.project.layout import Layout
from pdq_assets.readers.columns.accounts import account_columns
from pdq_assets.readers.columns.heading import MONEY_FIELDS, Heading, find_heading
from pdq_assets.readers.columns.mapping import (
    Mapping,
    map_columns,
    map_statement,
)
from pdq_assets.readers.places import format_remedy, joined, quoted, within
from pdq_assets.readers.result import UnreadableFile
from pdq_assets.readers.table import RawTable
from pdq_assets.readers.values.kinds import looks_like_payment
from pdq_assets.readers.words.headers import LIKELY, fields_suggested, rank

EVERY_SHEET = "*"

_ALSO_KEPT = ("balance", "direction", "fee")
_FROM_STATEMENTS = ("mark", "mark_reason", "balance", "counterparty_account")
_TIME_OF_DAY = re.compile(r"\d:\d\d")


@dataclass(frozen=True)
class Plan:
    table: RawTable
    index: int  # among all the file's tables, read or not
    part: str
    heading: Heading
    mapping: Mapping

    @property
    def positions(self) -> dict[str, int]:
        return self.mapping.positions

    @cached_property
    def money_positions(self) -> list[int]:
        return [self.positions[field] for field in MONEY_FIELDS if field in self.positions]

    @cached_property
    def others(self) -> dict[str, int]:
        """The columns that are kept as text, by header."""
        used = {at for field, at in self.positions.items() if field not in _ALSO_KEPT}
        used |= {
            at for name, at in self.statement_columns.items() if name != "counterparty_account"
        }
        date = self.positions.get("paid_on")
        if date is not None and self._has_times(date):
            used.discard(date)  # the time tells two payments of one day apart
        return {
            header: at
            for at, header in enumerate(self.heading.headers)
            if at not in used and (self.heading.is_named(at) or not self._is_empty(at))
        }

    @cached_property
    def statement_columns(self) -> dict[str, int]:
        """What a bank format gives beyond a payment's fields, by its staged name."""
        headers = self.heading.headers if self.table.statement else ()
        return {name: at for at, name in enumerate(headers) if name in _FROM_STATEMENTS}

    @cached_property
    def account_columns(self) -> dict[str, int]:
        if not self.table.statement:
            return account_columns(self.heading)
        other = self.statement_columns.get("counterparty_account")
        found = {"own_account": self.positions.get("account"), "counterparty_account": other}
        return {name: at for name, at in found.items() if at is not None}

    @cached_property
    def kind_column(self) -> int | None:
        """The column that best tells the types of entry apart."""
        kinds = [at for at in self.named_as("kind") if at != self.positions.get("direction")]
        columns = kinds or self.named_as("description")[:1]
        return max(columns, key=lambda at: len(set(self.heading.values(at))), default=None)

    def named_as(self, field: str) -> list[int]:
        """The columns whose headers suggest a field, likeliest first."""
        ranks = {at: rank(field, header) for at, header in enumerate(self.heading.headers)}
        return sorted((at for at in ranks if ranks[at] >= LIKELY), key=lambda at: -ranks[at])

    def place(self, row: int) -> str:
        return joined(self.part, f"{self.table.row_word} {row}")

    def _has_times(self, at: int) -> bool:
        return any(
            at < len(cells) and _TIME_OF_DAY.search(cells[at]) for _, cells in self.heading.body
        )

    def _is_empty(self, at: int) -> bool:
        is_blank = not any(at < len(cells) and cells[at].strip() for _, cells in self.heading.body)
        return is_blank and self.table.is_whole_in_sample


def plan_tables(
    tables: list[RawTable], layout: Layout, *, payments: bool, infer: bool
) -> tuple[list[Plan], list[str]]:
    """The tables to read, and a note for each that is passed over."""
    parts = [_part(table, tables) for table in tables]
    headings = {
        index: find_heading(table, layout, payments=payments)
        for index, table in _asked_for(tables, layout.format.sheet)
    }
    present = [
        i
        for i, heading in headings.items()
        if heading.headers and (heading.written or heading.body)
    ]
    if not present:
        raise UnreadableFile("it holds no rows", remedy="Export it again, or leave it out.")
    chosen = present
    if len(present) > 1:
        shown = [index for index in present if not tables[index].hidden] or present
        chosen = [i for i in shown if _has_content(tables[i], headings[i], payments)] or shown[:1]
        if layout.format.sheet is None:
            _refuse_unlike_sheets([(tables[index], headings[index]) for index in chosen])
    plans = []
    for index in chosen:
        with within(parts[index]):
            mapping = _mapping(tables[index], headings[index], layout, payments, infer)
        plans.append(Plan(tables[index], index, parts[index], headings[index], mapping))
    notes = [
        f"{quoted(parts[index])} is passed over: "
        + ("it is hidden, or not booked" if tables[index].hidden else "it holds no payments")
        for index in headings
        if index not in chosen and (index in present or not tables[index].sheet)
    ]
    return plans, notes


def _mapping(
    table: RawTable, heading: Heading, layout: Layout, payments: bool, infer: bool
) -> Mapping:
    if not payments:
        return Mapping({})
    if table.statement:
        return map_statement(heading, layout)
    return map_columns(heading, layout, infer=infer)


def _part(table: RawTable, tables: list[RawTable]) -> str:
    if len(tables) == 1:
        return ""
    return "/".join(filter(None, (table.member, table.sheet)))


def _asked_for(tables: list[RawTable], sheet: str | None) -> list[tuple[int, RawTable]]:
    if not sheet or sheet == EVERY_SHEET or not tables:
        return list(enumerate(tables))
    asked = [
        (index, table)
        for index, table in enumerate(tables)
        if header_key(sheet)
        in (
            header_key(table.sheet),
            header_key(table.member),
            header_key(table.member + table.sheet),
        )
    ]
    if asked or (len(tables) == 1 and not tables[0].sheet):
        return asked or [(0, tables[0])]
    names = [table.sheet or table.member for table in tables]
    raise UnreadableFile(
        f"there is no sheet {quoted(sheet)}; it has {', '.join(map(quoted, names))}",
        remedy=format_remedy("sheet", names[0]),
    )


def _has_content(table: RawTable, heading: Heading, payments: bool) -> bool:
    """Whether a table could hold payments, as a cover sheet or a summary by supplier cannot."""
    if table.statement or not (payments and heading.body):
        return bool(heading.body)
    fields = frozenset().union(*map(fields_suggested, heading.written))
    if "paid_on" in fields and fields.intersection(MONEY_FIELDS):
        return True
    dated = sum(looks_like_payment(cells) for _, cells in heading.body)
    return dated >= min(3, len(heading.body) / 2)


def _refuse_unlike_sheets(chosen: list[tuple[RawTable, Heading]]) -> None:
    """Sheets of one workbook are read together only if they are plainly parts of one list."""
    earlier: dict[str, list[tuple[RawTable, Heading]]] = {}
    for table, heading in chosen:
        for other, other_heading in earlier.setdefault(table.member, []):
            is_list = table.headers is not None  # whose name may be all that gives its sign
            if doubt := "they are separate lists" if is_list else _doubt(heading, other_heading):
                raise UnreadableFile(
                    f"{quoted(other.sheet)} and {quoted(table.sheet)} both look like the table "
                    f"to read, but {doubt}",
                    place=table.member,
                    remedy=format_remedy("sheet", str(other.sheet), EVERY_SHEET),
                )
        earlier[table.member].append((table, heading))


def _doubt(first: Heading, second: Heading) -> str | None:
    if {header_key(h) for h in first.written if h} != {header_key(h) for h in second.written if h}:
        return "their columns differ"
    rows = [Counter(tuple(sorted(cells)) for cells in each.payments) for each in (first, second)]
    if (rows[0] & rows[1]).total() > min(rows[0].total(), rows[1].total()) / 2:
        return "one repeats rows of the other"
    return None
