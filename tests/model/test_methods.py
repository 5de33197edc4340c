"""A past report is read by the counting method of its time."""

from dataclasses import replace
from decimal import Decimal

import pytest

from pdq_assets.history.events import Published, RunFinished
from pdq_assets.history.journal import digest, record
from pdq_assets.model import methods
from pdq_assets.model.methods import METHODS, Cause
from pdq_assets.model.query import Query
from pdq_assets.orchestration.pending import pending_decisions
from pdq_assets.queries.cached_view.figures import LiveFigures
from pdq_assets.queries.reports.lines import report_lines
from pdq_assets.stages.payments import comparing, stage
from pdq_assets.stages.payments.relation import Verdict
from pdq_resources.errors import PdqError

# A failure here means that closed months may move. Append a method instead.
RELEASED = {1: "e640ad1ce7962d81"}


def upgrade(monkeypatch):
    """To a method that leaves fees out, and reports the grid under another category."""
    last = METHODS[-1]
    fees = Cause("fee", "r.description = 'Fee'", "excluded")
    grid = ("source", "if(r.payee = 'Grid', 'Energy', NULL)")
    causes, categories = (*last.causes, fees), (grid, *last.categories)
    spellings = f"FROM ({last.spellings}) UNION SELECT 'Energy', 'Energy'"
    new = replace(
        last, version=last.version + 1, causes=causes, categories=categories, spellings=spellings
    )
    monkeypatch.setattr(methods, "METHODS", [*METHODS, new])


def test_released_methods_never_change():
    assert [method.version for method in METHODS] == [*range(1, len(METHODS) + 1)]
    for version, pinned in RELEASED.items():
        one = METHODS[version - 1]
        sql = one.status(), one.status_by, one.spelling, one.category_by, one.spellings, one.counts
        assert digest([part.split() for part in (*sql, one.link_amount("o", "p"))]) == pinned


def test_an_upgrade_moves_nothing_until_a_run_and_never_the_past(march, monkeypatch):
    project, closed = march.project, march.rows("report")
    record(project, RunFinished(run="r", started=march.last_event(), setup=""))
    assert pending_decisions(project) is None
    upgrade(monkeypatch)
    figures = LiveFigures(lambda: project)
    figures.load()
    assert march.rows("report") == closed
    assert pending_decisions(project)

    march.refresh()
    march.pdq("exclude", "spend:1")
    assert march.total() == (2, Decimal("-250.00"))
    assert march.rows("report", "--as-of", "2024-03") == closed
    with figures.view() as view:
        assert [line.keys[0] for line in report_lines(view, Query())] == ["Energy", "Works"]
    changes = march.rows("changes", "--since", "2024-03")
    assert [(line["category"], line["cause"], line["amount"]) for line in changes] == [
        ("Energy", "method", "50.00"),
        ("Fees", "method", "-7.00"),
        ("Power", "method", "-50.00"),
        ("Rent", "decision", "-110.00"),
    ]


def test_rows_that_an_upgrade_finds_the_same_are_its_change_beside_a_new_files(desk, monkeypatch):
    lines = [f"A{day},2024-03-1{day},10.00,Alder,Ink" for day in range(5)]
    may = [f"M{day},2024-05-1{day},10.00,Birch,Sand" for day in range(3)]
    new = "M9,2024-05-11,7.00,Cedar,Nails"
    with monkeypatch.context() as before:
        before.setattr(comparing, "judge", lambda evidence: Verdict("new"))
        before.setattr(stage, "_COUNTING_SETTINGS", {"role"})
        desk.pdq("add", desk.file("a.csv", lines), desk.file("may.csv", may), "--source", "spend")
        desk.send("b.csv", lines[:3], "--role", "orders", source="other")
    since = desk.last_event()
    upgrade(monkeypatch)
    desk.send("may-corrected.csv", [*may[:2], may[2].replace("10.00", "12.00"), new])
    moved = {line["cause"]: line["amount"] for line in desk.rows("changes", "--since", since)}
    assert moved == {"method": "-30.00", "correction": "2.00", "new payment": "7.00"}


def test_figures_counted_by_a_newer_pdq_are_refused(march):
    record(march.project, Published(method=len(METHODS) + 1))
    with pytest.raises(PdqError, match="a newer pdq"):
        march.pdq("report")


def test_a_link_between_refunds_shows_at_once_what_a_run_records(desk, monkeypatch):
    def amounts(*options):
        return [link["amount"] for link in desk.rows("links", *options)]

    with monkeypatch.context() as released:
        released.setattr(methods, "METHODS", METHODS[:1])
        desk.send("orders.csv", ["4,2024-03-04,-300.00,Builder,Credit"], "--spending", "positive")
        paid = ["T1,2025-09-01,-100.00,Other,Back", "T2,2025-09-02,900.00,Else,Out"]
        desk.send("bank.csv", paid, "--role", "payouts", "--spending", "positive", source="bank")
    desk.pdq("link", "spend:4", "bank:T1")
    then = desk.last_event()
    desk.pdq("undo", then)
    desk.refresh()
    desk.pdq("link", "spend:4", "bank:T1")
    assert amounts() == ["-100.00"]
    desk.refresh()
    assert amounts() == ["-100.00"]
    assert amounts("--as-of", then) == ["-300.00"]
