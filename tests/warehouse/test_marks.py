"""A warehouse and its exports are written only by their own project, and only what pdq made."""

import shutil
import socket

import duckdb
import pytest

from pdq_resources.errors import PdqError
from pdq_resources.warehouses.definition import MARTS, TableDefinition
from pdq_resources.warehouses.registry import Registry
from tests.desk import Desk
from tests.warehouse.site import TRACE, Site

pytestmark = pytest.mark.usefixtures("counting_only")


def begin(site):
    site.source("firms", fields={"code": "text"})
    site.model(
        "firm",
        key="code",
        attributes={"code": "text"},
        sources=[{"source": "firms", "fields": {"code": "code"}}],
        publish={"firms": {"columns": ["code"], "export": "csv"}},
    )
    return deliver(site, "A")


def deliver(site, code):
    site.deliver("firms", f"{code}.json", [{"code": code}])
    site.build()
    site.project.warehouse.swap_in()
    return site


def restored(site, backup, folder):
    copy = Site.__new__(Site)
    copy.desk = Desk(shutil.copytree(backup, folder), site.desk.outside)
    copy.warehouse, copy.settings = site.warehouse, site.settings
    return copy


def in_file(path, statement):
    with duckdb.connect(path) as connection:
        return connection.execute(statement).fetchall()


def test_a_restored_backup_waits_to_be_told_to_take_over(site, tmp_path):
    site.configure({"path": str(tmp_path / "bi.duckdb"), "publish_store": str(tmp_path / "out")})
    begin(site).desk.pdq("backup", tmp_path / "backup")
    for name, cause in (("same", "a copy of it"), ("older", "does not hold")):
        copy = restored(site, tmp_path / "backup", tmp_path / name)
        with pytest.raises(PdqError, match=cause):
            copy.project.warehouse.reset()
            copy.project.warehouse.swap_in()
        with pytest.raises(PdqError, match=cause):
            deliver(copy, "X")
        deliver(site, name)
    assert "older" in (tmp_path / "out/firms.csv").read_text()
    assert site.rows("publish.firms", "code") == [("A",), ("older",), ("same",)]
    copy.desk.pdq("take-over")
    assert deliver(copy, "Y").rows("publish.firms", "code") == [("A",), ("X",), ("Y",)]
    with pytest.raises(PdqError, match="does not hold"):
        deliver(site, "B")
    assert "\nY" in (tmp_path / "out/firms.csv").read_text()


def test_a_mart_replaces_no_table_of_the_users(site):
    if site.platform == "duckdb":
        pytest.skip("its marts are built in a file that only pdq opens")
    mart = TableDefinition(layer=MARTS, name="payments", columns=())
    site.query(site.project.warehouse.sql.create_schema(MARTS))
    site.query(f"CREATE TABLE {site.name(mart.id)} AS SELECT 1 AS n")
    warehouse = begin(site).project.warehouse
    with warehouse.session(TRACE) as session, pytest.raises(PdqError, match="pdq did not make"):
        Registry(session).claim_marts([mart])


def test_a_users_view_is_not_dropped_with_what_it_reads(on_postgres):
    on_postgres.desk.send("a.csv", ["A,2024-01-14,1.00,Alder,Paper"])
    on_postgres.load_payments()
    mine, payments = on_postgres.name("loaded.mine"), on_postgres.name("loaded.payments")
    on_postgres.query(f"CREATE VIEW {mine} AS SELECT id FROM {payments}")
    with pytest.raises(PdqError, match=r"did not make the view \w+\.mine"):
        on_postgres.project.warehouse.reset()
    assert on_postgres.rows("loaded.mine", "id") == [("A",)]
    on_postgres.query(f"DROP VIEW {mine}")
    reads = f"RETURNS TABLE (id text) LANGUAGE sql AS 'SELECT id FROM {payments}'"
    on_postgres.query(f"CREATE FUNCTION {mine}() {reads}")
    on_postgres.query(f"CREATE VIEW {mine} AS SELECT id FROM {mine}()")
    on_postgres.project.warehouse.reset()
    on_postgres.load_payments()
    assert on_postgres.rows("loaded.mine", "id") == [("A",)]


def test_a_restore_on_the_same_machine_needs_no_step_once_the_original_is_gone(
    on_duckdb, tmp_path, monkeypatch
):
    on_duckdb.configure({"path": str(tmp_path / "bi.duckdb")})
    begin(on_duckdb).desk.pdq("backup", tmp_path / "backup")
    shutil.rmtree(on_duckdb.desk.root)
    copy = restored(on_duckdb, tmp_path / "backup", tmp_path / "restored")
    with monkeypatch.context() as patch, pytest.raises(PdqError, match="take-over"):
        patch.setattr(socket, "gethostname", lambda: "another-machine")
        deliver(copy, "B")
    deliver(copy, "C")
    assert len(in_file(tmp_path / "bi.duckdb", "FROM publish.firms")) == 3


@pytest.mark.parametrize(
    "made", ["TABLE mine AS SELECT 1", "VIEW publish.mine AS SELECT 1", "MACRO mine() AS 1"]
)
def test_what_a_user_adds_to_the_duckdb_file_stays(on_duckdb, made):
    path = begin(on_duckdb).project.warehouse.published
    in_file(path, f"CREATE {made}")
    assert not on_duckdb.project.warehouse.exists()
    on_duckdb.desk.pdq("take-over")
    with pytest.raises(PdqError, match=r"did not make \(\w+\.mine\)"):
        deliver(on_duckdb, "B")
    in_file(path, "DROP " + made.partition(" AS")[0].removesuffix("()"))
    deliver(on_duckdb, "C")
    assert len(in_file(path, "FROM publish.firms")) == 3


def test_a_users_duckdb_file_is_never_replaced(on_duckdb, tmp_path):
    in_file(tmp_path / "mine.duckdb", "CREATE TABLE payments AS SELECT 7")
    on_duckdb.configure({"path": str(tmp_path / "mine.duckdb")})
    on_duckdb.desk.pdq("take-over")
    with pytest.raises(PdqError, match="did not make"):
        begin(on_duckdb)
    assert in_file(tmp_path / "mine.duckdb", "FROM payments") == [(7,)]


def test_a_new_schema_prefix_leaves_no_stale_table(on_duckdb):
    begin(on_duckdb).configure({"schema_prefix": "new_"})
    path = deliver(on_duckdb, "B").project.warehouse.published
    schemas = {schema for (schema,) in in_file(path, "SELECT schema_name FROM duckdb_tables()")}
    assert {schema[:4] for schema in schemas} == {"new_"}


@pytest.mark.parametrize("store", ["exports", "../shared"])
def test_an_export_neither_replaces_nor_removes_a_users_file(on_duckdb, store):
    on_duckdb.configure({"publish_store": store})
    on_duckdb.write(f"{store}/firms.csv", "mine")
    path = on_duckdb.desk.root / store / "firms.csv"
    with pytest.raises(PdqError, match="pdq did not write"):
        begin(on_duckdb)
    assert path.read_text() == "mine"
    path.unlink()
    deliver(on_duckdb, "B")
    path.write_text("mine again")
    with pytest.raises(PdqError, match="pdq did not write"):
        deliver(on_duckdb, "C")
    on_duckdb.desk.replace("models/firm.yaml", "export: csv", "export: json")
    deliver(on_duckdb, "D")
    assert path.read_text() == "mine again"
