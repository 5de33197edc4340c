"""What counts depends on the files in force, and not on the order of adding, withdrawing and
undoing. The answers come from the payments that the files were written from."""

import os
import random
from datetime import date, timedelta

import pytest

from pdq_assets.model.deciding import requests
from tests.stages.payments.books import add, parked, standing

HEADER = "Date,Supplier,Amount,Site,Status"
SEEDS = range(int(os.environ.get("PDQ_TEST_SEEDS", "2")))


def exports(chance, site):
    """Three overlapping exports, each with its rows as the books stood when it was taken."""
    payments = [(day, "Cleaners", 400) for day in range(0, 60, 7)]  # the same at every site
    payments += [(day, f"{site} {day}", chance.randrange(1, 999)) for day in range(60)]
    misstated = chance.choice([payment for payment in payments if 13 <= payment[0] <= 16])
    is_cumulative = chance.random() < 0.5
    files = {}
    for number, (first, last) in enumerate([(0, 20), (10, 40), (30, 59)]):
        files[f"{site}-{date(2025, 1, 2) + timedelta(last)}.csv"] = [
            (
                date(2025, 1, 1) + timedelta(day),
                payee,
                amount + 1000 * (number == 0 and (day, payee, amount) == misstated),
                site,
                "Pending" if day >= last - 1 and number < 2 else "Posted",
                (site, day, payee),
            )
            for day, payee, amount in sorted(payments)
            if (is_cumulative or first <= day) and day <= last
        ]
    return files


def truth(files, in_force):
    latest = {row[-1]: row for name in sorted(in_force) for row in files[name]}
    return sorted(row[:4] for row in latest.values() if row[4] == "Posted")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_files_in_force_decide(desk, seed):
    chance = random.Random(seed)
    files = exports(chance, "North") | exports(chance, "South")
    sent, withdrawals = set(), {}
    names = chance.sample(sorted(files), len(files))
    for turn in range(3):
        for name in [*names[2 * turn : 2 * turn + 2], chance.choice(names)]:
            add(desk, name, [",".join(map(str, row[:5])) for row in files[name]], header=HEADER)
            sent.add(name)
        for is_last in (False, True):
            found = [
                (row["paid_on"], row["payee"], row["amount"], row["other"]["site"])
                for row in standing(desk)
            ]
            assert (sorted(found), parked(desk)) == (truth(files, sent - set(withdrawals)), {})
            if is_last:
                break
            if (name := chance.choice([*sorted(sent), *withdrawals])) in withdrawals:
                requests.undo(desk.project, withdrawals.pop(name))
            else:
                [made] = requests.decide(desk.project, [requests.Request("withdraw", name)])
                withdrawals[name] = made.seq


@pytest.mark.parametrize("seed", SEEDS)
def test_a_file_in_two_sources_counts_once_with_the_same_keys(desk, seed):
    chance, withdrawals, keys = random.Random(seed), {}, set()
    sources = ["wrong", "right"]
    sent = []
    for source in [sources[0], *chance.choices(sources, k=5)]:
        if source not in sent:
            add(desk, "a.csv", ["A,2025-01-14,5.00,Alder,Ink"], source=source)
            sent.append(source)
        elif source in withdrawals:
            requests.undo(desk.project, withdrawals.pop(source))
        else:
            request = requests.Request("withdraw", f"{source}/a.csv")
            withdrawals[source] = requests.decide(desk.project, [request])[0].seq
        payments = standing(desk)
        keys.update(payment["payment"] for payment in payments)
        assert (len(payments), len(keys)) == (int(len(withdrawals) < len(sent)), 1)


DAYS = range(10, 30)
STATEMENT = [f"2025-01-{day},Shop {day},-10.00,{900 - 10 * day}.00" for day in DAYS]
LEDGER = [f"2025-01-{day},Supplier {day},10.00," for day in DAYS]


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
@pytest.mark.parametrize(
    ("last_column", "files"),
    [
        ("Balance", [("export.csv", STATEMENT[:-2]), ("export.csv", STATEMENT)]),
        ("Balance", [("some.csv", STATEMENT[:5] + STATEMENT[8:]), ("all.csv", STATEMENT)]),
        ("Note", [("jan-draft.csv", [*LEDGER, "2025-01-15,Elm,7.00,"]), ("jan.csv", LEDGER)]),
    ],
    ids=["an earlier download", "a filtered one", "a draft"],
)
def test_the_true_export_stands_whichever_lands_last(desk, last_column, files, step):
    for name, lines in files[::step]:
        add(desk, name, lines, header=f"Date,Payee,Amount,{last_column}")
    assert (sum(row["amount"] for row in standing(desk)), parked(desk)) == (200, {})


def test_two_accounts_equal_fees_are_told_apart_by_their_balances(desk):
    for source, opening in (("current", 1000), ("reserve", 100)):
        fees = [f"2025-0{n}-28,Account fee,-5.00,{opening - 5 * n}.00" for n in (1, 2, 3)]
        add(desk, f"{source}.csv", fees, source=source, header="Date,Description,Amount,Balance")
    assert (sum(row["amount"] for row in standing(desk)), parked(desk)) == (30, {})
