"""What the view's queries read, when that is not the whole project as it was recorded."""

from dataclasses import dataclass, replace

from pdq_resources.sql import Connection

NEIGHBOURING_ROWS = 2**20
MOST_RANGES = 200


@dataclass(frozen=True)
class Scope:
    """Each is the name of a table, or a subquery, with the columns of its default."""

    rows: str = "recorded_rows"
    natures: str = "natures"
    links: str = "recorded_links"
    verdicts: str = "recorded_verdicts"
    predictions: str = "recorded_predictions"
    decisions: str = "decisions"
    spellings: str = "spellings"
    suppliers: str = "suppliers"

    def without(self, *tables: str) -> "Scope":
        """For a query that reads nothing from these. DuckDB would join them all the same."""
        return replace(self, **{t: f"(FROM {getattr(self, t)} WHERE false)" for t in tables})


WHOLE = Scope()


def narrowed(connection: Connection, payments: str, *, shared: bool = False) -> Scope:
    """A scope that is right for the keys in the table `payments` and for their links.

    It holds the other ends of those links too. Its tables replace the last such scope's, and are
    the connection's own unless `shared`.
    """

    def keep(name: str, query: str) -> str:
        connection.execute(f"CREATE OR REPLACE {'TEMP' * (not shared)} TABLE {name} AS {query}")
        return name

    links = keep(
        "scoped_links",
        f"""FROM recorded_links WHERE "order" IN (FROM {payments})
        UNION FROM recorded_links WHERE payout IN (FROM {payments})""",
    )
    keys = keep(
        "scoped_keys",
        f"""FROM {payments} UNION SELECT unnest(["order", payout]) FROM {links}
        UNION SELECT unnest(keys) FROM decisions
        WHERE topic = 'link' AND (payment IN (FROM {payments}) OR value IN (FROM {payments}))""",
    )
    is_named = f"payment IN (FROM {keys})"
    numbers = keep("scoped_numbers", f"SELECT row_id FROM recorded_rows WHERE {is_named}")
    is_needed = among_rows(connection, numbers)
    return Scope(
        rows=keep("scoped_rows", f"FROM recorded_rows WHERE {is_needed}"),
        natures=keep("scoped_natures", f"FROM natures WHERE {is_named}"),
        links=links,
        verdicts=keep("scoped_verdicts", f"FROM recorded_verdicts WHERE {is_needed}"),
        predictions=keep("scoped_predictions", f"FROM recorded_predictions WHERE {is_named}"),
    )


def among_rows(connection: Connection, numbers: str) -> str:
    """A condition for a table's `row_id`s. Its ranges let Parquet's row groups be skipped."""
    spans = connection.execute(
        f"SELECT min(row_id), max(row_id) FROM {numbers} GROUP BY row_id // {NEIGHBOURING_ROWS}"
    ).fetchall()
    is_listed = f"row_id IN (FROM {numbers})"
    if len(spans) > MOST_RANGES:
        return is_listed
    within = " OR ".join(f"row_id BETWEEN {first} AND {last}" for first, last in spans)
    return f"({within or 'false'}) AND {is_listed}"
