"""Projects too large for one part, made so by small parts."""

import json
import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest

from benchmarks.link_books import ENGLISH, START, make_books
from benchmarks.link_peers import f1
from pdq_assets.history.events import LinksBatch
from pdq_assets.history.journal import latest
from pdq_assets.model.view import open_view
from pdq_assets.orchestration.pipeline import take_in_files
from pdq_assets.stages.linking import parallel
from pdq_assets.stages.linking.partitioning.deterministic import deterministic_links_sql
from pdq_assets.stages.linking.partitioning.partitions import cut_partitions, prepare_partitions
from pdq_assets.stages.linking.stage import PART_VARIABLE, link_payments
from pdq_resources.errors import UsageError
from pdq_resources.sql import records
from tests.desk import Desk
from tests.stages.linking.books import Books, row, rows_of
from tests.stages.linking.test_stage import add

MADE = make_books(replace(ENGLISH, quoted=0.7), 700, seed=4)


def taken_in(desk, orders, payouts, name="all"):
    for role, rows in (("orders", orders), ("payouts", payouts)):
        if rows:
            add(desk, role, f"{name}-{role}.csv", rows)
    take_in_files(desk.project)
    return desk


def links(desk):
    with open_view(desk.project, draft=True) as view:
        found = records(view.connection, "FROM links")
    by_pair = {(link["order_id"], link["payout_id"]): link for link in found}
    assert len(by_pair) == len(found)
    return by_pair


def accepted(desk):
    return {pair: link["amount"] for pair, link in links(desk).items() if link["accepted"]}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setenv(PART_VARIABLE, "60")


@pytest.fixture(scope="module")
def unlinked(tmp_path_factory):
    return taken_in(Desk.new(tmp_path_factory.mktemp("parts")), MADE.orders, MADE.payouts)


def test_blocks_may_be_worked_in_any_order_and_twice(unlinked, tmp_path):
    here, shared = (unlinked.copy(tmp_path / name) for name in ("here", "shared"))
    link_payments(here.project)
    assert f1(set(accepted(here)), set(MADE.links)) > 0.95

    project = shared.project
    blocks = json.loads(json.dumps(link_payments.plan(project)))
    assert len(blocks) > 1
    outcomes = [link_payments.work(project, block) for block in blocks[::-1]][::-1]
    link_payments.finish(project, outcomes)
    head = project.log.head()
    link_payments.work(project, blocks[0])
    link_payments.finish(project, outcomes)
    assert project.log.head() == head
    assert links(shared) == links(here)
    assert not [name for name in project.store.names() if name.startswith("scratch/")]


def test_many_fresh_rows_are_linked_in_parts_alike_at_once_or_by_workers(
    desk, tmp_path, monkeypatch
):
    late = MADE.payouts[::7]
    taken_in(desk, MADE.orders, sorted(set(MADE.payouts) - set(late)))
    link_payments(desk.project)
    taken_in(desk, [], late, "late")
    shared = desk.copy(tmp_path / "shared")
    monkeypatch.setattr(parallel, "PARTITIONS_PER_BLOCK", 99)
    assert not link_payments.plan(desk.project)
    monkeypatch.setattr(parallel, "PARTITIONS_PER_BLOCK", 1)
    blocks = link_payments.plan(shared.project)
    assert len(blocks) > 1
    link_payments.finish(shared.project, [link_payments.work(shared.project, b) for b in blocks])
    assert links(shared) == links(desk)
    assert not [name for name in desk.project.store.names() if name.startswith("scratch/")]
    assert f1(set(accepted(desk)), set(MADE.links)) > 0.95
    assert latest(desk.project, LinksBatch).event.rows < len(MADE.links) / 2


def test_no_order_is_given_out_twice_across_parts(desk):
    """One payee, so the cut is by date; each order is paid in full in two distant months."""
    chance = random.Random(0)
    orders, payouts = [], []
    for n in range(100):
        day, amount = START + timedelta(n), Decimal(chance.randrange(10_000, 900_000)).scaleb(-2)
        orders.append((f"o{n}", day, amount, "Acme", "Goods"))
        payouts.append((f"p{n}", day + timedelta(5), amount, "Acme", "Transfer"))
        if n % 4 == 0:
            payouts.append((f"q{n}", day + timedelta(200), amount, None, "Cheque"))
    link_payments(taken_in(desk, orders, payouts).project)
    found = accepted(desk)
    assert {(f"o{n}", f"p{n}") for n in range(100)} <= set(found)
    assert set(Counter(order for order, _ in found).values()) == {1}
    assert any("other payouts settle" in link["reason"] for link in links(desk).values())


def test_a_wrong_part_size_is_refused(unlinked, tmp_path, monkeypatch):
    monkeypatch.setenv(PART_VARIABLE, "few")
    with pytest.raises(UsageError, match="not a number of rows"):
        link_payments(unlinked.copy(tmp_path).project)


