"""The management report as a workbook, with every payment that it counts."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date
from decimal import Decimal
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from pdq_assets.model.query import Query
from pdq_assets.model.view import View
from pdq_assets.project.wording import counted
from pdq_assets.queries.reports.gaps import Gaps
from pdq_assets.queries.reports.lines import Line, report_lines
from pdq_assets.queries.reports.management import Report
from pdq_assets.queries.reports.opening import ComparisonTable, against_label
from pdq_assets.queries.reports.reconciliation import add_reconciliation
from pdq_assets.queries.reports.sheets import CURRENCY, MAX_COLUMNS, SheetColumn, Sheets
from pdq_resources.errors import PdqError
from pdq_resources.sql import stream

Rows = Iterator[Sequence[object]]

CATEGORY = SheetColumn("Category", width=40)
MONTH = SheetColumn("Month", "month")
PAYEE = SheetColumn("Payee", width=40)
SUPPLIER = SheetColumn("Supplier", width=40)
PAYMENTS = SheetColumn("Payments", "count")
AMOUNT = SheetColumn("Amount", "money")

_PAYMENT_COLUMNS = {
    "paid_on": SheetColumn("Date", "day"),
    "amount": AMOUNT,
    "currency": CURRENCY,
    "category": CATEGORY,
    "payee": PAYEE,
    "description": SheetColumn("Description", width=60),
    "account": SheetColumn("Account", width=20),
    "id": SheetColumn("Id", width=18),
    "category_by": SheetColumn("Category by"),
    "confidence": SheetColumn("Confidence", "share"),
    "needs_review": SheetColumn("Needs review", "flag"),
    "source": SheetColumn("Source"),
    "file": SheetColumn("File", width=28),
    "row": SheetColumn("Row", "event"),
    "payment": SheetColumn("Payment key", width=20),
    "allocation": SheetColumn("Part", "count"),
    "category_group": SheetColumn("Category group", width=40),
    "corrected_from": SheetColumn("Corrected from", width=40),
    "supplier": SUPPLIER,
}
_CONVERSION_COLUMNS = {
    "paid_amount": SheetColumn("Amount as paid", "money"),
    "paid_currency": SheetColumn("Currency as paid"),
    "rate": SheetColumn("Rate", "rate"),
    "rate_on": SheetColumn("Rate of", "day"),
}


def write_workbook(view: View, report: Report, path: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="pdq-") as folder:
        workbook = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        created = {"created": report.moment.at.astimezone(UTC)} if report.moment.at else {}
        workbook.set_properties({"title": "Spending report"} | created)
        sheets = Sheets(workbook)
        _add_summary(sheets, report)
        _add_opening(sheets, report)
        _add_spending(sheets, view, report)
        _add_tidying(sheets, report)
        _add_movement(sheets, report)
        _add_duplicates(sheets, report)
        _add_basis(sheets, report)
        add_reconciliation(sheets, view, report)
        columns = _PAYMENT_COLUMNS | {
            one.column: SheetColumn(one.name) for one in view.fields.dimensions
        }
        columns |= _CONVERSION_COLUMNS if report.query.in_currency else {}
        _, payments = stream(
            view.connection,
            f"""SELECT {", ".join(columns)} FROM {report.query.allocations(view)}
            WHERE {view.method.counts} ORDER BY paid_on, row_id, allocation""",
        )
        sheets.add("Payments", list(columns.values()), payments)
        try:
            workbook.close()
        except FileCreateError as error:
            raise PdqError(
                f"The workbook could not be written: {error}", remedy="Check the disk's space."
            ) from None


def _add_summary(sheets: Sheets, report: Report) -> None:
    def rows() -> Rows:
        for opening in report.openings:
            for at, standing in enumerate(opening.standings):
                label, figure = "Year to date, " * at + str(standing.query.period), standing.figure
                yield label, opening.currency, figure.payments, figure.amount
                for against in standing.against:
                    yield f"    {against.label}", opening.currency, None, against.line.compared
                    yield "    Difference", opening.currency, None, against.line.difference
            yield ()
        for one in report.spending:
            for label, figure in {
                "Spending": one.total,
                "Of it, categorised by the model": one.by_model,
                "Of that, to review": one.to_review,
                "With no category": one.uncategorised,
                "Excluded, and not in spending": one.excluded,
            }.items():
                yield label, one.currency, figure.payments, figure.amount
        yield ()
        if not report.published:
            yield ("Nothing has been published yet.",)
            return
        yield (
            f"Spending of {report.project}: {report.period or 'none'}. {report.selection}".strip(),
        )
        if report.unconverted:
            yield ("Payments with no recent rate are unconverted: they keep their own currency.",)
        yield (f"As of {report.moment} (event {report.moment.seq}).",)
        if report.gaps:
            yield ("Something is missing from these figures: see the sheet Missing.",)
        if report.restatements:
            yield ("Closed months have changed: see the sheet Restatements.",)
        if report.since:
            yield (f"The sheet Changes starts from {report.since}.",)

    sheets.add("Summary", [SheetColumn("Figure", width=62), CURRENCY, PAYMENTS, AMOUNT], rows())


def _add_opening(sheets: Sheets, report: Report) -> None:
    if report.asked:
        _add_statement(sheets, "Report", report.asked)
    for same in zip(*(opening.statements for opening in report.openings), strict=True):
        _add_statement(sheets, f"Period by {same[0].by[0]}"[:28], same)
    if months := [row for opening in report.openings for row in opening.months]:
        query = report.openings[0].by_month
        columns = [
            *_figure_columns(query, "In the month"),
            *_figure_columns(query, "Running total"),
        ]
        rows = (
            (_first_day(own.name), own.currency, *_figures(query, own), *_figures(query, running))
            for own, running in months
        )
        sheets.add("Budget by month", [MONTH, CURRENCY, *columns], rows)
    if variances := [each for opening in report.openings for each in opening.variances]:
        query = report.openings[0].moved
        driver = "Paid to them" if query.compare == "budget" else "Their difference"
        sheets.add(
            "What moved",
            [
                *(_named(query.by[0]), CURRENCY, *_figure_columns(query, str(query.period))),
                *(_named("supplier"), SheetColumn(driver, "money")),
            ],
            (
                row
                for line, drivers in variances
                for row in (
                    (*line.keys, line.currency, *_figures(query, line)),
                    *(
                        (*line.keys, line.currency, *[None] * 3, d.keys[-1], d.difference)
                        for d in drivers
                    ),
                )
            ),
        )


def _add_statement(sheets: Sheets, name: str, by_currency: Sequence[ComparisonTable]) -> None:
    queries, by = by_currency[0].queries, by_currency[0].by
    columns = [*map(_named, by), CURRENCY]
    for query, title in zip(queries, (queries[0].period or "Spent", "Year to date"), strict=False):
        columns += _figure_columns(query, str(title))
    flagged = [SheetColumn("Unbudgeted", "flag")] * (queries[-1].compare == "budget")
    rows = (
        (
            *(*row[0].keys, row[0].currency),
            *(cell for each in zip(queries, row, strict=True) for cell in _figures(*each)),
            *(row[-1].is_unbudgeted for _ in flagged),
        )
        for statement in by_currency
        for row in statement.rows[:-1]
    )
    sheets.add(name, columns + flagged, rows, frozen_columns=len(by))


def _named(field: str) -> SheetColumn:
    return SheetColumn(field.replace("_", " ").capitalize(), width=36)


def _figure_columns(query: Query, title: str) -> list[SheetColumn]:
    compared = (against_label(query), "Difference") if query.compare else ()
    # A filter needs each header to differ.
    return [
        SheetColumn(header, "money") for header in (title, *(f"{title}: {c}" for c in compared))
    ]


def _figures(query: Query, line: Line) -> tuple[Decimal, ...]:
    return (line.figure.amount, *((line.compared, line.difference) if query.compare else ()))


def _add_spending(sheets: Sheets, view: View, report: Report) -> None:
    def spending_by(by: str) -> list[tuple[object, ...]]:
        query = replace(report.query, by=(by,), compare=None)
        return [line.cells(query) for line in report_lines(view, query)]

    figures = [CURRENCY, PAYMENTS, AMOUNT]
    sheets.add("Categories", [CATEGORY, *figures], spending_by("category"))
    by_month = [(_first_day(str(month)), *rest) for month, *rest in spending_by("month")]
    sheets.add("Months", [MONTH, *figures], by_month)

    def grid(months: Sequence[str]) -> Rows:
        for one in report.spending:
            cells = {key: figure.amount for key, figure in one.by_category_and_month.items()}
            for category, figure in one.by_category.items():
                amounts = (cells.get((category, month)) for month in months)
                yield category, one.currency, figure.amount, *amounts

    fixed = [CATEGORY, CURRENCY, SheetColumn("Total", "money")]
    months = sorted({month for one in report.spending for month in one.by_month})
    months = months[len(fixed) - MAX_COLUMNS :]
    columns = [*fixed, *(SheetColumn(_first_day(month), "money", 16) for month in months)]
    sheets.add("Category by month", columns, grid(months), frozen_columns=2)
    sheets.add("Payees", [PAYEE, *figures], spending_by("payee"))
    sheets.add("Suppliers", [SUPPLIER, *figures], spending_by("supplier"))


def _add_tidying(sheets: Sheets, report: Report) -> None:
    if report.tree:
        place = SheetColumn("Under", width=40), SheetColumn("Level", "count")
        columns = [CATEGORY, *place, CURRENCY, PAYMENTS, AMOUNT, SheetColumn("Its own", "money")]
        sheets.add("Category tree", columns, report.tree)
    if report.adjustments:
        columns = [
            *(SheetColumn("Event", "event"), SheetColumn("Category or payee", width=40)),
            *(_PAYMENT_COLUMNS[name] for name in ("payment", "paid_on", "currency", "amount")),
            *(SheetColumn("Decision", width=60), SheetColumn("Reason", width=40)),
        ]
        sheets.add("Adjustments", columns, report.adjustments)


def _add_duplicates(sheets: Sheets, report: Report) -> None:
    columns = {
        **{"supplier": SUPPLIER, "amount": AMOUNT, "currency": CURRENCY},
        **{"id": SheetColumn("Id"), "paid_on": SheetColumn("Date", "day")},
        **{
            "other_id": SheetColumn("Earlier id"),
            "other_paid_on": SheetColumn("Earlier date", "day"),
        },
        "reason": SheetColumn("Reason", width=80),
    }
    if report.duplicates:
        rows = ([one[name] for name in columns] for one in report.duplicates)
        sheets.add("Possibly paid twice", list(columns.values()), rows)


def _add_movement(sheets: Sheets, report: Report) -> None:
    if report.since:
        affected = SheetColumn("Payments affected", "count")
        sheets.add(
            "Changes",
            [CATEGORY, CURRENCY, SheetColumn("Cause"), PAYMENTS, AMOUNT, affected],
            (line for bridge in report.bridges for line in bridge.lines),
        )
    if report.closed_months:
        sheets.add(
            "Restatements",
            [
                *(MONTH, CATEGORY, CURRENCY),
                *(SheetColumn(f"Payments {when}", "count") for when in ("at the close", "now")),
                *(SheetColumn(header, "money") for header in ("At the close", "Now", "Difference")),
            ],
            (
                (
                    *(_first_day(one.month), category, one.currency, then.payments, now.payments),
                    *(then.amount, now.amount, (now - then).amount),
                )
                for one in report.restatements
                for category, then, now in one.categories
            ),
        )


def _add_basis(sheets: Sheets, report: Report) -> None:
    sheets.add(
        "Bridge",
        [SheetColumn("Step"), CURRENCY, PAYMENTS, AMOUNT, SheetColumn("Detail", "prose")],
        (line for one in report.spending for line in one.bridge),
    )
    sheets.add(
        "Left out",
        [
            SheetColumn("Status"),
            SheetColumn("Reason", "prose"),
            CURRENCY,
            SheetColumn("Rows", "count"),
            AMOUNT,
        ],
        (
            (line.status, line.why, one.currency, line.figure.payments, line.figure.amount)
            for one in report.spending
            for line in one.left_out
        ),
    )
    columns = [
        SheetColumn("What", width=34),
        SheetColumn("Where", width=40),
        SheetColumn("Detail", "prose"),
    ]
    sheets.add("Missing", columns, _missing(report.gaps))


def _missing(gaps: Gaps) -> Rows:
    for file in gaps.parked_files:
        yield "Parked file", f"{file.source}/{file.name}", file.reason
    for source, why in gaps.statements:
        yield "Missing statement", source, why
    for source, fault in gaps.unfetched.items():
        yield "Source that could not be fetched", source, fault
    for held in gaps.held:
        detail = f"{counted(held.rows, 'row')}. Row {held.first_row}: {held.problem}"
        yield "Held rows", f"{held.source}/{held.file}", detail
    for made in gaps.stranded:
        detail = " ".join(filter(None, (made.action, made.payment, made.value, made.reason)))
        yield "Decision that no longer applies", f"event {made.event}", detail
    for empty in gaps.empty_months:
        months = " to ".join(dict.fromkeys((empty.first, empty.last)))
        yield "Months with no payments", empty.source, months


def _first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")
