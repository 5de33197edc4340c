"""What linking takes from the files and from the other stages."""

from decimal import Decimal

import pytest

from tests.stages.linking.test_runs import invoices, total
from tests.stages.linking.test_stage import links

pytestmark = pytest.mark.usefixtures("counting_only")

HEADER = "Id,Date,Payee,Description,Amount"


def add(desk, source, *lines, header=HEADER, currency="GBP"):
    file = desk.outside / f"{source}-{len(list(desk.outside.iterdir()))}.csv"
    file.write_text("\n".join([header, *lines]))
    role = {"bank": "payouts"}.get(source, source)
    options = ("--source", source, "--role", role, "--currency", currency, "--new")
    assert desk.pdq("add", file, *options).exit_code == 0


def test_an_end_to_end_id_is_a_reference(desk):
    add(
        desk,
        "orders",
        "PO-77120,2025-01-10,Delta Holding,Pumps,900.00",
        "PO-78233,2025-01-10,Delta Holding,Valves,950.00",
    )
    header = f"{HEADER},Kundenreferenz (End-to-End)"
    add(desk, "bank", "X1,2025-01-31,Delta Holding,Zahlung,-480.00,PO-78233", header=header)
    desk.refresh()
    assert links(desk) == {("PO-78233", "X1")}


def test_a_returned_payout_leaves_its_order_for_the_next(desk):
    add(
        desk,
        "orders",
        "INV-5501,2025-01-10,Birch Ltd,Audit,2345.67",
        "INV-7310,2025-01-13,Cedar Ltd,Paper,212.40",
    )
    add(
        desk,
        "bank",
        "B1,2025-01-20,BIRCH LTD,INV-5501,-2345.67,Booked",
        "B8,2025-01-21,CEDAR LTD,INV-7310,-212.40,Pending",
        header=f"{HEADER},Status",
    )
    desk.refresh()
    assert links(desk) == {("INV-5501", "B1")}
    add(
        desk,
        "bank",
        "B2,2025-01-22,BIRCH LTD,RETURNED account closed INV-5501,2345.67,Booked",
        "B3,2025-01-23,BANK,Account fee,-9.00,Booked",
        header=f"{HEADER},Status",
    )
    desk.refresh()
    assert not links(desk)
    add(desk, "bank", "B4,2025-01-29,BIRCH LTD,INV-5501,-2345.67,Booked", header=f"{HEADER},Status")
    desk.refresh()
    assert links(desk) == {("INV-5501", "B4")}


def test_a_run_is_found_across_partitions(desk, monkeypatch):
    monkeypatch.setenv("PDQ_LINK_PART_ROWS", "100")
    paid, unpaid = invoices("a", 150, days=30), invoices("b", 100, days=30)
    lines = [
        f"{key},{day},{payee},{text},{amount},{run}"
        for orders, run in ((paid, "Z1"), (unpaid, "Z2"))
        for key, day, amount, payee, text, *_ in orders
    ]
    add(desk, "orders", *lines, header=f"{HEADER},Zahllauf")
    add(desk, "bank", f"B1,2025-01-08,,SAMMLER,{-total(paid[1:])}")
    desk.refresh()
    assert links(desk) == {(order[0], "B1") for order in paid[1:]}
    assert sum(Decimal(link["amount"]) for link in desk.rows("links")) == total(paid[1:])


def test_rates_that_come_later_settle_a_foreign_order(desk):
    add(desk, "orders", "INV-9301,2025-01-10,Buche KG,Press,9750.00", currency="EUR")
    add(
        desk,
        "bank",
        "B1,2025-01-20,BANK,Transfer fee INV-9301,-15.00",
        "B2,2025-01-20,BUCHE KG,INV-9301,-8210.55",
    )
    desk.refresh()
    assert not links(desk)
    add(desk, "rates", "2025-01-17,EUR,0.8445", header="Date,Currency,Rate")
    desk.refresh()
    assert links(desk) == {("INV-9301", "B2")}
