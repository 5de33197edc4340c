"""What the warehouse's assets share."""

from collections.abc import Mapping, Sequence

import dagster as dg

from pdq_assets.metadata import Metadata
from resources.warehouses.definition import Table, fingerprint
from resources.warehouses.session import Session
from resources.warehouses.tracing import Trace


def trace_of(context: dg.AssetExecutionContext) -> Trace:
    step = context.op_execution_context.op
    queue = step.tags.get("dagster-celery/queue", context.run.tags.get("dagster-celery/queue"))
    job, run = context.job_name, context.run.run_id
    return Trace(job, step.name, run, queue or "local", context.retry_number)


def table_key(table: str) -> dg.AssetKey:
    """Dagster allows a key only Latin letters, digits and underscores."""
    layer, _, name = table.partition(".")
    latin = name.encode("ascii", "ignore").decode()
    return dg.AssetKey([layer, name if name == latin else f"{latin}{fingerprint(name)}"])


def describe_tables(session: Session, tables: Sequence[Table]) -> Mapping[str, Metadata]:
    """A view is not counted, as that would cost as much as reading it."""
    sql, stored = session.sql, [table for table in tables if not table.is_view]
    counts = " UNION ALL ".join(
        f"SELECT {at} AS place, COUNT(*) AS total FROM {sql.qualified(table)}"
        for at, table in enumerate(stored)
    )
    found = session.rows(counts, "inspect", "row counts") if stored else []
    rows = {stored[int(at)].id: {"dagster/row_count": int(total)} for at, total in found}
    return {
        table.id: {
            **rows.get(table.id, {}),
            "dagster/table_name": f"{sql.schema(table.layer)}.{table.name}",
            "dagster/column_schema": dg.TableSchema(
                [dg.TableColumn(c.name, sql.types[c.type], c.comment) for c in table.columns]
            ),
        }
        for table in tables
    }
