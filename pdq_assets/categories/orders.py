"""The orders that the model learns from and predicts for."""

from typing import TYPE_CHECKING

from resources.sql import Connection

if TYPE_CHECKING:
    import pyarrow as pa

# The included and excluded orders of `payments`, with none of its joins to rules and predictions.
# Only a person's or a file's category is verified: the model never learns from rules or itself.
ORDERS = """(
    SELECT row_id, payment, paid_on, payee, coalesce(chosen.value, category) AS spelling,
        chosen.event AS category_event
    FROM recorded_rows
    LEFT JOIN (FROM decisions WHERE topic = 'status') AS said USING (payment)
    LEFT JOIN (FROM decisions WHERE topic = 'category') AS chosen USING (payment)
    WHERE role = 'orders' AND standing IN ('current', 'twin', 'overlap')
        AND (standing = 'current' OR said.action IS NOT NULL)
)"""

LABELS = f"(FROM {ORDERS} JOIN spellings USING (spelling))"

# How many of the latest verified orders training reads, and how many older ones.
LATEST_LABELS = 60_000
OLDER_LABELS = 40_000

# Narrow tables first, so that text is read only from the row groups that hold these rows.
_PAYOUTS = """
CREATE OR REPLACE TABLE paid_by AS
SELECT "order" AS payment, payout, row_id, count(*) OVER (PARTITION BY "order") AS payouts
FROM (FROM recorded_links WHERE accepted AND "order" IN (SELECT payment FROM to_describe))
JOIN (SELECT payment AS payout, row_id FROM recorded_rows WHERE role = 'payouts') USING (payout)
"""

# Joined texts cannot spill to disk, so orders with one payout, the most, keep out of that.
_DESCRIBED = """
WITH texts AS MATERIALIZED (
    SELECT paid_by.*, description FROM recorded_rows JOIN paid_by USING (row_id)
)
SELECT to_describe.payment, paid_on, amount::DOUBLE AS amount, payee, description, account,
    payout_text, to_describe.category
FROM recorded_rows JOIN to_describe USING (row_id)
LEFT JOIN (
    SELECT payment, description AS payout_text FROM texts WHERE payouts = 1
    UNION ALL
    SELECT payment, string_agg(description, ' ' ORDER BY payout) FROM texts WHERE payouts > 1
    GROUP BY payment
) AS paid ON paid.payment = to_describe.payment
ORDER BY row_id
"""


def describing(connection: Connection, chosen: str) -> str:
    """A query for the model's input, given one for some `row_id`, `payment` and `category`."""
    connection.execute(
        f"CREATE OR REPLACE TABLE to_describe AS SELECT row_id, payment, category FROM ({chosen})"
    )
    connection.execute(_PAYOUTS)
    return _DESCRIBED


def described(connection: Connection, chosen: str) -> "pa.Table":
    return connection.sql(describing(connection, chosen)).to_arrow_table()


def to_learn_from(connection: Connection, labels: str) -> "pa.Table":
    """The latest labels, and older ones spread over the categories, then over their payees."""
    recency = "paid_on DESC, payment"
    return described(
        connection,
        f"""
        WITH labels AS MATERIALIZED (
            SELECT row_id, payment, paid_on, category, hash(payee) AS payee FROM {labels}
        ),
        latest AS MATERIALIZED (FROM labels ORDER BY {recency} LIMIT {LATEST_LABELS}),
        older AS (
            SELECT *, row_number() OVER (PARTITION BY category, payee ORDER BY {recency}) AS turn
            FROM labels ANTI JOIN latest USING (row_id)
        )
        FROM latest UNION ALL (
            SELECT * EXCLUDE (turn) FROM older
            ORDER BY row_number() OVER (PARTITION BY category ORDER BY turn, {recency}), category
            LIMIT {OLDER_LABELS}
        )
        """,
    )
