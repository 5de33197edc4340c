"""Reduces a large project's rows to a few hashes each, which SQL can join cheaply.

Creates `signatures`, with each row's party, and `numbers`. A party is a cluster of names, such as a
supplier's name in the ledger and the ways in which the bank writes it.
"""

import numpy as np
import pyarrow as pa

from pdq_assets.columnar.groups import components, factorise
from pdq_assets.stages.linking.features.frequencies import currency_sql
from pdq_resources.sql import Connection, count

NOBODY = 0  # the party of all the names that go with no other
USUAL_SHARE = 1 / 3
FAIR_SHARE, FEWEST_VOTES = 0.03, 3
NAMES_PER_WORD = 20
MOST_SPELLINGS = 100  # a word in more of the ledger's names is no one supplier's
COMMON_NUMBER = 0.005  # a number on this share of rows is a year or a law
FEWEST_COMMON = 50
MOST_DAYS_EARLY, MOST_DAYS_LATE = 45, 400

# Statements often name the payee only inside the description.
_NAME = """lower(coalesce(nullif(payee, ''),
    if(is_payout, regexp_replace(description, '[^\\pL]+', ' ', 'g'), NULL), ''))"""


def in_time(order_day: str, payout_day: str) -> str:
    return f"{payout_day} - {order_day} BETWEEN -{MOST_DAYS_EARLY} AND {MOST_DAYS_LATE}"


def sole_pairs(rows: str, key: str) -> str:
    """The `order_row` and `payout_row` of each key that just one order and one payout have."""
    return f"""(
        SELECT max(row_id) FILTER (NOT is_payout) AS order_row,
            max(row_id) FILTER (is_payout) AS payout_row
        FROM {rows} GROUP BY {key} HAVING count(*) = 2 AND count(*) FILTER (is_payout) = 1
    )"""


def create_signatures(connection: Connection, rows: str) -> None:
    currency = currency_sql(connection, rows)
    connection.execute(rf"""
        CREATE OR REPLACE TEMP TABLE sketch AS
        SELECT row_id, is_payout, paid_on, amount, hash({_NAME}) AS name,
            hash(amount, {currency}) AS money, hash({currency}) AS currency,
            hash(description) AS wording, if(id IS NULL, NULL, hash(id)) AS id,
            regexp_extract_all(concat_ws(' ', if(is_payout, NULL, id), description), '\d{{3,18}}')
                ::BIGINT[] AS numbers
        FROM {rows};
        CREATE OR REPLACE TEMP TABLE all_numbers AS
        SELECT row_id, is_payout, paid_on, name, money, unnest(list_distinct(numbers)) AS number
        FROM sketch;
    """)
    size = count(connection, "sketch")
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE numbers AS
        FROM all_numbers SEMI JOIN (
            SELECT number FROM all_numbers GROUP BY ALL
            HAVING min(is_payout) <> max(is_payout) AND number > 0
                AND count(*) <= {max(COMMON_NUMBER * size, FEWEST_COMMON)}
        ) USING (number);
        DROP TABLE all_numbers;
    """)
    _find_aliases(connection)
    _pair_names(connection, rows)
    _find_parties(connection)
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE signatures AS
        SELECT * EXCLUDE (numbers) FROM sketch JOIN parties USING (name)
        JOIN (
            SELECT money, (count(*) / {size})::FLOAT AS amount_share FROM sketch GROUP BY ALL
        ) USING (money);
        DROP TABLE sketch
    """)


