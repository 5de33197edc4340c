"""People's corrections of what a file says, laid over the recorded rows."""

from collections.abc import Collection

from pdq_assets.project.fields import Fields
from pdq_resources.sql import Connection, define, literal

CORRECTABLE = ("paid_on", "payee", "account")
_CORRECTED = """payment VARCHAR, paid_on DATE, payee VARCHAR, account VARCHAR,
    cells MAP(VARCHAR, VARCHAR)"""


def corrected_cell(dimension: str) -> str:
    """The key of a dimension's corrected value in a row's `other`. No header has such a key."""
    return f"corrected:{dimension.lower()}"


def define_corrections(connection: Connection, topics: Collection[str]) -> None:
    """Makes `corrections`, with a row for each payment and null for what was not corrected."""
    define(connection, f"CREATE OR REPLACE TABLE corrections ({_CORRECTED})")
    if "correction" not in topics:
        return
    fields = (f"any_value(value) FILTER (field = '{name}') AS {name}" for name in CORRECTABLE)
    connection.execute(f"""
        INSERT INTO corrections BY NAME FROM (
            SELECT payment, {", ".join(fields)},
                list_reduce(
                    list(map_from_entries([(cell, value) FOR cell IN cells]) ORDER BY event),
                    lambda a, b: map_concat(a, b)
                ) AS cells
            FROM (
                SELECT payment, event, unnest(from_json(value,
                    '{{"field": "VARCHAR", "value": "VARCHAR", "cells": ["VARCHAR"]}}'))
                FROM decisions WHERE topic = 'correction'
            ) GROUP BY payment
        )
    """)


def corrected_sql(rows: str, fields: Fields, topics: Collection[str]) -> str:
    """Recorded rows as people corrected them, with each file's own value as `file_NAME`.

    `corrected_from` has those that were replaced, in words.
    """
    kept = ", ".join(f"r.{name} AS file_{name}" for name in (*CORRECTABLE, "other"))
    if "correction" not in topics:  # the join would keep filters from skipping files
        return f"(SELECT *, {kept}, NULL::VARCHAR AS corrected_from FROM {rows} AS r)"
    replaced = "".join(f"coalesce(new_{name}, {name}) AS {name}, " for name in CORRECTABLE)
    values = [
        *((name, f"new_{name}", name) for name in CORRECTABLE),
        *((f.name, f"cells[{literal(corrected_cell(f.name))}]", f.sql) for f in fields.dimensions),
    ]
    said = (
        f"if({new} IS NULL, NULL, {literal(f'{name}: ')} || coalesce({old}::VARCHAR, '(empty)'))"
        for name, new, old in values
    )
    return f"""(
        SELECT r.* REPLACE (
                {replaced} if(cells IS NULL, other, map_concat(other, cells)) AS other
            ),
            {kept}, if(fix.payment IS NULL, NULL, concat_ws('; ', {", ".join(said)}))
                AS corrected_from
        FROM {rows} AS r LEFT JOIN (
            SELECT payment, cells, {", ".join(f"{n} AS new_{n}" for n in CORRECTABLE)}
            FROM corrections
        ) AS fix ON fix.payment = r.payment
    )"""
