"""Rows in which no money moved are listed, and neither count nor disturb those that do."""

import pytest

from pdq_resources.errors import PdqError
from tests.stages.natures.statements import BANK, add, by_text

pytestmark = pytest.mark.usefixtures("counting_only")

STATUS = f"{BANK},Status"
BOOKED = """
    2025-03-01,Alder Grocers,-40.00,Posted
    2025-03-04,Pine Fuel,-30.00,Posted
    2025-03-06,Birch Diner,-50.00,{}
    2025-03-08,Larch Books,-12.00,Posted
    2025-03-09,Elm Taxi,-8.00,Posted
"""


@pytest.mark.parametrize("statuses", [("Pending", "Posted"), ("Posted", "Pending")])
def test_a_pending_row_neither_hides_nor_doubles_its_booked_twin(desk, statuses):
    for at, status in enumerate(statuses):
        add(desk, "bank", BOOKED.format(status), name=f"export{'ab'[at]}.csv", header=STATUS)
        desk.refresh()
    assert desk.total() == (5, 140)


def test_including_a_pending_row_counts_it_until_it_is_booked(desk):
    add(desk, "bank", BOOKED.format("Vorgemerkt") + ",Fir Hotel,-99.00,Pending", header=STATUS)
    desk.refresh()
    rows = by_text(desk)
    assert (rows["Birch Diner"]["status"], rows["Birch Diner"]["status_by"]) == (
        "excluded",
        "pending",
    )
    with pytest.raises(PdqError, match="without a date"):
        desk.pdq("include", rows["Fir Hotel"]["payment"])
    desk.pdq("include", rows["Birch Diner"]["payment"])
    assert desk.total() == (5, 140)
    add(desk, "bank", "2025-03-10,BIRCH DINER LEEDS,-55.00,Posted", name="later.csv", header=STATUS)
    desk.refresh()
    assert desk.total() == (5, 145)


def test_a_reversal_of_a_void_row_is_not_taken_off_but_a_credit_note_is(desk):
    rows = """
        101,2025-03-03,Alder Ltd,100.00,Paid
        102,2025-03-14,Birch Ltd,900.00,Storniert
        105,2025-03-21,Elm Ltd,70.00,Void
        105R,2025-03-24,Elm Ltd,-70.00,Paid
        106,2025-03-25,Fir Ltd,40.00,Void
        107,2025-03-25,Fir Ltd,40.00,Paid
        108,2025-03-27,Fir Ltd,-40.00,Paid
        109,2025-03-28,Oak Ltd,30.00,Paid
    """
    add(desk, "ledger", rows, header="Number,Date,Supplier,Amount,Status")
    desk.refresh()
    assert desk.total() == (4, 130)
    desk.pdq("include", "ledger:105")
    assert desk.total() == (6, 130)