def _find_aliases(connection: Connection) -> None:
    """Creates `aliases`. Two rows that alone share an amount vote for their pair of names."""
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE aliases AS
        SELECT *, votes / sum(votes) OVER (PARTITION BY ours) AS of_ours,
            votes / sum(votes) OVER (PARTITION BY theirs) AS of_theirs
        FROM (
            SELECT o.name AS ours, p.name AS theirs, count(*) AS votes
            FROM (
                FROM {sole_pairs("numbers", "hash(money, number)")}
                UNION FROM {sole_pairs("sketch", "money")}
            )
            JOIN sketch o ON o.row_id = order_row JOIN sketch p ON p.row_id = payout_row
            WHERE {in_time("o.paid_on", "p.paid_on")} GROUP BY ALL
        );
        -- Where few votes bear each other out, amounts agree only by accident.
        DELETE FROM aliases WHERE (
            SELECT sum(if(votes > 1 OR ours = theirs, votes, -votes)) < 0 FROM aliases
        )
    """)


def _pair_names(connection: Connection, rows: str) -> None:
    """Creates `names` and `name_pairs`: aliases, names that start alike, and for a name with no
    alias, the other side's name that shares its rarest words."""
    connection.execute(rf"""
        CREATE OR REPLACE TEMP TABLE names AS
        SELECT hash(text) AS name, text, count(*) FILTER (NOT is_payout) AS orders,
            count(*) FILTER (is_payout) AS payouts, bool_or(payee <> '') AS is_payee
        FROM (SELECT is_payout, payee, {_NAME} AS text FROM {rows}) GROUP BY text;

        CREATE OR REPLACE TEMP TABLE name_pairs AS
        WITH spelt AS MATERIALIZED (
            SELECT name, orders > 0 AS is_ours, is_payee,
                regexp_extract_all(strip_accents(text), '\pL{{3,}}') AS words,
                name NOT IN (SELECT unnest([ours, theirs]) FROM aliases) AS lacks_alias
            FROM names
        ), words AS NOT MATERIALIZED (
            SELECT name, is_ours, lacks_alias, hash(unnest(list_distinct(words))) AS word FROM spelt
        ), rare AS (
            SELECT word, is_ours, count(*) AS rivals FROM words GROUP BY word, is_ours
            QUALIFY rivals <= {NAMES_PER_WORD}
                AND sum(count(*) * is_ours::INTEGER) OVER (PARTITION BY word) <= {MOST_SPELLINGS}
        ), alike AS (
            SELECT lone.name, other.name AS other, sum({NAMES_PER_WORD**2} // rivals) AS similarity
            FROM words other JOIN rare USING (word, is_ours) JOIN words lone USING (word)
            WHERE lone.lacks_alias AND lone.is_ours <> other.is_ours GROUP BY ALL
        )
        -- One vote may be an accident, and among a million rows those chain all parties together.
        SELECT ours, theirs FROM aliases
        JOIN (SELECT name AS ours, orders FROM names) USING (ours)
        JOIN (SELECT name AS theirs, payouts FROM names) USING (theirs)
        WHERE if(votes > 1 OR least(orders, payouts) = 1,
                greatest(of_ours, of_theirs), least(of_ours, of_theirs)) >= {USUAL_SHARE}
            OR (of_theirs >= {FAIR_SHARE} AND votes >= {FEWEST_VOTES})
        UNION ALL SELECT name, max_by(other, (similarity, other)) FROM alike GROUP BY name
        UNION ALL SELECT name, min(name) OVER start FROM spelt WHERE is_payee AND len(words) > 0
        WINDOW start AS (PARTITION BY hash(words[:2]))
        QUALIFY count(*) OVER start BETWEEN 2 AND {NAMES_PER_WORD}
    """)


def _find_parties(connection: Connection) -> None:
    """Clusters the names. `is_known` marks a payout's name that reliably identifies its party."""
    names = connection.execute("SELECT name, orders, payouts FROM names ORDER BY name").fetchnumpy()
    pairs = connection.execute("FROM name_pairs").fetchnumpy()
    name = np.asarray(names["name"])
    ours, theirs = (np.searchsorted(name, pairs[side]) for side in ("ours", "theirs"))
    party = components(ours, theirs, len(name))
    for side in ("orders", "payouts"):
        party = np.where(np.bincount(party + 1, names[side])[party + 1] > 0, party, -1)
    party = factorise(np.append(-1, party))[1:]
    orders = np.bincount(party, names["orders"])[party].astype(np.int32)
    connection.register("found", pa.table({"name": name, "party": party, "party_orders": orders}))
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE parties AS
        SELECT *, name IN (
            SELECT theirs FROM aliases JOIN names ON name = theirs
            WHERE of_theirs >= {USUAL_SHARE} AND (is_payee OR votes >= {FEWEST_VOTES})
        ) AS is_known
        FROM found;
        DROP TABLE names; DROP TABLE name_pairs
    """)
    connection.unregister("found")
