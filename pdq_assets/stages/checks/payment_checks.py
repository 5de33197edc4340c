"""Checks on the payments themselves."""

from dataclasses import replace

from pdq_assets.model.deciding.tables import STRANDED_DECISIONS
from pdq_assets.stages.checks.check import Examined, Finding, built_in

_SHOWN = "source, id, paid_on, amount, currency, payee, file, row, payment"

MISSING_MONTHS = """
WITH months AS (
    SELECT DISTINCT source, date_trunc('month', paid_on) AS month FROM recorded_rows
    WHERE standing = 'current'
)
SELECT source, strftime(month, '%Y-%m') AS month
FROM (
    SELECT source, unnest(range(min(month), max(month), INTERVAL 1 MONTH)) AS month
    FROM months GROUP BY source
)
ANTI JOIN months USING (source, month) ORDER BY ALL
"""


@built_in("payments")
def repeated_ids(examined: Examined) -> Finding:
    """No two payments of a source share an id. Those that do are all kept."""
    return examined.failing_rows(
        f"""
        SELECT {_SHOWN} FROM recorded_rows
        SEMI JOIN (
            SELECT source, id FROM recorded_rows WHERE standing = 'current' AND mark IS NULL
            GROUP BY ALL HAVING count(*) > 1
        ) USING (source, id)
        WHERE standing = 'current' ORDER BY source, id, row_id
        """,
        "Payments that share an id with another: {rows}. All of them are kept.",
    )


@built_in("payments")
def twins(examined: Examined) -> Finding:
    """No row of a file is the same as another in every column."""
    return examined.failing_rows(
        f"""
        SELECT {_SHOWN}, standing = 'twin' AS set_aside FROM recorded_rows
        WHERE copy > 1 AND standing IN ('current', 'twin') ORDER BY row_id
        """,
        "Rows that repeat an earlier row of their file exactly: {rows}."
        " They count unless their source drops them. `twins: drop` in the contract does that.",
    )


@built_in("payments", "error")
def held_rows(examined: Examined) -> Finding:
    """No row is held back, under `bad_rows: hold`, because it could not be read."""
    return examined.failing_rows(
        "SELECT source, file, row, problem FROM recorded_rows WHERE standing = 'held'"
        " ORDER BY row_id",
        "Rows that could not be read, and are not counted: {rows}."
        " Correct them and add the file again.",
    )


@built_in("payments")
def missing_months(examined: Examined) -> Finding:
    """No source has a month without payments between months that have them."""
    finding = examined.failing_rows(
        MISSING_MONTHS, "Months with no payments, between months that have some: {rows}"
    )
    first = ", ".join(f"{row['source']} {row['month']}" for row in finding.sample[:6])
    more = " and more" * (finding.rows > 6)
    return replace(finding, detail=f"{finding.detail} ({first}{more}).")


@built_in("actuality_status")
def stranded_decisions(examined: Examined) -> Finding:
    """Every decision still has its payment, or followed it through a correction."""
    return examined.failing_rows(
        f"SELECT event, action, payment, value, reason FROM {STRANDED_DECISIONS} ORDER BY event",
        "Decisions whose payment was replaced with no clear successor: {rows}."
        " Make each again on the right payment, and undo the old one.",
    )


@built_in("actuality_status")
def rescaled_splits(examined: Examined) -> Finding:
    """Every split payment still has the amount that a person divided."""
    return examined.failing_rows(
        """SELECT payment, category, amount FROM splits WHERE rescaled
        ORDER BY payment, allocation""",
        "Parts that were scaled in proportion, because a file corrected their payment's amount:"
        " {rows}. Split each payment again, to confirm or change them.",
    )
