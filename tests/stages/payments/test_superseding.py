import zipfile
from itertools import permutations

import pytest

from tests.desk import Desk
from tests.readers.samples import (
    PARTS,
    camt,
    camt_detail,
    camt_entry,
    ofx,
    ofx_correction,
    ofx_entry,
)

pytestmark = pytest.mark.usefixtures("counting_only")

SINGLE = camt_entry("48", camt_detail("Cole"), ref="X")
TOTAL_ONLY = camt(camt_entry("300", ref="B"), SINGLE)
BREAKDOWN = camt(camt_entry("300", PARTS, ref="N"), notification=True)
BY_PARTS = {"Acme": 100, "Bolt": 200, "Cole": 48}


@pytest.fixture
def bank(tmp_path):
    return Desk.new(tmp_path)


def send(desk, **files):
    for name, content in files.items():
        (desk.outside / name).write_text(content, encoding="utf-8")
        assert desk.pdq("add", desk.outside / name, "--source", "bank").exit_code == 0
    desk.refresh()


def spent(desk):
    return {line["payee"]: float(line["amount"]) for line in desk.rows("report", "--by", "payee")}


def categorised(desk):
    rows = (row for row in desk.rows("payments") if row["status"] == "included")
    return [float(row["amount"]) for row in rows if row["category_by"] == "person"]


def test_a_later_file_corrects_rows_until_it_is_withdrawn(bank):
    send(bank, first=ofx(ofx_entry(1, -100), ofx_entry(2, -50), ofx_entry(3, -20)))
    bank.pdq("set-category", "bank:1", "Rent")
    send(
        bank, later=ofx(ofx_correction(4, -110, 1, "REPLACE"), ofx_correction(5, -50, 2, "DELETE"))
    )
    assert (bank.total(), categorised(bank)) == ((2, 130), [110])
    bank.pdq("withdraw", "later")
    assert (bank.total(), categorised(bank)) == ((3, 170), [100])


def test_a_correction_may_come_before_its_row(bank):
    corrections = ofx(ofx_correction(2, -110, 1, "REPLACE"), ofx_correction(3, -120, 2, "REPLACE"))
    send(bank, later=corrections, first=ofx(ofx_entry(1, -100)))
    assert bank.total() == (1, 120)


@pytest.mark.parametrize(
    "files",
    [
        *permutations([TOTAL_ONLY, BREAKDOWN]),
        # Both give the parts, in other words, and the notification repeats a row of the statement.
        (
            camt(camt_entry("300", PARTS.replace("Closing", "Other"), ref="B"), SINGLE),
            camt(camt_entry("300", PARTS, ref="B"), SINGLE, notification=True),
        ),
        # The notification gives each part as an entry.
        (
            TOTAL_ONLY,
            camt(
                camt_entry("100", camt_detail("Acme")),
                camt_entry("200", camt_detail("Bolt")),
                notification=True,
            ),
        ),
    ],
    ids=["statement first", "breakdown first", "both detailed", "separate entries"],
)
def test_a_batch_counts_once_by_its_parts(bank, files):
    send(bank, one=files[0], two=files[1])
    assert spent(bank) == BY_PARTS


def test_a_statement_and_its_breakdown_may_come_in_one_archive(bank):
    batch = camt_entry("300", PARTS, ref="B")
    with zipfile.ZipFile(bank.outside / "day.zip", "w") as archive:
        archive.writestr("053.xml", camt(batch, SINGLE))
        archive.writestr("054.xml", camt(batch, notification=True))
    bank.pdq("add", bank.outside / "day.zip", "--source", "bank")
    bank.refresh()
    assert spent(bank) == BY_PARTS


def test_a_notification_corrects_nothing_by_leaving_it_out(bank):
    entries = [camt_entry("48", camt_detail("Cole"), ref=ref) for ref in "XYZ"]
    send(bank, statement=camt(*entries), some=camt(*entries[:2], notification=True))
    assert bank.total() == (3, 144)


def test_a_batch_stays_whole_while_a_decision_is_on_it(bank):
    send(bank, statement=TOTAL_ONLY)
    bank.pdq("exclude", "bank:B")
    decision = bank.last_event()
    send(bank, breakdown=BREAKDOWN)
    assert bank.total() == (1, 48)
    bank.pdq("undo", decision)
    bank.pdq("withdraw", "breakdown")
    assert bank.total() == (2, 348)
