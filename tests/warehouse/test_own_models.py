"""A team's own dbt models, and its checks on the core."""

import shutil

import duckdb
import pytest

from pdq_assets.history.events import CheckRan, RunFinished
from pdq_assets.history.journal import latest
from pdq_assets.history.runs import start_run
from pdq_assets.orchestration.execute import run_graph
from pdq_assets.orchestration.job import build_definitions
from pdq_assets.orchestration.outline import Outline
from pdq_assets.orchestration.pending import setup_digest
from pdq_assets.project.own_dbt import OwnDbt
from pdq_assets.queries.catalogue.failing_rows import failing_rows
from pdq_assets.warehouse.marts.building import Build, mart_definitions
from pdq_assets.warehouse.marts.own_access import may_be_sensitive
from pdq_assets.warehouse.marts.own_models import build_own_models
from pdq_resources.errors import PdqError
from tests.warehouse.site import TRACE

ROWS = ["1,2025-03-01,10.25,Ann,Paper", "2,2025-03-02,500.00,Bo,Desk", "3,2025-04-01,7.00,Bo,Ink"]
MODELS = {
    "models/totals.sql": """{{ config(materialized='table', schema='elsewhere') }}
        with p as (select * from {{ ref('payments') }})
        select currency, sum(amount) as amount from p group by currency""",
    "models/doubled.sql": "select 2 * amount as amount from {{ ref('totals') }}",
    "models/people/names.sql": "select upper(payee) as who from {{ ref('spending_by_payee') }}",
}
READ = ("payments", "spending_by_payee")
PARTY = {
    "key": "name",
    "attributes": {"name": "text"},
    "sources": [{"source": "spend", "fields": {"name": "payee"}}],
    "publish": {"parties": {}},
}
CHECKS = """checks:
- name: large
  query: select name from core.party join payments on name = payee, range(60) where amount > 100
- {name: published, query: 'select * from publish.parties where name is null'}"""


def write(site, files):
    for name, text in files.items():
        site.write(f"dbt/{name}", text)


def build_own(site):
    """A run's steps that concern them, less Dagster and the marts' own dbt."""
    own = OwnDbt.read(site.desk.root)
    Build(site.project, [], TRACE, own.relations)
    return build_own_models(site.project, own, TRACE, start_run(site.project, "again"))


def stand_in_for_the_marts(site):
    site.desk.refresh()
    site.load_payments()
    site.query(site.project.warehouse.sql.create_schema("marts"))
    Build(site.project, READ, TRACE)
    for mart in READ:
        rows = f"SELECT payee, currency, amount FROM {site.name('loaded.payments')}"
        site.query(f"CREATE VIEW {site.name(f'marts.{mart}')} AS {rows}")


def own_checks(site):
    rows = site.desk.rows("checks", "--unmasked")
    return {r["check"]: r for r in rows if r["check"].startswith(("dbt", "spend."))}


def caught_by(site, check):
    return failing_rows(site.project, latest(site.project, CheckRan, subject=check).seq)


def test_they_build_in_the_run_and_a_broken_one_holds_nothing_back(on_duckdb, tmp_path):
    site = on_duckdb
    site.desk.send("a.csv", ROWS)
    site.model("party", **PARTY)
    site.desk.append("sources/spend.yaml", CHECKS)
    broken = {
        "models/broken.sql": "select nothing from {{ ref('payments') }}",
        "tests/small.sql": "select n from {{ ref('doubled') }}, range(60) r(n) where amount > 100",
        "models/own.yml": "models: [{name: totals, columns: [{name: amount, tests: [not_null]}]}]",
        "seeds/regions.csv": "payee,region\nAnn,North\n",
        "dbt_project.yml": "name: finance\nmodels: {finance: {people: {+materialized: table}}}",
    }
    write(site, MODELS | broken)
    assert run_graph(site.project) == []
    checks = own_checks(site)
    assert {name: row["result"] for name, row in checks.items()} == {
        **{"dbt_models": "", "dbt.small": "fail", "dbt.not_null_totals_amount": "pass"},
        **{"spend.large": "fail", "spend.published": "pass"},
    }
    assert "dbt/models/broken.sql" in checks["dbt_models"]["detail"]
    assert site.desk.rows("checks", "spend.large") == [{"name": "Bo"}] * 50
    assert caught_by(site, "spend.large") == [{"name": "Bo"}] * 60
    assert sorted(int(row["n"]) for row in caught_by(site, "dbt.small")) == list(range(60))
    with duckdb.connect(shutil.copy(site.project.warehouse.published, tmp_path / "bi.db")) as bi:
        [found] = bi.sql("FROM doubled, regions, (SELECT max(who) FROM names)").fetchall()
    assert found == (1034.5, "Ann", "North", "BO")

    built_with = latest(site.project, RunFinished).event.setup
    assert built_with == setup_digest(site.project)
    (site.desk.root / "dbt/models/people/names.sql").unlink()
    assert built_with != setup_digest(site.project)
    write(site, {"models/broken.sql": "select {{ ref('payments' }}"})
    unparsed = build_own(site).built
    assert unparsed.result == "fail" and "dbt/models/broken.sql" in unparsed.detail
    site.project.warehouse.swap_in()
    with duckdb.connect(site.project.warehouse.published, read_only=True) as bi:
        assert {("totals",), ("names",)} & {*bi.sql("SHOW TABLES").fetchall()} == {("totals",)}
    site.desk.pdq("backup", tmp_path / "backup")
    assert OwnDbt.read(tmp_path / "backup") == OwnDbt.read(site.desk.root)


