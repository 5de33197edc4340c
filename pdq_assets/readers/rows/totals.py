"""What a table's staged rows add up to, and how that compares with what the table states."""

from collections import defaultdict
from datetime import date
from decimal import Decimal
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Mask
from pdq_assets.columnar.strings import as_mask, chosen
from pdq_assets.readers.columns.accounts import own_account
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.result import UNMOVED, AccountBalance, ControlTotal
from pdq_assets.readers.rows.controls import NEARLY, ControlTotals, Fit, Sums
from pdq_assets.readers.rows.running_balance import RunningBalance
from pdq_assets.readers.table import RowBatch
from pdq_assets.readers.text_pass import Staged
from pdq_assets.readers.values.amounts import magnitude
from pdq_assets.readers.values.kinds import is_money


class TableTotals:
    """Is given the rows a batch at a time, and is asked about them once it has them all."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.controls = ControlTotals()
        self.moved: dict[str | None, Sums] = defaultdict(Sums)  # by currency
        self.unmoved: dict[str | None, Sums] = defaultdict(Sums)
        self.before_fees = Sums()
        self.fees = Decimal(0)
        self._period: list[date] = []
        self._entries: list[pa.RecordBatch] = []

    def add(self, staged: Staged) -> None:
        moved = moved_money(staged)
        _add_to(self.moved, staged.columns, moved)
        _add_to(self.unmoved, staged.columns, staged.kept & ~moved)
        ends = pc.min_max(chosen(staged.columns["paid_on"], moved)).as_py()
        self._period += filter(None, ends.values())

    def follow_balance(self, batch: RowBatch, staged: Staged, amounts: pa.Array) -> None:
        """`staged` has no rows for fees yet; `amounts` have the fees in them."""
        columns, kinds = staged.columns, self._plan.kind_column
        if "balance" not in columns or self._plan.table.statement:
            return
        nothing = pa.nulls(len(amounts), pa.string())
        pockets = (batch.columns[at] for at in self._plan.named_as("pocket"))
        entries = {name: columns[name] for name in ("row", "paid_on", "balance", "currency")} | {
            "amount": amounts,
            "account": columns.get("own_account", columns.get("account", next(pockets, nothing))),
            "id": columns.get("id", nothing),
            "kind": nothing if kinds is None else batch.columns[kinds],
            "counted": pa.array(moved_money(staged)),
        }
        whole = staged.kept & as_mask(amounts.is_valid()) & as_mask(columns["paid_on"].is_valid())
        if whole.any():
            self._entries.append(chosen(pa.RecordBatch.from_pydict(entries), whole))

    @property
    def net(self) -> Decimal:
        return self.before_fees.net + self.fees

    @cached_property
    def running_balance(self) -> RunningBalance | None:
        return RunningBalance(pa.Table.from_batches(self._entries)) if self._entries else None

    @property
    def balance_fit(self) -> Fit:
        balance = self.running_balance
        return Fit(balance.held, balance.failed) if balance else Fit(0, 0)

    @cached_property
    def fit(self) -> Fit:
        stated, steps = self._stated(), self.balance_fit
        held = sum(total.stated == total.found for total in stated)
        return Fit(held + steps.held, len(stated) - held + steps.failed)

    def control_totals(self) -> list[ControlTotal]:
        if statement := self._plan.table.statement:
            return list(statement.control_totals)
        balance = self.running_balance
        return self._stated() + (balance.control_totals() if balance else [])

    def unexplained(self) -> list[ControlTotal]:
        """The differences that put the reading in doubt: not rounding, or rows filtered out."""
        if self._plan.table.statement:
            return []  # a bank format names its amounts, so the gap is the file's own
        totals = self.control_totals() if self._has_other_readings() else self._stated()
        return [total for total in totals if abs(total.stated - total.found) > NEARLY]

    def _has_other_readings(self) -> bool:
        plan = self._plan
        unused = (at for at in plan.others.values() if at not in plan.positions.values())
        return plan.mapping.is_unsigned or any(
            is_money(cell) and magnitude(cell, None)
            for at in unused
            for cell in plan.heading.values(at)
        )

    def balances(self) -> list[AccountBalance]:
        if statement := self._plan.table.statement:
            return list(statement.balances)
        if self.running_balance:
            return self.running_balance.balances()
        opening, closing = self.controls.ends()
        if (opening, closing) == (None, None) or len(self.moved) != 1 or not self._period:
            return []
        [currency], account = self.moved, own_account(self._plan.heading)
        first, last = min(self._period), max(self._period)
        return [AccountBalance(account, currency, opening, first, closing, last)]

    def _stated(self) -> list[ControlTotal]:
        if len(self.moved.keys() - {None}) > 1:
            return []  # a sum across currencies means nothing
        return self.controls.results(self.before_fees, self.fees)


def moved_money(staged: Staged) -> Mask:
    marks = staged.columns.get("mark")
    if marks is None:
        return staged.kept
    return staged.kept & ~as_mask(pc.is_in(marks, pa.array(UNMOVED)))


def _add_to(totals: dict[str | None, Sums], columns: dict[str, pa.Array], rows: Mask) -> None:
    if not rows.any():
        return
    codes = chosen(columns["currency"], rows).dictionary_encode("encode")
    amounts = chosen(columns["amount"], rows)
    for at, currency in enumerate(codes.dictionary.to_pylist()):
        own = chosen(amounts, codes.indices.to_numpy() == at)
        count, net, _ = totals[currency]
        totals[currency] = Sums(count + len(own), net + pc.sum(own, min_count=0).as_py())
