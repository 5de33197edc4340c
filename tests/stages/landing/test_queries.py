import uuid
from datetime import UTC, datetime
from decimal import Decimal

import dagster as dg
import pytest
import sqlalchemy as sa

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.orchestration.assets.landing import landed_files
from pdq_assets.orchestration.assets.names import Names
from pdq_assets.project.query import QuerySettings
from pdq_assets.stages.landing.contracts import adopt_contracts, read_contract
from pdq_assets.stages.landing.extracts.cursor import Furthest, looking_back
from pdq_assets.stages.landing.extracts.stage import has_changes
from pdq_resources import source_database
from pdq_resources.errors import PdqError
from pdq_resources.source_database import selection
from pdq_sensors.schedules import SOURCE_TAG, source_schedule
from tests.stages.landing.sources import fault, landed

pytestmark = pytest.mark.usefixtures("counting_only")

FILE = "sources/spend.yaml"
CONTRACT = """\
role: orders
spending: positive
key: id
columns: {id: id, paid_on: paid_at, amount: amount, payee: payee}
query:
  url: ${LEDGER_URL}
  sql: select * from TABLE
  cursor: CHANGED_AT
  look_back: 2 days
  batch_rows: 2
"""


class Ledger:
    def __init__(self, engine):
        self.engine, self.table = engine, f"t{uuid.uuid4().hex}"
        self.run("""create table TABLE (id integer, paid_at timestamptz, amount numeric,
            payee text, state text, changed_at timestamp)""")

    def run(self, statement):
        with self.engine.begin() as connection:
            connection.exec_driver_sql(statement.replace("TABLE", self.table))

    def pay(self, number, amount, changed="2024-03-10", paid="2024-03-01 12:00Z", payee="Acme"):
        changed = f"'{changed}'" if changed else "null"
        self.run(f"insert into TABLE values ({number},'{paid}',{amount},'{payee}','ok',{changed})")


def open_ledger(desk, monkeypatch, url):
    monkeypatch.setenv("LEDGER_URL", url)
    url = url.replace("postgresql:", "postgresql+psycopg2:")
    ledger = Ledger(sa.create_engine(url, poolclass=sa.NullPool))
    (desk.root / FILE).write_text(CONTRACT.replace("TABLE", ledger.table))
    return ledger


@pytest.fixture
def ledger(desk, monkeypatch, postgres_url):
    return open_ledger(desk, monkeypatch, postgres_url)


def extract_sizes(desk):
    landed(desk)
    assert fault(desk) == ""
    return [int(row["rows"]) for row in desk.rows("files")]


def counted(desk):
    desk.refresh()
    return {row["id"]: row for row in desk.rows("payments") if row["status"] == "included"}


def is_news(desk):
    adopted = adopted_contracts(desk.project)["spend"]
    return has_changes(desk.project, adopted, adopted.contract.query)


def test_amounts_are_exact_dates_are_local_and_no_row_is_taken_for_a_footer(desk, ledger):
    desk.replace("pdq.yaml", "time_zone: UTC", "time_zone: Asia/Tokyo")
    ledger.pay(1, "1.250", paid="2024-02-29 20:00Z")
    ledger.pay(2, "900719925474099.31")
    ledger.pay(3, "900719925474100.56", payee="Total")
    rows = counted(desk)
    assert [file["reason"] for file in desk.rows("files")] == [""]
    assert [Decimal(row["amount"]) for row in rows.values()] == [
        Decimal(text) for text in ("1.25", "900719925474099.31", "900719925474100.56")
    ]
    assert rows["1"]["paid_on"] == "2024-03-01"


def test_late_rows_land_once_and_look_alikes_all_count(desk, ledger):
    for number in range(1, 6):
        ledger.pay(number, "1.250")
    ledger.pay(6, 1, changed="2099-01-01")
    assert extract_sizes(desk) == extract_sizes(desk) == [6]
    assert not is_news(desk)
    ledger.pay(7, "1.250", changed="2024-03-09")
    ledger.pay(8, "1.250", changed=None)
    ledger.pay(9, "1.250", changed="2024-03-01")
    assert is_news(desk)
    assert extract_sizes(desk) == [6, 2]
    desk.pdq("rewind", "spend")
    assert extract_sizes(desk) == [6, 2, 1]
    assert not is_news(desk)
    desk.refresh()
    assert desk.total() == (9, Decimal(11))
    assert len(desk.rows("payments")) == 9


