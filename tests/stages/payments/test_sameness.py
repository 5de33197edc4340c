"""Which rows are one payment, when their other columns, files or sources differ."""

import openpyxl
import pytest

from pdq_assets.stages.payments.staged_rows import row_id_sql
from pdq_resources.sql import connect
from tests.desk import HEADER
from tests.stages.payments.books import add, parked, standing, total
from tests.stages.payments.test_overlaps import UNCLEAR, days, row, without


def weekly(value, month=3, weeks=(3, 10, 17, 24)):
    return [f"2025-{month:02}-{day:02},Brightwell,100.00,{value}" for day in weeks]


def with_column(name):
    return {"header": f"Date,Supplier,Amount,{name}"}


def test_two_sites_equal_invoices_count_once_each_beside_a_file_of_both(desk):
    add(desk, "a.csv", weekly("Nord"), **with_column("Standort"))
    add(desk, "b.csv", weekly("Süd"), **with_column("Standort"))
    assert total(desk) == 800
    add(desk, "c.csv", [*weekly("Süd"), *weekly("Nord")], **with_column("Standort"))
    assert (total(desk), parked(desk)) == (800, {})


@pytest.mark.parametrize(("answer", "money"), [("--overlaps", 800), ("--new", 1600)])
def test_an_unknown_column_that_differs_is_asked_about_once(desk, answer, money):
    add(desk, "a.csv", weekly("K7"), **with_column("Lot"))
    add(desk, "b.csv", weekly("K8"), **with_column("Lot"))
    assert '"Lot"' in parked(desk)["b.csv"]
    add(desk, "b.csv", weekly("K8"), answer, **with_column("Lot"))
    assert not parked(desk)
    add(desk, "c.csv", weekly("K9", 4), **with_column("Lot"))
    add(desk, "d.csv", weekly("L1", 4), **with_column("Lot"))
    assert (total(desk), parked(desk)) == (money, {})


def test_a_stamp_is_no_difference_and_says_which_export_is_later(desk):
    add(desk, "a.csv", weekly("2025-04-09", weeks=(3, 17, 24)), **with_column("Pulled"))
    add(desk, "b.csv", weekly("2025-04-01"), **with_column("Pulled"))
    assert (total(desk), parked(desk)) == (300, {})


def test_a_changed_status_is_a_correction_that_keeps_the_key(desk):
    add(desk, "a.csv", weekly("Approved"), **with_column("Status"))
    keys = [payment["payment"] for payment in standing(desk)]
    add(desk, "b.csv", [*weekly("Paid")[:3], *weekly("Void")[3:]], **with_column("Status"))
    now = [(payment["payment"], payment["other"]["status"]) for payment in standing(desk)]
    assert now == [(key, "Paid") for key in keys[:3]]


def test_overlaps_counts_what_is_repeated_once_and_all_the_rest(desk):
    add(desk, "a.csv", days(1, 10))
    add(desk, "b.csv", UNCLEAR)
    assert "--overlaps" in parked(desk)["b.csv"]
    add(desk, "b.csv", UNCLEAR, "--overlaps")
    assert total(desk) == 300


def test_replacing_a_file_keeps_the_rows_that_another_holds(desk):
    add(desk, "a.csv", days(1, 10))
    add(desk, "b.csv", days(6, 15))
    assert total(desk) == 300
    add(desk, "c.csv", days(11, 12), "--replaces", "b.csv")
    assert total(desk) == 240


def test_an_old_export_that_was_saved_afresh_undoes_no_correction(desk):
    add(desk, "a.csv", days(1, 10))
    add(desk, "b.csv", without(days(1, 10), row(4)))
    add(desk, "c.csv", days(1, 10)[::-1])
    assert total(desk) == 190


def test_a_renamed_source_counts_nothing_twice_and_brings_nothing_back(desk):
    add(desk, "a.csv", days(1, 10))
    add(desk, "wrong.csv", days(41, 45))
    desk.refresh()
    desk.pdq("withdraw", "wrong.csv")
    (desk.root / "sources/spend.yaml").rename(desk.root / "sources/ledger.yaml")
    (desk.root / "inbox/spend").rename(desk.root / "inbox/ledger")
    add(desk, "b.csv", days(6, 15), source="ledger")
    assert (total(desk), parked(desk)) == (300, {})


def test_across_sources_one_equal_fee_is_chance_and_many_equal_rows_are_not(desk):
    fee = ",2024-03-05,1.00,Bank,Fee"
    own = [row(day, 7, with_id=False) for day in range(1, 11)]
    add(desk, "a.csv", [*days(1, 10, with_id=False), fee], source="current")
    add(desk, "b.csv", [*own, fee], source="savings")
    assert total(desk) == 302
    add(desk, "c.csv", days(6, 15, with_id=False), source="third")
    assert (total(desk), parked(desk)) == (402, {})


def test_a_second_sheet_is_compared_like_the_first(desk):
    book = openpyxl.Workbook()
    for name, lines in (("Early", days(1, 5)), ("Late", days(6, 10))):
        sheet = book.create_sheet(name)
        for line in (HEADER, *lines):
            sheet.append(line.split(","))
    book.save(desk.outside / "a.xlsx")
    desk.pdq("add", desk.outside / "a.xlsx", "--source", "spend")
    assert total(desk) == 200
    add(desk, "b.csv", without(days(1, 10), row(8)))
    assert total(desk) == 190


def test_no_sheet_has_the_row_ids_of_a_later_file():
    with connect() as connection:
        [(rows, ids)] = connection.execute(f"""
            SELECT count(*), count(DISTINCT {row_id_sql("((sheet << 40) + (fee << 31) + 2)")})
            FROM range(1, 600) AS a(delivery), range(3) AS b(sheet), range(2) AS c(fee)
        """).fetchall()
    assert rows == ids
