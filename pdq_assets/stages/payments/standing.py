"""Turns the finished worksheet into rows to record."""

from collections.abc import Collection

from pdq_assets.history.batches import ROWS
from pdq_resources.sql import Connection, among, identifier

_SETTLED = ("identity", "payment", "category", "standing", "ended_by", "copy")
_AS_READ = ", ".join(identifier(name) for name in ROWS.columns if name not in _SETTLED)

# The rows to record, which cover the recorded rows in SCOPE.
WANTED = f"""
    FROM (
        SELECT {_AS_READ} FROM recorded
        SEMI JOIN (FROM rewritten WHERE NOT is_fresh) USING (row_id)
        UNION ALL SELECT {_AS_READ} FROM staged WHERE delivery IN (FROM fresh)
    ) JOIN settled USING (row_id, delivery)
"""
SCOPE = "row_id IN (SELECT row_id FROM rewritten)"


def lone_rows_sql(staged: str) -> str:
    """The rows to record of new files that no other bears on, which need no worksheet."""
    return f"""
        SELECT {_AS_READ}, copy, minted AS identity, minted AS payment, own_category AS category,
            NULL::BIGINT AS ended_by,
            CASE
                WHEN problem IS NOT NULL THEN 'held'
                WHEN copy > 1 AND drops_twins THEN 'twin'
                ELSE 'current'
            END AS standing
        FROM {staged}
    """


def settle_standing(
    connection: Connection, *, changed: Collection[int], withdrawn: Collection[int]
) -> None:
    """Makes the tables that WANTED and SCOPE need. A file that is not taken keeps the rows that it
    was recorded with, for the sake of their keys."""
    connection.execute(f"""
        CREATE TABLE settled AS
        WITH named AS MATERIALIZED (
            SELECT row_id, delivery, identity, copy, own_category, ended_by, held, drops_twins,
                rank, true AS taken, ended_by IS NULL AS live
            FROM taken JOIN keys USING (lineage)
            UNION ALL BY NAME
            SELECT row_id, delivery, identity, copy, own_category, false AS taken, false AS live
            FROM recorded ANTI JOIN ranks USING (delivery)
        ),
        repeated AS (
            SELECT identity,
                coalesce(
                    min(row_id) FILTER (live),
                    arg_max(row_id, (rank, row_id)) FILTER (taken),
                    max(row_id) FILTER ({among("delivery", withdrawn)})
                ) AS bearer,
                arg_max(own_category, rank) FILTER (live) AS category
            FROM named GROUP BY identity HAVING count(*) > 1
        ),
        placed AS (
            SELECT named.*, repeated.category,
                -- A key with a `-` was first a repeat's. A row that inherited it keeps it only
                -- while its own file is taken; otherwise the repeat has it again.
                coalesce(row_id = bearer, true) AND (taken OR NOT contains(identity, '-'))
                    AS is_bearer
            FROM named LEFT JOIN repeated USING (identity)
        ),
        clashing AS (
            SELECT identity, delivery, min(row_id) AS first FROM named
            GROUP BY ALL HAVING count(*) > 1
        ),
        lent AS (SELECT identity FROM named WHERE taken AND contains(identity, '-'))
        SELECT row_id, delivery, identity, copy, ended_by,
            CASE
                WHEN is_bearer THEN identity
                WHEN row_id > first THEN concat_ws('-', identity, delivery, 0, row_id - first)
                WHEN identity || '-' || delivery IN (FROM lent)
                    THEN concat_ws('-', identity, delivery, 0)
                ELSE identity || '-' || delivery
            END AS payment,
            if(is_bearer, coalesce(category, own_category), own_category) AS category,
            CASE
                WHEN {among("delivery", withdrawn)} THEN 'withdrawal'
                WHEN NOT taken THEN 'parked'
                WHEN NOT live THEN 'correction'
                WHEN held THEN 'held'
                WHEN NOT is_bearer THEN 'overlap'
                WHEN copy > 1 AND drops_twins THEN 'twin'
                ELSE 'current'
            END AS standing
        FROM placed LEFT JOIN clashing USING (identity, delivery);

        CREATE TABLE fresh AS SELECT delivery FROM ranks
        WHERE {among("delivery", changed)} OR delivery NOT IN (
            SELECT delivery FROM recorded WHERE standing NOT IN ('parked', 'withdrawal')
        );

        CREATE TABLE rewritten AS
        SELECT row_id, delivery IN (FROM fresh) AS is_fresh
        FROM recorded AS was LEFT JOIN settled AS now USING (row_id, delivery)
        WHERE is_fresh OR (was.payment, was.category, was.standing, was.ended_by)
            IS DISTINCT FROM (now.payment, now.category, now.standing, now.ended_by);
    """)
