"""How a new file is set against those in force."""

from collections import Counter
from datetime import date, timedelta

import pytest

from pdq_resources.errors import PdqError

pytestmark = pytest.mark.usefixtures("counting_only")


def row(day, number=0, amount=10, with_id=True):
    """The nth payment of a day, counted from 1 March 2024."""
    paid_on = date(2024, 3, 1) + timedelta(day - 1)
    identifier = f"D{day}-{number}" if with_id else ""
    return f"{identifier},{paid_on},{amount}.00,Payee {day} {number},Text {day} {number}"


def days(first, last, **options):
    return [row(day, n, **options) for day in range(first, last + 1) for n in range(2)]


def without(lines, *gone):
    return [line for line in lines if line not in gone]


def statuses(desk):
    return Counter(payment["status"] for payment in desk.rows("payments"))


def states(desk):
    return [file["state"] for file in desk.rows("files")]


def test_files_that_share_no_row_are_new_data(desk):
    desk.start_with("a.csv", days(1, 5))
    desk.send("b.csv", [row(day, 7) for day in range(1, 6)])
    assert statuses(desk) == {"included": 15}


def test_the_same_bytes_count_once_under_any_name(desk):
    desk.start_with("a.csv", days(1, 5))
    desk.send("copy.csv", days(1, 5))
    assert states(desk) == ["staged", "duplicate"]
    assert statuses(desk) == {"included": 10}


def test_the_same_bytes_count_once_across_sources_of_one_role(desk):
    desk.start_with("a.csv", days(1, 5))
    desk.send("a.csv", days(1, 5), "--role", "orders", source="again")
    assert desk.total() == (10, 100)


def test_an_overlap_makes_twins_of_the_repeats(desk):
    desk.start_with("a.csv", days(1, 10))
    desk.send("b.csv", days(6, 15))
    assert statuses(desk) == {"included": 30, "twin": 10}
    assert len({payment["payment"] for payment in desk.rows("payments")}) == 40


def test_saving_a_file_again_differently_keeps_its_keys(desk):
    desk.send("a.csv", ["007,2024-03-14,1200.50,Acme Ltd,Rent", "008,2024-03-15,3.00,Bolt,Tea"])
    keys = {payment["payment"] for payment in desk.rows("payments")}
    desk.send(
        "b.csv",
        ["x;TEA;3,00;15.03.2024;8;BOLT", "y;RENT;1200,50;14.03.2024;7;ACME  LTD"],
        header="New;DESCRIPTION;Amount;Date;ID;Payee",
    )
    assert {p["payment"] for p in desk.rows("payments") if p["status"] == "included"} == keys


def test_an_exports_first_and_last_day_may_be_partial(desk):
    desk.send("a.csv", days(1, 20))
    desk.send("b.csv", without(days(6, 15), row(6, 0), row(15, 1)))
    assert statuses(desk) == {"included": 40, "twin": 18}


@pytest.mark.parametrize("stray", [row(2, 9), row(2, 0), row(12, 9), row(-200, 0)])
def test_a_stray_date_widens_nothing(desk, stray):
    desk.start_with("a.csv", days(1, 31))
    desk.send("b.csv", [stray, *days(16, 45)])
    assert states(desk) == ["staged", "staged"]
    assert statuses(desk)["replaced"] == 0


@pytest.mark.parametrize("with_id", [True, False])
@pytest.mark.parametrize("day", [1, 5, 10])
@pytest.mark.parametrize("last_day", [10, 14])
def test_a_changed_amount_replaces_its_row_on_any_day(desk, day, last_day, with_id):
    desk.start_with("a.csv", days(1, 10, with_id=with_id))
    kept = without(days(1, last_day, with_id=with_id), row(day, with_id=with_id))
    desk.send("b.csv", [*kept, row(day, amount=99, with_id=with_id)])
    assert desk.total() == (2 * last_day, 20 * last_day + 89)
    assert statuses(desk)["replaced"] == 1


def test_a_changed_stray_row_is_replaced_too(desk):
    desk.send("a.csv", [row(-60), *days(1, 10)])
    desk.send("b.csv", [row(-60, amount=99), *days(1, 12)])
    assert desk.total() == (25, 339)


