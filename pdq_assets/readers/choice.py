"""Chooses between the ways to read a table's money, by which reproduces its balances and totals.

Headers give the first reading. Others are tried only if that one fails, or leaves a doubt.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from pdq_assets.project.layout import Layout
from pdq_assets.project.remedies import Option, Remedy
from pdq_assets.readers.columns.direction import may_give_direction, steps_both_ways, unknown_marks
from pdq_assets.readers.columns.mapping import map_columns
from pdq_assets.readers.payments_pass import PaymentsPass
from pdq_assets.readers.places import column_remedy, quoted
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.result import UnreadableFile
from pdq_assets.readers.table import batches_of
from pdq_assets.readers.words.headers import PLAIN, rank
from pdq_assets.readers.words.marks import side_of


@dataclass(frozen=True)
class Choice:
    by_headers: Plan
    layout: Layout
    trial: Callable[[Plan], PaymentsPass]  # reads a whole table, and writes nothing

    def by_first_rows(self) -> Plan:
        """A long table is spared a pass if its first rows already speak against the headers."""
        plan, table = self.by_headers, self.by_headers.table
        has_choice = plan.mapping.other_money or plan.mapping.fee
        if table.is_whole_in_sample or "balance" not in plan.positions or not has_choice:
            return plan
        start = replace(table, batches=lambda: batches_of(table.sample, table.width))
        with suppress(UnreadableFile):
            shortened = replace(self, by_headers=replace(plan, table=start))
            first = self.trial(shortened.by_headers)
            if first.totals.fit.failed:
                return replace(shortened.by_all_rows(first), table=table)
        return plan

    def by_all_rows(self, first: PaymentsPass) -> Plan:
        """The plan to read by, given a first pass. Raises a question if nothing settles it."""
        if first.plan.mapping is not self.by_headers.mapping:
            if first.totals.fit.held and not first.totals.fit.failed:
                return first.plan
            first = self.trial(self.by_headers)
        self._refuse_rivals(first, "paid_on")
        if not first.totals.fit.failed and (by_marks := self._by_marks(first)):
            return by_marks
        rows_in_doubt = max(first.watch.rows_with_fee, *first.watch.differing.values(), 0)
        unchecked_rows = first.rows - first.totals.balance_fit.held
        if not first.totals.fit.failed and not 0 < rows_in_doubt <= unchecked_rows:
            return first.plan
        readings = [first, *self._other_readings(first)]
        top = max(_score(each) for each in readings)
        best = [each for each in readings if _score(each) == top]
        winner = self._among_equals(best, first) if top > 0 else None
        if not winner or best[0].totals.fit.failed:
            winner = self._by_marks(first) or winner
            self._refuse_signs_in_balance(winner or first.plan)
        if winner:
            return winner
        if in_one_currency := self._in_the_account_s_currency(best, first):
            return in_one_currency
        # What the balance has ruled out is no longer a question.
        standing = best if top > 0 and first in best else readings
        in_use = {at for each in standing for at in each.plan.positions.values()}
        for field, rivals in first.plan.mapping.rivals.items():
            if standing is readings or in_use.intersection(rivals):
                self._refuse_rivals(first, field)
        if any("fee" in each.plan.positions for each in standing):
            self._refuse_unclear_fee(first)
        return first.plan

    def _among_equals(self, best: list[PaymentsPass], first: PaymentsPass) -> Plan | None:
        with_fee = [each for each in best if "fee" in each.plan.positions]
        if len({each.totals.net for each in best}) == 1:
            return (with_fee or best)[0].plan
        if first not in best and not with_fee:
            return best[0].plan
        # A balance cannot show a fee in the oldest row, but a plain "Fee" is charged on top.
        fee = first.plan.mapping.fee if best[0].totals.balance_fit.held else None
        if fee and not fee.is_in_amount and rank("fee", self._header(fee.at)) >= PLAIN:
            return next((each.plan for each in with_fee if each.plan.mapping.fee == fee), None)
        return None

    def _in_the_account_s_currency(
        self, best: list[PaymentsPass], first: PaymentsPass
    ) -> Plan | None:
        """Of two amounts that each have a currency column, the account's keeps to one currency."""
        mapping = first.plan.mapping
        equals = (mapping.positions.get("amount"), *mapping.rivals.get("amount", ()))
        rivals = [each for each in best if each.plan.positions.get("amount") in equals]
        if all("currency" in each.plan.positions for each in rivals) and len(rivals) > 1:
            steady = [each.plan for each in rivals if len(each.totals.moved) == 1]
            return steady[0] if len(steady) == 1 else None
        return None

    def _other_readings(self, first: PaymentsPass) -> Iterator[PaymentsPass]:
        for plan in self._other_plans(first):
            with suppress(UnreadableFile):
                yield self.trial(plan)

    def _other_plans(self, first: PaymentsPass) -> Iterator[Plan]:
        mapping = first.plan.mapping
        plans = [first.plan]
        for money in mapping.other_money:
            with suppress(UnreadableFile):
                plans.append(self._naming(money))
                yield plans[-1]
        is_open = mapping.is_inferred and "currency" not in self.layout.columns
        if is_open and first.totals.fit.failed and len(first.totals.moved) > 1:
            yield self._naming({"currency": None})  # one balance runs through all the currencies
        for plan in plans:
            fee = plan.mapping.fee
            if not fee or not (first.watch.rows_with_fee or "fee" in mapping.positions):
                continue
            is_gross_by_choice = "amount" in self.layout.columns and fee.has_net_column
            if is_gross_by_choice and "fee" not in plan.positions:
                continue
            for sign in (fee.sign, -fee.sign):
                positions = plan.positions | {"fee": fee.at}
                charged = replace(plan.mapping, positions=positions, fee=fee._replace(sign=sign))
                yield replace(plan, mapping=charged)

    def _naming(self, positions: dict[str, int] | dict[str, None]) -> Plan:
        plan = self.by_headers
        named = {field: () if at is None else (f"#{at + 1}",) for field, at in positions.items()}
        layout = self.layout.model_copy(update={"columns": self.layout.columns | named})
        return replace(
            plan, mapping=map_columns(plan.heading, layout, infer=plan.mapping.is_inferred)
        )

    def _by_marks(self, first: PaymentsPass) -> Plan | None:
        """Unsigned amounts are never all taken as positive beside words that may be a direction."""
        plan = first.plan
        for at, counts in () if first.negatives else first.watch.marks.items():
            marks = [mark for mark, _ in counts.most_common() if mark]
            amount = plan.positions["amount"]
            if len(marks) > 1 and may_give_direction(plan.heading, at, amount, counts):
                if set(map(side_of, marks)) == {-1, 1}:
                    return self._naming({"direction": at})
                if first.totals.fit.failed or not first.totals.balance_fit.held:
                    raise unknown_marks(self._header(at), marks)
        return None

    def _refuse_signs_in_balance(self, plan: Plan) -> None:
        if plan.mapping.is_unsigned and steps_both_ways(plan.heading, plan.positions):
            amount, balance = (
                quoted(self._header(plan.positions[f])) for f in ("amount", "balance")
            )
            raise UnreadableFile(
                f"the amounts in {amount} are unsigned, but {balance} both rises and falls by them",
                remedy="Export it with signed amounts, or with debit and credit columns.",
            )

    def _refuse_rivals(self, first: PaymentsPass, field: str) -> None:
        mapping = first.plan.mapping
        if rivals := [at for at in mapping.rivals.get(field, ()) if first.watch.differing[at]]:
            own = self._header(mapping.positions[field])
            names = " or ".join(map(quoted, [own, *map(self._header, rivals)]))
            remedy = column_remedy(field, own)
            if mapping.fee and mapping.fee.has_net_column and first.watch.rows_with_fee:
                fee = Option("column", self._header(mapping.fee.at), "fee")
                remedy = Remedy(remedy, " To count the fees too, add ", fee, ".")
            raise UnreadableFile(f"{names} could each be {field}", remedy=remedy)

    def _refuse_unclear_fee(self, first: PaymentsPass) -> None:
        mapping = first.plan.mapping
        is_open = mapping.is_inferred and "amount" not in self.layout.columns
        if mapping.fee and first.watch.rows_with_fee and is_open and not mapping.fee.is_in_amount:
            header = self._header(mapping.fee.at)
            raise UnreadableFile(
                f"nothing shows whether the fees in {quoted(header)} are part of the amounts",
                remedy=Remedy(
                    *("If they were charged on top, pass ", Option("column", header, "fee")),
                    *(". If the amounts include them, pass ", Option("column", "", "fee"), "."),
                ),
            )

    def _header(self, at: int) -> str:
        return self.by_headers.heading.headers[at]


def _score(reading: PaymentsPass) -> int:
    held, failed = reading.totals.fit
    return held - failed - (reading.bad_rows if held else 0)
