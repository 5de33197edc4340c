"""Tables kept as a series of immutable Parquet batches, each holding only what changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pdq_assets.history.events import (
    BatchRecorded,
    BudgetsBatch,
    LinksBatch,
    NaturesBatch,
    PaymentsBatch,
    PredictionsBatch,
    RatesBatch,
    SpotChecksBatch,
    SuggestionsBatch,
    SuppliersBatch,
    VerdictsBatch,
)
from pdq_assets.history.journal import Entry, latest, record, replay
from pdq_assets.history.segments import PARQUET_OPTIONS, merge_small_batches, stored_rows_sql
from pdq_assets.project.folder import Project
from pdq_resources.sql import (
    MONEY,
    Connection,
    column_types,
    count,
    identifier,
    literal,
    no_rows,
    parquet,
)


@dataclass(frozen=True)
class RecordedTable:
    name: str
    event: type[BatchRecorded]
    key: tuple[str, ...]
    # A type, or `TYPE DEFAULT constant`. Batches older than a column have its default, else null.
    declared: Mapping[str, str]

    @cached_property
    def columns(self) -> dict[str, str]:
        return column_types(self.declared)

    def column_list(self, alias: str) -> str:
        return ", ".join(f"{alias}.{identifier(name)}" for name in self.columns)

    def same_key(self, left: str, right: str) -> str:
        return " AND ".join(f"{left}.{identifier(k)} = {right}.{identifier(k)}" for k in self.key)

    def digest(self, alias: str) -> str:
        # DuckDB hashes some pairs of decimals alike, but not their texts.
        values = (
            f"{alias}.{identifier(name)}{'::VARCHAR' * kind.startswith('DECIMAL')}"
            for name, kind in self.columns.items()
        )
        return f"hash({', '.join(values)})"

    def no_rows(self) -> str:
        return no_rows(self.columns)


# One row for each row of each file.
ROWS = RecordedTable(
    "recorded_rows",
    PaymentsBatch,
    key=("row_id",),
    declared={
        "row_id": "BIGINT",  # the delivery and the row's place in it
        # Shared by all the rows that are repeats or versions of one payment.
        "identity": "VARCHAR",
        # The identity on the row that now stands for the payment; with a suffix on the others.
        "payment": "VARCHAR",
        "source": "VARCHAR",
        "role": "VARCHAR",
        "delivery": "BIGINT",
        "file": "VARCHAR",
        "part": "VARCHAR",
        "row": "BIGINT",
        "id": "VARCHAR",
        "paid_on": "DATE",
        "amount": MONEY,  # spending is positive
        "currency": "VARCHAR",
        "payee": "VARCHAR",
        "description": "VARCHAR",
        "account": "VARCHAR",
        "own_category": "VARCHAR",  # as this row gives it
        "category": "VARCHAR",  # as the latest file with this payment gives it
        "other": "MAP(VARCHAR, VARCHAR)",  # the file's other columns, by `header_key`
        "problem": "VARCHAR",
        "money_in": "BOOLEAN",
        "mark": "VARCHAR",  # pending, cancelled, memo or transfer, where the file says so
        "mark_reason": "VARCHAR",
        "own_account": "VARCHAR",
        "counterparty_account": "VARCHAR",
        "copy": "BIGINT",  # above 1 if an earlier row of the file is the same in every column
        # current, twin, overlap, correction (replaced by one), withdrawal, held or parked
        "standing": "VARCHAR",
        "ended_by": "BIGINT",  # the delivery that corrected it
    },
)

# Only the rows that are, or may be, something other than what their sign makes them.
NATURES = RecordedTable(
    "recorded_natures",
    NaturesBatch,
    key=("payment",),
    declared={
        "payment": "VARCHAR",
        "nature": "VARCHAR",  # null where it is only suspected
        "suspected": "VARCHAR",  # a nature for which the evidence is too weak
        "reason": "VARCHAR",
        "is_credit": "BOOLEAN",
        # A transfer's other leg, what a refund or reversal undoes, or a pending row once booked.
        "paired": "VARCHAR",
        "paired_row": "BIGINT",
        "fee": MONEY,  # the part of a transfer's debit that did not arrive
        "payee": "VARCHAR",  # this and `category` are those of what a refund undoes
        "category": "VARCHAR",
    },
)

# One row for each spelling of a payee that was ever seen.
SUPPLIERS = RecordedTable(
    "recorded_suppliers",
    SuppliersBatch,
    key=("payee",),
    declared={
        "payee": "VARCHAR",
        "supplier": "VARCHAR",  # one of its group's spellings
        "form_of": "VARCHAR",  # the spelling that differs only by case, legal form or branch
        "because": "VARCHAR",
        "resembles": "VARCHAR",  # another supplier's spelling, which a person should compare
        "confidence": "DOUBLE",
        "reason": "VARCHAR",
    },
)

LINKS = RecordedTable(
    "recorded_links",
    LinksBatch,
    key=("order", "payout"),
    declared={
        "order": "VARCHAR",
        "payout": "VARCHAR",
        "amount": MONEY,
        "accepted": "BOOLEAN",  # false: only suggested
        "linked_by": "VARCHAR",
        "confidence": "DOUBLE",
        "reason": "VARCHAR",
    },
)

# What the rules say of each row, before any decision.
VERDICTS = RecordedTable(
    "recorded_verdicts",
    VerdictsBatch,
    key=("row_id",),
    declared={"row_id": "BIGINT", "included": "BOOLEAN", "rule": "VARCHAR", "category": "VARCHAR"},
)

PREDICTIONS = RecordedTable(
    "recorded_predictions",
    PredictionsBatch,
    key=("payment",),
    declared={
        "payment": "VARCHAR",
        "category": "VARCHAR",  # null where the model abstains
        "confidence": "DOUBLE",
        "needs_review": "BOOLEAN",
        "because": "VARCHAR",
        "model": "BIGINT",  # the event that recorded the model
    },
)

# A random sample of the payments that passed without review, each with the category predicted.
SPOT_CHECKS = RecordedTable(
    "recorded_spot_checks",
    SpotChecksBatch,
    key=("payment",),
    declared={"payment": "VARCHAR", "category": "VARCHAR"},
)

# Payments that the rules probably cut or kept wrongly. No status depends on these.
SUGGESTIONS = RecordedTable(
    "recorded_suggestions",
    SuggestionsBatch,
    key=("payment",),
    declared={
        "payment": "VARCHAR",
        "action": "VARCHAR",  # include or exclude
        "confidence": "DOUBLE",
        "because": "VARCHAR",
    },
)

_IN_A_FILE = {"row_id": "BIGINT", "source": "VARCHAR", "delivery": "BIGINT", "file": "VARCHAR"}

# The figures in force, one for each line and month.
BUDGETS = RecordedTable(
    "recorded_budgets",
    BudgetsBatch,
    key=("row_id",),
    declared={
        **_IN_A_FILE,
        "row": "BIGINT",
        "paid_on": "DATE",  # the month's first day
        "amount": MONEY,
        "currency": "VARCHAR",
        "category": "VARCHAR",
        "other": "MAP(VARCHAR, VARCHAR)",  # the dimensions, by the `header_key` of their names
    },
)

# On a day, one unit of `currency` is worth `rate` of `base_currency`.
RATES = RecordedTable(
    "recorded_rates",
    RatesBatch,
    key=("row_id",),
    declared={
        **_IN_A_FILE,
        "paid_on": "DATE",
        "currency": "VARCHAR",
        "base_currency": "VARCHAR",
        "rate": "DECIMAL(28, 12)",
    },
)

TABLES = (
    *(ROWS, NATURES, SUPPLIERS, LINKS, VERDICTS),
    *(PREDICTIONS, SPOT_CHECKS, SUGGESTIONS, BUDGETS, RATES),
)


def table_sql(project: Project, table: RecordedTable, until: int | None = None) -> str:
    """A subquery for the table as it stood at an event."""
    batches = _filled_batches(project, table, until=until)
    if not batches:
        return table.no_rows()
    batches = batches[max((at for at, b in enumerate(batches) if b.event.whole), default=0) :]
    stored = _rows_as_read(project, table, batches)
    revising = [at for at, batch in enumerate(batches) if at and batch.event.revised_rows]
    kept = f"SELECT {table.column_list('batch')} FROM {stored} AS batch"
    if not revising:
        return f"({kept} WHERE NOT batch.removed)" if batches[0].event.whole else f"({kept})"
    key = ", ".join(map(identifier, table.key))
    revisions = _rows_as_read(project, table, batches[revising[0] : revising[-1] + 1])
    return f"""(
        {kept}
        ANTI JOIN (SELECT {key}, max(event) AS event FROM {revisions} WHERE revises GROUP BY {key})
            AS later ON {table.same_key("batch", "later")} AND batch.event < later.event
        WHERE NOT batch.removed
    )"""


def changes_sql(
    project: Project, table: RecordedTable, after: int, until: int | None = None
) -> str:
    """A subquery for every version of every row written since an event.

    Each has the `event` of its batch, and `removed` if that batch took the row away.
    """
    if batches := _filled_batches(project, table, after, until):
        return _rows_as_read(project, table, batches)
    return f"(SELECT *, false AS revises, false AS removed, 0 AS event FROM {table.no_rows()})"


def seen_through(project: Project, table: RecordedTable) -> int:
    """The newest event that the table's stage has taken into account."""
    entry = latest(project, table.event)
    return entry.event.through if entry else 0


