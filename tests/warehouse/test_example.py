"""The payments example, through the whole graph, gives the report's figures on every platform."""

import csv
import io
import json
import re
import shutil
from decimal import Decimal

import duckdb
import psycopg2
import pytest
from ruamel.yaml import YAML

from pdq_assets.authoring.example.create import create_example
from pdq_assets.orchestration.execute import rebuild_warehouse, run_graph
from pdq_assets.warehouse.marts.dbt_project import DBT_PROJECT, DbtFolder
from pdq_assets.warehouse.marts.designs import mart_designs
from tests.desk import Desk
from tests.warehouse.compiled import compiled_marts

PASSWORD = "a-password-to-keep-out-of-files"


@pytest.fixture
def desk(tmp_path):
    create_example(tmp_path / "project")
    (tmp_path / "outside").mkdir()
    return Desk(tmp_path / "project", tmp_path / "outside")


def run_on_sail(site):
    """dbt-databricks cannot reach Sail, so its SQL is compiled, and run from here."""
    site.load_payments()
    site.build()
    sql, queries = site.project.warehouse.sql, compiled_marts(site.project)
    site.query(sql.create_schema("marts"))
    for mart in (
        *("payments", "spending_by_category_month", "reconciliation", "actuality"),
        *("closes", "decisions", "month_end"),
    ):
        site.query(f"CREATE VIEW {site.name(f'marts.{mart}')} AS {queries[mart]}")


def details_of_the_marts_tests(site):
    return {row["detail"] for row in site.desk.rows("checks") if row["check"].startswith("marts.")}


def cents(amount):
    return round(Decimal(amount), 2)


def assert_holds_the_example(site):
    report = site.desk.rows("report", "--by", "month")
    mart = site.name("marts.spending_by_category_month")
    months = f"SELECT paid_month, SUM(payments), SUM(amount) FROM {mart}"
    found = sorted(site.query(f"{months} GROUP BY paid_month"))
    assert [
        (f"{month:%Y-%m}", int(count), cents(amount)) for month, count, amount in found
    ] == sorted((line["month"], int(line["payments"]), Decimal(line["amount"])) for line in report)
    department = site.project.warehouse.sql.quoted("department")
    mart = site.name("marts.month_end")
    found = site.query(
        f"SELECT {department}, SUM(budget), SUM(variance) FROM {mart} GROUP BY {department}"
    )
    assert {name: (cents(budget), cents(variance)) for name, budget, variance in found} == {
        line["department"]: (Decimal(line["compared"]), Decimal(line["difference"]))
        for line in site.desk.rows("report", "--by", "department", "--compare", "budget")
    }
    listed = site.desk.rows("payments")
    assert site.rows("marts.payments", "payment", "paid_on", "description", "status") == sorted(
        ((p["payment"], p["paid_on"], p["description"], p["status"]) for p in listed), key=str
    )
    unpaid = f"SELECT SUM(amount) FROM {site.name('marts.reconciliation')} WHERE role = 'orders'"
    assert cents(site.query(unpaid)[0][0]) == site.desk.total()[1]
    assert ("S-103", True, "2025-04-14") in site.rows(
        "core.supplier", "number", "approved", "__validTo"
    )
    orders = sorted(((p["id"], p["payee"]) for p in listed if p["source"] == "orders"), key=str)
    assert (
        site.rows("published.orders", "id", "payee")
        == site.rows("base.orders", "id", "payee")
        == orders
    )
    agreements = site.rows("publish.agreements", "number", "supplier_name", "supplier_approved")
    assert agreements[3:] == [
        ("C-103-1", "Northern Crane Hire", False),
        ("C-104-1", "Ladoga Fuel Cards", True),
    ]


def assert_a_renamed_copy_has_every_mart(site):
    copy = shutil.copy(site.project.warehouse.published, site.desk.outside / "copy.duckdb")
    documented = YAML().load(DBT_PROJECT / "models/marts/marts.yml")["models"]
    with duckdb.connect() as reader:
        reader.execute(f"ATTACH '{copy}' AS theirs (READ_ONLY)")
        for mart in documented:
            rows = reader.sql(f"FROM theirs.{mart['name']}")
            dimensions = ["department"] * (mart["name"] in ("payments", "month_end"))
            assert rows.columns == [column["name"] for column in mart["columns"]] + dimensions
            assert rows.limit(1).fetchall()
        keys = reader.sql("SELECT table_name FROM duckdb_constraints() WHERE schema_name = 'main'")
        assert sorted(keys.fetchall()) == [("spending_by_category_month",), ("spending_by_payee",)]


def assert_its_tests_notice_a_wrong_row(site):
    tests = (DbtFolder(site.project).target / "compiled/pdq/models/marts/marts.yml").glob("*.sql")
    settled = "SELECT min(payment) FROM main.reconciliation WHERE state = 'settled'"
    order = f"FROM loaded.payments WHERE payment = ({settled})"
    site.query(f"INSERT INTO loaded.payments {order}")
    site.query("UPDATE main.spending_by_payee SET amount = amount + 0.01")
    failing = {test.stem for test in tests if site.query(test.read_text(encoding="utf-8"))}
    assert failing == {
        "payments_grain",
        "payments_adds_up",
        "reconciliation_adds_up",
        "paid_out_adds_up",
        "actuality_grain",
        "payee_adds_up",
    }


