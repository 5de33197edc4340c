"""Draws the spot checks: a random sample of the payments that pass without review."""

from pdq_assets.history.batches import PREDICTIONS, SPOT_CHECKS, record_batch
from pdq_assets.model import touched
from pdq_assets.model.scope import Scope
from pdq_assets.model.splits import chosen_categories
from pdq_assets.model.view import View
from pdq_resources.sql import count

ONE_IN = 20
MOST_DRAWN = 60  # with none wrong, that many show an error of at most about 6%
MOST_CONSIDERED = 20_000

# The lowest tickets are drawn, so the sample stays the same while the payments do, and later ones
# get their fair share of it.
_TICKET = "md5_number('spot check ' || payment)"

_DRAWN = f"""
CREATE TABLE drawn AS
WITH answered AS (FROM recorded_spot_checks SEMI JOIN {chosen_categories()} USING (payment)),
eligible AS (
    SELECT payment, spelling AS category FROM {{payments}}
    WHERE category_by = 'model' AND {{counts}}
    UNION ALL FROM answered
)
FROM answered UNION (
    FROM eligible
    QUALIFY row_number() OVER (ORDER BY {_TICKET})
        <= least({MOST_DRAWN}, ceil(count(*) OVER () / {ONE_IN}))
)
"""


def draw_spot_checks(view: View, predictions: str, since: int, through: int) -> None:
    """An answered one is kept with the category that was asked about, whatever the model learns."""
    connection = view.connection
    if since and _stands(view, since):
        return
    connection.execute(f"""
        CREATE TABLE passed AS SELECT * EXCLUDE (because) FROM {predictions} WHERE NOT needs_review
        ORDER BY {_TICKET} LIMIT {MOST_CONSIDERED}
    """)
    if not count(connection, "passed") and not count(connection, SPOT_CHECKS.name):
        return
    rows = "(FROM recorded_rows WHERE payment IN (SELECT payment FROM passed))"
    payments = view.payments(Scope(rows=rows, predictions="passed"))
    connection.execute(_DRAWN.format(payments=payments, counts=view.method.counts))
    if sorted(connection.execute("FROM drawn").fetchall()) != sorted(
        connection.execute(f"FROM {SPOT_CHECKS.name}").fetchall()
    ):
        record_batch(view.project, connection, SPOT_CHECKS, "drawn", through=through)


def _stands(view: View, since: int) -> bool:
    """Whether the sample is full, and no payment touched since could join it or leave it."""
    if count(view.connection, SPOT_CHECKS.name) < MOST_DRAWN:
        return False
    highest = f"(SELECT max({_TICKET}) FROM {SPOT_CHECKS.name})"
    news = touched.since(view, since, [t for t in touched.SHOWN if t is not PREDICTIONS])
    return not count(view.connection, f"{news} WHERE {_TICKET} <= {highest}")