def test_a_row_that_changes_and_changes_back_keeps_its_key_and_decision(desk, ledger):
    ledger.pay(1, 10)
    key = counted(desk)["1"]["payment"]
    desk.pdq("set-category", key, "Rent")
    for amount in (20, 10):
        ledger.run(f"update TABLE set amount = {amount}")
        [row] = counted(desk).values()
        assert (row["payment"], row["category"], Decimal(row["amount"])) == (key, "Rent", amount)


def test_rules_see_a_change_in_a_column_that_is_no_payment_field(desk, ledger):
    ledger.pay(1, 10)
    ledger.pay(2, 20)
    landed(desk)
    desk.append("rules.yaml", "- {name: void, when: state = 'void', then: exclude}")
    ledger.run("update TABLE set state = 'void' where id = 1")
    assert list(counted(desk)) == ["2"]


def test_a_parked_extract_is_read_again_whole_once_its_row_is_mended(desk, ledger):
    ledger.pay(1, 10, changed="2024-01-01")
    ledger.pay(2, "null")
    assert [state for _, state in landed(desk) + landed(desk)] == ["parked"] * 2
    assert "in the database" in desk.rows("files")[0]["reason"]
    ledger.run("update TABLE set amount = 5 where id = 2")
    assert [state for _, state in landed(desk)] == ["withdrawn", "staged"]
    assert list(counted(desk)) == ["1", "2"]


def test_a_withdrawn_extract_stays_out_until_the_query_is_rewound(desk, ledger):
    ledger.pay(1, 10)
    landed(desk)
    desk.pdq("withdraw", "1")
    ledger.pay(2, 20)
    assert list(counted(desk)) == ["2"]
    desk.pdq("rewind", "spend")
    assert sorted(counted(desk)) == ["1", "2"]
    assert not is_news(desk)


def test_an_edited_query_counts_nothing_twice(desk, ledger):
    ledger.pay(1, 10, changed="2024-01-01")
    ledger.pay(2, 20)
    landed(desk)
    edited = "\"select *, id::text || ' :x 5%' as note from"
    desk.replace(FILE, f"select * from {ledger.table}", f'{edited} {ledger.table} -- all"')
    assert extract_sizes(desk) == [2, 2]
    assert list(counted(desk)) == ["1", "2"]


def test_a_number_is_a_cursor_too(desk, ledger):
    desk.replace(FILE, "CHANGED_AT\n  look_back: 2 days", "id\n  look_back: 5")
    ledger.pay(100, 1)
    landed(desk)
    for number in (94, 95, 101):
        ledger.pay(number, 1)
    assert extract_sizes(desk) == [1, 2]


def test_sqlite_and_its_times_as_text(desk, monkeypatch, tmp_path):
    ledger = open_ledger(desk, monkeypatch, f"sqlite:///{tmp_path}/ledger.db")
    ledger.pay(1, 0.1, changed="2024-03-10T08:00:00", paid="2024-03-01")
    landed(desk)
    ledger.pay(2, 0.2, changed="2024-03-08 09:00:00", paid="2024-03-01")
    desk.refresh()
    assert desk.total() == (2, Decimal("0.3"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("select *", "select nothing", 'column "nothing" does not exist'),
        ("select *", "select id, *", "more than one column named id"),
        ("select *", "select nextval('SEQUENCE'), *", "read-only"),
        ("CHANGED_AT", "moved_at", "no column moved_at"),
        ("CHANGED_AT", "payee", "other than numbers, dates or times"),
        ("2 days", "2", "look_back: 3 days"),
        ("key: id", "key: payee", "empty or repeated in 2"),
        ("LEDGER_URL", "UNSET_URL", "UNSET_URL is not set"),
    ],
)
def test_a_wrong_query_lands_nothing_and_says_why(desk, ledger, old, new, message):
    ledger.pay(1, 10)
    ledger.pay(2, 10)
    ledger.run("create sequence TABLE_numbers")
    desk.replace(FILE, old, new.replace("SEQUENCE", f"{ledger.table}_numbers"))
    assert landed(desk) == []
    assert message in fault(desk) and FILE in fault(desk)


