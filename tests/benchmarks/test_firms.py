"""A few firms of the simulation; `python -m benchmarks.firms` plays a thousand."""

import pytest

from benchmarks.firms.judging import Verdict, play


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(23, id="a foreign account, and a reference like a year"),
        pytest.param(32, id="transfers that arrive short"),
        pytest.param(2012, id="a bank whose only text is the reference"),
        pytest.param(2013, id="a card whose first file holds only its repayment"),
        pytest.param(10685, id="a second account with nothing but money in"),
    ],
)
def test_a_firm_with_only_statements_is_counted_right(seed, tmp_path):
    assert play(seed, tmp_path) == (Verdict.RIGHT, None, [])


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(11, id="a ledger with no currency, and an invoice paid net"),
        pytest.param(16, id="two sites' corrected ledgers"),
        pytest.param(2034, id="a customer who quotes a credit note's number"),
        pytest.param(24065, id="wages that equal one open invoice of many"),
        pytest.param(24746, id="part payments that quote their invoice as their reference"),
        pytest.param(28025, id="a return that equals another invoice's credit note"),
    ],
)
def test_a_firm_with_a_ledger_is_counted_and_reconciled_right(seed, tmp_path):
    assert play(seed, tmp_path) == (Verdict.RIGHT, Verdict.RIGHT, [])


def test_a_lost_statement_is_named(tmp_path):
    outcome = play(251, tmp_path)
    assert outcome.total is Verdict.ASKED
    assert outcome.remarks[0].startswith("A statement of current")
