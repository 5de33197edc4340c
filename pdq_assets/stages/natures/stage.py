"""Records the natures of the rows that newer rows can bear on.

Each detector adds to the table `found`, and passes over the rows that are already in it.
"""

from datetime import date

from pdq_assets.history.batches import (
    NATURES,
    ROWS,
    changes_sql,
    record_batch,
    seen_through,
    table_sql,
)
from pdq_assets.history.events import NaturesBatch, PaymentsBatch
from pdq_assets.history.journal import happened, latest, replay
from pdq_assets.project.folder import Project
from pdq_assets.stages.natures import marks, refunds, transfers
from pdq_assets.stages.natures.accounts import define_accounts
from pdq_assets.stages.natures.entries import define_entries
from pdq_resources.sql import MONEY, Connection, connect, has_rows

# Rows further apart than this are never paired.
REACH_DAYS = refunds.REFUND_DAYS + transfers.DAYS_LATE

_WANTED = """(
    SELECT r.payment, nature, suspected, reason, fee, r.amount < 0 AS is_credit,
        other.payment AS paired, paired_row,
        if('refund' IN (nature, suspected), other.payee, NULL) AS payee,
        if('refund' IN (nature, suspected), other.category, NULL) AS category
    FROM nearby AS r JOIN found USING (row_id)
    LEFT JOIN (FROM nearby WHERE row_id IN (SELECT paired_row FROM found)) AS other
        ON other.row_id = paired_row
    WHERE {} ORDER BY r.row_id
)"""


def find_natures(project: Project) -> None:
    seen, through = seen_through(project, NATURES), project.log.head()
    if not happened(project, PaymentsBatch, after=seen):
        return
    with connect() as connection:
        connection.execute(f"""
            CREATE VIEW recorded_rows AS FROM {table_sql(project, ROWS)} WHERE standing <> 'parked';
            CREATE TABLE found (
                row_id BIGINT, nature VARCHAR, suspected VARCHAR, reason VARCHAR, paired_row BIGINT,
                fee {MONEY}
            )
        """)
        basis, last = define_accounts(connection, project), latest(project, NaturesBatch)
        is_partial = last and last.event.basis == basis
        days = _changed_days(project, connection, seen) if is_partial else None
        connection.execute(f"CREATE VIEW nearby AS FROM recorded_rows WHERE {_near(days, 2)}")
        _detect(connection)
        connection.execute(f"""
            CREATE TABLE settled AS SELECT payment FROM recorded_rows
            SEMI JOIN {table_sql(project, NATURES)} USING (payment) WHERE NOT ({_near(days, 1)})
        """)
        record_batch(
            project,
            connection,
            NATURES,
            _WANTED.format(_near(days, 1, "r.paid_on")),
            scope="payment NOT IN (FROM settled)" if days else "true",
            through=through,
            basis=basis,
        )


def _detect(connection: Connection) -> None:
    """The surest evidence first."""
    if has_rows(connection, "nearby WHERE mark IS NOT NULL"):
        marks.find_marked(connection)
        marks.find_booked(connection)
        marks.find_reversals(connection)
    may_pair = "nearby JOIN sources USING (source) WHERE is_statement OR amount < 0"
    if has_rows(connection, may_pair) and define_entries(connection):
        transfers.find_transfers(connection)
        refunds.find_refunds(connection)
        transfers.find_lone_legs(connection)
        refunds.find_lone_refunds(connection)


def _changed_days(project: Project, connection: Connection, seen: int) -> tuple[date, date] | None:
    """The first and last date of any version of the rows written since. None if none has one."""
    written = changes_sql(project, ROWS, after=seen)
    if any(batch.event.revised_rows for batch in replay(project, PaymentsBatch, after=seen)):
        written = f"{changes_sql(project, ROWS, after=0)} SEMI JOIN {written} USING (row_id)"
    query = f"SELECT min(paid_on), max(paid_on) FROM {written}"
    [(first, last)] = connection.execute(query).fetchall()
    return (first, last) if first else None


def _near(days: tuple[date, date] | None, reaches: int, column: str = "paid_on") -> str:
    """SQL for the rows within `reaches` times REACH_DAYS of these days.

    A changed row can move the nature of rows within one reach. Working those out needs their own
    partners, which lie within two.
    """
    if days is None:
        return "true"
    margin = reaches * REACH_DAYS
    first, last = f"DATE '{days[0]}' - {margin}", f"DATE '{days[1]}' + {margin}"
    return f"{column} IS NULL OR {column} BETWEEN {first} AND {last}"