ORDERS = [
    row("one", "2024-03-01", "731.19", "Quux Ltd", "Invoice 5550123"),
    row("first", "2024-03-02", "100.10", "Quux Ltd", "Invoice 5550201"),
    row("second", "2024-03-03", "200.20", "Quux Ltd", "Invoice 5550302"),
    row("split", "2024-03-04", "900.90", "Quux Ltd", "Invoice 5550403"),
    row("bare", "2024-03-05", "417.77", "Quux Ltd", "Repairs"),
    row("twice", "2024-03-06", "55.55", "Quux Ltd", "Invoice 5550504"),
    row("refused", "2024-03-07", "66.66", "Quux Ltd", "Invoice 5550605"),
    row("abroad", "2024-03-08", "77.77", "Quux Ltd", "Invoice 5550706", "USD"),
    row("factored", "2024-03-09", "88.88", "Quux Ltd", "Invoice 5550807"),
    row("rent", "2024-03-01", 500, "Quux Ltd", "Rent"),
    row("more rent", "2024-04-01", 500, "Quux Ltd", "Rent"),
    row("absurd", "0001-01-01", "9" * 19, None, "9" * 99),
]
PAYOUTS = [
    row("for one", "2024-03-10", "731.19", "QX TRADING", "INV5550123"),
    row("batch", "2024-03-11", "300.30", "QX TRADING", "5550201, 5550302"),
    row("half", "2024-03-12", "450.45", "QX TRADING", "5550403"),
    row("other half", "2024-04-12", "450.45", "QX TRADING", "5550403"),
    row("for bare", "2024-03-13", "417.77", "QX TRADING"),
    row("once", "2024-03-14", "55.55", "QX TRADING", "5550504"),
    row("again", "2024-03-24", "55.55", "QX TRADING", "5550504"),
    row("for refused", "2024-03-15", "66.66", "QX TRADING", "5550605"),
    row("in euros", "2024-03-16", "77.77", "QX TRADING", "5550706"),
    row("to a factor", "2024-03-17", "80.00", MADE.payouts[0][3], "5550807"),
    row("for rent", "2024-04-02", 500, "QX TRADING"),
    row("as absurd", "9999-12-31", "9" * 19, None, "9" * 99),
]


@pytest.fixture(scope="module")
def surveyed():
    books = Books(rows_of(MADE.orders) + ORDERS, rows_of(MADE.payouts) + PAYOUTS)
    books.decide(("refused", "for refused"), linked=False)
    prepare_partitions(books.connection, "legs")
    return books.connection


def test_only_links_without_a_rival_are_plain(surveyed):
    found = records(surveyed, f"FROM {deterministic_links_sql('legs', [0.99] * 3)}")
    ours = {order[0] for order in ORDERS}
    links = {(each["order"], each["payout"]): each for each in found if each["order"] in ours}
    assert {pair: link["amount"] for pair, link in links.items()} == {
        ("one", "for one"): Decimal("731.19"),
        ("first", "batch"): Decimal("100.10"),
        ("second", "batch"): Decimal("200.20"),
        ("split", "half"): Decimal("450.45"),
        ("split", "other half"): Decimal("450.45"),
        ("bare", "for bare"): Decimal("417.77"),
    }
    assert links["first", "batch"]["reason"] == (
        "both quote 5550201; one of 2 orders that add up to the payout; "
        "names that go together; paid 9 days later"
    )
    assert {(e["order"], e["payout"]) for e in found if e["order"] not in ours} <= set(MADE.links)


def test_a_payout_has_one_part_which_borrows_the_order_that_it_quotes(surveyed):
    cut_partitions(surveyed, 20)
    rows = records(surveyed, "FROM partitions JOIN legs USING (row_id)")
    own = Counter(each["payment"] for each in rows if each["is_payout"] and each["is_own"])
    assert set(own.values()) == {1}
    [part] = [e["part"] for e in rows if e["payment"] == "to a factor" and e["is_own"]]
    [order] = [e for e in rows if e["payment"] == "factored" and e["part"] == part]
    assert not order["is_own"]


def test_one_chance_match_does_not_make_two_suppliers_one_party():
    orders, payouts = [], []
    for payee, first in (("Alder Roofing", 100), ("Birch Catering", 300)):
        for n in range(first, first + 6):
            orders.append(row(f"o{n}", START, f"{n}.17", payee))
            payouts.append(row(f"p{n}", START, f"{n}.17", payee))
    orders += [row(f"euro{n}", START, 900 + n, "Cedar Imports") for n in range(6)]
    payouts.append(row("stray", START, 900, "Alder Roofing"))
    connection = Books(orders, payouts).connection
    prepare_partitions(connection, "legs")
    party = dict(
        connection.sql("SELECT payment, party FROM sort_keys JOIN legs USING (row_id)").fetchall()
    )
    assert party["o100"] == party["p101"]
    assert len({party["o100"], party["o300"], party["euro1"]}) == 3


def test_a_contract_s_number_ties_each_month_s_payout_to_its_order():
    """Its supplier has no other orders, so the number is on all of them."""
    orders, payouts = [], []
    for n in range(1500):
        day, amount, payee = START + timedelta(n // 4), f"{100 + 7 * n}.35", f"Shop {n % 40}"
        number = str(500_000 + 137 * n)
        if n % 7 != 0:
            orders.append(row(f"o{n}", day, amount, payee, f"Invoice {number}"))
        if n % 7 != 1:
            payouts.append(row(f"p{n}", day + timedelta(n % 30), amount, payee, number))
    for month in range(12):
        day = START + timedelta(30 * month)
        text = f"Invoice {881_200 + month}, contract 773450"
        orders.append(row(f"rent{month}", day, 1250, "Yew Estates", text))
        payouts.append(row(f"paid{month}", day + timedelta(14), 1250, "YEW ESTATES", "773450"))
    found = Books(orders, payouts).train().link().accepted
    assert found.keys() >= {(f"rent{month}", f"paid{month}") for month in range(12)}
