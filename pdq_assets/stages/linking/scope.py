"""Limits a run to what fresh rows can change, and leaves all other links as they were recorded.

Besides the linker's tables, the connection holds `recorded_links`, and in `fresh` each `payment`
that is new, changed, gone, or named in a new decision. Here payments go by the hash of their key.
"""

from pdq_resources.sql import Connection, count

SMALL_LEDGER = 5_000  # up to here, reading every row costs no more than choosing among them
MOSTLY_FRESH = 0.2
ROWS_PER_SEARCH = 3000
ROWS_PER_NUMBER = 8
RECENT_MONTHS = 3
OPEN_MONTHS = 12
REPEAT_DAYS = 180

_NAME = "lower(left(payee, 10))"  # banks cut names short
_OTHER_SIDE = "is_payout <> of_payout"
_THAT_MONTH = f"{_OTHER_SIDE} AND abs(paid_on - latest) <= 31"
_NODES = "(SELECT hash(payment) AS node, * FROM legs)"

FRESH = "SELECT hash(payment) FROM fresh"
TOUCHED = """(hash("order") IN (FROM touched) OR hash(payout) IN (FROM touched))"""


def rows_in_play(connection: Connection) -> str:
    """The fresh rows, those that they might link to, and whatever is linked to either."""
    rows = count(connection, "legs")
    if rows <= SMALL_LEDGER or count(connection, "fresh") >= MOSTLY_FRESH * rows:
        return "legs"
    _create_edges(connection)
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE fresh_rows AS
        SELECT *, hash(payment) AS node, date_trunc('month', paid_on) AS month
        FROM {legs_among(connection, FRESH)};

        CREATE OR REPLACE TEMP TABLE searched AS
        WITH settled AS (
            SELECT node, sum(amount) AS settled, bool_and(is_quoted) AS is_quoted FROM (
                SELECT one AS node, amount, is_quoted FROM edges WHERE is_sure
                UNION ALL SELECT other, amount, is_quoted FROM edges WHERE is_sure
            ) GROUP BY ALL
        )
        SELECT node, is_payout, paid_on, amount, currency, payee, id, description,
            NOT coalesce(abs(settled - amount::DOUBLE) < 0.001, false) AS is_open
        FROM {_NODES} LEFT JOIN settled USING (node)
        WHERE is_open OR (NOT is_quoted AND {_lately(RECENT_MONTHS)});

        CREATE OR REPLACE TEMP TABLE fresh_numbers AS FROM {_numbers("fresh_rows")};
        CREATE OR REPLACE TEMP TABLE searched_numbers AS
        FROM {_numbers(f"searched WHERE {_lately(OPEN_MONTHS)}")}
        SEMI JOIN fresh_numbers USING (number)
    """)
    fresh = max(count(connection, "fresh_rows"), 1)
    reach = min(max(ROWS_PER_SEARCH // fresh, 3), 24)
    open_rows = "(FROM searched WHERE is_open)"
    [(since,)] = connection.execute(
        f"SELECT greatest(min(paid_on) - {REPEAT_DAYS}, DATE '0001-01-01') FROM fresh_rows"
    ).fetchall()
    repeated = f"(FROM {_NODES} WHERE paid_on >= DATE '{since}')"
    # Rows that compete with a fresh row are reached through existing links. Only a row that it may
    # duplicate has to be searched for on its own side.
    near = f"""
        {FRESH}
        UNION {_sharing("number", min(reach - 1, ROWS_PER_NUMBER))}
        UNION {_sharing(f"number, {_NAME}", ROWS_PER_NUMBER)}
        UNION {_sharing("number, amount", ROWS_PER_NUMBER)}
        UNION {_nearest(repeated, "amount, payee", 1, among="true")}
        UNION {_nearest(open_rows, "amount", reach // 3)}
        UNION {_nearest(open_rows, f"amount, {_NAME}", reach)}
        UNION {_nearest(open_rows, "lower(payee)", reach)}
        UNION {_nearest(open_rows, _NAME, reach)}
        UNION {_nearest(open_rows, "payee, description", reach)}
        UNION {_nearest(open_rows, "currency", ROWS_PER_SEARCH / 10 / fresh, _THAT_MONTH)}
    """
    edges = """(
        SELECT one, other, accepted FROM edges
        UNION ALL SELECT hash("order"), hash(payout), true FROM link_decisions WHERE linked
    )"""
    _reach(connection, "reached", near, edges)
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE in_play AS FROM {legs_among(connection, "FROM reached")};
        DROP TABLE fresh_rows; DROP TABLE searched; DROP TABLE reached;
        DROP TABLE fresh_numbers; DROP TABLE searched_numbers
    """)
    return "in_play"


def find_touched(connection: Connection) -> None:
    """Makes `TOUCHED` true of the links, new or recorded, that a fresh row can affect.

    Those are its own candidate links, and all that are connected to them by accepted links.
    """
    _create_edges(connection)
    edges = """(
        SELECT one, other, accepted FROM edges
        UNION ALL SELECT hash("order"), hash(payout), accepted FROM new_links
    )"""
    _reach(connection, "touched", FRESH, edges)
    connection.execute("DROP TABLE edges")


def create_nodes(connection: Connection) -> None:
    """Creates `nodes`: each row without its texts, which cost the most to read."""
    connection.execute("""
        CREATE TEMP TABLE IF NOT EXISTS nodes AS
        SELECT row_id, hash(payment) AS node, is_payout, paid_on, amount::DOUBLE AS size,
            if(payee <> '', hash(lower(payee)), NULL) AS name
        FROM legs
    """)


def legs_among(connection: Connection, nodes: str) -> str:
    """A subquery for these nodes' rows. By number, they are found without reading the others."""
    create_nodes(connection)
    return f"(FROM legs SEMI JOIN (FROM nodes WHERE node IN ({nodes})) USING (row_id))"


def _create_edges(connection: Connection) -> None:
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


def _lately(months: int) -> str:
    """Whether a row's date is within this many months of a fresh row's."""
    return f"""year(paid_on) * 12 + month(paid_on) IN (
        SELECT unnest(generate_series(number - {months}, number + {months}))
        FROM (SELECT DISTINCT year(paid_on) * 12 + month(paid_on) AS number FROM fresh_rows)
    )"""


def _nearest(rows: str, key: str, most: float, among: str = _OTHER_SIDE) -> str:
    """For each fresh row, this many other rows with its key, from the nearest in time."""
    return f"""
        SELECT node FROM (SELECT hash({key}) AS key, is_payout, node, paid_on FROM {rows})
        JOIN (
            SELECT hash({key}) AS key, is_payout AS of_payout, month, max(paid_on) AS latest,
                count(*) * {most} AS wanted
            FROM fresh_rows GROUP BY ALL
        ) USING (key)
        ANTI JOIN fresh_rows USING (node)
        WHERE {among} QUALIFY wanted >= row_number() OVER (
            PARTITION BY key, month, of_payout, is_payout ORDER BY abs(paid_on - latest), node
        )
    """


def _numbers(rows: str) -> str:
    return rf"""(
        SELECT node, is_payout, payee, amount, ltrim(digits, '0') AS number FROM (
            SELECT *, unnest(regexp_extract_all(text || if(
                regexp_matches(text, '\d[-/]\d'), ' ' || regexp_replace(text, '[-/]', '', 'g'), ''
            ), '\d{{3,}}')) AS digits
            FROM (SELECT *, concat_ws(' ', id, description) AS text FROM {rows})
        )
    )"""


def _sharing(key: str, most: int) -> str:
    """The other side's rows that share a key with a fresh one, where they are few."""
    return f"""
        SELECT node FROM (
            SELECT DISTINCT node, hash({key}, is_payout) AS key FROM searched_numbers
        )
        SEMI JOIN (SELECT hash({key}, NOT is_payout) AS key FROM fresh_numbers) USING (key)
        QUALIFY count(*) OVER (PARTITION BY key) <= {most}
    """
