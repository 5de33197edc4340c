"""Holds the links between currencies to an exchange rate, and asks where none bears them out."""

from collections.abc import Callable
from datetime import date

import pyarrow as pa

from pdq_assets.model.numbers import long_numbers_sql
from pdq_assets.stages.linking.inference.thresholds import DOUBTED
from pdq_assets.stages.linking.inputs import IMPLIED_DAYS
from pdq_assets.stages.linking.scope import legs_among
from pdq_assets.stages.linking.wording import OTHER_CURRENCY, RATE
from pdq_resources.sql import MONEY, Connection, count

# The project's rate on a day: so much of the second currency for one of the first.
RateFinder = Callable[[str, str, date], float | None]

TOLERANCE = 0.08  # for a bank's spread and fee, and for the days between two rates
SMALLEST_PART = 0.1  # a smaller payout is more likely a fee than an instalment

IS_FOREIGN = f"contains(reason, '{OTHER_CURRENCY}')"
_NUMBERS = long_numbers_sql("concat_ws(' ', id, description)")


def at_exchange_rates(
    connection: Connection, new: str, links: str, is_new: str, find_rate: RateFinder
) -> str:
    """The `new` of all `links`, in which each foreign one has its amount, or is only suggested."""
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE foreign_links AS
        SELECT *, {is_new} AS is_new FROM {links} WHERE accepted AND {IS_FOREIGN}
    """)
    if not count(connection, "foreign_links WHERE is_new"):
        return new
    _add_facts(connection, links)
    _look_up_rates(connection, find_rate)
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE exchanged AS
        WITH valued AS (
            SELECT *, paid / coalesce(given.rate, implied.rate) AS worth,
                sum(worth) OVER (PARTITION BY "order") < owing - credited / 2 AS is_paid_net
            FROM foreign_links LEFT JOIN given_rates AS given USING (owed_in, paid_in, paid_on)
            LEFT JOIN {_IMPLIED} AS implied USING ("order", paid_in)
            WHERE is_new
        ), priced AS (
            SELECT *, worth / owing AS share, coalesce(linked_by = 'person'
                OR share BETWEEN {SMALLEST_PART} AND {1 + TOLERANCE}, false) AS fits
            FROM (
                SELECT * REPLACE (if(is_paid_net AND credited < owing, owing - credited, owing)
                    AS owing) FROM valued
            )
        ), running AS (
            SELECT *, sum(share) FILTER (fits) OVER of_order AS all_shares,
                sum(share) FILTER (fits) OVER (of_order ORDER BY paid_on, payout) AS so_far
            FROM priced WINDOW of_order AS (PARTITION BY "order")
        )
        SELECT "order", payout, fits AS accepted, linked_by,
            CASE WHEN worth IS NULL THEN amount
                -- Rounding the running total, not each share, makes the shares add up to the order.
                WHEN fits AND abs(all_shares - 1) <= {TOLERANCE}
                    THEN {_part("so_far / all_shares")} - {_part("(so_far - share) / all_shares")}
                ELSE {_part(f"if(share >= {1 - TOLERANCE}, 1, greatest(share, 0))")}
            END::{MONEY} AS amount,
            if(fits, confidence, round(confidence * {DOUBTED}, 3)) AS confidence,
            reason || CASE WHEN fits THEN ''
                WHEN worth IS NULL THEN '; but no {RATE} is known'
                ELSE '; but at the {RATE} it is ' || printf('%.3g', 100 * share)
                    || '% of the order'
            END AS reason
        FROM running
    """)
    connection.unregister("given_rates")
    return f"""(
        FROM {new} ANTI JOIN exchanged USING ("order", payout) UNION ALL BY NAME FROM exchanged
    )"""


def _part(share: str) -> str:
    return f"if(({share}) > 0.999999, owing, (({share}) * owing)::DECIMAL(28, 2)::{MONEY})"


def _add_facts(connection: Connection, links: str) -> None:
    """`owing` is what the payouts in the order's own currency leave of it, or else all of it.

    `credited` is what the supplier's credit notes come to that have one of the order's numbers.
    """
    ends_and_notes = """SELECT hash(unnest(["order", payout])) FROM foreign_links
        UNION ALL SELECT node FROM nodes WHERE NOT is_payout AND size < 0"""
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE foreign_links AS
        WITH rows AS MATERIALIZED (
            SELECT payment, is_payout, paid_on, amount, currency, payee, {_NUMBERS} AS numbers
            FROM {legs_among(connection, ends_and_notes)}
        ), credits AS (
            SELECT o.payment AS "order", -sum(note.amount) AS credited
            FROM (FROM rows WHERE NOT is_payout AND amount > 0) o
            JOIN (FROM rows WHERE NOT is_payout AND amount < 0) note USING (currency, payee)
            WHERE list_has_any(o.numbers, note.numbers) GROUP BY ALL
        )
        SELECT foreign_links.*, o.currency AS owed_in, p.currency AS paid_in, p.paid_on,
            if(abs(settled) < abs(o.amount), o.amount - settled, o.amount) AS owing,
            p.amount AS paid, credited,
            coalesce(jaro_winkler_similarity(lower(o.payee), lower(p.payee)) > 0.7, true)
                AS payees_agree
        FROM foreign_links JOIN rows o ON o.payment = "order" JOIN rows p ON p.payment = payout
        LEFT JOIN credits USING ("order")
        LEFT JOIN (
            SELECT "order", sum(amount) AS settled FROM {links}
            SEMI JOIN foreign_links USING ("order") WHERE accepted AND NOT {IS_FOREIGN} GROUP BY ALL
        ) USING ("order")
    """)


def _look_up_rates(connection: Connection, find_rate: RateFinder) -> None:
    columns = "owed_in, paid_in, paid_on"
    needed = connection.sql(f"SELECT DISTINCT {columns} FROM foreign_links WHERE is_new")
    days = needed.to_arrow_table()
    rates = pa.array([find_rate(*day.values()) for day in days.to_pylist()], pa.float64())
    connection.register("given_rates", days.append_column("rate", rates))


# For each order, the median of the rates at which other orders were paid about then. Fees do not
# count: they go to another payee, or are the same whatever the order. Of two, it is the higher.
_IMPLIED = f"""(
    WITH paid AS (
        SELECT "order", owed_in, paid_in, min(paid_on) AS paid_on, sum(paid) AS paid,
            min(owing) AS owing, bool_or(linked_by = 'person') AS by_person,
            bool_or(payees_agree) AS payees_agree
        FROM foreign_links GROUP BY ALL
    ), votes AS (
        SELECT *, CASE WHEN paid / owing > 0 AND (by_person OR payees_agree
            AND max(owing) OVER equal = min(owing) OVER equal) THEN paid / owing END AS vote
        FROM paid WINDOW equal AS (PARTITION BY owed_in, paid_in, paid)
    )
    SELECT "order", paid_in, -quantile_disc(-vote, 0.5) OVER (
        PARTITION BY owed_in, paid_in ORDER BY paid_on - DATE '0001-01-01'
        RANGE BETWEEN {IMPLIED_DAYS} PRECEDING AND {IMPLIED_DAYS} FOLLOWING EXCLUDE CURRENT ROW
    ) AS rate
    FROM votes
)"""
