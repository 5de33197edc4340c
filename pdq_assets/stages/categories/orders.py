"""The orders that the model learns from and predicts for."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pdq_assets.model.methods import current_method
from pdq_assets.model.natures import NOT_PAYMENTS
from pdq_assets.model.splits import chosen_categories
from pdq_assets.model.view import View
from pdq_assets.stages.categories.learning.version import COLUMN, MAX_TEXT_CHARACTERS
from pdq_resources.sql import Connection, identifier, literal, literals

if TYPE_CHECKING:
    import pyarrow as pa

# The included and excluded orders of `payments`, less those that are no payments and the refunds
# that take another's category.
# Only a person's or a file's category is verified: the model never learns from rules or itself.
ORDERS = f"""(
    SELECT row_id, payment, paid_on, payee, coalesce(chosen.value, category) AS spelling,
        chosen.event AS category_event
    FROM corrected_rows AS r
    LEFT JOIN natures AS found USING (payment)
    CROSS JOIN (SELECT NULL AS rule) AS verdict
    LEFT JOIN (FROM decisions WHERE topic = 'status') AS said USING (payment)
    LEFT JOIN {chosen_categories()} AS chosen USING (payment)
    WHERE role = 'orders' AND standing <> 'parked'
        AND (found.follows OR found.nature IN {literals(NOT_PAYMENTS)}) IS NOT true
        AND {current_method().status(otherwise="'included'")} IN ('included', 'excluded')
)"""

LABELS = f"(FROM {ORDERS} JOIN spellings USING (spelling))"

# Training reads the text of the latest verified orders and of some older ones. Of the others it
# reads the rest, which is cheap: without their suppliers' history, accuracy would fall with size.
LATEST_LABELS = 60_000
OLDER_LABELS = 40_000
MOST_LABELS = 2_000_000
# How many verified orders, and how many others, show what the columns and words are like.
SAMPLED = 3_000
MOST_PAYOUTS = 5  # of one order, whose text is read

# One join at a time, since several in one query can run out of memory instead of spilling. Text
# comes last, so that it is read only from the row groups that hold these rows.
_PAID_BY = f"""
CREATE OR REPLACE TABLE paid_by AS
SELECT row_id AS order_row, payout FROM recorded_links JOIN to_describe ON payment = "order"
WHERE accepted AND with_text;
CREATE OR REPLACE TABLE paid_by AS
SELECT order_row, payout, row_id FROM recorded_rows JOIN paid_by ON payout = payment
WHERE role = 'payouts';
CREATE OR REPLACE TABLE paid_by AS
SELECT order_row, payout, description
FROM (SELECT row_id, left(description, {MAX_TEXT_CHARACTERS}) AS description FROM recorded_rows)
JOIN paid_by USING (row_id);
"""

_DESCRIBED = f"""
SELECT to_describe.payment, paid_on, amount::DOUBLE AS amount, payee,
    if(with_text, left(description, {MAX_TEXT_CHARACTERS}), NULL) AS description, account,
    supplier, left(array_to_string(payout_texts, ' '), {MAX_TEXT_CHARACTERS}) AS payout_text,
    {{cells}} to_describe.category
FROM corrected_rows JOIN to_describe USING (row_id)
LEFT JOIN suppliers USING (payee)
LEFT JOIN (
    SELECT order_row, min_by(description, payout, {MOST_PAYOUTS}) AS payout_texts FROM paid_by
    WHERE order_row {{among}} GROUP BY order_row
) ON order_row = row_id
WHERE row_id {{among}}
ORDER BY row_id
"""


def described(view: View, chosen: str, columns: Sequence[str]) -> "pa.Table":
    """The model's input, given a query for some `row_id`, `payment` and `category`."""
    _gather(view.connection, chosen)
    return _read(view, columns)


def described_in_blocks(
    view: View, chosen: str, columns: Sequence[str], rows: int
) -> "Iterator[pa.Table]":
    _gather(view.connection, chosen)
    bounds = view.connection.execute(f"""
        SELECT min(row_id), max(row_id)
        FROM (SELECT row_id, row_number() OVER (ORDER BY row_id) - 1 AS place FROM to_describe)
        GROUP BY place // {rows} ORDER BY ALL
    """).fetchall()
    for first, last in bounds:
        yield _read(view, columns, f"BETWEEN {first} AND {last}")


def _read(view: View, columns: Sequence[str], among: str = "IS NOT NULL") -> "pa.Table":
    dimensions = {field.name: field.sql for field in view.fields.dimensions}
    cells = "".join(
        f"left({dimensions.get(name, f'other[{literal(name)}]')}, {MAX_TEXT_CHARACTERS})"
        f" AS {identifier(COLUMN + name)}, "
        for name in columns
    )
    return view.connection.sql(_DESCRIBED.format(cells=cells, among=among)).to_arrow_table()


def _gather(connection: Connection, chosen: str, with_text: str = "true") -> None:
    connection.execute(f"""
        CREATE OR REPLACE TABLE to_describe AS
        SELECT row_id, payment, category, {with_text} AS with_text FROM ({chosen})
    """)
    connection.execute(_PAID_BY)


def sample_orders(connection: Connection) -> None:
    """Makes `sampled`. A payment's key is a hash, so the first by key are a random sample."""
    first = f"ORDER BY payment LIMIT {SAMPLED}"
    connection.execute(f"""
        CREATE TABLE sampled AS (SELECT row_id, payment, category FROM labels {first})
        UNION ALL (SELECT row_id, payment, NULL FROM {ORDERS} WHERE spelling IS NULL {first})
    """)


def to_learn_from(view: View, labels: str, columns: Sequence[str]) -> "tuple[pa.Table, pa.Table]":
    """The labels, and the unverified orders of `sampled`."""
    chosen = f"""
        WITH dated AS MATERIALIZED (
            SELECT row_id, payment, category,
                row_number() OVER (ORDER BY paid_on DESC, payment) AS age
            FROM {labels}
        ),
        spread AS (
            SELECT age FROM dated WHERE age > {LATEST_LABELS}
            ORDER BY row_number() OVER (PARTITION BY category ORDER BY age), category
            LIMIT {OLDER_LABELS}
        )
        SELECT row_id, payment, category, age <= {LATEST_LABELS} OR age IN (FROM spread) AS is_read
        FROM dated WHERE is_read OR age <= {MOST_LABELS}
        UNION ALL SELECT *, true FROM sampled WHERE category IS NULL
    """
    _gather(view.connection, chosen, with_text="is_read")
    orders = _read(view, columns)
    return orders.filter(orders["category"].is_valid()), orders.filter(orders["category"].is_null())
