"""The two totals, what explains their difference, and the unpaid orders by age."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from pdq_assets.model.reconciliation.coverage import Coverage
from pdq_assets.model.reconciliation.lines import published_on, reconcile
from pdq_assets.model.reconciliation.states import OVERPAID, OWED
from pdq_assets.model.view import View
from pdq_resources.sql import Connection, literals, records

LINES_SHOWN = 10
AGES = (30, 60, 90)  # in days

# By role and state, in the order shown. Settled orders and returned payouts make no difference.
_CAUSES = {
    ("orders", "unpaid"): "Orders unpaid",
    ("orders", "part-paid"): "The rest of orders part-paid",
    ("orders", "paid twice"): "Paid twice",
    ("orders", "overpaid"): "Overpaid",
    ("payouts", "no order"): "Payouts with no order",
    ("orders", "not reconciled"): "Orders not reconciled",
    ("orders", "already paid"): "Orders already paid, such as by card",
    ("orders", "other currency"): "Orders paid in another currency",
    ("payouts", "other currency"): "Payouts for orders in another currency",
    ("payouts", "excluded"): "Payouts for what the rules exclude",
    ("orders", "explained"): "Orders explained",
    ("payouts", "explained"): "Payouts explained",
}


class OpenList(NamedTuple):
    title: str
    states: tuple[str, ...]
    order: str

    def query(self, columns: str = "*") -> str:
        """Of the table `lines`."""
        wanted = f"state IN {literals(self.states)}"
        return f"SELECT {columns} FROM lines WHERE {wanted} ORDER BY {self.order}"


LARGEST_FIRST = "abs(amount - settled) DESC, paid_on, payment"
OPEN_LISTS = (
    OpenList("Unpaid orders", OWED, "paid_on, payment"),
    OpenList("Payouts with no order", ("no order",), LARGEST_FIRST),
    OpenList("Overpayments", OVERPAID, LARGEST_FIRST),
)


@dataclass(frozen=True)
class Subtotal:
    label: str
    lines: int
    amount: Decimal
    state: str | None = None


@dataclass(frozen=True)
class Balance:
    """One currency's. The causes add up to the difference."""

    currency: str
    ordered: Decimal
    paid_out: Decimal
    difference: Decimal
    causes: list[Subtotal]
    ages: list[Subtotal]

    def statement(self) -> Iterator[tuple[str, int | None, Decimal | None]]:
        """All of it, as the rows of one table."""
        yield "Ordered", None, self.ordered
        yield "Paid out", None, self.paid_out
        yield "Difference", None, self.difference
        yield from ((f"  {part.label}", part.lines, part.amount) for part in self.causes)
        if self.ages:
            yield "Unpaid orders by age", None, None
        yield from ((f"  {part.label}", part.lines, part.amount) for part in self.ages)


@dataclass(frozen=True)
class Summary:
    day: date | None  # to which ages count
    coverage: Coverage
    balances: list[Balance]
    lines: dict[str, int]  # how many, by state
    first_lines: dict[OpenList, list[dict[str, Any]]]

    @property
    def caveat(self) -> str | None:
        if not (count := self.lines.get("not reconciled")):
            return None
        orders = "order is" if count == 1 else "orders are"
        return f"{count:,} {orders} not reconciled. {self.coverage}"

    def count(self, listed: OpenList) -> int:
        return sum(self.lines.get(state, 0) for state in listed.states)


def summarise(view: View, on: date | None = None) -> Summary:
    """It leaves the table `lines` in the view's connection."""
    coverage = reconcile(view, on, also=("description",))
    connection = view.connection
    by_state = connection.execute("SELECT state, count(*) FROM lines GROUP BY ALL").fetchall()
    first_lines = {
        listed: records(connection, f"{listed.query()} LIMIT {LINES_SHOWN}")
        for listed in OPEN_LISTS
    }
    day = on or published_on(view)
    return Summary(day, coverage, _balances(connection), dict(by_state), first_lines)


def _balances(connection: Connection) -> list[Balance]:
    causes, ages = _causes(connection), _ages(connection)
    totals = connection.execute("""
        SELECT currency, sum(if(role = 'orders', amount, 0)), sum(paid_out)
        FROM lines GROUP BY currency ORDER BY count(*) DESC, currency
    """)
    return [
        Balance(currency, ordered, paid, ordered - paid, causes[currency], ages[currency])
        for currency, ordered, paid in totals.fetchall()
    ]


def _causes(connection: Connection) -> dict[str, list[Subtotal]]:
    rows = connection.execute("""
        SELECT role, state, currency, count(*),
            sum(if(role = 'orders', amount - settled, settled - amount))
        FROM lines WHERE amount <> settled GROUP BY ALL
        UNION ALL
        -- Settled, but by no payout in this currency. Credit notes and their invoices cancel out.
        SELECT role, if(state = 'already paid', state, 'other currency'), currency,
            count(*) FILTER (reason IS NULL), sum(settled - paid_out)
        FROM lines WHERE role = 'orders' AND settled <> paid_out
        GROUP BY ALL HAVING sum(settled - paid_out) <> 0
    """).fetchall()
    causes = defaultdict(list)
    for role, state, currency, lines, amount in sorted(rows, key=lambda r: [*_CAUSES].index(r[:2])):
        causes[currency].append(Subtotal(_CAUSES[role, state], lines, amount, state))
    return causes


def _ages(connection: Connection) -> dict[str, list[Subtotal]]:
    later = (f"{after + 1} to {until} days" for after, until in pairwise(AGES))
    labels = [f"Up to {AGES[0]} days", *later, f"Over {AGES[-1]} days"]
    band = " + ".join(f"(age_days > {days})::INTEGER" for days in AGES)
    rows = connection.execute(f"""
        SELECT currency, {band} AS band, count(*), sum(outstanding)
        FROM lines WHERE state IN {literals(OWED)} GROUP BY ALL ORDER BY band
    """)
    ages = defaultdict(list)
    for currency, at, lines, amount in rows.fetchall():
        ages[currency].append(Subtotal(labels[at], lines, amount))
    return ages
