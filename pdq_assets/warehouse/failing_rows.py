"""The rows that a check caught in the warehouse."""

from itertools import chain, islice

from pdq_assets.stages.checks.check import MOST_ROWS, Row
from pdq_resources.warehouses.dialect import Node
from pdq_resources.warehouses.session import Session


def fetch_failing_rows(session: Session, query: Node | str, subject: str) -> list[Row]:
    rows = list(islice(chain.from_iterable(session.batches(query, "check", subject)), MOST_ROWS))
    names = [str(column[0]) for column in session.cursor.description] if rows else []
    return [dict(zip(names, row, strict=True)) for row in rows]
