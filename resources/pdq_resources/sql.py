"""In-memory DuckDB connections, and quoting for the SQL that runs on them."""

import glob
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb

from pdq_resources.databases import MEMORY_MB_A_THREAD, empty_database
from pdq_resources.environment import number_in
from pdq_resources.errors import PdqError, without_values
from pdq_resources.memory import release_memory

Connection = duckdb.DuckDBPyConnection

MONEY = "DECIMAL(28, 8)"
_DEFAULT = " DEFAULT "
_SCHEMA = "MAP(VARCHAR, STRUCT(name VARCHAR, type VARCHAR, default_value VARCHAR))"

MEMORY_VARIABLE = "PDQ_MEMORY_MB"
MEMORY_MB = 1000

MOST_PARSED = 500
_parsed: dict[str, list[duckdb.Statement]] = {}


@contextmanager
def connect(memory_mb: int | None = None) -> Iterator[Connection]:
    """A private database that spills to a temporary folder and never downloads anything."""
    memory_mb = memory_mb or number_in(
        MEMORY_VARIABLE, "megabytes", default=MEMORY_MB, least=MEMORY_MB_A_THREAD
    )
    with empty_database(memory_mb) as connection:
        try:
            yield connection
        except duckdb.OutOfMemoryException as error:
            raise PdqError(
                f"A query needs more than {memory_mb:,} MB ({first_line(error)})",
                remedy=f"Raise {MEMORY_VARIABLE}, or make room in the temporary folder.",
            ) from error
        except duckdb.Error as error:
            error.args = (without_values(str(error)),)  # it may end up in Dagster's storage
            raise
    release_memory()


def define(connection: Connection, script: str) -> None:
    """Runs statements that are given again and again, and cost more to parse than to run."""
    if len(_parsed) > MOST_PARSED:
        _parsed.clear()
    statements = _parsed[script] = _parsed.get(script) or connection.extract_statements(script)
    for statement in statements:
        connection.execute(statement)


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def literals(texts: Iterable[object]) -> str:
    return "[" + ", ".join(map(literal, texts)) + "]"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def count(connection: Connection, relation: str) -> int:
    return int(connection.execute(f"SELECT count(*) FROM {relation}").fetchall()[0][0])


def has_rows(connection: Connection, relation: str) -> bool:
    return bool(connection.execute(f"SELECT 1 FROM {relation} LIMIT 1").fetchall())


def has_table(connection: Connection, name: str, schema: str = "main") -> bool:
    named = f"schema_name = {literal(schema)} AND table_name = {literal(name)}"
    return count(connection, f"duckdb_tables() WHERE {named}") > 0


def records(connection: Connection, query: str, *values: object) -> list[dict[str, Any]]:
    """A small result, as one dictionary for each row."""
    result = connection.execute(query, values)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def stream(connection: Connection, query: str) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """A result of any size, as its column names and its rows."""
    result = connection.execute(query)
    chunks = iter(lambda: result.fetchmany(10_000), [])
    return [column[0] for column in result.description], chain.from_iterable(chunks)


def among(column: str, numbers: Iterable[int]) -> str:
    return f"{column} IN (SELECT unnest([{', '.join(map(str, numbers))}]::BIGINT[]))"


def no_rows(columns: Mapping[str, str]) -> str:
    """A subquery with these columns and types."""
    nulls = (f"NULL::{kind} AS {identifier(name)}" for name, kind in columns.items())
    return f"(SELECT {', '.join(nulls)} WHERE false)"


def first_line(error: duckdb.Error) -> str:
    """DuckDB's message without its echo of the whole query."""
    return str(error).partition("\n")[0]


def parquet(paths: Iterable[Path], *, union_by_name: bool = False) -> str:
    return _read_parquet(paths, f"union_by_name = {union_by_name}")


def parquet_with(columns: Mapping[str, str], paths: Iterable[Path]) -> str:
    """Reads these columns, each declared as `TYPE` or `TYPE DEFAULT constant`.

    In a file that lacks one, it has its default, or else is null.
    """
    return _read_parquet(paths, f"schema = {_schema(tuple(columns.items()))}")


def column_types(columns: Mapping[str, str]) -> dict[str, str]:
    """Without their defaults."""
    return {name: declared.partition(_DEFAULT)[0] for name, declared in columns.items()}


def _read_parquet(paths: Iterable[Path], option: str) -> str:
    """Reads exactly these files, whatever `*`, `[` or `=` their folders' names hold."""
    names = literals(glob.escape(str(path)) for path in paths)
    return f"read_parquet({names}, hive_partitioning = false, {option})"


@lru_cache(maxsize=64)
def _schema(columns: tuple[tuple[str, str], ...]) -> str:
    """As one text, which DuckDB reads in half the time that it takes over a literal map."""

    def quoted(text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def entry(name: str, declared: str) -> str:
        kind, _, default = declared.partition(_DEFAULT)
        value = default.replace("''", "\\'") or "NULL"
        return f"{quoted(name)}={{name: {quoted(name)}, type: '{kind}', default_value: {value}}}"

    return f"{literal('{' + ', '.join(entry(*column) for column in columns) + '}')}::{_SCHEMA}"