def record_batch(
    project: Project,
    connection: Connection,
    table: RecordedTable,
    wanted: str,
    *,
    through: int,
    scope: str = "true",
    **details: Any,
) -> BatchRecorded:
    """Records how `wanted` differs from the table's rows in `scope`, which it must cover.

    With no row in `scope`, `wanted` is streamed to the batch in its own order. Readers skip row
    groups by their least and greatest values, so give rows in the order of their files.
    """
    typed = (f"{identifier(n)}::{kind} AS {identifier(n)}" for n, kind in table.columns.items())
    new = f"(SELECT {', '.join(typed)} FROM {wanted})"
    recorded = table_sql(project, table)
    old = f"(FROM {recorded} WHERE {scope})"
    old_rows = 0 if recorded == table.no_rows() else _take_digests(connection, table, old)
    added = f"SELECT *, false AS revises, false AS removed FROM {new}"
    changes = _differences(connection, table, old, new) if old_rows else added
    with project.scratch() as scratch:
        file = scratch / "batch.parquet"
        copy = f"COPY ({changes}) TO {literal(file)} ({PARQUET_OPTIONS})"
        [(rows,)] = connection.execute(copy).fetchall()
        revised = count(connection, f"{parquet([file])} WHERE revises") if old_rows else 0
        name = project.store.put(file, "batches") if rows else None
    connection.execute("DROP TABLE IF EXISTS old_digests; DROP TABLE IF EXISTS differences")
    whole = scope == "true" and 0 < revised == old_rows
    batch = table.event(
        object=name, rows=rows, revised_rows=revised, whole=whole, through=through, **details
    )
    record(project, batch)
    merge_small_batches(project, connection, table.event, table.declared)
    return batch