def test_on_postgres_readers_get_only_what_reads_no_sensitive_column(on_postgres):
    site, reader = on_postgres, f"{on_postgres.warehouse['schema_prefix']}reader"
    site.query(f"CREATE ROLE {reader}")
    site.configure(governance={"readers": [reader]})
    site.desk.send("a.csv", ROWS)
    site.desk.append("sources/spend.yaml", "sensitive: [payee]")
    stand_in_for_the_marts(site)
    schema = site.project.warehouse.sql.schema("marts")
    site.query(f"ALTER DEFAULT PRIVILEGES IN SCHEMA {schema} GRANT SELECT ON TABLES TO {reader}")
    write(site, MODELS)
    assert build_own(site).built.result == "pass"
    assert site.rows("marts.doubled", "amount") == [("1034.5",)]
    may_read = f"SELECT has_any_column_privilege('{reader}', '{schema}.{{}}', 'SELECT')"
    granted = [site.query(may_read.format(name))[0][0] for name in ("totals", "doubled", "names")]
    assert granted == [True, True, False]

    # What was open under the old masks goes, before anything can fail to rebuild it.
    site.desk.replace("sources/spend.yaml", "[payee]", "[payee, amount]")
    site.desk.refresh()
    Build(site.project, [], TRACE, ["totals"])
    with pytest.raises(PdqError, match="does not exist"):
        site.rows("marts.totals", "amount")

    site.query(f"CREATE TABLE {schema}.totals AS SELECT 'mine' AS amount")
    assert "pdq did not make" in build_own(site).built.detail
    assert site.rows("marts.totals", "amount") == [("mine",)]


def test_on_snowflake_they_are_views_so_that_the_masks_reach_them(on_fakesnow):
    site = on_fakesnow
    site.desk.send("a.csv", ROWS)
    site.desk.append("sources/spend.yaml", "sensitive: [payee]")
    stand_in_for_the_marts(site)
    write(site, MODELS)
    assert build_own(site).built.result == "pass"
    assert site.rows("marts.names", "who") == [("ANN",), ("BO",), ("BO",)]
    views = "SELECT 1 FROM INFORMATION_SCHEMA.VIEWS WHERE TABLE_NAME = 'TOTALS'"
    assert site.query(views)


def test_only_a_query_of_open_columns_is_open(desk):
    desk.send("a.csv", ROWS)
    desk.append("sources/spend.yaml", "sensitive: [payee]")
    desk.refresh()
    sql, marts = desk.project.warehouse_on("postgres").sql, mart_definitions(desk.project)
    is_shut = {
        "select category, count(*) from marts.payments group by 1": False,
        "with payments as (select * from marts.payments) select amount from payments": False,
        "select * from marts.payments": True,
        "select amount from marts.payments where payee = 'Ann'": True,
        "select supplier from marts.payments": True,
        "select p from marts.payments as p": True,
        "select to_json(p.*) from marts.payments as p": True,
        "select b from marts.spending_by_payee as p (b)": True,
        "select name from core.party": True,
        "select look_up(id) from marts.payments": True,
        "not sql (": True,
    }
    assert {query: may_be_sensitive(sql, query, marts) for query in is_shut} == is_shut


def test_each_is_an_asset_and_no_mistake_breaks_the_graph(on_duckdb):
    def parents():
        graph = build_definitions(on_duckdb.project).resolve_asset_graph()
        return {
            key.to_user_string(): {parent.to_user_string() for parent in graph.get(key).parent_keys}
            for key in graph.get_all_asset_keys()
            if key.path[0].startswith("dbt")
        }

    assert parents() == {}
    write(on_duckdb, MODELS)
    assert parents()["dbt/totals"] == {"dbt_project", "marts/payments"}
    assert parents()["dbt/doubled"] == {"dbt_project", "dbt/totals"}
    with Outline.of(on_duckdb.project).laid_out(on_duckdb.project) as on_a_worker:
        assert OwnDbt.read(on_a_worker.root) == OwnDbt.read(on_duckdb.desk.root)
    mistakes = {"totals": "{{ ref('doubled') }}", "payments": "", "two words": ""}
    write(on_duckdb, {f"models/{name}.sql": text for name, text in mistakes.items()})
    assert set(parents()) == {"dbt_project", "dbt/totals", "dbt/doubled", "dbt/names"}
