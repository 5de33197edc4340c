"""A change to the warehouse that needs approval, on screen."""

from decimal import Decimal

import duckdb
from playwright.sync_api import expect

from tests.console.month import LEDGER, MARCH, follow, press
from tests.console.visiting import browsing

MODEL = """\
key: invoice
attributes:
  invoice: text
  supplier: text
sources:
  - {source: ledger, fields: {invoice: id, supplier: payee}}
"""


def test_a_stale_model_keeps_no_decision_from_the_marts_and_is_approved_on_screen(page, desk):
    desk.send("mar.csv", MARCH, "--dates", "day-first", source="ledger", header=LEDGER)
    (desk.root / "models").mkdir()
    (desk.root / "models/invoice.yaml").write_text(MODEL)
    load_the_model = ("backfill", "--run-date", "2100-01-01")
    desk.pdq(*load_the_model)
    desk.replace("models/invoice.yaml", "supplier", "vendor")
    desk.pdq("exclude", "ledger:INV-7005")
    with browsing(page, desk) as address:
        page.goto(f"{address}/deliveries")
        expect(page.locator("#runs")).to_contain_text("about to start")
        run = desk.shell("run")
        assert run.returncode == 1 and "`pdq plan --approve`" in run.stderr
        with duckdb.connect(desk.root / ".pdq/warehouse.duckdb", read_only=True) as warehouse:
            total = warehouse.execute("SELECT sum(amount) FROM spending_by_payee").fetchone()
        assert total == (Decimal("509.35"),)

        expect(page.locator("#runs")).to_contain_text("drop supplier")
        follow(page, "See what to do")
        expect(page.locator("tr", has_text="Needs approval")).to_contain_text("drop supplier")
        expect(page.locator("main")).not_to_contain_text("pdq plan")
        press(page, "Approve and run")
        expect(page.locator("#plan")).to_contain_text("Approved")
        expect(page.locator("#runs")).to_contain_text("about to start")
    assert "core.invoice" in desk.pdq(*load_the_model).output
