"""What reading a file tells the rest of pdq."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from pdq_assets.project.layout import Layout
from pdq_resources.errors import PdqError

# The Parquet file holds these, then each of the file's other columns as text, named with
# OTHER_PREFIX and its header.
STAGED_COLUMNS = {
    "ordinal": "BIGINT",  # unique in the file, and unmoved by edits to the contract
    "part": "VARCHAR",  # the sheet or archive member, where the file has several
    "row": "BIGINT",  # as the person's editor counts it
    "id": "VARCHAR",
    "paid_on": "DATE",
    "amount": "DECIMAL(28, 8)",
    "currency": "VARCHAR",
    "payee": "VARCHAR",
    "description": "VARCHAR",
    "account": "VARCHAR",
    "category": "VARCHAR",
    "problem": "VARCHAR",  # why the row cannot be read; null for a good row
    "mark": "VARCHAR",  # one of MARKS, where the file says so
    "mark_reason": "VARCHAR",  # the file's own word for it
    "balance": "DECIMAL(28, 8)",  # the running balance, as written
    "own_account": "VARCHAR",  # account numbers, in upper case and without spaces
    "counterparty_account": "VARCHAR",
}
OTHER_PREFIX = "other:"

# No money moved in a row with one of these marks. It may lack a date or an amount.
UNMOVED = ("pending", "cancelled", "memo")
MARKS = (*UNMOVED, "transfer")

Totals = tuple[tuple[str | None, int, Decimal], ...]  # currency, rows, amount


class UnreadableFile(PdqError):
    """No row can be trusted: the format, a required column or a reading is unsettled."""


class ColumnsLost(UnreadableFile):
    """The layout names a column that no row can do without, and the file lacks it."""

    columns: tuple["LostColumn", ...] = ()


@dataclass(frozen=True)
class ControlTotal:
    """A total or balance that the file states, beside what its rows add up to."""

    label: str
    stated: Decimal
    found: Decimal


@dataclass(frozen=True)
class AccountBalance:
    """Where one statement of an account starts and ends, as far as the file says."""

    account: str | None
    currency: str | None
    opening: Decimal | None
    opened_on: date | None
    closing: Decimal | None
    closed_on: date | None


@dataclass(frozen=True)
class LostColumn:
    """A field whose header the contract names and the file lacks."""

    field: str
    header: str
    likely_header: str | None
    is_respelt: bool = False  # the likely header is plainly the same column, and was read as it


@dataclass(frozen=True)
class Reading:
    rows: int  # good, bad and marked together
    bad_rows: int
    first_problem: PdqError | None  # the first bad row's place, cause and remedy
    layout: Layout  # what was used or worked out, fit to be written into a contract
    headers: tuple[str, ...]
    other_headers: tuple[str, ...]
    lost_columns: tuple[LostColumn, ...]
    control_totals: tuple[ControlTotal, ...]
    statement_evidence: str | None  # why this looks like a bank statement, in words
    spending: Literal["positive", "negative"]  # the sign that looks like money going out
    signed_by_format: bool  # a bank format, debit and credit columns or a flag set the sign
    notes: tuple[str, ...] = ()  # what was passed over or taken by convention, to tell the user
    totals: Totals = ()  # of the rows in which money moved
    negative_rows: int = 0
    positive_rows: int = 0
    unmoved_totals: Totals = ()
    balances: tuple[AccountBalance, ...] = ()
    discrepancy: PdqError | None = None  # a control total that puts the reading in doubt
    periods: tuple[tuple[date, date], ...] = ()  # that it says it covers
    spending_if_card: Literal["positive", "negative"] | None = None  # where its wordings tell
    # Of a ledger format: for each role, the column in which its spending is positive.
    spending_columns: tuple[tuple[str, str], ...] = ()
