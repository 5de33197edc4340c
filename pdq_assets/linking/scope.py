"""Limits a run to what fresh rows can change, and leaves all other links as they were recorded.

Besides the linker's tables, the connection holds `recorded_links`, and in `fresh` each `payment`
that is new, changed, gone, or named in a new decision. Here payments go by the hash of their key.
"""

from resources.sql import Connection, count

SMALL_LEDGER = 5_000  # up to here, reading every row costs no more than choosing among them
ROWS_PER_SEARCH = 3000
ROWS_PER_NUMBER = 8
RECENT_DAYS = 120
OPEN_DAYS = 400
NAME_START = 10  # banks cut names short

TOUCHED = """(hash("order") IN (FROM touched) OR hash(payout) IN (FROM touched))"""


def rows_in_play(connection: Connection) -> str:
    """The fresh rows, those that they might link to, and whatever is linked to either."""
    if count(connection, "legs") <= SMALL_LEDGER:
        return "legs"
    _lay_edges(connection)
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE world AS
        WITH settled AS (
            SELECT node, sum(amount) AS settled, bool_and(is_quoted) AS is_quoted FROM (
                SELECT unnest([one, other]) AS node, amount, is_quoted FROM edges WHERE is_sure
            ) GROUP BY ALL
        )
        SELECT row_id, node, is_payout, paid_on, amount, currency, payee,
            NOT coalesce(abs(settled - amount::DOUBLE) < 0.001, false) AS is_open,
            coalesce(is_quoted, false) AS is_quoted,
            node IN (SELECT hash(payment) FROM fresh) AS fresh
        FROM (SELECT hash(payment) AS node, * FROM legs) LEFT JOIN settled USING (node);

        CREATE OR REPLACE TEMP TABLE searched AS
        WITH months AS (
            SELECT date_trunc('month', paid_on) AS month,
                min(paid_on) AS first, max(paid_on) AS last
            FROM world WHERE fresh GROUP BY ALL
        ), days AS (
            SELECT paid_on, min(greatest(first - paid_on, paid_on - last)) AS away
            FROM (SELECT DISTINCT paid_on FROM world), months GROUP BY ALL
        )
        SELECT world.*, id, description, away FROM world JOIN days USING (paid_on)
        JOIN (SELECT row_id, id, description FROM legs) USING (row_id)
        WHERE fresh OR is_open OR (NOT is_quoted AND away <= {RECENT_DAYS});

        CREATE OR REPLACE TEMP TABLE fresh_rows AS
        SELECT *, date_trunc('month', paid_on) AS month FROM searched WHERE fresh
    """)
    reach = min(max(ROWS_PER_SEARCH // max(count(connection, "fresh_rows"), 1), 3), 24)
    months = max(count(connection, "(SELECT DISTINCT month FROM fresh_rows)"), 1)
    open_rows = "(FROM searched WHERE is_open)"
    near = f"""
        SELECT hash(payment) FROM fresh
        UNION {_sharing_numbers()}
        UNION {_nearest("world", "amount, payee", 1)}
        UNION {_nearest(open_rows, "amount", max(reach // 3, 2))}
        UNION {_nearest(open_rows, "lower(payee)", reach)}
        UNION {_nearest(open_rows, f"lower(left(payee, {NAME_START}))", reach)}
        UNION {_nearest(open_rows, "payee, description", reach)}
        UNION {_nearest(open_rows, "currency", max(ROWS_PER_SEARCH // 10 // months, 50))}
    """
    edges = """(
        SELECT one, other, accepted FROM edges
        UNION ALL SELECT hash("order"), hash(payout), true FROM link_decisions WHERE linked
    )"""
    _reach(connection, "reached", near, edges)
    connection.execute("""
        CREATE OR REPLACE TEMP TABLE in_play AS
        FROM legs SEMI JOIN (FROM world SEMI JOIN reached USING (node)) USING (row_id);
        DROP TABLE fresh_rows; DROP TABLE searched; DROP TABLE reached; DROP TABLE world
    """)
    return "in_play"


def find_touched(connection: Connection) -> None:
    """Makes `TOUCHED` true of the links, new or recorded, on which a fresh row has a bearing.

    It bears on its partners and rivals, on theirs, and so on along accepted links.
    """
    _lay_edges(connection)
    edges = """(
        SELECT one, other, accepted FROM edges
        UNION ALL SELECT hash("order"), hash(payout), accepted FROM new_links
    )"""
    _reach(connection, "touched", "SELECT hash(payment) FROM fresh", edges)
    connection.execute("DROP TABLE edges")


def _lay_edges(connection: Connection) -> None:
    connection.execute("""
        CREATE TEMP TABLE IF NOT EXISTS edges AS
        SELECT hash("order") AS one, hash(payout) AS other, accepted, amount::DOUBLE AS amount,
            accepted AND confidence >= 0.95 AS is_sure, linked_by = 'reference' AS is_quoted
        FROM recorded_links
    """)


def _reach(connection: Connection, name: str, seeds: str, edges: str) -> None:
    """Creates a table of the seeds, their neighbours, and all that accepted edges lead on to."""
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE {name} AS SELECT DISTINCT * FROM ({seeds}) AS seeds(node);
        CREATE OR REPLACE TEMP TABLE frontier AS FROM {name}
    """)
    follows = "true"
    while count(connection, "frontier"):
        connection.execute(f"""
            CREATE OR REPLACE TEMP TABLE frontier AS
            SELECT other AS node FROM {edges} SEMI JOIN frontier ON one = node WHERE {follows}
            UNION SELECT one FROM {edges} SEMI JOIN frontier ON other = node WHERE {follows}
            EXCEPT FROM {name};
            INSERT INTO {name} FROM frontier
        """)
        follows = "accepted"


def _nearest(rows: str, key: str, most: int) -> str:
    """For each key and month that fresh rows have, each side's rows with it nearest in time."""
    return f"""
        SELECT unnest(min_by(node, (abs(paid_on - latest)::UBIGINT << 40) + (node >> 24), {most}))
        FROM (SELECT hash({key}) AS key, is_payout, node, paid_on FROM {rows} WHERE NOT fresh)
        JOIN (SELECT hash({key}) AS key, month, max(paid_on) AS latest FROM fresh_rows GROUP BY ALL)
            USING (key)
        GROUP BY key, month, is_payout
    """


def _sharing_numbers() -> str:
    """Rows that share a rare number with a fresh one."""

    def numbers(rows: str) -> str:
        return rf"""(
            SELECT node, is_payout, ltrim(digits, '0') AS number FROM (
                SELECT node, is_payout, unnest(regexp_extract_all(text || if(
                    regexp_matches(text, '\d[-/]\d'), ' ' || translate(text, '-/', ''), ''
                ), '\d{{3,}}')) AS digits
                FROM (SELECT *, concat_ws(' ', id, description) AS text FROM {rows})
            )
        )"""

    return f"""
        SELECT unnest(list(DISTINCT node))
        FROM {numbers(f"searched WHERE away <= {OPEN_DAYS}")}
        SEMI JOIN {numbers("fresh_rows")} USING (number)
        GROUP BY number, is_payout HAVING count(DISTINCT node) <= {ROWS_PER_NUMBER}
    """
