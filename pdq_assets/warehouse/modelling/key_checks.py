"""Checks the keys that the platform does not enforce."""

from sqlglot import exp

from pdq_assets.stages.checks.check import Finding
from pdq_assets.warehouse.failing_rows import fetch_failing_rows
from pdq_assets.warehouse.modelling import trees
from pdq_resources.warehouses.ddl import Sql
from pdq_resources.warehouses.definition import Key, TableDefinition
from pdq_resources.warehouses.dialect import Node
from pdq_resources.warehouses.session import Session


def unenforced_keys(sql: Sql, table: TableDefinition, *, development: bool) -> list[Key]:
    return [key for key in table.keys if development or not sql.enforces(table, key)]


def count_breaches(sql: Sql, table: TableDefinition, key: Key) -> Node:
    counted = {"breaches": exp.Count(this=exp.Star())}
    return trees.select(sql, counted, trees.nested(_breaches(sql, table, key), "failing"))


def _breaches(sql: Sql, table: TableDefinition, key: Key) -> exp.Select:
    values = trees.columns(sql, key.columns, "checked")
    rows = trees.select(sql, values, sql.table(table, "checked"))
    if key.kind == "foreign":
        [value] = values.values()
        target = sql.table(key.references, "referred")
        is_lost = trees.is_absent(target, sql.column(key.target, "referred").eq(value))
        rows = rows.where(exp.not_(trees.is_null(value)), is_lost, copy=False)
    else:
        texts = [value for name, value in values.items() if table.column(name).type == "text"]
        exactly = [sql.digest(texts)] if texts and sql.pads_text else []
        rows = rows.group_by(*values.values(), *exactly).having(
            exp.Count(this=exp.Star()) > 1, copy=False
        )
    return rows


def check_keys(session: Session, table: TableDefinition) -> Finding:
    """A key may be sensitive, so its values go in a cell that is masked if anything is."""
    development, found = session.warehouse.settings.development, []
    for key in unenforced_keys(session.sql, table, development=development):
        [(breaches,)] = session.rows(count_breaches(session.sql, table, key), "check", table.id)
        if breaches:
            found.append((key, int(breaches)))
    sample = [
        {"key": key.kind, "columns": ", ".join(row), "values": ", ".join(map(str, row.values()))}
        for key, _ in found
        for row in fetch_failing_rows(session, _breaches(session.sql, table, key), table.id)
    ]
    detail = " ".join(
        f"Values of ({', '.join(key.columns)}) that"
        f" {f'are not in {key.references}' if key.references else 'repeat'}: {breaches:,}."
        for key, breaches in found
    )
    return Finding(sum(breaches for _, breaches in found), sample, detail)
