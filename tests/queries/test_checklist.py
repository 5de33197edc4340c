"""A month's open points, and the second person's approval of its close."""

import re

import pytest

from pdq_assets.history.moment import closes
from pdq_assets.history.runs import start_run
from pdq_assets.model.view import open_view
from pdq_assets.orchestration.pipeline import recount
from pdq_assets.queries.checklist import checklist
from pdq_resources.errors import PdqError
from tests.console.visiting import client_of
from tests.desk import Desk

LEDGER = "id,date,amount,payee,description,category"
BANK = "Date,Description,Money out,Money in,Balance"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """In March the cards are missing, and so is a statement, while the balance fell by 500."""
    desk = Desk.new(tmp_path_factory.mktemp("checklist"))
    desk.append("pdq.yaml", "currency: GBP")
    orders = [
        "A1,2025-02-14,40.00,Paperline,Chairs 48211,Office",
        "A2,2025-03-14,70.00,Quickvan,Courier 55120,",
        "A3,2025-03-28,25.00,Northlight,Power 90433,Energy",
    ]
    mistyped = ["A4,2025-03-15,ten,Quickvan,Courier,Post", "A5,2025-03-16,6.50,Cafe,Tea,Food"]
    cards = ["C1,2025-02-20,8.00,Cafe,Lunch,Food"]
    first = ["2025-02-17,PAPERLINE 48211,40.00,,960.00", "2025-02-27,FEE,1.00,,959.00"]
    last = ["2025-03-30,NORTHLIGHT 90433,25.00,,434.00", "2025-03-31,FEE,2.00,,432.00"]
    for name, rows, header, source, role in (
        ("orders.csv", orders, LEDGER, "ledger", "orders"),
        ("bad.csv", mistyped, LEDGER, "ledger", "orders"),
        ("empty.csv", [], "Not a ledger", "ledger", "orders"),
        ("cards.csv", cards, LEDGER, "cards", "orders"),
        ("first.csv", first, BANK, "bank", "payouts"),
        ("last.csv", last, BANK, "bank", "payouts"),
    ):
        desk.pdq("add", desk.file(name, rows, header), "--source", source, "--role", role)
    desk.refresh()
    return desk


@pytest.fixture
def guarded(original, tmp_path):
    desk = original.copy(tmp_path)
    desk.append("pdq.yaml", "close_needs_approval: true")
    return desk


def test_each_open_point_has_its_money(original):
    with open_view(original.project) as view:
        items = checklist(view, "2025-03")
    assert {i.title: [(*p.about, dict(p.money)) for p in i.points] for i in items} == {
        "Sources in": [("source", "cards", {"GBP": 8}), ("file", 5, {"GBP": 6.5}), ("file", 6, {})],
        "Statements chained": [("source", "bank", {"GBP": -500})],
        "Reconciled": [("lines", "no order", {"GBP": 2}), ("lines", "unpaid", {"GBP": 70})],
        "Doubts answered": [("doubts", "category", {"GBP": 70})],
        "Checks passed": [("runs", "", {})],
    }
    assert [str(point).partition(" is parked")[2] for point in items[0].points[1:]] == [
        ". The money of 1 row is not known; the rest come to: 6.50 GBP",
        ", and none of it could be read. How much is missing is not known",
    ]
    assert "Orders unpaid (1): 70.00 GBP" in original.pdq("close", "2025-03", "--dry-run").stderr


def test_a_check_that_caught_many_rows_has_the_months_money(desk):
    rows = [f"R{n},2025-0{2 + n % 2}-14,2.00,Payee {n},Text" for n in range(120)]
    desk.send("a.csv", rows, "--currency", "GBP")
    desk.append("sources/spend.yaml", "checks: [{name: all, query: 'select * from payments'}]")
    desk.refresh()
    start_run(desk.project, "one")
    recount(desk.project)
    with open_view(desk.project) as view:
        points = checklist(view, "2025-03")[-1].points
    assert "spend.all caught 60 rows: 120.00 GBP" in map(str, points)


def test_an_account_whose_statements_stop_is_named_though_its_source_goes_on(desk):
    header = f"Account number,{BANK}"
    rows = [
        "20001111,2025-02-17,RENT,40.00,,960.00",
        "20001111,2025-02-27,FEE,1.00,,959.00",
        "20002222,2025-03-14,POWER,25.00,,75.00",
        "20002222,2025-03-31,FEE,2.00,,73.00",
    ]
    desk.send("both.csv", rows, header=header)
    with open_view(desk.project) as view:
        [point] = checklist(view, "2025-03")[1].points
    assert "ending 1111 stop at 2025-02-27" in point.text and point.money == {"XXX": 41}


def test_a_close_takes_two_people_who_saw_the_same_figures(guarded, monkeypatch):
    with pytest.raises(PdqError, match="Nobody has proposed"):
        guarded.pdq("close", "2025-03", "--approve")
    assert guarded.pdq("close", "2025-03").exit_code == 1
    monkeypatch.setenv("PDQ_ACTOR", "Tester")
    for options, refusal in (([], "already proposed"), (["--approve"], "you cannot approve")):
        with pytest.raises(PdqError, match=refusal):
            guarded.pdq("close", "2025-03", *options)
    guarded.pdq("exclude", "ledger:A2")
    monkeypatch.setenv("PDQ_ACTOR", "controller")
    with pytest.raises(PdqError, match="have moved"):
        guarded.pdq("close", "2025-03", "--approve")
    guarded.pdq("close", "2025-03")
    assert closes(guarded.project) == []

    monkeypatch.setenv("PDQ_ACTOR", "tester")
    assert guarded.pdq("close", "2025-03", "--approve").exit_code == 0
    [close] = closes(guarded.project)
    assert (close.event.proposed_by, close.actor) == ("controller", "tester")
    assert guarded.total("--as-of", "2025-03", "--period", "2025-03") == (1, 25)


def test_a_page_closes_only_the_figures_that_it_showed(original, tmp_path):
    desk = original.copy(tmp_path)
    with client_of(desk, "reviewer") as client:

        def form():
            shown = re.search(r'name="figures" value="(\w+)"', client.get("/close").text)[1]
            return {"month": "2025-03", "figures": shown}

        stale = form()
        desk.pdq("exclude", "ledger:A2")
        assert client.post("/close", json=stale).status_code == 409
        assert client.post("/close", json=form()).status_code == 200
        desk.pdq("include", "ledger:A2")
        assert "restated to 95.00 GBP" in client.get("/close").text
    with client_of(desk, "viewer") as client:
        assert client.get("/close/pack.zip?month=2025-03").status_code == 403
