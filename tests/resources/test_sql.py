import re
import sys
from pathlib import Path

import pytest

from pdq_resources import databases
from pdq_resources.errors import UsageError
from pdq_resources.sql import MEMORY_VARIABLE, connect, identifier, literal, parquet_with


def limit_mb(connection):
    query = "SELECT parse_formatted_bytes(current_setting('memory_limit')) / 1e6"
    return connection.execute(query).fetchall()[0][0]


def test_memory_is_bounded_by_the_caller_else_the_environment(monkeypatch):
    monkeypatch.delenv(MEMORY_VARIABLE, raising=False)
    with connect() as usual:
        monkeypatch.setenv(MEMORY_VARIABLE, "600")
        with connect() as lowered, connect(300) as given:
            limits = [limit_mb(each) for each in (usual, lowered, given)]
    assert limits == pytest.approx([1000, 600, 300], abs=1)


@pytest.mark.parametrize("given", ["4GB", "-1", "10"])
def test_an_unusable_memory_limit_is_refused_by_name(monkeypatch, given):
    monkeypatch.setenv(MEMORY_VARIABLE, given)
    with pytest.raises(UsageError, match=MEMORY_VARIABLE), connect():
        pass


EVERYTHING = """
    SELECT name, value FROM duckdb_settings() WHERE name <> 'temp_directory'
    UNION SELECT database_name, schema_name FROM duckdb_schemas()
    UNION SELECT 'table', table_name FROM duckdb_tables()
    UNION SELECT 'variable', name FROM duckdb_variables()
    UNION SELECT 'in use', current_database() ORDER BY ALL
"""


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE a AS SELECT 1; CREATE TEMP TABLE b AS SELECT 1; SET VARIABLE c = 1",
        "CREATE SCHEMA a; USE a; SET TimeZone = 'Asia/Tokyo'; BEGIN; CREATE TABLE b AS SELECT 1",
        "ATTACH ':memory:' AS other",
        "SET threads = 7",
        "SET disabled_optimizers = 'join_order'",
        "SET enable_external_access = false; SET lock_configuration = true",
    ],
)
def test_a_connection_finds_nothing_of_the_one_before(script):
    with connect() as first:
        as_new = first.execute(EVERYTHING).fetchall()
        first.execute(script)
    with connect() as second:
        assert second.cursor().execute(EVERYTHING).fetchall() == as_new


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_database_that_waits_to_be_lent_again_holds_no_memory(monkeypatch):
    def resident_mb():
        return int(re.search(r"VmRSS:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

    monkeypatch.setattr(databases, "BRIEF_CPU_SECONDS", 600)
    with connect() as connection:
        connection.execute("CREATE TABLE t AS SELECT i, -i, 2 * i FROM range(8_000_000) AS r(i)")
        in_use = resident_mb()
    assert resident_mb() < in_use - 100


def test_every_setting_that_pdq_changes_for_a_whole_database_is_looked_at_before_reuse():
    root = Path(__file__).parents[2]
    files = [*root.glob("pdq_assets/**/*.py"), *root.glob("resources/**/*.py")]
    changed = {n for f in files for n in re.findall(r"SET (?:GLOBAL )?(\w+) =", f.read_text())}
    with connect() as connection:
        shared = connection.execute("SELECT name FROM duckdb_settings() WHERE scope = 'GLOBAL'")
        changed &= {name for (name,) in shared.fetchall()}
    locking = {"allowed_directories", "enable_external_access", "lock_configuration"}
    not_kept = {"temp_directory", "memory_limit", "TimeZone"}
    assert changed - locking - not_kept <= set(databases.SHARED_SETTINGS)


def test_columns_of_any_name_are_read_or_given_their_default(tmp_path):
    names = ["it's", 'a "b"', "c\\", "\\'", " {d: [e, f]}=g ", "NULL", "Сумма\n"]
    written = ", ".join(f"{at} AS {identifier(name)}" for at, name in enumerate(names))
    columns = dict.fromkeys([*names, "absent"], "INTEGER") | {"added": "TEXT DEFAULT 'isn''t'"}
    file = tmp_path / "rows.parquet"
    with connect() as connection:
        connection.execute(f"COPY (SELECT {written}) TO {literal(file)}")
        read = connection.execute(f"FROM {parquet_with(columns, [file])}")
        assert [name for name, *_ in read.description] == list(columns)
        assert read.fetchall() == [(*range(len(names)), None, "isn't")]
