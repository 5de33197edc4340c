"""The reconciliation that goes with a report, and its sheets in the workbook."""

from collections.abc import Iterator, Sequence

from pdq_assets.model.view import View
from pdq_assets.queries.reconciliation.summary import OPEN_LISTS, Summary, summarise
from pdq_assets.queries.reports.management import Report
from pdq_assets.queries.reports.sheets import CURRENCY, SheetColumn, Sheets
from pdq_resources.sql import literals, stream

_LINE_COLUMNS = {
    "state": SheetColumn("State"),
    "paid_on": SheetColumn("Date", "day"),
    "age_days": SheetColumn("Days", "count"),
    "payee": SheetColumn("Payee", width=40),
    "description": SheetColumn("Description", width=40),
    "id": SheetColumn("Id", width=18),
    "currency": CURRENCY,
    "amount": SheetColumn("Amount", "money"),
    "settled": SheetColumn("Settled", "money"),
    "amount - settled": SheetColumn("Open", "money"),
    "reason": SheetColumn("Reason", width=40),
    "source": SheetColumn("Source"),
    "payment": SheetColumn("Payment key", width=20),
}


def reconciliation_for(view: View, report: Report) -> Summary | None:
    return summarise(view, report.last_day) if report.has_reconciliation else None


def add_reconciliation(sheets: Sheets, view: View, report: Report) -> None:
    if (summary := reconciliation_for(view, report)) is None:
        return
    columns = [SheetColumn("Figure", width=46), CURRENCY, SheetColumn("Lines", "count")]
    sheets.add("Reconciliation", [*columns, SheetColumn("Amount", "money")], _figures(summary))
    states = literals(state for listed in OPEN_LISTS for state in listed.states)
    _, lines = stream(
        view.connection,
        f"""SELECT {", ".join(_LINE_COLUMNS)} FROM lines WHERE state IN {states}
        ORDER BY list_position({states}, state), paid_on, payment""",
    )
    sheets.add("Open lines", list(_LINE_COLUMNS.values()), lines)


def _figures(summary: Summary) -> Iterator[Sequence[object]]:
    for balance in summary.balances:
        yield from ((label, balance.currency, *rest) for label, *rest in balance.statement())
        yield ()
    if summary.day:
        yield (f"All orders and payouts to {summary.day}.",)
    if summary.caveat:
        yield (summary.caveat,)
