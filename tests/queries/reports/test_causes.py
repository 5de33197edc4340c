import pytest

from pdq_resources.errors import UsageError
from tests.queries.reports.books import APRIL, HEADER, MARCH, adopt, changes, edited, send

pytestmark = pytest.mark.usefixtures("counting_only")

CLOSE = "2024-03"


def test_nothing_moves_when_a_file_is_only_repeated(march):
    send(march, "again.csv", MARCH[:4])
    assert changes(march, CLOSE) == set()


def test_a_new_file_and_its_withdrawal_and_the_undo(march):
    send(march, "april.csv", APRIL)
    arrived = march.last_event()
    assert changes(march, CLOSE) == {
        ("Office", "GBP", "new payment", 1, "60.00"),
        ("Fuel", "GBP", "new payment", 1, "300.00"),
    }
    march.pdq("withdraw", "april.csv")
    withdrawn = march.last_event()
    assert changes(march, CLOSE) == set()
    assert changes(march, arrived, "--category", "fuel") == {
        ("Fuel", "GBP", "withdrawal", -1, "-300.00")
    }
    march.pdq("undo", arrived + 1)
    assert changes(march, withdrawn, "--category", "Fuel") == {
        ("Fuel", "GBP", "withdrawal", 1, "300.00")
    }


def test_a_correction_and_its_withdrawal(march):
    corrected = edited(edited(MARCH, "250.50", "205.50"), "Pens,Office", "Pens,Stationery")
    send(march, "march-2.csv", corrected[:2] + corrected[3:], "--replaces", "march.csv")
    assert changes(march, CLOSE) == {
        ("Fuel", "GBP", "correction", 0, "-45.00"),
        ("Legal", "GBP", "correction", -1, "-40.00"),
        ("Office", "GBP", "correction", -1, "-7.25"),
        ("Stationery", "GBP", "correction", 1, "7.25"),
    }
    since = march.last_event()
    march.pdq("withdraw", "march-2.csv")
    assert changes(march, since) == {
        ("Fuel", "GBP", "withdrawal", 0, "45.00"),
        ("Legal", "GBP", "withdrawal", 1, "40.00"),
        ("Office", "GBP", "withdrawal", 1, "7.25"),
        ("Stationery", "GBP", "withdrawal", -1, "-7.25"),
    }


def test_a_payment_that_changed_in_two_ways_has_both_causes(march):
    send(march, "march-2.csv", edited(MARCH, "250.50", "260.50"))
    march.pdq("set-category", "spend:2", "Travel")
    assert changes(march, CLOSE) == {
        ("Fuel", "GBP", "correction", 0, "10.00"),
        ("Fuel", "GBP", "decision", -1, "-260.50"),
        ("Travel", "GBP", "decision", 1, "260.50"),
    }
    [line] = march.rows("changes", "--since", CLOSE, "--payments", "--cause", "correction")
    assert (line["id"], line["payee"], line["amount"]) == ("2", "Bolt", "10.00")
    assert (line["amount_before"], line["amount_after"]) == ("250.50", "260.50")
    assert (line["category_before"], line["category_after"]) == ("Fuel", "Travel")


def test_a_rule_then_a_decision_that_overrules_it_then_the_undo(march):
    adopt(march, ("duty", "then: exclude"))
    assert changes(march, CLOSE) == {("Legal", "GBP", "rule", -1, "-40.00")}
    ruled = march.last_event()
    march.pdq("include", "spend:3")
    assert changes(march, CLOSE) == set()
    assert changes(march, ruled) == {("Legal", "GBP", "decision", 1, "40.00")}
    march.pdq("undo", ruled + 1)
    assert changes(march, ruled + 1) == {("Legal", "GBP", "decision", -1, "-40.00")}
    assert changes(march, CLOSE, "--as-of", ruled + 1) == set()


def test_corrected_text_that_meets_an_old_rule_is_a_correction_even_if_other_rules_changed(march):
    adopt(march, ("private", "then: exclude"))
    since = march.last_event()
    send(march, "march-2.csv", edited(MARCH, "Diesel", "Private diesel"))
    adopt(march, ("private", "then: exclude"), ("duty", "then: exclude"))
    assert changes(march, since) == {
        ("Fuel", "GBP", "correction", -1, "-250.50"),
        ("Legal", "GBP", "rule", -1, "-40.00"),
    }


def test_the_model_and_a_rule_move_money_between_categories(desk):
    desk.counting_only = False
    send(
        desk, "march.csv", ["1,2024-03-04,10.00,GBP,Bolt,Diesel,", "2,2024-03-05,5.00,GBP,A,Pens,"]
    )
    since = desk.last_event()
    adopt(desk, ("pens", "then: include, category: Office"))
    send(desk, "april.csv", [f"{n},2024-04-{n},{n}.00,EUR,Bolt,Diesel,Fuel" for n in range(10, 25)])
    assert changes(desk, since, "--currency", "GBP") == {
        ("Uncategorised", "GBP", "model", -1, "-10.00"),
        ("Fuel", "GBP", "model", 1, "10.00"),
        ("Uncategorised", "GBP", "rule", -1, "-5.00"),
        ("Office", "GBP", "rule", 1, "5.00"),
    }


def test_an_edited_contract_is_a_correction(desk):
    desk.send("march.csv", ["1,2024-03-04,10.00,Bolt,Diesel"])
    since = desk.last_event()
    desk.append("sources/spend.yaml", "currency: GBP")
    desk.refresh()
    assert changes(desk, since) == {
        ("Uncategorised", "XXX", "correction", -1, "-10.00"),
        ("Uncategorised", "GBP", "correction", 1, "10.00"),
    }
    since = desk.last_event()
    desk.replace("sources/spend.yaml", "role: orders", "role: payouts")
    desk.refresh()
    assert changes(desk, since) == {("Uncategorised", "GBP", "correction", -1, "-10.00")}


def test_a_parked_file_moves_nothing_until_it_is_mended(march):
    send(march, "april.csv", edited(APRIL, "300.00", "3O0.00"))
    assert changes(march, CLOSE) == set()
    march.send("april.csv", APRIL, header=HEADER)
    assert {cause for _, _, cause, *_ in changes(march, CLOSE)} == {"new payment"}


def test_a_corrected_date_shows_only_for_one_month(march):
    send(march, "march-2.csv", edited(MARCH, "03-25", "04-01"), "--replaces", "march.csv")
    assert changes(march, CLOSE) == set()
    assert changes(march, CLOSE, "--month", CLOSE) == {
        ("Travel", "EUR", "correction", -1, "-900.00")
    }


def test_the_table_has_totals_and_the_moments_must_be_in_order(march):
    totals = march.pdq("changes", "--since", 0).stdout.splitlines()[-2:]
    assert [line.split() for line in totals] == [
        ["Total", "EUR", "1", "900.00"],
        ["Total", "GBP", "4", "397.75"],
    ]
    with pytest.raises(UsageError, match="later than"):
        march.pdq("changes", "--since", CLOSE, "--as-of", 1)
