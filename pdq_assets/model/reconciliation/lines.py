"""The lines: one for each order, and one for each payout's money that is on no order's line.

On every line, `amount` less `settled` is what is left to account for.
"""

from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.model.currencies import currency_to_match
from pdq_assets.model.methods import BY_RULES
from pdq_assets.model.reconciliation.coverage import Coverage, find_coverage
from pdq_assets.model.reconciliation.settlements import define_pairs, settle
from pdq_assets.model.reconciliation.states import EXPLAINABLE
from pdq_assets.model.view import View
from pdq_assets.project.periods import Period
from pdq_resources.sql import MONEY, literal, literals

COLUMNS = (
    *("payment", "source", "role", "id", "paid_on", "payee", "currency", "amount", "state"),
    *("payouts", "settled", "outstanding", "age_days", "paid_out", "reason"),
)
PAID_TWICE = 1.5  # times the order

# Of `payments`. A rule says what is spending, but the money has left the bank all the same.
_IS_PAID_OUT = f"role = 'payouts' AND (status = 'included' OR {BY_RULES})"
# What the lines must add up to, from the table `sides`.
TOTALS = """(
    SELECT currency, coalesce(sum(amount) FILTER (role = 'orders'), 0) AS ordered,
        coalesce(sum(amount) FILTER (role = 'payouts'), 0) AS paid_out
    FROM sides WHERE counts GROUP BY currency
)"""


