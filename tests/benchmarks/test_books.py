import csv
from collections import Counter, defaultdict
from decimal import Decimal

import click
import duckdb
import pytest

from benchmarks.whole_job.made_up.books import DAY_ROWS, make_books
from benchmarks.whole_job.scoring import check_totals, score_marts, true_totals

PAYMENTS = 3_000


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    return make_books(tmp_path_factory.mktemp("books"), PAYMENTS)


def rows_of(paths):
    return [row for path in paths for row in csv.DictReader(path.read_text("utf-8").splitlines())]


def truth(books, table):
    return duckdb.read_parquet(str(books.truth(table))).fetchall()


def contents(books):
    files = {path.name: path.read_bytes() for path in books.folder.rglob("*.csv")}
    return files, books.rules.read_bytes(), truth(books, "links"), truth(books, "categories")


def test_the_seed_alone_decides_the_books(books, tmp_path):
    assert contents(make_books(tmp_path, PAYMENTS)) == contents(books)
    other = contents(make_books(tmp_path, PAYMENTS, seed=1))
    assert all(theirs != ours for theirs, ours in zip(other, contents(books), strict=True))


def test_the_true_totals_are_those_of_the_files(books):
    read, true = Counter(), Counter()
    for source, sign in (("orders", 1), ("payouts", -1)):
        assert len(rows_of([books.further_day(source)])) == DAY_ROWS
        for row in rows_of(books.files(source)):
            read[source, row["Currency"], "rows"] += 1
            read[source, row["Currency"], "money"] += sign * Decimal(row["Amount"])
    for (role, currency), (rows, money) in true_totals(books).items():
        true[role.split()[-1], currency, "rows"] += rows
        true[role.split()[-1], currency, "money"] += money
    assert read == true
    assert sum(rows for rows, _ in true_totals(books).values()) == PAYMENTS


def test_true_links_join_rows_of_the_files_whose_amounts_mostly_add_up(books):
    orders = {row["Voucher Number"]: row for row in rows_of(books.files("orders"))}
    payouts = {row["Transaction ID"]: row for row in rows_of(books.files("payouts"))}
    assert len(orders) + len(payouts) == PAYMENTS
    batches = defaultdict(set)
    for order, payout in truth(books, "links"):
        assert "-".join(orders[order]["Date"].split("/")[::-1]) <= payouts[payout]["Booking Date"]
        batches[payout].add(order)
    settled = Counter(
        len(paid) > 1
        for payout, paid in batches.items()
        if sum(Decimal(row["Amount"]) for row in [payouts[payout], *map(orders.get, paid)]) == 0
    )
    assert settled[True] > 20  # batches
    assert 0.7 < settled.total() / len(batches) < 0.95


def test_files_give_the_true_category_of_some_orders_only(books):
    shown = {row["Voucher Number"]: row["Category"] for row in rows_of(books.files("orders"))}
    assert shown == {order: name * given for order, name, given in truth(books, "categories")}
    assert 0.15 < sum(map(bool, shown.values())) / len(shown) < 0.35


def test_scores_count_what_is_wrong_and_what_is_missing(books, tmp_path):
    with duckdb.connect(tmp_path / "marts.duckdb") as database:
        database.execute(f"""
            CREATE TABLE actuality AS (FROM '{books.truth("links")}' LIMIT 300)
            UNION ALL SELECT 'V' || n, 'wrong' FROM range(100) AS numbers(n)
            UNION ALL SELECT 'unpaid', NULL;
            CREATE TABLE payments AS
            SELECT order_id AS id, 'orders' AS role, 'included' AS status, 'GBP' AS currency,
                1 AS amount, if(row_number() OVER () <= 10, 'rule', 'model') AS category_by,
                if(category_by = 'rule', 'Wrong', category) AS category
            FROM (FROM '{books.truth("categories")}' WHERE NOT given LIMIT 100)""")
    score = score_marts(books, tmp_path / "marts.duckdb")
    assert (score.link_precision, score.link_recall) == (0.75, 300 / len(truth(books, "links")))
    assert (score.category_accuracy, score.model_accuracy) == (0.9, 1)


def test_totals_that_are_a_penny_out_fail_the_benchmark():
    true = {("included orders", "GBP"): (3, Decimal("10.00"))}
    report = "category,currency,payments,amount\nRent,GBP,1,4.00\nFuel,GBP,2,6.00\n"
    check_totals("pdq", true, true, report)
    with pytest.raises(click.ClickException, match="report, included orders in GBP"):
        check_totals("pdq", true, true, report.replace("6.00", "6.01"))
    with pytest.raises(click.ClickException, match="marts, payouts in EUR"):
        check_totals("pdq", true, true | {("payouts", "EUR"): (1, Decimal("0.01"))}, report)
