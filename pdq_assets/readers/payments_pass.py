"""One pass over a table of payments: stages its rows, and gathers what they show."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Mask
from pdq_assets.columnar.strings import as_mask, encoded, null_unless
from pdq_assets.project.layout import PAYMENT_FIELDS, Format
from pdq_assets.readers.columns.accounts import account_in_titles, compact_numbers
from pdq_assets.readers.money import MoneyReader, ParsedMoney
from pdq_assets.readers.notation import Notation, NotationFinder
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.result import UNMOVED
from pdq_assets.readers.rows.controls import RunningSums
from pdq_assets.readers.rows.fee_rows import with_fee_rows
from pdq_assets.readers.rows.marking import RowMarker
from pdq_assets.readers.rows.problems import (
    OPEN_QUOTE,
    Problem,
    Problems,
    currency_of,
    is_unknown_currency,
    miscount,
)
from pdq_assets.readers.rows.slips import Slips
from pdq_assets.readers.rows.sorting import RowSorter
from pdq_assets.readers.rows.suspects import labelled, suspects
from pdq_assets.readers.rows.totals import TableTotals, moved_money
from pdq_assets.readers.rows.watching import ColumnWatch
from pdq_assets.readers.table import RowBatch
from pdq_assets.readers.text_pass import Staged, TextPass
from pdq_assets.readers.values.amount_column import signed_amounts
from pdq_assets.readers.values.date_column import DateEvidence
from pdq_assets.readers.words.currencies import currency_in_header

_FOOTER_ROWS = 3
_TEXT_FIELDS = [name for name in PAYMENT_FIELDS if name not in ("paid_on", "amount", "currency")]


class PaymentsPass(TextPass):
    """Given no notation, goes by what the first batch suggests; the caller checks that after."""

    def __init__(self, plan: Plan, settings: Format, notation: Notation | None) -> None:
        super().__init__(plan)
        self._settings = settings
        self.notation = notation
        self.notation_notes: list[str] = []
        self.dates = DateEvidence()
        self.money = MoneyReader(plan.positions, plan.mapping.sides | settings.marks)
        self.marker = RowMarker(plan, settings)
        self.watch = ColumnWatch(plan)
        self.sorter: RowSorter | None = None
        self.negatives = self.positives = 0
        self.totals = TableTotals(plan)
        self._slips = Slips(plan)
        self._running = RunningSums()
        self._day_sum = 0

    def settle(self, finder: NotationFinder, others: list["PaymentsPass"]) -> Notation:
        return Notation(
            finder.date_order(self.dates, [other.dates for other in others]),
            finder.decimal_mark(self.money.evidence, [other.money.evidence for other in others]),
            self.money.signs(),
        )

    def fingerprint(self) -> tuple[int, Decimal, int]:
        """The same for two parts of a file that list the same payments, in whatever form."""
        return self.rows, abs(self.totals.net), self._day_sum

    def _read(
        self,
        batch: RowBatch,
        texts: list[pa.Array],
        columns: dict[str, pa.Array],
        problems: dict[int, Problem],
    ) -> Mask:
        plan, count = self.plan, len(batch.numbers)
        dates = self.dates.read(batch.columns[plan.positions["paid_on"]], batch.numbers)
        parsed = self.money.read(batch, dates.could_be_dates())
        if not self.notation:
            self.notation = self.settle(NotationFinder(plan, self._settings), [])
        if not self.sorter:
            self.sorter = RowSorter(
                plan,
                self.notation.decimal,
                self._running,
                self.totals.controls,
                self._settings.marks,
            )
            self.sorter.read_titles()
        columns["paid_on"], has_date = dates.under(self.notation.dates)
        money = parsed.under(self.notation.signs, self.notation.decimal)
        columns |= {
            field: texts[at] for field, at in plan.positions.items() if field in _TEXT_FIELDS
        }
        columns["currency"], doubtful = self._currency(batch, parsed)
        columns |= self._accounts_and_balance(batch, texts)

        marked = self.marker.read(batch, has_date, self.notation.overruled)
        columns |= marked.columns()
        unmoved = marked.among(*UNMOVED)
        if (undated := unmoved & ~has_date).any():
            columns["paid_on"] = self._dated_elsewhere(batch, columns["paid_on"], undated)
        counted = money.readable & ~unmoved
        self._running.start_batch(money, counted)
        doubtful |= ~(has_date & money.readable)
        slips = self._slipped(batch, texts)
        doubtful[list(slips)] = True
        kept = ~self.marker.omitted(marked)
        if doubtful.any():
            kept &= np.any([as_mask(column.is_valid()) for column in texts], axis=0)
        if not plan.table.statement:
            doubtful |= labelled(plan, texts, count) | parsed.two_sided()
            doubtful[0] = doubtful[-_FOOTER_ROWS:] = True  # where unlabelled summaries stand
        diagnosis = Problems(plan, self.notation.dates, self.money.is_known)
        for row in suspects(
            batch, doubtful & kept & ~unmoved, has_date, money, columns.get("balance")
        ):
            slip = slips.get(row.index)
            is_certain = plan.table.statement or self._settings.only_payments
            if not (is_certain or slip is OPEN_QUOTE or self.sorter.is_payment(row)):
                kept[row.index] = counted[row.index] = False
            elif problem := diagnosis.of(row, slip):
                problems[row.index] = problem
                if slip:  # whatever stands in the amount's place may be only a part of it
                    money.readable[row.index] = False
        columns["amount"] = null_unless(money.amounts, money.readable)

        self.totals.before_fees = self._running.before(count)
        if plan.part:
            self._day_sum += pc.sum(columns["paid_on"].view(pa.int32()).filter(kept)).as_py() or 0
        self.negatives += int(np.count_nonzero(money.negative & counted))
        self.positives += int(np.count_nonzero(money.positive & counted))
        self.marker.count(marked, unmoved)
        self.watch.see(batch, kept & ~unmoved & has_date, self.notation)
        return kept

    def _finish(self, batch: RowBatch, staged: Staged) -> Staged:
        fee, amounts, whole = self.plan.mapping.fee, staged.columns["amount"], staged
        if fee and "fee" in self.plan.positions and self.notation:
            fees = signed_amounts(batch.columns[fee.at], self.notation.decimal).fill_null(0)
            fees = fees if fee.sign > 0 else pc.negate(fees)
            amounts = pc.add(amounts, fees).cast(amounts.type)
            charged = moved_money(staged) & as_mask(pc.not_equal(fees, 0))
            if "problem" in staged.columns:
                charged &= as_mask(staged.columns["problem"].is_null())
            if charged.any():
                self.totals.fees += pc.sum(fees.filter(charged)).as_py()
                whole = with_fee_rows(staged, fees, charged, self.plan.heading.headers[fee.at])
        self.totals.follow_balance(batch, staged, amounts)
        self.totals.add(whole)
        return whole

    def _dated_elsewhere(self, batch: RowBatch, days: pa.Array, undated: Mask) -> pa.Array:
        """A payment that has not been completed has a date only for when it was started."""
        order = self.notation.dates if self.notation else None
        for at in self.plan.named_as("paid_on"):
            other, _ = DateEvidence().read(batch.columns[at], batch.numbers).under(order)
            days = pc.coalesce(days, null_unless(other, undated))
        return days

    def _accounts_and_balance(self, batch: RowBatch, texts: list[pa.Array]) -> dict[str, pa.Array]:
        plan = self.plan
        columns = {name: compact_numbers(texts[at]) for name, at in plan.account_columns.items()}
        if "own_account" not in columns and (number := account_in_titles(plan.heading)):
            columns["own_account"] = pa.repeat(number, len(batch.numbers))
        if "balance" in plan.positions and self.notation:
            cells = batch.columns[plan.positions["balance"]]
            columns["balance"] = signed_amounts(cells, self.notation.decimal)
        return columns

    def _slipped(self, batch: RowBatch, texts: list[pa.Array]) -> dict[int, Problem]:
        if not self.plan.table.separator:
            return {}
        width = len(self.plan.heading.headers)
        miscounted = np.flatnonzero(self._slips.miscounted(batch, texts)).tolist()
        swallowing = np.flatnonzero(self._slips.swallowing(batch)).tolist()
        slips = {index: miscount(int(batch.lengths[index]), width) for index in miscounted}
        return slips | dict.fromkeys(swallowing, OPEN_QUOTE)

    def _currency(self, batch: RowBatch, parsed: ParsedMoney) -> tuple[pa.Array, Mask]:
        """From the amount's cell, else the currency column, else the amount's header."""
        count = len(batch.numbers)
        sources, unknown = parsed.currencies(), np.zeros(count, np.bool_)
        if "currency" in self.plan.positions:
            codes, cells = encoded(batch.columns[self.plan.positions["currency"]])
            sources.append(pa.array(list(map(currency_of, cells)), pa.string()).take(codes))
            unknown = np.array([is_unknown_currency(cell) for cell in cells])[codes]
        named = currency_in_header(self.plan.heading.headers[self.plan.money_positions[0]])
        if named or not sources:
            sources.append(pa.repeat(pa.scalar(named, pa.string()), count))
        return pc.coalesce(*sources) if len(sources) > 1 else sources[0], unknown