def test_a_lost_connection_is_retried_and_no_password_is_kept(desk, ledger, monkeypatch):
    url = sa.make_url(ledger.engine.url).set(password="hunter2", database="hunter2")
    monkeypatch.setenv("LEDGER_URL", url.render_as_string(hide_password=False))
    tries, make_engine = [], source_database._engine
    monkeypatch.setattr(source_database, "_engine", lambda *a: tries.append(a) or make_engine(*a))
    landed(desk)
    assert len(tries) == 6
    assert 'database "***" does not exist' in fault(desk)
    assert "hunter2" not in desk.pdq("log").output


@pytest.mark.parametrize(
    ("tags", "extracts"),
    [
        ({}, 1),
        ({"dagster/schedule_name": "query_spend", SOURCE_TAG: "spend"}, 1),
        ({"dagster/schedule_name": "query_other", SOURCE_TAG: "other"}, 0),
        ({"dagster/sensor_name": "decisions"}, 0),
    ],
)
def test_only_a_person_or_its_own_schedule_runs_the_query(desk, ledger, tags, extracts):
    adopt_contracts(desk.project)
    ledger.pay(1, 10)
    landed = landed_files(Names(), ["spend"])
    dg.materialize([landed], resources={"pdq_project": desk.project}, tags=tags)
    assert len(desk.rows("files")) == extracts


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("${LEDGER_URL}", "postgresql://me:hunter2@db/x", "environment variable"),
        ("key: id", "", "needs a `key`"),
        ("key: id", "key: account", "must name the column"),
        ("key: id", "key: paid_at", "select it again"),
        ("key: id", "key: [id, paid_on]", "select it again"),
        ("key: id", "key: id\nbad_rows: hold", "bad_rows"),
        ("2 days", "a while", "length of time"),
        ("batch_rows: 2", "schedule: 0 25 * * *", "cron"),
    ],
)
def test_an_unsafe_contract_is_refused(desk, old, new, message):
    (desk.root / FILE).write_text(CONTRACT.replace(old, new))
    with pytest.raises(PdqError, match=message) as refusal:
        read_contract(desk.project, "spend")
    assert "hunter2" not in str(refusal.value)


def test_the_statement_as_compiled_for_oracle():
    furthest = Furthest("1 day", "here")
    furthest.see([datetime.fromisoformat("2024-03-10 08:00")])
    since = looking_back(furthest.mark, "1 day", "here")
    rows = selection("select to_char(t, 'HH24:MI :x') t, changed_at from p;", "changed_at", since)
    compiled = rows.compile(dialect=sa.dialects.registry.load("oracle.oracledb")())
    assert " ".join(str(compiled).split()) == (
        "SELECT * FROM (select to_char(t, 'HH24:MI :x') t, changed_at from p ) pdq_rows"
        " WHERE changed_at >= :changed_at_1 OR changed_at IS NULL"
    )
    assert compiled.params == {"changed_at_1": datetime.fromisoformat("2024-03-09 08:00")}


@pytest.mark.parametrize("cron", ["*/5 * * * *", "0 6 L * *", "30 8-18/2 * jan-JUN mon-fri"])
def test_a_schedule_asks_for_its_sources_run_unless_the_last_is_running(cron):
    schedule = source_schedule(
        name="query",
        source="spend",
        cron=QuerySettings(url="${U}", sql="x", cursor="x", schedule=cron).schedule,
        time_zone="Europe/London",
        job_name="job",
        is_running=lambda: True,
    )
    with (
        dg.instance_for_test({"telemetry": {"enabled": False}}) as instance,
        dg.build_schedule_context(instance, datetime.now(UTC)) as context,
    ):
        assert schedule(context).tags == {SOURCE_TAG: "spend"}
        instance.add_run(dg.DagsterRun(job_name="job", tags={SOURCE_TAG: "spend"}))
        assert isinstance(schedule(context), dg.SkipReason)
