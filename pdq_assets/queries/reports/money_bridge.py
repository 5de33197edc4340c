"""From the money that left the accounts to spending, and what is still in doubt or missing."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import compress
from typing import NamedTuple

from pdq_assets.model.natures import IN_DOUBT
from pdq_assets.model.query import EVERYTHING, Query
from pdq_assets.model.view import View
from pdq_assets.project.money import grouped
from pdq_assets.project.wording import counted
from pdq_assets.queries.reports.tallies import FIGURE, tallied
from pdq_assets.queries.reports.totals import Figure
from pdq_assets.readers.result import UNMOVED
from pdq_assets.stages.checks.statements import described
from pdq_resources.sql import MONEY, literals

_IS_OUT = f"""NOT is_credit
    AND (status = 'included' OR (status = 'excluded' AND nature NOT IN {literals(UNMOVED)}))"""
_LEFT_OUT = f"{_IS_OUT} AND status = 'excluded'"
_DOUBTED = f"{IN_DOUBT} AND status = 'included'"

# Each line's rows, the sign that their sum takes, and what it says. The first four add up to the
# fifth. A doubt's amount is what spending would move by.
_LINES = (
    ("money out", _IS_OUT, 1, "Money that left the accounts"),
    ("transfers", f"{_LEFT_OUT} AND nature = 'transfer'", -1, "Less moves between own accounts"),
    ("refunds", "is_credit AND status = 'included'", 1, "Less refunds and returned payments"),
    ("exclusions", f"{_LEFT_OUT} AND nature <> 'transfer'", -1, "Less exclusions"),
    ("spending", "status = 'included'", 1, "Spending"),
    ("in doubt", f"{_DOUBTED} AND NOT is_credit", -1, "In doubt, counted but may be no spending"),
    ("in doubt", f"{_DOUBTED} AND is_credit", -1, "In doubt, netted off but may be no refund"),
    (
        "in doubt",
        f"{IN_DOUBT} AND status = 'excluded'",
        1,
        "In doubt, money in that may be refunds",
    ),
)


class BridgeLine(NamedTuple):
    line: str
    currency: str
    payments: int
    amount: Decimal
    detail: str


def money_bridge(view: View, query: Query = EVERYTHING) -> dict[str, list[BridgeLine]]:
    """By currency."""
    # What arrived of a transfer with a fee is money out too, and no payment of its own.
    arrived = f"transferred * allocations {'* coalesce(rate, 1)' * bool(query.in_currency)}"
    sums = f"""
        WITH tallies AS MATERIALIZED (FROM {tallied(view, query)})
        SELECT currency, [{", ".join(rows for _, rows, _, _ in _LINES)}], {FIGURE} FROM (
            FROM tallies UNION ALL
            SELECT * REPLACE (
                'excluded' AS status, 0 AS allocations, NULL AS split,
                ({arrived})::{MONEY} AS amount
            ) FROM tallies WHERE transferred IS NOT NULL
        ) GROUP BY ALL HAVING sum(allocations) <> 0 OR sum(amount) <> 0
    """
    figures: dict[str, list[Figure]] = defaultdict(lambda: [Figure()] * len(_LINES))
    for currency, is_on_line, *figure in view.connection.execute(sums).fetchall():
        for at in compress(range(len(_LINES)), is_on_line):
            figures[currency][at] += Figure.of(*figure)
    return {  # the unary plus turns a negative zero into zero
        currency: [
            BridgeLine(line, currency, figure.payments, +(sign * figure.amount), detail)
            for figure, (line, _, sign, detail) in zip(figures[currency], _LINES, strict=True)
            if figure.payments or figure.amount or line != "in doubt"
        ]
        for currency in sorted(figures)
    }


def bridge_notes(view: View, query: Query = EVERYTHING) -> Iterator[str]:
    """The bridge in sentences, where it has anything to say."""
    for currency, lines in money_bridge(view, query).items():
        out, *less, spending = lines[:5]
        if steps := [f"{line.line} {grouped(-line.amount)}" for line in less if line.amount]:
            yield (
                f"Money out {grouped(out.amount)} {currency}, less {', '.join(steps)},"
                f" is spending of {grouped(spending.amount)}."
            )
        for doubt in lines[5:]:
            yield (
                f"{doubt.detail}: {counted(doubt.payments)}, {grouped(abs(doubt.amount))}"
                f" {currency}. `pdq review --kind nature` asks about them."
            )


def bridge_listing(view: View) -> Iterator[tuple[object, ...]]:
    """A missing statement's amount is how far the balance fell, which money in may have offset."""
    for lines in money_bridge(view).values():
        yield from lines
    if view.published:
        for gap in view.published.event.missing_statements:
            fall = gap.closing - gap.opening
            yield "missing statement", gap.currency, None, fall, described(gap)
        for file in view.published.event.missing_files:
            yield "parked file", None, None, None, f"{file.source}/{file.name}"
