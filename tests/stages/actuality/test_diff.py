"""`pdq rules diff` says what adopting the rules then does."""

import json
from decimal import Decimal

import pytest

from pdq_assets.model.view import open_view
from pdq_assets.stages.actuality.diff import diff_rules
from tests.desk import HEADER
from tests.stages.actuality.writing import rules_text, write_rules

DUTIES = ("duties", "description ilike '%пошлин%'", "exclude")
FINES = ("fines", "description ilike '%гибдд%'", "include", "Fines")
POST = ("post", "description ilike '%stamps%'", "exclude")


@pytest.fixture
def ledger(desk):
    write_rules(desk, DUTIES)
    desk.start_with(
        "a.csv",
        [
            "1,2024-01-01,500,УФК,Штраф ГИБДД и пошлина,RUB",
            "2,2024-01-02,2000,УФК,Госпошлина,RUB",
            "3,2024-01-03,800,УФК,Штраф ГИБДД,RUB",
            "4,2024-01-04,10.5,Post,Stamps,GBP",
            "5,2024-01-05,7,Post,Stamps,EUR",
            "6,2024-01-06,4,Post,More stamps,GBP",
        ],
        header=f"{HEADER},currency",
    )
    return desk


def changes(desk):
    return [(r["id"], r["before"], r["after"], r["rule"]) for r in desk.rows("rules", "diff")]


def test_the_preview_is_what_adoption_does(ledger, told):
    write_rules(ledger, FINES, POST)
    head, before = ledger.last_event(), ledger.rows("payments")
    result, preview = ledger.pdq("rules", "diff"), ledger.rows("rules", "diff")
    summary = (
        "Brought in: 2 payments, 2,500.00 RUB\n"
        "  duties (no longer matches): 1 payment, 2,000.00 RUB\n"
        "  fines: 1 payment, 500.00 RUB\n"
        "Dropped: 1 payment, 7.00 EUR\n"
        "  post: 1 payment, 7.00 EUR\n"
        "Dropped: 2 payments, 14.50 GBP\n"
        "  post: 2 payments, 14.50 GBP\n"
        "Recategorised: 1 payment, 800.00 RUB\n"
        "  fines: 1 payment, 800.00 RUB\n"
    )
    assert result.exit_code == 0
    assert result.stdout.endswith(summary)
    assert list(preview[0])[:6] == ["payment", "id", "amount", "before", "after", "rule"]
    assert ledger.last_event() == head

    ledger.refresh()
    assert summary in told.text
    assert [
        (row["payment"], row["before"], row["after"], row["category_after"]) for row in preview
    ] == [
        (old["payment"], old["status"], new["status"], new["category"])
        for old, new in zip(before, ledger.rows("payments"), strict=True)
    ]
    assert changes(ledger) == []


def test_a_new_default_is_named(ledger):
    write_rules(ledger, DUTIES, ("small", "amount < 100", "include"), default="exclude")
    assert changes(ledger) == [("3", "included", "excluded", "default")]


def test_decisions_are_not_moved_and_only_newly_wrong_ones_fail(ledger):
    ledger.pdq("include", "spend:1", "--reason", "The old rules were wrong too")
    ledger.pdq("include", "spend:4", "--reason", "Postage counts")
    write_rules(ledger, DUTIES, POST)
    assert [change[0] for change in changes(ledger)] == ["5", "6"]
    result = ledger.pdq("rules", "diff", "--format", "json")
    assert result.exit_code == 1
    assert len(json.loads(result.stdout)) == 2
    assert "(id 4, 10.50 GBP)" in result.stderr
    assert "says included (Postage counts); now excluded, by post" in result.stderr
    assert "id 1," not in result.stderr

    ledger.pdq("undo", ledger.last_event())
    assert ledger.pdq("rules", "diff").exit_code == 0


def test_a_decided_category_is_a_case_however_it_is_spelt(ledger):
    write_rules(ledger, FINES)
    ledger.refresh()
    ledger.pdq("set-category", "spend:3", "FINES")
    write_rules(ledger, (*FINES[:3], "fines"))
    assert ledger.pdq("rules", "diff").exit_code == 0
    write_rules(ledger, (*FINES[:3], "Taxes"))
    result = ledger.pdq("rules", "diff")
    assert result.exit_code == 1
    assert "now Taxes, by fines" in result.stdout


def test_rules_move_no_twin_money_in_or_withdrawn_row_and_payouts_stay_apart(desk):
    twin = "1,2024-01-01,5,A,Stamps"
    desk.pdq("add", desk.file("a.csv", [twin, twin]), "--source", "spend")
    desk.append("sources/spend.yaml", "twins: drop")
    desk.send("b.csv", ["2,2024-02-01,6,A,Stamps"])
    bank = ["7,2024-01-01,-5,A,Stamps", "8,2024-01-02,-1,B,Fee", "9,2024-01-03,90,C,Stamps sold"]
    desk.send("bank.csv", bank, "--role", "payouts", source="bank")
    desk.pdq("withdraw", "b.csv")
    desk.pdq("include", "bank:9")
    write_rules(desk, POST)
    assert [change[0] for change in changes(desk)] == ["1", "7"]
    result = desk.pdq("rules", "diff")
    assert result.exit_code == 0
    assert "Dropped: 1 payment, 5.00 XXX" in result.stdout
    assert "Dropped: 1 payout, 5.00 XXX" in result.stdout


def test_text_that_is_not_on_disk_can_be_tried_again_and_again(ledger):
    with open_view(ledger.project) as view:
        [brought_in] = diff_rules(view, rules_text()).movements
        assert (brought_in.payments, brought_in.amount) == (2, Decimal(2500))
        assert diff_rules(view, rules_text(DUTIES)).movements == []


def test_before_the_first_run_rules_are_only_checked(desk):
    write_rules(desk, DUTIES)
    result = desk.pdq("rules", "diff")
    assert result.exit_code == 0
    assert "no payments to try them on" in result.stderr
