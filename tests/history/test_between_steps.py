"""What is published, and said, while the log holds work that no stage has finished."""

import pytest

from pdq_assets.history.journal import record
from pdq_assets.history.runs import start_run
from pdq_assets.model.deciding.requests import Request, decide, undo
from pdq_assets.model.view import open_view
from pdq_assets.orchestration.pending import unpublished_work
from pdq_assets.stages.checks.balance import balance
from pdq_assets.stages.checks.check import run_check
from pdq_assets.stages.landing.contracts import adopt_contracts
from pdq_assets.stages.landing.intake import land_sources
from pdq_assets.stages.publishing import publish
from pdq_assets.stages.staging.stage import stage_files
from pdq_resources.errors import PdqError
from tests.desk import Desk

HEADER = "id,date,amount,payee,description,net"
GROSS = ("--column", "amount=amount")
UNFINISHED = ["the work of an unfinished run"]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    desk = Desk.new(tmp_path_factory.mktemp("between"))
    desk.send("a.csv", ["A,2024-01-01,12,P,Ink,10"], *GROSS, header=HEADER)
    desk.send("b.csv", ["B,2024-02-01,120,P,Pens,100"], header=HEADER)
    return desk


@pytest.fixture
def desk(published, tmp_path):
    desk = published.copy(tmp_path)
    desk.refresh()  # the inbox has moved
    return desk


def count_the_net_amount(desk):
    desk.replace("sources/spend.yaml", "amount: amount", "amount: net")


def test_a_file_that_comes_back_is_read_by_the_contract_now_in_force(desk):
    withdrawal = desk.last_event() + 1
    desk.pdq("withdraw", "b.csv")
    count_the_net_amount(desk)
    desk.refresh()
    desk.pdq("undo", withdrawal)
    assert desk.total() == (2, 110)


def test_a_withdrawal_follows_a_contract_that_a_broken_run_adopted(desk):
    count_the_net_amount(desk)
    adopt_contracts(desk.project)
    assert unpublished_work(desk.project) == UNFINISHED
    desk.pdq("withdraw", "b.csv")
    assert desk.total() == (1, 10)
    assert unpublished_work(desk.project) == []


def test_a_withdrawal_does_not_drop_a_file_that_waits_to_be_read_again(desk):
    desk.pdq("retry", "a.csv")
    assert unpublished_work(desk.project) == UNFINISHED
    desk.pdq("withdraw", "b.csv")
    assert desk.total() == (1, 12)


def test_a_decision_on_a_file_waits_until_it_is_counted(desk):
    project = desk.project
    [on_a_payment] = decide(project, [Request("exclude", "spend:A")])
    undo(project, on_a_payment.seq)
    assert unpublished_work(project) == []
    [withdrawal] = decide(project, [Request("withdraw", "b.csv")])
    assert unpublished_work(project) == UNFINISHED
    desk.refresh()
    undo(project, withdrawal.seq)
    assert unpublished_work(project) == UNFINISHED


def test_an_earlier_balance_does_not_vouch_for_a_file_read_since(desk):
    project = desk.project
    with open_view(project) as view:
        record(project, run_check(balance, view, start_run(project, "earlier")))
    desk.pdq("add", desk.file("c.csv", ["C,2024-03-01,6,P,Ink,5"], HEADER), "--source", "spend")
    land_sources(project, ["spend"])
    stage_files(project)
    with pytest.raises(PdqError, match="do not add up"):
        publish(project)
