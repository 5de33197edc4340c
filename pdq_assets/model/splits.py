"""Split payments: their parts, as people gave them and as they come to now."""

from collections.abc import Collection

from pdq_resources.sql import MONEY, Connection, define, no_rows

_PART = f"""{{"category": "VARCHAR", "amount": "{MONEY}", "dimensions": "MAP(VARCHAR, VARCHAR)"}}"""
_SPLIT_PART = f"""payment VARCHAR, event BIGINT, allocation INTEGER, category VARCHAR,
    amount {MONEY}, dimensions MAP(VARCHAR, VARCHAR)"""


def define_split_parts(connection: Connection, topics: Collection[str]) -> None:
    """Makes `split_parts`. A later `set-category` ends a split over categories."""
    define(connection, f"CREATE OR REPLACE TABLE split_parts ({_SPLIT_PART})")
    if "split" not in topics:
        return
    connection.execute(f"""
        INSERT INTO split_parts BY NAME
        SELECT * EXCLUDE (part), unnest(part) FROM (
            SELECT payment, event, unnest(parts) AS part,
                generate_subscripts(parts, 1)::INTEGER AS allocation
            FROM (
                SELECT payment, event, from_json(value, '[{_PART}]') AS parts
                FROM decisions WHERE topic = 'split'
            ) AS split
            ANTI JOIN (FROM decisions WHERE topic = 'category') AS later
                ON later.payment = split.payment AND later.event > split.event
                    AND parts[1].category IS NOT NULL
        )
    """)


def chosen_categories(decisions: str = "decisions") -> str:
    """The `value` and `event` of each category that a person chose: of a split, its largest."""
    return f"""(
        SELECT payment, arg_max(value, event) AS value, max(event) AS event FROM (
            SELECT payment, value, event FROM {decisions} WHERE topic = 'category'
            UNION ALL
            SELECT payment, first(category ORDER BY abs(amount) DESC, allocation), event
            FROM split_parts SEMI JOIN {decisions} USING (event)
            WHERE category IS NOT NULL GROUP BY payment, event
        ) GROUP BY payment
    )"""


# A refund is divided as the payment that it undoes is, unless a person has said otherwise of it.
_GIVEN = """(
    SELECT *, false AS follows FROM split_parts UNION ALL
    SELECT parts.* REPLACE (refund.payment AS payment), true
    FROM split_parts AS parts JOIN recorded_natures AS refund ON refund.paired = parts.payment
    WHERE nature = 'refund' AND refund.payment NOT IN (
        SELECT payment FROM decisions WHERE topic IN ('split', 'category', 'nature')
    )
)"""

# The parts of the payments that are split, numbered from 1. They add up to their payment: if a
# file has corrected its amount since, they are `rescaled` in proportion. It is their running total
# that is rounded, and the last is the payment's own amount, so that no penny is lost.
_SPLITS = f"""(
    SELECT payment, allocation, spelt.category, spelt.category_group, dimensions,
        (reached - lag(reached, 1, 0) OVER (PARTITION BY payment ORDER BY allocation))::{MONEY}
            AS amount,
        rescaled
    FROM (
        SELECT payment, allocation, category AS spelling, dimensions,
            whole <> total AND NOT follows AS rescaled,
            CASE WHEN whole = total THEN running WHEN allocation = parts THEN whole
                ELSE round(running * (whole / total), 2)::DECIMAL(22, 2) END AS reached
        FROM (
            SELECT payment, coalesce(fee, amount) AS whole
            FROM recorded_rows LEFT JOIN natures USING (payment) WHERE standing <> 'parked'
        )
        JOIN (
            SELECT *, count(*) OVER every AS parts, sum(amount) OVER every AS total,
                sum(amount) OVER (every ORDER BY allocation) AS running
            FROM {_GIVEN} WINDOW every AS (PARTITION BY payment)
        ) USING (payment)
    ) LEFT JOIN spellings AS spelt USING (spelling)
)"""

_NO_SPLITS = no_rows(
    {"payment": "VARCHAR", "allocation": "INTEGER", "category": "VARCHAR"}
    | {"category_group": "VARCHAR", "dimensions": "MAP(VARCHAR, VARCHAR)"}
    | {"amount": MONEY, "rescaled": "BOOLEAN"}
)


def splits_sql(topics: Collection[str]) -> str:
    """A subquery. Where nothing is split, reports are spared nearly half of their planning."""
    return _SPLITS if "split" in topics else _NO_SPLITS
