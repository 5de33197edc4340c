"""The reconciliation's lines, and what people decide about them."""

from decimal import Decimal

import pytest
from python_calamine import CalamineWorkbook

from pdq_assets.history.batches import LINKS, record_batch
from pdq_assets.model.reconciliation.packing import is_kept
from pdq_assets.model.view import open_view
from pdq_assets.queries.reconciliation.summary import summarise
from pdq_assets.stages.checks import reconciled
from pdq_assets.stages.checks.check import Examined
from pdq_resources.errors import PdqError
from tests.model.reconciliation.books import CASES, paid_out

SHEETS = ("Reconciliation", "Open lines")


def lines_of(desk, *options):
    return {line["id"]: line for line in desk.rows("reconcile", *options)}


def open_on(line):
    return line["state"], Decimal(line["amount"]) - Decimal(line["settled"])


def faults(desk):
    with open_view(desk.project, draft=True) as view:
        return [row["fault"] for row in reconciled.reconciliation.find(Examined(view)).sample]


def test_every_order_and_payout_has_its_true_state(quarter):
    lines = lines_of(quarter)
    truth = {order.split(",")[0]: (state, owed) for order, _, state, owed in CASES if state}
    truth |= {
        "FEE": ("no order", 9),
        "DUP8201/1": ("no order", 4817),
        "DUTY-9437/1": ("excluded", 205),
        "EURO-2659/1": ("other currency", 1010),
        **{f"X{n}": ("no order", amount) for n, amount in enumerate((480, 505, 515), 1)},
        **{f"{id}/{n}": ("returned", 0) for id in ("BACK-2738", "LESS-4950") for n in (1, 2)},
        **{f"REPAID-3849/{n}": ("returned", 0) for n in (1, 2)},
        "C1": ("not reconciled", 42),
        "C2": ("not reconciled", 18),
    }
    assert {id: open_on(line) for id, line in lines.items()} == truth
    assert sum(Decimal(line["paid_out"]) for line in lines.values()) == paid_out()
    assert faults(quarter) == []


@pytest.mark.parametrize("on", [None, "2025-01-23"])
def test_the_causes_add_up_to_the_difference(quarter, on):
    with open_view(quarter.project) as view:
        pounds, euros = summarise(view, on).balances
    for balance in (pounds, euros):
        assert sum(part.amount for part in balance.causes) == balance.difference
    period = ["--period", f"2025-01-01..{on}"] if on else []
    report = quarter.rows("report", "--by", "source", *period)
    assert pounds.ordered == sum(Decimal(r["amount"]) for r in report if r["currency"] == "GBP")


def test_on_a_past_day_later_rows_have_not_happened(quarter):
    lines = lines_of(quarter, "--on", "2025-01")
    assert open_on(lines["TWO-6287"]) == ("part-paid", 400)
    assert lines["TWO-6287"]["age_days"] == "21"
    assert lines["AGAIN-9570"]["state"] == lines["LESS-4950"]["state"] == "settled"
    assert open_on(lines["NET-7215"]) == ("unpaid", 1750)
    assert "M1" not in lines
    before_the_returns = lines_of(quarter, "--on", "2025-01-23")
    assert {before_the_returns[id]["state"] for id in ("BACK-2738", "REPAID-3849")} == {"settled"}
    table = quarter.pdq("reconcile", "--on", "2025-01-31").stdout
    assert "TWO-6287" in table and "Account fee" in table and "PAID-5101" not in table
    assert "The source card reads as a statement" in table


def test_any_lines_can_be_matched_and_the_match_undone(quarter_copy):
    desk, before = quarter_copy, quarter_copy.last_event()
    picked = [*(f"spend:M{n}" for n in (1, 2, 3, 4)), *(f"bank:X{n}" for n in (1, 2, 3))]
    assert "Orders less payouts: 0.00 GBP" in desk.pdq("match", *picked).stdout
    last = desk.last_event()
    for step in (lambda: None, desk.refresh):
        step()
        lines = lines_of(desk)
        assert [lines[f"M{n}"]["state"] for n in (1, 2, 3, 4)] == ["settled"] * 4
        assert not {"X1", "X2", "X3"} & lines.keys()
    with pytest.raises(PdqError, match="nothing of it is open"):
        desk.pdq("match", "spend:M1", "bank:FEE")
    desk.pdq("undo", before + 1, "--to", last)
    assert lines_of(desk) == lines_of(desk, "--as-of", before)

    desk.pdq("match", "spend:AGAIN-9570", "spend:RE-6177")  # the supplier keeps it on account
    lines = lines_of(desk)
    assert (lines["AGAIN-9570"]["state"], lines["RE-6177"]["outstanding"]) == ("settled", "733.00")
    with pytest.raises(PdqError, match="Nothing among these settles another"):
        desk.pdq("match", "spend:M1", "spend:M2")


def test_an_explanation_holds_only_for_the_amount_that_it_explained(quarter_copy):
    desk = quarter_copy
    desk.pdq("explain", "bank:FEE", "bank", "fee")
    desk.pdq("explain", "spend:PART-7351", "written off")
    lines = lines_of(desk, "--state", "explained")
    reasons = {id: line["reason"] for id, line in lines.items()}
    assert reasons == {"FEE": "bank fee", "PART-7351": "written off"}
    desk.pdq("exclude", "bank:PART-7351/1")
    assert open_on(lines_of(desk)["PART-7351"]) == ("unpaid", 640)
    with pytest.raises(PdqError, match="nothing of it is open"):
        desk.pdq("explain", "spend:PAID-5101", "why not")