def test_next_months_rent_does_not_replace_this_months(desk):
    desk.send("a.csv", ["RENT,2024-03-05,500.00,Landlord,Rent", *days(1, 31)])
    desk.send("b.csv", [*days(10, 40), "RENT,2024-04-05,500.00,Landlord,Rent"])
    assert statuses(desk)["replaced"] == 0


def test_a_correction_replaces_what_it_lacks(desk):
    desk.start_with("a.csv", days(1, 10))
    desk.send("b.csv", without(days(1, 10), row(4), row(5)))
    assert statuses(desk) == {"included": 18, "twin": 18, "replaced": 2}


def test_a_corrected_file_sent_again_goes_back_to_it_only_if_a_person_says(desk):
    desk.start_with("a.csv", days(1, 10))
    desk.send("b.csv", without(days(1, 10), row(4)))
    desk.send("a.csv", days(1, 10))
    assert desk.total() == (19, 190)
    desk.send("a.csv", days(1, 10), "--replaces", "b.csv")
    assert desk.total() == (20, 200)


def test_adding_a_whole_folder_again_changes_nothing(desk):
    desk.start_with("a.csv", days(1, 10))
    desk.send("b.csv", without(days(1, 10), row(4)))
    before = desk.rows("payments")
    desk.pdq("add", desk.outside / "b.csv", desk.outside / "a.csv", "--source", "spend")
    desk.refresh()
    assert desk.rows("payments") == before


def test_files_added_together_count_as_if_added_in_turn(desk):
    for lines in (days(1, 10), without(days(1, 10), row(4)), days(8, 12)):
        desk.pdq("add", desk.file("export.csv", lines), "--source", "spend")
    desk.refresh()
    assert [file["file"] for file in desk.rows("files")] == ["export.csv"] * 3
    assert desk.total() == (23, 230)


UNCLEAR = [row(3), *(row(day, 5) for day in range(1, 11))]


@pytest.mark.parametrize(
    ("name", "lines"), [("b.csv", UNCLEAR), ("a.csv", [row(day, 5) for day in range(1, 11)])]
)
def test_an_unclear_file_is_parked_with_the_way_out(desk, name, lines):
    desk.start_with("a.csv", days(1, 10))
    desk.send(name, lines)
    parked = desk.rows("files")[1]
    assert parked["state"] == "parked"
    assert "--replaces" in parked["reason"]
    assert "--new" in parked["reason"]
    assert desk.total() == (20, 200)
    assert f"spend/{name}" in desk.pdq("report").stdout


@pytest.mark.parametrize(("option", "payments"), [(["--new"], 31), (["--replaces", "a.csv"], 11)])
@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
def test_a_person_settles_an_unclear_file(desk, option, payments, name):
    desk.start_with("a.csv", days(1, 10))
    desk.send(name, UNCLEAR)
    desk.send(name, UNCLEAR, *option)
    assert "parked" not in states(desk)
    assert desk.total()[0] == payments


@pytest.mark.parametrize(("line", "payments"), [("new", 31), ("replaces", 11)])
def test_the_contract_settles_an_unclear_file(desk, line, payments):
    desk.start_with("a.csv", days(1, 10))
    desk.send("b.csv", UNCLEAR)
    desk.append("sources/spend.yaml", f"when_unclear: {line}")
    desk.refresh()
    assert desk.total()[0] == payments


def test_a_copy_that_lost_a_column_is_not_counted_again(desk):
    desk.start_with("a.csv", days(1, 5))
    lines = [line.partition(",")[2] for line in days(1, 5)]
    desk.send("b.csv", lines, header="date,amount,payee,description")
    assert states(desk) == ["staged", "parked"]


def test_with_a_key_the_later_version_wins_and_keeps_the_payments_key(desk):
    desk.start_with("a.csv", days(1, 5))
    key = desk.rows("payments")[0]["payment"]
    desk.append("sources/spend.yaml", "key: id")
    desk.send("b.csv", ["D1-0,2024-06-01,99.00,Someone else,Changed", row(2)])
    assert statuses(desk) == {"included": 10, "replaced": 1, "twin": 1}
    assert {p["payment"]: p["amount"] for p in desk.rows("payments")}[key] == "99.00"


