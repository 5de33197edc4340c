"""Deterministic matching in SQL, which settles most of a large project's links without scoring.

Within a party, it links rows that share a number and add up exactly, and rows that alone share an
uncommon amount. A row with more than one possible match is left to the probabilistic model.
"""

from pdq_assets.stages.linking.parameters import MatchRule
from pdq_assets.stages.linking.partitioning.signatures import USUAL_SHARE, in_time, sole_pairs
from pdq_assets.stages.linking.wording import DAYS
from pdq_resources.sql import Connection, count

MOST_CHANCE = 0.05  # the most false matches to expect among the party's orders
PROMPT_DAYS = 120
FEW_ORDERS, FEW_PAYOUTS = 4, 12  # a number on more rows identifies none of them


def sharing(rows: str, key: str) -> str:
    """The pairs that share a key that few rows have, each with the `number` of its order."""
    return f"""(
        WITH keyed AS NOT MATERIALIZED (SELECT *, hash({key}) AS key FROM {rows}),
        few AS (
            SELECT key, count(*) FILTER (NOT is_payout) AS orders FROM keyed GROUP BY key
            HAVING orders BETWEEN 1 AND {FEW_ORDERS}
                AND count(*) - orders BETWEEN 1 AND {FEW_PAYOUTS}
        )
        SELECT o.row_id AS order_row, p.row_id AS payout_row, o.number, orders
        FROM few JOIN keyed o USING (key) JOIN keyed p USING (key)
        WHERE NOT o.is_payout AND p.is_payout AND {in_time("o.paid_on", "p.paid_on")}
    )"""


def match_deterministically(connection: Connection, rows: str) -> None:
    """Creates `deterministic`, and `quoting`: all pairs of a party that share a number."""
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE decided AS
        SELECT o.row_id AS order_row, p.row_id AS payout_row, linked FROM link_decisions d
        JOIN {rows} o ON o.payment = d."order" JOIN {rows} p ON p.payment = d.payout
        WHERE {count(connection, "link_decisions") > 0};
        CREATE OR REPLACE TEMP TABLE ambiguous AS
        SELECT unnest([order_row, payout_row]) AS row_id FROM decided;

        CREATE OR REPLACE TEMP TABLE quoting AS
        SELECT order_row, payout_row, max(number) FILTER (orders = 1) AS number
        FROM {sharing("(FROM numbers JOIN parties USING (name))", "party, number")} GROUP BY ALL;

        CREATE OR REPLACE TEMP TABLE named AS
        SELECT order_row, payout_row, number, o.amount AS owed, p.amount AS paid,
            o.name = p.name AS same_name, p.is_known, p.paid_on - o.paid_on AS days,
            o.currency = p.currency AND p.party_orders * p.amount_share <= {MOST_CHANCE} * number
                AND order_row NOT IN (FROM ambiguous) AND payout_row NOT IN (FROM ambiguous)
                AS is_sound
        FROM quoting
        JOIN signatures o ON o.row_id = order_row JOIN signatures p ON p.row_id = payout_row
        WHERE number IS NOT NULL;

        CREATE OR REPLACE TEMP TABLE deterministic AS
        WITH counted AS MATERIALIZED (
            FROM named
            LEFT JOIN (
                SELECT payout_row, count(*) AS orders FROM named GROUP BY ALL HAVING orders > 1
            ) USING (payout_row)
            LEFT JOIN (
                SELECT order_row, count(*) AS payouts FROM named GROUP BY ALL HAVING payouts > 1
            ) USING (order_row)
        ), settled AS (
            FROM counted WHERE orders IS NULL AND payouts IS NULL
                AND is_sound AND owed = paid AND owed <> 0
            UNION ALL
            FROM counted WHERE orders > 1
            QUALIFY bool_and(is_sound AND payouts IS NULL) OVER (PARTITION BY payout_row)
                AND sum(owed) OVER (PARTITION BY payout_row) = paid AND paid <> 0
            UNION ALL
            FROM counted WHERE payouts > 1
            QUALIFY bool_and(is_sound AND orders IS NULL AND sign(paid) * sign(owed) = 1)
                    OVER (PARTITION BY order_row)
                AND sum(paid) OVER (PARTITION BY order_row) = owed
        )
        SELECT order_row, payout_row, if(payouts > 1, paid, owed) AS amount, number, same_name,
            is_known, days, orders::INTEGER AS orders, payouts::INTEGER AS payouts,
            if(orders > 1 OR payouts > 1, {MatchRule.QUOTED_SUM}, {MatchRule.QUOTED})
                AS match_rule
        FROM settled;

        CREATE OR REPLACE TEMP TABLE rest AS
        FROM signatures ANTI JOIN {rows_of("deterministic")} USING (row_id);
        INSERT INTO ambiguous FROM {rows_of("named")};
        INSERT INTO deterministic BY NAME
        SELECT order_row, payout_row, o.amount, o.name = p.name AS same_name, p.is_known,
            p.paid_on - o.paid_on AS days, {MatchRule.AMOUNT} AS match_rule
        FROM {sole_pairs("rest", "hash(party, money)")}
        JOIN rest o ON o.row_id = order_row JOIN rest p ON p.row_id = payout_row
        JOIN aliases ON ours = o.name AND theirs = p.name AND of_theirs >= {USUAL_SHARE}
        WHERE days BETWEEN 0 AND {PROMPT_DAYS} AND o.amount = p.amount AND o.amount <> 0
            AND p.party_orders * p.amount_share <= {MOST_CHANCE}
            AND order_row NOT IN (FROM ambiguous) AND payout_row NOT IN (FROM ambiguous);
        DELETE FROM rest
        WHERE row_id IN {rows_of(f"deterministic WHERE match_rule = {MatchRule.AMOUNT}")};
        DROP TABLE named; DROP TABLE ambiguous; DROP TABLE aliases
    """)


def rows_of(pairs: str) -> str:
    return f"(SELECT order_row AS row_id FROM {pairs} UNION ALL SELECT payout_row FROM {pairs})"


def deterministic_links_sql(rows: str, confidences: list[float]) -> str:
    """The deterministic links as they are recorded, given each MatchRule's confidence."""
    return f"""(
        SELECT o.payment AS "order", p.payment AS payout, deterministic.amount, true AS accepted,
            if(number IS NULL, 'amount', 'reference') AS linked_by,
            {confidences}[match_rule + 1]::DOUBLE AS confidence,
            concat_ws('; ', 'both quote ' || number,
                coalesce('one of ' || orders || ' orders that add up to the payout',
                    'one of ' || payouts || ' payouts that add up to the order', 'equal amounts'),
                CASE WHEN same_name AND is_known THEN 'same payee'
                    WHEN is_known THEN 'names that go together' END,
                {DAYS}) AS reason
        FROM deterministic
        JOIN {rows} o ON o.row_id = order_row JOIN {rows} p ON p.row_id = payout_row
    )"""
