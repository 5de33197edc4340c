"""People's decisions outlast whatever happens to the files."""

import shutil

import openpyxl
import pytest

from pdq_resources.errors import PdqError
from tests.desk import HEADER, Desk

pytestmark = pytest.mark.usefixtures("counting_only")

LINES = [f"A{n},2024-03-{n + 10},{n}00.00,Payee {n},Text {n}" for n in range(1, 6)]
CHANGED = [line.replace("300.00", "333.00") for line in LINES]


def counted(desk, identifier):
    rows = [p for p in desk.rows("payments") if p["id"] == identifier]
    [payment] = [p for p in rows if p["status"] in ("included", "excluded")]
    return payment


def test_an_exclusion_shows_at_once_survives_resending_and_can_be_undone(desk):
    desk.start_with("a.csv", LINES)
    desk.pdq("exclude", "spend:A3", "--reason", "not ours")
    decision = desk.last_event()
    assert desk.total() == (4, 1200)
    desk.send("a.csv", LINES)
    desk.send("again.csv", LINES[::-1])
    assert desk.total() == (4, 1200)
    desk.pdq("undo", decision)
    assert desk.total() == (5, 1500)
    assert desk.total("--as-of", decision) == (4, 1200)


def test_undoing_the_latest_decision_brings_back_the_one_before(desk):
    desk.start_with("a.csv", LINES)
    desk.pdq("set-category", "spend:A1", "Rent")
    desk.pdq("set-category", "spend:A1", "Fuel")
    desk.pdq("undo", desk.last_event())
    assert counted(desk, "A1")["category"] == "Rent"


def test_a_decision_follows_its_payment_through_a_correction(desk):
    desk.start_with("a.csv", LINES)
    desk.pdq("exclude", "spend:A3")
    desk.send("b.csv", CHANGED)
    assert (counted(desk, "A3")["amount"], counted(desk, "A3")["status"]) == ("333.00", "excluded")
    assert "no longer apply" not in desk.pdq("report").stdout


def test_a_decision_with_two_possible_successors_is_flagged(desk):
    desk.start_with("a.csv", LINES)
    desk.pdq("exclude", "spend:A3")
    split = [LINES[2].replace("300.00", part) for part in ("100.00", "200.00")]
    desk.send("b.csv", [*LINES[:2], *split, *LINES[3:]])
    assert desk.total() == (6, 1500)
    assert "no longer apply" in desk.pdq("report").stdout


def test_a_decision_survives_withdrawing_and_resending_its_file(desk):
    desk.start_with("a.csv", LINES)
    desk.pdq("exclude", "spend:A3")
    desk.pdq("withdraw", "a.csv")
    desk.send("b.csv", LINES[::-1])
    assert desk.total() == (4, 1200)


def test_keys_survive_edits_to_the_contract_even_wrong_ones(desk):
    desk.start_with("a.csv", LINES)
    keys = [payment["payment"] for payment in desk.rows("payments")]
    desk.replace("sources/spend.yaml", "amount: amount", "amount: payee")
    desk.refresh()
    assert desk.rows("files")[0]["state"] == "parked"
    desk.replace("sources/spend.yaml", "amount: payee", "amount: amount")
    desk.replace("sources/spend.yaml", "description: description", "account: description")
    desk.append("sources/spend.yaml", "currency: EUR")
    desk.refresh()
    assert [payment["payment"] for payment in desk.rows("payments")] == keys
    assert counted(desk, "A1")["account"] == "Text 1"


def test_an_earlier_file_that_is_unparked_takes_the_keys_already_given(desk):
    desk.send("first.csv", ["Z,2024-01-15,1.00,Z,Z"])
    desk.send("a.csv", LINES, header="id,date,net,payee,description")
    desk.send("b.csv", LINES)
    desk.pdq("exclude", "spend:A3")
    desk.replace("sources/spend.yaml", "amount: amount", "amount: [amount, net]")
    desk.refresh()
    assert (counted(desk, "A3")["file"], counted(desk, "A3")["status"]) == ("a.csv", "excluded")


def test_copying_a_project_does_not_bring_a_withdrawn_file_back(desk, tmp_path):
    desk.start_with("a.csv", LINES)
    desk.pdq("withdraw", "a.csv")
    moved = tmp_path / "moved [2024] o'clock"
    shutil.copytree(desk.root, moved, copy_function=shutil.copyfile)
    copy = Desk(moved, desk.outside)
    copy.refresh()
    assert [file["state"] for file in copy.rows("files")] == ["withdrawn"]
    assert {payment["status"] for payment in copy.rows("payments")} == {"replaced"}


def test_precedence_of_status_and_category(desk):
    desk.counting_only = False
    header = "id,date,amount,payee,description,category"
    lines = ["1,2024-03-14,1.00,A,duty,Own", "2,2024-03-15,2.00,B,duty,", "3,2024-03-16,4.00,A,x,"]
    desk.append(
        "rules.yaml", "- {name: duty, when: description = 'duty', then: exclude, category: R}"
    )
    desk.send("a.csv", lines, header=header)
    desk.pdq("include", "spend:1")
    seen = [(p["status"], p["status_by"], p["category_by"]) for p in desk.rows("payments")]
    assert seen == [
        ("included", "person", "source"),
        ("excluded", "rule:duty", "rule"),
        ("included", "default", "model"),
    ]
    desk.send("b.csv", [lines[0].replace("Own", "Later"), *lines[1:]], header=header)
    assert counted(desk, "1")["category"] == "Later"
    desk.pdq("set-category", "spend:1", " LATER ")
    assert (counted(desk, "1")["category"], counted(desk, "1")["category_by"]) == (
        "Later",
        "person",
    )


