"""Tells a payment from a total, a balance or a remark. In doubt, a row is a payment."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from pdq_assets.project.layout import DecimalMark
from pdq_assets.project.remedies import Remedy
from pdq_assets.readers.columns.heading import names_payment_fields
from pdq_assets.readers.places import marks_remedy, quoted
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.result import UnreadableFile
from pdq_assets.readers.rows.controls import ControlTotals, RunningSums, Sums
from pdq_assets.readers.rows.row_text import RowText
from pdq_assets.readers.rows.suspects import Suspect
from pdq_assets.readers.values.amounts import signed_value
from pdq_assets.readers.values.kinds import (
    filled,
    is_money,
    is_number,
    looks_like_payment,
)
from pdq_assets.readers.words.labels import (
    Label,
    leading_label,
    mentions_balance,
    mentions_total,
)

_BALANCES = (Label.OPENING, Label.CLOSING, Label.BALANCE, Label.MAYBE_BALANCE)
_TOTALS = (Label.TOTAL, Label.MAYBE_TOTAL, Label.GROUP_TOTAL)
_COULD_DESCRIBE = (Label.MAYBE_TOTAL, Label.GROUP_TOTAL, Label.MAYBE_BALANCE, Label.REMARK)
_CHECKED_IN_TITLES = (Label.OPENING, Label.CLOSING, Label.TOTAL, Label.MAYBE_TOTAL)
_BEYOND_CHANCE = 3  # fewer rows than this may add up to the next one by coincidence
_MEANT_AS_DATE = re.compile(r"\W*\d+\W+\w+\W+\d+")


class RowSorter:
    def __init__(
        self,
        plan: Plan,
        decimal: DecimalMark | None,
        running: RunningSums,
        controls: ControlTotals,
        marks: Iterable[str],
    ) -> None:
        self._answered = {word.lower() for word in marks}
        self._plan = plan
        self._decimal = decimal
        self._running = running
        self._controls = controls
        self.remarks: Counter[str] = Counter()  # for the user, with how many rows each concerns
        self._text = RowText(plan)
        self._date = plan.positions["paid_on"]

    def read_titles(self) -> None:
        for number, cells in self._plan.heading.titles:
            kind, label = self._text.label(cells)
            values = [cell for cell in cells if is_money(cell)]
            if kind in _CHECKED_IN_TITLES and len(values) == 1:
                self._state(kind, label, number, [signed_value(values[0], self._decimal)], Sums())
            elif kind is None and values and looks_like_payment(cells):
                self.remarks["dated amounts above the header were left out"] += 1

    def is_payment(self, row: Suspect) -> bool:
        if row.has_date:
            return self._is_dated_payment(row)
        if not filled(row.cells) or self._text.is_header(row.cells):
            return False
        if names_payment_fields(row.cells):
            raise UnreadableFile(
                "a second table starts here, with its columns in other places",
                place=self._plan.place(row.number),
                remedy="Give each table a file of its own.",
            )
        written = row.cells[self._date]
        is_placeholder = not set(written) & set("123456789")  # such as 00/00/0000
        if _MEANT_AS_DATE.match(written) and not (is_placeholder or mentions_total(written)):
            return filled(row.cells) > 1 or self._text.is_unsplit(row.cells)
        return self._is_undated_payment(row)

    def _is_dated_payment(self, row: Suspect) -> bool:
        kind, label = self._text.label(row.cells)
        if label.lower() in self._answered:
            return True
        payee = self._text.payee_of(row.cells)
        if not self._text.money_cells(row.cells):
            is_heading = filled(row.cells) == 1 and self._plan.heading.usual_fill > 2
            if is_heading:
                self.remarks["rows that hold only a date were left out"] += 1
            elif kind is None and self._is_notice(row):
                self.remarks["dated rows with no amount were left out"] += 1
                return False
            is_summary = kind is not None and kind is not Label.MAYBE_TOTAL and not payee
            return not (is_heading or (is_summary and self._set_aside(row, kind, label)))
        if kind is None and (stated := self._unlabelled_summary(row)):
            return not self._set_aside(
                row, stated, " ".join(self._text.wording(row.cells).values())
            )
        if kind is None or kind is Label.REMARK or row.amount is None:
            return True
        before = self._running.before(row.index)
        is_payee = self._text.payee is not None and row.cells[self._text.payee].strip() == label
        if payee:
            is_summary = kind is Label.TOTAL and self._is_sum(row, fewest_rows=2)
        elif kind is Label.MAYBE_TOTAL:
            is_summary = len(self._text.wording(row.cells)) <= 2 and self._is_sum(
                row, fewest_rows=2
            )
            if is_summary and is_payee and filled(row.cells) >= self._plan.heading.usual_fill:
                raise UnreadableFile(
                    f"{quoted(label)} could be the total of the rows above, or a payee",
                    place=self._plan.place(row.number),
                    remedy=Remedy(
                        marks_remedy({label: "booked"}), " For a total, say memo instead."
                    ),
                )
        elif kind is Label.GROUP_TOTAL:
            is_summary = self._is_sum(row, fewest_rows=1)
        elif kind is Label.MAYBE_BALANCE:
            is_summary = self._controls.is_balance(row.amount, before) or (
                not is_payee and self._controls.has_opening
            )
            self.remarks[f"rows that say {quoted(label)} are read as payments"] += not is_summary
        elif kind is Label.TOTAL:
            pays_no_one = self._text.payee is not None or self._text.is_sparse(row.cells)
            is_summary = pays_no_one or self._is_sum(row, fewest_rows=1)
        else:
            is_summary = True
        return not (is_summary and self._set_aside(row, kind, label))

    def _is_undated_payment(self, row: Suspect) -> bool:
        kind, label = self._text.label(row.cells)
        if kind is not None and not self._text.payee_of(row.cells):
            is_unclear = kind in _COULD_DESCRIBE and not self._text.is_sparse(row.cells)
            if not is_unclear or self._is_sum(row, fewest_rows=1):
                return not self._set_aside(row, kind, label)
        wording = self._text.wording(row.cells)
        for at, cell in wording.items():
            could_be_firm = at == self._text.payee or not self._text.is_sparse(row.cells)
            fewest = 1 if len(wording) <= 2 and mentions_total(cell.split()[-1]) else 2
            if mentions_total(cell) and (self._is_sum(row, fewest) or not could_be_firm):
                return not self._set_aside(row, Label.TOTAL, cell)
            if mentions_balance(cell) and not could_be_firm and not self._text.payee_of(row.cells):
                return not self._set_aside(row, Label.BALANCE, cell)
        if self._text.is_captioned(row.cells):
            if self._is_sum(row, fewest_rows=2):
                return not self._set_aside(row, Label.TOTAL, row.cells[self._date].strip())
            self.remarks["rows with a caption in place of a date were left out"] += 1
            return False
        if row.amount is not None:
            is_bare = not wording and not row.cells[self._date].strip()
            fewest = 1 if self._plan.heading.usual_fill > 2 else 2
            is_total = (is_bare and self._is_sum(row, fewest)) or (
                self._text.is_sparse(row.cells)
                and not self._text.payee_of(row.cells)
                and self._is_sum(row, 2)
            )
            is_filler = is_bare and not row.amount
            return not (is_filler or (is_total and self._set_aside(row, Label.TOTAL, "")))
        is_remark = self._text.is_remark(row.cells)
        if is_remark and any(character.isalnum() for cell in row.cells for character in cell):
            self.remarks["rows with neither a date nor an amount were left out"] += 1
        return not is_remark

    def _is_notice(self, row: Suspect) -> bool:
        """Whether a row with no amount is a notice, as the running balance shows."""
        at, fee = self._plan.positions.get("balance"), self._plan.mapping.fee
        if at is None or row.has_moved_balance:
            return False
        has_fee = fee and signed_value(row.cells[fee.at], self._decimal)
        return not (has_fee or any(map(is_money, row.cells[:at] + row.cells[at + 1 :])))

    def _unlabelled_summary(self, row: Suspect) -> Label | None:
        """Recognises a dated total or balance with no known label, by its matching the sums."""
        if row.amount is None or self._text.payee_of(row.cells):
            return None
        wording, before = self._text.wording(row.cells).values(), self._running.before(row.index)
        leading = set(map(leading_label, wording))
        if Label.OPENING in leading and not before.rows:
            return Label.OPENING
        if any(map(mentions_balance, wording)) and self._controls.is_balance(row.amount, before):
            return Label.CLOSING
        if not wording and len(self._text.money_cells(row.cells)) == 2:
            return Label.TOTAL if self._is_sum(row, fewest_rows=2) else None
        is_bare = not wording and self._text.is_usually_worded
        is_whole_sum = before.rows >= _BEYOND_CHANCE and row.amount == before.net != 0
        return (
            Label.TOTAL if is_whole_sum and (is_bare or any(map(mentions_total, wording))) else None
        )

    def _is_sum(self, row: Suspect, fewest_rows: int) -> bool:
        values = [signed_value(cell, self._decimal) for cell in self._text.money_cells(row.cells)]
        before = self._running.before(row.index)
        stated = [value for value in values if value]
        return bool(stated) and all(self._controls.is_sum(v, before, fewest_rows) for v in stated)

    def _set_aside(self, row: Suspect, kind: Label | None, label: str) -> bool:
        """Records the total or balance that a row states, to check it later. Returns true."""
        cells = [cell for cell in self._text.money_cells(row.cells) if is_number(cell)]
        values = [signed_value(cell, self._decimal) for cell in cells]
        if kind in _BALANCES:
            elsewhere = [cell for cell in row.cells if is_money(cell)]
            if "balance" in self._plan.positions:
                own = row.cells[self._plan.positions["balance"]]
                elsewhere = [own] if is_number(own) else elsewhere
            is_alone = len(elsewhere) == 1 and not row.amount
            values = [signed_value(elsewhere[0], self._decimal) if is_alone else row.amount]
        if kind is Label.MAYBE_BALANCE and self._controls.has_opening:
            kind = Label.CLOSING
        if kind in _BALANCES and row.amount:
            self.remarks["rows that state a balance were left out"] += 1
        elif row.has_date and row.amount:
            self.remarks["dated rows that state a total were left out"] += 1
        self._state(kind, label, row.number, values, self._running.before(row.index))
        return True

    def _state(
        self,
        kind: Label | None,
        label: str,
        number: int,
        values: list[Decimal | None],
        before: Sums,
    ) -> None:
        kind = Label.TOTAL if kind in _TOTALS else kind
        name = f"{quoted(label) if label else 'the total'} in {self._plan.place(number)}"
        for value in values:
            if value is not None and kind in (Label.TOTAL, Label.OPENING, Label.CLOSING):
                self._controls.state(kind, name, value, before)