def test_twins_count_unless_the_contract_drops_them(desk):
    desk.send("a.csv", [row(1), row(1), row(1), row(2)])
    assert desk.total() == (4, 40)
    desk.append("sources/spend.yaml", "twins: drop")
    desk.refresh()
    assert statuses(desk) == {"included": 2, "twin": 2}


def test_equal_rows_match_by_occurrence(desk):
    desk.send("a.csv", [row(1), row(2), row(2), row(3)])
    desk.send("b.csv", [row(1), row(2), row(2), row(2), row(3)])
    assert desk.total() == (5, 50)


def test_withdrawing_a_file_hands_its_payments_to_their_repeats(desk):
    desk.counting_only = False  # a withdrawal runs every stage
    desk.send("a.csv", days(1, 10))
    desk.send("b.csv", days(6, 15))
    before = desk.rows("payments")
    desk.pdq("withdraw", "a.csv")
    assert desk.total() == (20, 200)
    counted = {p["payment"] for p in desk.rows("payments") if p["status"] == "included"}
    assert counted < {p["payment"] for p in before if p["status"] == "included"}
    desk.pdq("undo", desk.rows("log", "--decisions")[-1]["event"])
    assert desk.rows("payments") == before


def test_withdrawing_a_correction_leaves_a_later_one_standing(desk):
    desk.start_with("a.csv", days(1, 10))
    desk.send("b.csv", without(days(1, 10), row(4)))
    desk.send("c.csv", without(days(1, 10), row(4), row(5)))
    desk.pdq("withdraw", "b.csv")
    assert desk.total() == (18, 180)


def test_a_withdrawn_file_that_is_sent_again_counts_only_if_a_person_says(desk):
    desk.send("a.csv", days(1, 2))
    desk.pdq("withdraw", "a.csv")
    desk.send("a.csv", days(1, 2))
    assert desk.total() == (0, 0)
    desk.send("a.csv", days(1, 2), "--overlaps")
    assert desk.total() == (4, 40)


def test_a_name_used_twice_needs_its_delivery_number(desk):
    desk.send("export.csv", days(1, 2))
    desk.send("export.csv", days(11, 13))
    with pytest.raises(PdqError, match="2 deliveries have this name"):
        desk.pdq("withdraw", "export.csv")
    desk.pdq("withdraw", "2")
    assert desk.total() == (4, 40)


def test_a_key_may_be_any_header_and_a_change_in_any_column_is_a_new_version(desk):
    header = "Voucher no,date,amount,Line,State"
    desk.send("a.csv", ["V1,2024-03-14,5.00,1,open"], "--column", "id=Voucher no", header=header)
    desk.append("sources/spend.yaml", "key: [VOUCHER NO, line]")
    desk.append("rules.yaml", "- {name: void, when: State = 'void', then: exclude}")
    desk.send("b.csv", ["V1,2024-03-14,5.00,1,void", "V1,2024-03-14,5.00,2,open"], header=header)
    assert statuses(desk) == {"replaced": 1, "excluded": 1, "included": 1}
    desk.send("c.csv", ["V1,2024-03-14,6.00,open"], header="Voucher no,date,amount,State")
    assert 'no column "line"' in desk.rows("files")[-1]["reason"]


@pytest.mark.parametrize("day", [32, 45, 60])
def test_one_month_corrects_a_longer_export_on_any_day_without_ids(desk, day):
    desk.start_with("quarter.csv", days(1, 90, with_id=False))
    kept = without(days(32, 60, with_id=False), row(day, with_id=False))
    desk.send("month.csv", [*kept, row(day, amount=99, with_id=False)])
    assert desk.total() == (180, 1889)


def test_two_exports_that_split_a_day_replace_nothing(desk):
    fare, later_fare = ",2024-03-10,2.00,Tram,Fare", ",2024-03-10,3.00,Tram,Fare"
    desk.send("a.csv", [*days(1, 10, with_id=False), fare])
    desk.send("b.csv", [later_fare, *days(10, 20, with_id=False)])
    assert desk.total() == (42, 405)


