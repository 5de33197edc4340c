"""Every grouping, filter, split, comparison and conversion, against the books as they were made."""

import random
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from math import floor

import pytest

from pdq_assets.model.query import Query
from pdq_assets.model.view import open_view
from pdq_assets.queries.listings import selected_payments
from pdq_assets.queries.reports.lines import earlier_query, report_lines, total_lines, totals_of
from pdq_resources.sql import records
from tests.desk import Desk

VALUES = {
    "category": ["Rent", "Fuel", "Fees"],
    "payee": ["Alder", "Birch", None],
    "group": ["North", "South", None],  # a reserved word in SQL
    "fund": ["General", "Grant"],
}
UNITS = {
    "month": lambda day: f"{day:%Y-%m}",
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
    "fiscal_year": lambda day: f"{(y := day.year - (day.month < 4))}/{(y + 1) % 100}",
}
# Each one's first and last day, and the first day of the period before.
PERIODS = {
    "2025-03": ("2025-03-01", "2025-03-31", "2025-02-01"),
    "2025-Q2": ("2025-04-01", "2025-06-30", "2025-01-01"),
    "2025": ("2025-01-01", "2025-12-31", "2024-01-01"),
    "2024/25": ("2024-04-01", "2025-03-31", "2023-04-01"),
    "2025-05-YTD": ("2025-04-01", "2025-05-31", "2025-02-01"),
    "2025-01-10..2025-03-10": ("2025-01-10", "2025-03-10", "2024-11-11"),
}
START = date(2024, 1, 1)


def cents(chance, most):
    return Decimal(chance.randrange(-most // 5, most) or 1) / 100


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """The open view, and each part of each payment, with its value in pounds if it has one."""
    chance, desk = random.Random(16), Desk.new(tmp_path_factory.mktemp("queries"))
    desk.append("pdq.yaml", "currency: GBP\nfiscal_year_starts: 4")
    # For a euro, in the ECB's layout. They stop early, so the last payments have none.
    days = [START + timedelta(n) for n in range(0, 450, 5)]
    rates = {day: {code: chance.randrange(8000, 15000) for code in ("USD", "GBP")} for day in days}
    payments = [
        {name: chance.choice(values) for name, values in VALUES.items()}
        | {"day": START + timedelta(chance.randrange(560)), "amount": cents(chance, 90_000)}
        | {"currency": chance.choice(["GBP", "EUR", "USD"]), "id": number}
        for number in range(240)
    ]
    columns = ("id", "day", "amount", "currency", *VALUES)
    rows = [",".join(str(each[name] or "") for name in columns) for each in payments[1:]]
    header = "id,date,amount,currency,category,payee,Unit,Fund"
    options = ("--dimension", "group=Unit", "--dimension", "fund=Fund", "--spending", "positive")
    desk.pdq("add", desk.file("ledger.csv", rows, header), "--source", "spend", *options)
    quotes = [f"{day},{at['USD'] / 10**4},{at['GBP'] / 10**4}," for day, at in rates.items()]
    desk.send("ecb.csv", quotes, "--role", "rates", source="fx", header="Date,USD,GBP,")
    desk.pdq("exclude", "spend:1")
    parts = []
    for payment in payments[2:]:
        shares = [(payment["category"], payment["amount"])]
        if payment["id"] % 40 == 0 and payment["amount"] > 1:
            third = round(payment["amount"] / 3, 2)
            shares = [("Rent", third), ("Fuel", third), ("Fees", payment["amount"] - 2 * third)]
            desk.pdq("split", f"spend:{payment['id']}", *(f"{c}={a}" for c, a in shares))
        known = [day for day in days if 0 <= (payment["day"] - day).days <= 31]
        at = rates[known[-1]] | {"EUR": 10**4} if known else {}
        factor = Fraction(at["GBP"], at[payment["currency"]]) if at else None
        factor = 1 if payment["currency"] == "GBP" else factor
        running = [sum(amount for _, amount in shares[:n]) for n in range(len(shares) + 1)]
        for n, (category, amount) in enumerate(shares):
            pounds = factor and pence(running[n + 1], factor) - pence(running[n], factor)
            parts.append(payment | {"category": category, "amount": amount, "pounds": pounds})
    assert len(parts) > len(payments) and any(part["pounds"] is None for part in parts)
    with open_view(desk.project) as view:
        yield view, parts


def pence(amount, factor):
    whole = floor(abs(Fraction(amount)) * factor * 100 + Fraction(1, 2))
    return Decimal(whole if amount > 0 else -whole) / 100


def truth(parts, by, first, last, where, in_):
    amounts, ids = defaultdict(Decimal), defaultdict(set)
    for part in parts:
        if first <= str(part["day"]) <= last and all(part[n] == v for n, v in where.items()):
            converts = in_ and part["pounds"] is not None
            keys = tuple(UNITS[name](part["day"]) if name in UNITS else part[name] for name in by)
            group = keys, "GBP" if converts else part["currency"]
            amounts[group] += part["pounds" if converts else "amount"]
            ids[group].add(part["id"])
    return {group: (len(ids[group]), amount) for group, amount in amounts.items()}


def listed(view, query, currency):
    rows = records(view.connection, selected_payments(view, query))
    figures = (
        (query.in_currency, row["converted"])
        if row.get("converted") is not None
        else (row["currency"], row["amount"])
        for row in rows
        if row["status"] == "included"
    )
    return sum(amount for code, amount in figures if code == currency)


def test_the_total_alone_is_all_spending(books):
    view, parts = books
    found = [(((), t.currency), (t.figure.payments, t.figure.amount)) for t in total_lines(view)]
    assert found == sorted(truth(parts, (), "0", "9", {}, None).items())


@pytest.mark.parametrize("seed", range(16))
def test_each_line_is_its_payments_and_the_lines_are_the_total(books, seed):
    (view, parts), chance = books, random.Random(seed)
    by = chance.sample([*VALUES, *UNITS], chance.choice([1, 2]))
    where = {name: chance.choice(VALUES[name]) for name in chance.sample([*VALUES], seed % 2)}
    period = None if seed % 4 == 0 else [*PERIODS][seed % len(PERIODS)]
    first, last, before = PERIODS.get(period, ("0", "9", None))
    in_, compare = chance.choice([None, "gbp"]), period and "previous-period"
    query = Query.parse(view, by=by, period=period, where=where, compare=compare, in_=in_)

    lines = report_lines(view, query)
    assert {
        (line.keys, line.currency): (line.figure.payments, line.figure.amount)
        for line in lines
        if line.figure.payments
    } == truth(parts, by, first, last, where, in_)
    totals = totals_of(lines)
    assert {
        ((), line.currency): (line.figure.payments, line.figure.amount)
        for line in totals
        if line.figure.payments
    } == truth(parts, (), first, last, where, in_)
    line = chance.choice(lines)
    assert listed(view, query.narrowed_to([line.keys]), line.currency) == line.figure.amount
    if period:
        eve = str(date.fromisoformat(first) - timedelta(1))
        earlier = truth(parts, (), before, eve, where, in_)
        assert {t.currency: t.compared for t in totals if t.compared} == {
            currency: amount for (_, currency), (_, amount) in earlier.items()
        }
        assert listed(view, earlier_query(query, line.keys, 4), line.currency) == line.compared