def test_a_contract_can_say_that_its_rows_are_paid(quarter_copy):
    quarter_copy.append("sources/card.yaml", "already_paid: true")
    quarter_copy.refresh()
    assert open_on(lines_of(quarter_copy)["C1"]) == ("already paid", 0)


def test_a_run_with_one_payment_returned_and_no_statements_before(desk):
    amounts = [Decimal(f"{n * 7919 % 5003 + 100}.{n * 37 % 100:02}") for n in range(1, 9)]
    orders = [f"V{n},2025-01-06,{amount},Firm {n},Run 7731" for n, amount in enumerate(amounts)]
    desk.send("orders.csv", orders)
    assert {line["state"] for line in lines_of(desk).values()} == {"not reconciled"}
    assert "No payouts are loaded" in desk.pdq("reconcile").stdout
    bank = [
        f"B1,2025-01-08,-{sum(amounts)},,BACS RUN 7731",
        f"B2,2025-01-10,{amounts[3]},,Returned payment account closed",
        "B3,2025-01-31,-9,Bank,Fee",
    ]
    desk.send("bank.csv", bank, "--role", "payouts", source="bank")
    states = {id: line["state"] for id, line in lines_of(desk).items()}
    assert states == {f"V{n}": "settled" for n in range(8)} | {"V3": "unpaid", "B3": "no order"}


def test_a_refund_may_net_credit_notes_against_an_excluded_invoice(desk):
    orders = [
        "CN-52816,2025-01-06,-2477.04,Elm Estates,Standing charge",
        "CN-52750,2025-01-07,-445.56,Elm Estates,Rent",
        "INV-52772,2025-01-08,1464.51,Elm Estates,Deposit",
        "INV-90413,2025-01-09,700.00,Oak Tools,Blades",
        "INV-31877,2025-01-30,5200.00,Ash Timber,Boards",
    ]
    bank = [
        "B1,2025-01-20,1458.09,Elm Estates,CN-52816 CN-52750 INV-52772",
        "B2,2025-01-21,-700.00,Oak Tools,INV-90413",
        "B3,2025-01-31,-9,Bank,Fee",
    ]
    desk.send("orders.csv", orders)
    desk.send("bank.csv", bank, "--role", "payouts", source="bank")
    desk.pdq("exclude", "spend:INV-52772")
    lines = lines_of(desk)
    assert faults(desk) == []
    assert open_on(lines["CN-52816"]) == open_on(lines["CN-52750"]) == ("settled", 0)
    assert open_on(lines["B1"]) == ("no order", Decimal("1464.51"))  # what was kept back


def test_the_check_fails_on_a_payout_that_is_used_twice_or_lost(quarter_copy, monkeypatch):
    project, lines = quarter_copy.project, lines_of(quarter_copy)
    with project.run_lock(), open_view(project, draft=True) as view:
        twice = f"""(
            FROM recorded_links UNION ALL
            SELECT * REPLACE ('{lines["RE-6177"]["payment"]}' AS "order") FROM recorded_links
            WHERE "order" = '{lines["PAID-5101"]["payment"]}'
        )"""
        record_batch(project, view.connection, LINKS, twice, through=view.seq)
    assert faults(quarter_copy) == ["its links settle more than it holds"]

    def losing_a_line(view, reconcile=reconciled.reconcile):
        reconcile(view)
        view.connection.execute("DELETE FROM lines WHERE id = 'DUP8201/1'")

    monkeypatch.setattr(reconciled, "reconcile", losing_a_line)
    assert "the lines do not add up to the payouts" in faults(quarter_copy)


def test_checked_lines_are_kept_until_something_bears_on_them(quarter_copy):
    desk = quarter_copy
    desk.refresh()

    def are_kept():
        with open_view(desk.project) as view:
            return is_kept(view)

    order = lines_of(desk)["RE-6177"]["payment"]
    assert (faults(desk), are_kept()) == ([], True)
    desk.pdq("set-category", order, "Roads")
    assert are_kept()
    desk.pdq("exclude", order)
    assert not are_kept()
    desk.pdq("undo", desk.last_event())
    assert are_kept()
    [file] = (desk.root / ".pdq/cache/reconciliation").iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert (are_kept(), faults(desk), are_kept()) == (False, [], True)
    desk.send("more.csv", ["B77,2025-02-01,-9,Bank,Fee"], "--role", "payouts", source="more")
    assert not are_kept()
    assert (faults(desk), are_kept()) == ([], True)
    desk.append("sources/more.yaml", "sensitive: [id]")
    assert (faults(desk), file.parent.exists()) == ([], False)


def test_the_report_and_its_workbook_are_reconciled_on_their_last_day(quarter, tmp_path):
    for kind in ("html", "xlsx"):
        output = ("--format", kind, "--output", tmp_path / f"report.{kind}")
        quarter.pdq("report", "--period", "2025-01", *output)
    section = (tmp_path / "report.html").read_text().partition('id="reconciliation"')[2]
    section = section.partition("</section>")[0]
    assert "to 2025-01-31" in section and "OVER-1694" in section and "AGAIN-9570" not in section
    workbook = CalamineWorkbook.from_path(tmp_path / "report.xlsx")
    figures, lines = (workbook.get_sheet_by_name(n).to_python() for n in SHEETS)
    assert ["  Overpaid", "GBP", 1, -15] in figures
    assert {line[5]: line[9] for line in lines}["TWO-6287"] == 400
