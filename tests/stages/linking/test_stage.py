"""Linking inside a project: what is recorded, and when a model is trained."""

import pytest

from benchmarks.link_books import ENGLISH, make_books
from benchmarks.link_peers import f1
from benchmarks.links import write_csv
from pdq_assets.history.events import LinksBatch, ModelTrained
from pdq_assets.history.journal import latest, replay
from pdq_assets.stages.linking import scope
from tests.desk import HEADER

pytestmark = pytest.mark.usefixtures("counting_only")


def add(desk, role, name, rows):
    file = write_csv(desk.outside / name, HEADER.split(","), rows)
    assert desk.pdq("add", file, "--source", role, "--role", role, "--new").exit_code == 0


def links(desk):
    return {(link["order_id"], link["payout_id"]) for link in desk.rows("links")}


def models(desk):
    return len(replay(desk.project, ModelTrained, subject="links"))


def test_a_model_is_trained_again_only_when_there_is_much_more_to_learn(desk):
    made = make_books(ENGLISH, 120, seed=3, days=120)
    add(desk, "orders", "orders.csv", made.orders)
    add(desk, "payouts", "first.csv", made.payouts[:50])
    desk.refresh()
    assert models(desk) == 1

    order, payout = min(links(desk))
    desk.pdq("unlink", f"orders:{order}", f"payouts:{payout}")
    desk.refresh()
    assert models(desk) == 1
    assert 0 < latest(desk.project, LinksBatch).event.rows < 10

    add(desk, "payouts", "second.csv", made.payouts[50:])
    desk.refresh()
    assert models(desk) == 2
    assert (order, payout) not in links(desk)
    assert f1(links(desk), set(made.links)) > 0.93


def test_a_withdrawn_payout_frees_its_order_for_another(desk, monkeypatch):
    monkeypatch.setattr(scope, "SMALL_LEDGER", 0)
    monkeypatch.setattr(scope, "MOSTLY_FRESH", 9)
    add(desk, "orders", "orders.csv", [("o", "2024-03-01", "731.19", "Quux", "Invoice 5550123")])
    add(desk, "payouts", "named.csv", [("p", "2024-03-09", "731.19", "Quux", "5550123")])
    add(desk, "payouts", "bare.csv", [("q", "2024-03-12", "731.19", "Quux", "Transfer")])
    desk.refresh()
    assert links(desk) == {("o", "p")}
    assert desk.pdq("withdraw", "named.csv").exit_code == 0
    assert links(desk) == {("o", "q")}