def test_a_person_links_and_unlinks(desk):
    desk.start_with("a.csv", LINES)
    desk.send(
        "bank.csv", ["P1,2024-09-14,77.00,Other,Unrelated"], "--role", "payouts", source="bank"
    )
    desk.pdq("link", "spend:A1", "bank:P1")
    linked = desk.last_event()
    desk.refresh()
    assert [(k["order_id"], k["amount"], k["linked_by"]) for k in desk.rows("links")] == [
        ("A1", "77.00", "person")
    ]
    desk.pdq("unlink", "spend:A1", "bank:P1")
    assert desk.rows("links") == []
    desk.pdq("undo", desk.last_event())
    desk.pdq("undo", linked)
    assert desk.rows("links") == []
    assert desk.total() == (5, 1500)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["exclude", "spend:nope"], "no payment has this key"),
        (["why", "'; drop table x"], "no payment has this key"),
        (["exclude", "spend:A1"], "ambiguous: 2 payments.*a.csv row 2.*a.csv row 7"),
        (["link", "spend:A2", "spend:A3"], "Name an order, then a payout"),
        (["set-category", "spend:A2", " "], "needs a category"),
        (["withdraw", "nope.csv"], "No file nope.csv has landed"),
        (["undo", "1"], "not a decision"),
        (["undo", "99999999999999999999"], "There is no event"),
    ],
)
def test_a_bad_decision_is_refused_and_nothing_recorded(desk, command, message):
    desk.start_with("a.csv", [*LINES, "A1,2024-03-20,9.00,Again,Again"])
    head = desk.last_event()
    with pytest.raises(PdqError, match=message):
        desk.pdq(*command)
    assert desk.last_event() == head


def test_an_import_is_all_or_none(desk):
    desk.start_with("a.csv", LINES)
    header = "Action;Payment;Value;Reason"
    good = ["Exclude;spend:A1;;dup", "", "set category;spend:A2;Rent;"]
    with pytest.raises(PdqError, match=r"d\.csv, row 5, spend:A9"):
        desk.pdq("decisions", "import", desk.file("d.csv", [*good, "exclude;spend:A9;;"], header))
    assert desk.total() == (5, 1500)
    desk.pdq("decisions", "import", desk.file("d.csv", good, header))
    assert desk.total() == (4, 1400)
    assert counted(desk, "A2")["category"] == "Rent"


def test_why_tells_the_whole_story(desk):
    desk.append("rules.yaml", "- {name: big, when: amount > 310, then: exclude}")
    desk.send("a.csv", LINES)
    desk.send("b.csv", CHANGED)
    desk.pdq("include", "spend:A3", "--reason", "agreed with audit")
    story = desk.pdq("why", "spend:A3").stdout
    for told in ("a.csv, row 4", "was replaced", "b.csv, row 4", "Rule big", "agreed with audit"):
        assert told in story
    assert desk.rows("why", "spend:A3")[-1]["actor"] == "tester"


def test_a_decision_follows_its_payment_into_the_fixed_copy_of_a_withdrawn_file(desk):
    desk.start_with("a.csv", LINES)
    desk.pdq("exclude", "spend:A3")
    desk.pdq("withdraw", "a.csv")
    desk.send("b.csv", [line.replace("00.00", "11.00") for line in LINES])
    assert (counted(desk, "A3")["amount"], counted(desk, "A3")["status"]) == ("311.00", "excluded")


def test_a_decision_follows_a_correction_that_is_recognised_late(desk):
    desk.start_with("a.csv", LINES)
    desk.pdq("exclude", "spend:A3")
    desk.send("b.csv", [line.replace("-03-", "-04-") for line in LINES])
    desk.append("sources/spend.yaml", "key: id")
    desk.refresh()
    assert desk.total() == (4, 1200)


def test_keys_survive_a_change_of_sheet(desk):
    book = openpyxl.Workbook()
    for name, lines in (("Draft", LINES), ("Final", LINES[1:])):
        sheet = book.create_sheet(name)
        for line in (HEADER, *lines):
            sheet.append(line.split(","))
    book.save(desk.outside / "a.xlsx")
    desk.pdq("add", desk.outside / "a.xlsx", "--source", "spend", "--sheet", "Draft")
    desk.refresh()
    keys = [payment["payment"] for payment in desk.rows("payments")]
    desk.replace("sources/spend.yaml", "Draft", "Final")
    desk.refresh()
    assert [payment["payment"] for payment in desk.rows("payments")] == keys[1:]


def test_an_included_repeat_is_the_second_copy_that_a_later_file_holds(desk):
    desk.send("a.csv", LINES[:3])
    desk.send("b.csv", LINES[2:])
    [repeat] = [p["payment"] for p in desk.rows("payments") if p["status"] == "twin"]
    desk.pdq("include", repeat)
    decision = desk.last_event()
    assert desk.total() == (6, 1800)
    desk.send("c.csv", [*LINES, LINES[2]])
    assert desk.total() == (6, 1800)
    desk.pdq("withdraw", "c.csv")
    assert desk.total() == (6, 1800)
    desk.pdq("undo", desk.rows("log", "--decisions")[-1]["event"])
    payments = desk.rows("payments")
    assert len({p["payment"] for p in payments}) == len(payments)
    assert desk.total() == (6, 1800)
    desk.pdq("undo", decision)
    assert desk.total() == (6, 1800)
    desk.pdq("withdraw", "c.csv")
    assert desk.total() == (5, 1500)
