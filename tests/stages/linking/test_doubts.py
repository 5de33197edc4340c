"""Rows that are left over in a small project are not linked just for want of rivals."""

import pytest

from tests.stages.linking.books import Books, row
from tests.stages.linking.test_small_projects import FINES

ORDERS = [
    *FINES,
    row("d", "2024-03-01", "812.40", "Acme", "Paper for 2024"),
    row("e", "2024-03-02", 1200, "Bolt", "Wartung Aufzug"),
    row("f", "2024-03-03", 450, "Café Léon", "Facture 1003"),
    row("g", "2024-03-04", "-1452.35", "Grue", "Avoir sur 32488"),
]


def paid_bills(count):
    """Plainly linked pairs, from which pdq would learn that every row has a partner."""
    orders, payouts = [], []
    for n in range(count):
        month, amount = f"2024-0{n % 5 + 1}", f"{211 + 37 * n}.{n + 11}"
        payee, number = ("Corex", "Dunn", "Eko")[n % 3], 20011 + 1777 * n
        orders.append(row(f"o{n}", f"{month}-0{n % 9 + 1}", amount, payee, f"Bill {number}"))
        payouts.append(row(f"p{n}", f"{month}-1{n % 7}", amount, payee, f"Payment {number}"))
    return orders, payouts


@pytest.fixture(scope="module", params=[0, 35], ids=["defaults", "learned"])
def link(request):
    orders, payouts = paid_bills(request.param)

    def link(*payout):
        books = Books(ORDERS + orders, [row("x", *payout), *payouts]).train().link()
        assert all((f"o{n}", f"p{n}") in books.accepted for n in range(request.param))
        return {order: link for (order, key), link in books.links.items() if key == "x"}

    return link


@pytest.mark.parametrize(
    "payout",
    [
        ("2024-03-10", 5000, "ГАТИ", "Штраф № 9876/17, закон №273-70"),
        ("2024-03-06", 1200, "Telco", "Phone bill"),
        ("2024-03-06", 800, "Landlord", "Rent"),
        ("2024-03-06", 300, "Acme", "Toner"),
        ("2024-03-06", 64, "Telco", "Phone, March 2024"),
        ("2024-03-06", 77, "Zeta Foods", "Invoice 1003"),
        ("2023-03-05", 1200, "Bolt", "Wartung Aufzug"),
        ("2024-03-12", "-1452.35", "Cabinet Perrin", "Facture 7922"),
        ("2024-03-12", "-1452.35", None, "VIR Cabinet Perrin 7922"),
    ],
)
def test_a_chance_match_is_at_most_suggested(link, payout):
    assert not [order for order, found in link(*payout).items() if found["accepted"]]


@pytest.mark.parametrize(
    ("payout", "order"),
    [
        (("2024-03-06", "812.40", "PAYPAL", "Card 5521"), "d"),
        (("2024-03-06", 1200, "BOLT", None), "e"),
        (("2024-03-06", 450, "SUMUP", "1003"), "f"),
        (("2024-03-12", "-1452.35", "GRUE", "Virement"), "g"),
        (("2024-03-12", "-1452.35", "SUMUP", "32488"), "g"),
        (("2024-03-12", "-1452.35", None, "VIR GRUE"), "g"),
    ],
)
def test_a_telling_amount_payee_or_number_is_still_enough(link, payout, order):
    assert link(*payout)[order]["accepted"]


def test_wages_do_not_settle_an_invoice_of_their_amount():
    orders, payouts = paid_bills(12)
    wages = [row(f"w{n}", f"2024-0{n}-08", 1200, None, "LOHN") for n in (1, 2, 3)]
    books = Books([*orders, ORDERS[-3]], payouts + wages).train().link()
    assert set(books.accepted) == {(f"o{n}", f"p{n}") for n in range(12)}


def test_in_a_large_project_a_customer_repays_no_credit_note():
    orders, payouts = paid_bills(310)
    orders += [ORDERS[-1], row("h", "2024-04-04", "-318.27", "Hibou", "Avoir sur 51777")]
    payouts += [
        row("customer", "2024-03-12", "-1452.35", None, "VIR Cabinet Perrin"),
        row("supplier", "2024-04-12", "-318.27", None, "VIR HIBOU"),
    ]
    accepted = Books(orders, payouts).train().link().accepted
    assert {pair for pair in accepted if pair[0] in "gh"} == {("h", "supplier")}


def test_a_batch_that_lists_an_unknown_decree_only_suggests_another_in_its_place(link):
    found = link("2024-03-10", 15000, "ГАТИ", "Штрафы № 1234/17,2345/17,7777/17")
    assert [order for order in sorted(found) if found[order]["accepted"]] == ["a", "b"]
    assert "one of 3 orders that would add up to the payout" in found["c"]["reason"]
    assert found["c"]["reason"].endswith("but each quotes a number of its own")