@pytest.mark.parametrize("day", [1, 20])
def test_a_file_issued_again_may_drop_its_first_or_last_day(desk, day):
    desk.start_with("a.csv", [row(n) for n in range(1, 21)])
    desk.send("a.csv", [row(n) for n in range(1, 21) if n != day])
    assert desk.total() == (19, 190)


def test_mending_a_mistyped_year_replaces_the_row(desk):
    desk.send("a.csv", [",2023-03-05,77.00,Acme,Typo", *days(1, 10, with_id=False)])
    desk.send("b.csv", [",2024-03-05,77.00,Acme,Typo", *days(1, 10, with_id=False)])
    assert desk.total() == (21, 277)


@pytest.mark.parametrize(
    "resaved",
    [
        lambda line: "4.00012E+15," + line.partition(",")[2],
        lambda line: line.replace("Text", "Reworded"),
        lambda line: line.replace(",10.00,", ",12.00,"),
    ],
    ids=["rounded ids", "reworded", "every amount changed"],
)
def test_a_file_that_nearly_repeats_another_is_parked(desk, resaved):
    desk.start_with("a.csv", days(1, 10))
    desk.send("b.csv", [*map(resaved, days(1, 10)), row(11)])
    assert (states(desk), desk.total()) == (["staged", "parked"], (20, 200))


def test_a_tiny_correction_is_parked_not_added(desk):
    desk.send("a.csv", [row(14)])
    desk.send("a.csv", [row(14, amount=99), row(15)])
    assert states(desk) == ["staged", "parked"]


def test_new_data_still_has_its_plain_repeats_set_aside(desk):
    fees = [f",2024-{month}-15,5.00,Bank,Fee" for month in ("03", "04")]
    other = [row(day, 7) for day in range(1, 62)]
    desk.send("a-march.csv", [*days(1, 31), fees[0]])
    desk.send("b-march.csv", [*other[:31], fees[0]], "--new")
    desk.send("a-year.csv", [*days(1, 61), *fees])
    desk.send("b-year.csv", [*other, *fees], "--new")
    assert desk.total() == (187, 1850)


def accounts(name, number, last):
    return [f"{row(day, number)},{name}" for day in range(1, last + 1)]


def test_one_accounts_export_leaves_another_account_alone(desk):
    header = "id,date,amount,payee,description,account"
    both = [*accounts("00123", 0, 20), *accounts("456", 1, 8)]
    desk.send("all.csv", both, "--column", "account=account", header=header)
    desk.send("one.csv", accounts("123", 0, 20), header=header)
    assert statuses(desk) == {"included": 28, "twin": 20}
    desk.send("recoded.csv", [*accounts("123", 0, 20), *accounts("123", 1, 8)], header=header)
    assert statuses(desk)["included"] == 28


def test_an_older_export_that_arrives_late_corrects_nothing(desk):
    desk.send("export-2024-05-01.csv", [*days(1, 61), row(12, 5)])
    desk.send("export-2024-04-01.csv", days(1, 31))
    assert (states(desk), desk.total()) == (["staged", "staged"], (123, 1230))


def test_an_earlier_file_can_be_said_to_replace_a_later_one(desk):
    desk.start_with("a.csv", days(1, 5))
    desk.send("b.csv", [row(day, 7) for day in range(1, 6)])
    desk.send("a.csv", days(1, 5), "--replaces", "b.csv")
    desk.send("a.csv", days(1, 5))
    assert (states(desk)[2:], desk.total()) == (["duplicate", "duplicate"], (10, 100))


def test_tidying_the_inbox_brings_nothing_back(desk):
    desk.start_with("a.csv", days(1, 10))
    desk.send("b.csv", without(days(1, 10), row(4)))
    desk.send("c.csv", days(41, 45))
    desk.pdq("withdraw", "c.csv")
    done = desk.root / "inbox/spend/done"
    done.mkdir()
    for name in ("a.csv", "c.csv"):
        done.with_name(name).rename(done / name)
    desk.refresh()
    assert desk.total() == (19, 190)