def _rows_as_read(
    project: Project, table: RecordedTable, batches: list[Entry[BatchRecorded]]
) -> str:
    stored = stored_rows_sql(project.unmasked, table.declared, batches)
    return project.masks.rows_sql(stored, table.columns)


def _take_digests(connection: Connection, table: RecordedTable, old: str) -> int:
    """Rows are compared by digest, since a join of rows with long text runs out of memory."""
    [(rows,)] = connection.execute(f"""
        CREATE TEMP TABLE old_digests AS
        SELECT {", ".join(map(identifier, table.key))}, {table.digest("old")} AS digest
        FROM {old} AS old
    """).fetchall()
    return int(rows)


def _differences(connection: Connection, table: RecordedTable, old: str, new: str) -> str:
    key = list(map(identifier, table.key))
    either = ", ".join(f"coalesce(new.{name}, old.{name}) AS {name}" for name in key)
    connection.execute(f"""
        CREATE TEMP TABLE differences AS
        SELECT new.* REPLACE ({either}),
            old.{key[0]} IS NOT NULL AS revises, new.{key[0]} IS NULL AS removed
        FROM {new} AS new FULL JOIN old_digests AS old ON {table.same_key("new", "old")}
        WHERE removed OR {table.digest("new")} IS DISTINCT FROM old.digest
    """)
    return f"""
        FROM differences WHERE NOT removed
        UNION ALL SELECT old.*, true, true FROM {old} AS old
        SEMI JOIN (FROM differences WHERE removed) AS gone ON {table.same_key("old", "gone")}
        ORDER BY {", ".join(key)}
    """


def _filled_batches(
    project: Project, table: RecordedTable, after: int = 0, until: int | None = None
) -> list[Entry[BatchRecorded]]:
    entries = replay(project, table.event, after=after, until=until)
    return [entry for entry in entries if entry.event.object]