def reconcile(view: View, on: date | None = None, also: Sequence[str] = ()) -> Coverage:
    """Makes the temporary table `lines`, of `COLUMNS` and `also` those columns of `payments`.

    On a day, later rows have not happened. Otherwise ages count to the day of publication.
    """
    _define_sides(view, on or date.max, also)
    define_pairs(view)
    settle(view.connection)
    coverage, day = find_coverage(view), on or published_on(view)
    view.connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE lines AS
        SELECT {", ".join((*COLUMNS, *also))} FROM (
            SELECT line.* REPLACE (
                    line.amount::{MONEY} AS amount, settled::{MONEY} AS settled,
                    paid_out::{MONEY} AS paid_out,
                    if(explanation IS NULL, state, 'explained') AS state,
                    coalesce(explanation, reason) AS reason
                ),
                if(role = 'orders', line.amount - settled, NULL)::{MONEY} AS outstanding,
                {literal(day) if day else "NULL"}::DATE - paid_on AS age_days
            FROM ({_orders(coverage.condition)} UNION ALL BY NAME {_PAYOUTS}) AS line
            LEFT JOIN {_EXPLANATIONS} AS said
                ON said.payment = line.payment AND explained = line.amount - settled
                    AND state IN {literals(EXPLAINABLE)}
        )
    """)
    return coverage


def open_amounts(view: View, keys: Collection[str]) -> dict[str, Decimal]:
    reconcile(view)
    found = view.connection.execute(f"""
        SELECT payment, amount - settled FROM lines
        WHERE state IN {literals((*EXPLAINABLE, "explained"))}
            AND payment IN (SELECT unnest({literals(keys)}))
    """)
    return dict(found.fetchall())


def read_day(typed: str | date | None) -> date | None:
    """A month, a quarter or a year stands for its last day."""
    return None if typed is None else Period.parse(str(typed).removesuffix(" 00:00:00"), 1).last


def published_on(view: View) -> date | None:
    return view.published.at.astimezone(view.conventions.zone).date() if view.published else None


def _define_sides(view: View, on: date, also: Sequence[str]) -> None:
    """A row that `counts` is reconciled. Money in `may_count`, if it turns out to be an order's."""
    contracts = adopted_contracts(view.project, until=view.batches_until)
    paid = [source for source, kept in contracts.items() if kept.contract.already_paid]
    view.connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE sides AS
        SELECT payment, row_id, source, role, id, paid_on, payee, amount,
            {currency_to_match(view)} AS currency,
            {"".join(f"{column}, " for column in also)}
            paid_on <= '{on}' AND (status = 'included' OR {_IS_PAID_OUT}) AS counts,
            role = 'payouts' AND status_by = 'money-in' AND paid_on <= '{on}' AS may_count,
            status = 'excluded' AND {BY_RULES} AS is_ruled_out,
            paid_on > '{on}' AS is_later,
            standing = 'overlap' AS is_overlap,
            status_by = 'refund' AS follows,
            source IN {literals(paid)}::VARCHAR[] AS is_already_paid,
            coalesce('refund' IN (nature, suspected), false) AS reads_as_refund,
            nature = 'income' AND nature_event IS NOT NULL AS is_said_income,
            if(nature = 'refund', paired, NULL) AS paired,
            if(supplier IS NULL, NULL, hash(lower(supplier))) AS party
        FROM payments
        WHERE status IN ('included', 'excluded', 'twin');

        UPDATE sides SET counts = true WHERE role = 'payouts' AND follows AND NOT is_later
            AND paired IN (SELECT payment FROM sides WHERE counts AND is_ruled_out)
    """)


def _orders(is_covered: str) -> str:
    return f"""
        SELECT sides.*, coalesce(payouts, 0) AS payouts, coalesce(paid_out, 0) AS paid_out,
            is_already_paid AND payouts IS NULL AS is_prepaid,
            if(is_prepaid, sides.amount, coalesce(given, 0) + coalesce(offsets.amount, 0))
                AS settled,
            CASE
                WHEN is_prepaid THEN 'already paid'
                WHEN settled = sides.amount THEN 'settled'
                WHEN payouts IS NULL AND NOT {is_covered} THEN 'not reconciled'
                -- A refund that is linked to the order counts against what was paid.
                WHEN coalesce(sign(given), 0) <> sign(sides.amount) THEN 'unpaid'
                WHEN abs(settled) < abs(sides.amount) THEN 'part-paid'
                WHEN abs(settled) >= {PAID_TWICE} * abs(sides.amount) AND payouts > 1
                    THEN 'paid twice'
                ELSE 'overpaid'
            END AS state,
            {_OFFSET} AS reason
        FROM sides LEFT JOIN (
            SELECT order_row AS row_id, count(*) AS payouts, sum(amount) AS given,
                sum(amount) FILTER (NOT is_foreign) AS paid_out
            FROM settlements GROUP BY ALL
        ) USING (row_id)
        LEFT JOIN offsets USING (payment)
        WHERE role = 'orders' AND counts
    """


_OFFSET = "'offset against ' || other || if(others > 1, ' and ' || (others - 1) || ' more', '')"

# A rule that leaves out a repeat of an order must not hide that it was paid again.
_LEFT_OUT_ORDERS = """(
    SELECT payout_row AS row_id, min(coalesce(id, "order")) AS order_id,
        bool_or(is_later) AS is_early,
        bool_and(is_ruled_out AND NOT coalesce(
            hash(party, currency, sides.amount) IN (
                SELECT hash(party, currency, amount) FROM sides WHERE role = 'orders' AND counts
            ) AND party IS NOT NULL, false
        )) AS are_ruled_out
    FROM pairs JOIN sides ON sides.row_id = order_row WHERE NOT is_live GROUP BY ALL
)"""

_PAYOUTS = f"""
    SELECT sides.* REPLACE (sides.amount - coalesce(given, 0) AS amount), 0 AS payouts,
        sides.amount - coalesce(given, 0) AS paid_out, coalesce(offsets.amount, 0) AS settled,
        CASE
            WHEN settled <> 0 AND settled = paid_out THEN 'returned'
            WHEN is_exchanged THEN 'other currency'
            WHEN coalesce(are_ruled_out, is_ruled_out AND given IS NULL) THEN 'excluded'
            ELSE 'no order'
        END AS state,
        CASE
            WHEN settled <> 0 THEN {_OFFSET}
            WHEN is_exchanged THEN 'it settles an order in another currency'
            WHEN is_early THEN 'its order ' || order_id || ' is dated later'
            WHEN order_id IS NOT NULL THEN 'its order ' || order_id || ' does not count'
            WHEN given IS NOT NULL THEN 'the rest, after the orders that it settles'
            WHEN is_ruled_out THEN 'the rules exclude it'
        END AS reason
    FROM sides LEFT JOIN (
        SELECT payout_row AS row_id, sum(amount) FILTER (NOT is_foreign) AS given,
            bool_or(is_foreign) AS is_exchanged
        FROM settlements GROUP BY ALL
    ) USING (row_id)
    LEFT JOIN offsets USING (payment)
    LEFT JOIN {_LEFT_OUT_ORDERS} USING (row_id)
    WHERE role = 'payouts' AND counts AND sides.amount IS DISTINCT FROM given
"""

# An explanation is for the amount that was open then, so it cannot hide a later difference.
_EXPLANATIONS = f"""(
    SELECT payment, try_cast(split_part(value, ' ', 1) AS {MONEY}) AS explained,
        value[strpos(value, ' ') + 1:] AS explanation
    FROM decisions WHERE topic = 'explanation'
)"""
