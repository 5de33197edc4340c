"""What stays sensitive as contracts and models are edited, and what the log keeps of it."""

import pytest

from pdq_assets.history.events import CheckRan
from pdq_assets.history.journal import latest
from pdq_assets.history.sensitive import guarded_contracts, masking_policy
from pdq_assets.model.view import open_view
from pdq_assets.warehouse.marts.loaded import dimension_columns
from pdq_assets.warehouse.modelling.adoption import adopt_models, adopted_blueprint
from pdq_resources.errors import PdqError, without_values
from pdq_resources.event_log import Draft
from pdq_resources.warehouses.tracing import Trace

HEADER = "id,date,amount,payee,IBAN"
MODEL = """\
key: id
attributes: {id: text, bank: {sensitive: true}}
sources: [{source: spend, fields: {id: id, bank: account}}]
"""


@pytest.fixture
def paid(desk):
    desk.start_with(
        "a.csv", ["1,2025-01-15,7.77,Ann,GB00HUSH"], "--column", "account=IBAN", header=HEADER
    )
    (desk.root / "models").mkdir(exist_ok=True)
    return desk


def seen_by_a_viewer(desk, as_of=None):
    project = desk.project
    with open_view(project.masked(masking_policy(project)), as_of) as view:
        return str(view.connection.execute("FROM payments").fetchall())


def masked_in_the_warehouse(desk):
    tables = (table for table in adopted_blueprint(desk.project).tables if table.layer == "base")
    return {column.name for table in tables for column in table.columns if column.sensitive}


@pytest.mark.parametrize(
    ("old", "new", "stays_masked"),
    [
        (", bank: account", "", True),
        ("bank: account", "bank: payee", True),
        ("{sensitive: true}", "text", False),
    ],
)
def test_only_clearing_the_mark_unmasks_what_fed_an_attribute(paid, old, new, stays_masked):
    paid.append("models/party.yaml", MODEL)
    adopt_models(paid.project)
    paid.replace("models/party.yaml", old, new)
    adopt_models(paid.project)
    assert ("HUSH" not in seen_by_a_viewer(paid)) == stays_masked
    assert ("account" in masked_in_the_warehouse(paid)) == stays_masked


@pytest.mark.parametrize("listed", ["account", "IBAN"])
def test_a_header_stays_masked_once_it_no_longer_feeds_its_field(paid, listed):
    paid.append("sources/spend.yaml", f"sensitive: [{listed}]")
    paid.refresh()
    before = paid.last_event()
    paid.replace("sources/spend.yaml", "  account: IBAN\n", "")
    paid.refresh()
    assert "HUSH" in paid.pdq("why", "spend:1").output
    assert "HUSH" not in seen_by_a_viewer(paid) + seen_by_a_viewer(paid, before)


def test_sensitive_amounts_and_categories_stay_out_of_the_log(desk):
    file = desk.file("a.csv", ["1,2025-01-15,7654.21,Ann,x"], HEADER)
    desk.pdq("add", file, "--source", "spend")
    desk.append("sources/spend.yaml", "sensitive: [amount, category]")
    desk.refresh()
    desk.pdq("set-category", "spend:1", "Hush money")
    desk.pdq("close", "2025-01")
    desk.pdq("compact")
    logged = "".join(stored.payload for stored in desk.project.log.read())
    assert "7654.21" not in logged and "Hush" not in logged
    [line] = desk.rows("report", "--as-of", "2025-01")
    assert (line["category"], line["amount"]) == ("Hush money", "7654.21")
    assert "7654.21" not in seen_by_a_viewer(desk) and "Hush" not in seen_by_a_viewer(desk)


def test_a_sample_that_an_older_log_holds_inline_is_read_and_masked(paid):
    payload = """{"check": "twins", "run": "r", "run_at": "2025-01-20T00:00:00Z",
        "severity": "warning", "state": "completed", "result": "fail", "failing_rows": 1,
        "sample": [{"source": "spend", "id": "1", "payee": "Ann"}]}"""
    named = {"type": "check.ran", "version": 1, "key": "old", "subject": "twins"}
    paid.project.log.append([Draft(actor="pdq", payload=payload, **named)])
    paid.append("sources/spend.yaml", "sensitive: [payee]")
    assert latest(paid.project, CheckRan).event.sample[0]["payee"] == "Ann"
    assert paid.rows("checks", "twins") == [{"source": "spend", "id": "1", "payee": "****"}]


@pytest.mark.parametrize(
    "message",
    [
        "Conversion Error: Could not convert string 'Hush' to INT32",
        'invalid input syntax for type integer: "Hush"',
        "100038 (22018): Numeric value 'Hush' is not recognized",
        "Conversion Error: Type INT64 with value 76543 can't be cast",
    ],
)
def test_a_databases_error_loses_the_cell_that_it_quotes(message):
    assert "Hush" not in without_values(message) and "76543" not in without_values(message)
    assert without_values('relation "core.party" does not exist').count("core.party") == 1


def test_a_warehouses_error_quotes_no_cell(desk):
    connected = desk.project.warehouse.session(Trace("run", "step"))
    with connected as session, pytest.raises(PdqError, match="Conversion Error") as refusal:
        session.rows("SELECT cell::integer FROM (SELECT 'Hu' || 'sh' AS cell)", "check", "a")
    assert "Hush" not in str(refusal.value)


def test_a_dimension_is_masked_by_its_name_and_stays_so_without_its_header(desk):
    desk.send(
        "a.csv", ["1,2025-01-15,7.77,Ann,GB00HUSH"], "--dimension", "bank=IBAN", header=HEADER
    )
    assert "GB00HUSH" in seen_by_a_viewer(desk)
    desk.append("sources/spend.yaml", "sensitive: [bank]")
    assert "GB00HUSH" not in seen_by_a_viewer(desk)
    desk.refresh()
    [bank] = dimension_columns("payments", guarded_contracts(desk.project).values())
    assert bank.sensitive
    desk.replace("sources/spend.yaml", "IBAN", "Sort code")
    desk.refresh()
    assert masking_policy(desk.project).hides("spend", "IBAN")