@pytest.mark.parametrize("platform", ["duckdb", "fakesnow", "sail"])
def test_the_example(request, platform, monkeypatch):
    site = request.getfixturevalue(f"on_{platform}")
    # fakesnow cannot run dbt's statements for comments.
    site.configure(currency="RUB", governance={"comments": platform != "fakesnow"})
    site.save_in_console()
    site.desk.refresh()
    site.desk.pdq("group-category", site.desk.rows("report")[0]["category"], "Largest")
    site.desk.pdq("close", "2025-03")
    if platform == "sail":
        run_on_sail(site)
    elif platform == "fakesnow":
        # Its SUM works in binary fractions, so the marts' tests of exact totals may find a crumb.
        run_graph(site.project)
        checks = [row for row in site.desk.rows("checks") if row["check"].startswith("marts.")]
        assert len(checks) == sum(len(mart.tests) for mart in mart_designs())
        failing = [row["check"] for row in checks if row["result"] != "pass"]
        assert [name for name in failing if not name.endswith("adds_up")] == []
    else:
        assert run_graph(site.project) == []
        copy = site.project.warehouse.published.stat().st_ino
        assert details_of_the_marts_tests(site) == {""}
        monkeypatch.setattr("sys.executable", "dbt must not start")
        assert run_graph(site.project) == []
        assert site.project.warehouse.published.stat().st_ino == copy
        [detail] = details_of_the_marts_tests(site)
        assert detail.startswith("Not run again")
        assert_a_renamed_copy_has_every_mart(site)
    assert_holds_the_example(site)
    assert ("group-category", "Largest") in site.rows("marts.decisions", "action", "value")
    closed = f"SELECT SUM(amount) FROM {site.name('marts.closes')} WHERE month = '2025-03'"
    assert cents(site.query(closed)[0][0]) == site.desk.total("--period", "2025-03")[1]
    if platform == "duckdb":
        assert_its_tests_notice_a_wrong_row(site)


def test_the_example_on_a_real_account(on_account):
    assert run_graph(on_account.project) == []
    assert_holds_the_example(on_account)


def test_on_postgres_it_is_traced_and_a_reader_gets_no_sensitive_value(on_postgres, monkeypatch):
    site, prefix = on_postgres, on_postgres.warehouse["schema_prefix"]
    reader, loader = f"{prefix}reader", f"{prefix}loader"
    log = site.query("SHOW data_directory")[0][0].removesuffix("data") + "log"
    for statement in (
        f"CREATE ROLE {reader} LOGIN",
        f"CREATE ROLE {loader} LOGIN",
        f"GRANT CREATE ON DATABASE postgres TO {loader}",
        f"ALTER ROLE {loader} SET log_statement = 'all'",
        # A common habit of administrators, which must not open the sensitive columns.
        f"ALTER DEFAULT PRIVILEGES FOR ROLE {loader} GRANT SELECT ON TABLES TO {reader}",
    ):
        site.query(statement)
    monkeypatch.setenv("TEST_PASSWORD", PASSWORD)
    login = {"user": loader, "password": "${TEST_PASSWORD}"}
    site.configure(login, currency="RUB", governance={"readers": [reader]})
    site.desk.append("sources/orders.yaml", "sensitive: [Payee]")
    done = site.desk.shell("run")
    assert done.returncode == 0, done.stderr

    with open(log, encoding="utf-8") as file:  # noqa: PTH123
        sent = re.findall(r"statement: (.*)", file.read())
    sent = [
        first_line for first_line in sent if prefix not in first_line or "ROLE" not in first_line
    ]
    comment = r"/\* ?app='pdq',job='bring_up_to_date',kind='\w+',object='[\w.%]+',queue='local',"
    untraced = {
        line for line in sent if not re.match(comment + "retry='0',run='[\\w-]{36}',", line)
    }
    assert untraced == set()
    assert any("kind='dbt',object='marts.actuality'" in line for line in sent)
    assert rebuild_warehouse(site.project) == []
    assert_holds_the_example(site)
    described = site.query(f"SELECT obj_description('{site.name('marts.actuality')}'::regclass)")
    assert described[0][0].startswith("Whether each order counts")
    payee = f"SELECT col_description('{site.name('marts.spending_by_payee')}'::regclass, 1)"
    assert site.query(payee) == [("Who was paid. [sensitivity: sensitive]",)]

    seen = io.StringIO()
    address = {"host": "127.0.0.1", "port": site.warehouse["port"], "dbname": "postgres"}
    connection = psycopg2.connect(user=reader, **address)
    connection.autocommit = True
    refused = set()
    with connection.cursor() as cursor:
        for schema, table, column in site.query(
            "SELECT table_schema, table_name, column_name FROM information_schema.columns"
            f" WHERE starts_with(table_schema, '{prefix}')"
        ):
            try:
                cursor.execute(f'SELECT "{column}" FROM "{schema}"."{table}"')
            except psycopg2.errors.InsufficientPrivilege:
                refused.add(f"{schema.removeprefix(prefix)}.{table}.{column}")
            else:
                csv.writer(seen).writerows(
                    cursor.fetchall() if column not in ("name", "supplier_name") else []
                )
        cursor.execute(f"SELECT DISTINCT bank_account FROM {prefix}core.supplier__masked")
        assert cursor.fetchall() == [("****",)]
    connection.close()
    assert "Fuel card top-up" in seen.getvalue()
    assert [v for v in ("4070281", "Ladoga Fuel Cards") if v in seen.getvalue()] == []
    assert {
        "published.suppliers.payload",
        "marts.spending_by_payee.payee",
        "base.orders.payee",
    } <= refused

    kept = (path for path in site.desk.root.rglob("*") if path.is_file())
    assert [path for path in kept if PASSWORD.encode() in path.read_bytes()] == []
    assert (
        json.loads(site.desk.pdq("audit", "--format", "json").stdout)[0]["platform"] == "postgres"
    )
