"""Gathers the entries and balances of a bank format into a table."""

import re
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from pdq_assets.readers.result import AccountBalance, ControlTotal, UnreadableFile
from pdq_assets.readers.table import RawTable, Row, StatementDetails, cell_text, table_of
from pdq_assets.readers.values.dates import parse_date

FIELDS = ("id", "paid_on", "amount", "currency", "payee", "description", "account")
_NO_REFERENCE = ("NOTPROVIDED", "NONREF")

_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,20}[.,]?[0-9]{0,20}|[.,][0-9]{1,20})")


def bank_number(text: str | None) -> Decimal | None:
    """Bank formats never group digits, so a lone mark is the decimal one."""
    number = "".join((text or "").split())
    return Decimal(number.replace(",", ".")) if _NUMBER.fullmatch(number) else None


def bank_date(text: str) -> date | None:
    """A date with its year first, in any number of digits that bank formats use."""
    return parse_date(text).year_first


def reference(text: str | None) -> str:
    """Where a reference is required and there is none, banks write a word that says so."""
    stripped = (text or "").strip()
    return "" if stripped in _NO_REFERENCE else stripped


def unsound(format_name: str, cause: str, place: str = "") -> UnreadableFile:
    return UnreadableFile(
        f"it is not sound {format_name} ({cause})", place=place, remedy="Export the file again."
    )


@dataclass(frozen=True)
class Ledger(StatementDetails):
    """A format that lists what a firm ordered or booked, and not what its bank did."""

    spending_columns: tuple[tuple[str, str], ...] = ()  # as in a Reading


class StatementBuilder:
    def __init__(self, format_name: str, *other_headers: str) -> None:
        self._format_name = format_name
        self._headers = (*FIELDS, "mark", "mark_reason", *other_headers)
        self._rows: list[Row] = []
        self._number = 0
        self._control_totals: list[ControlTotal] = []
        self._balances: list[AccountBalance] = []
        self.notes: list[str] = []

    def add(self, **cells: object) -> None:
        self._number += 1
        self._rows.append((self._number, [cell_text(cells.get(name)) for name in self._headers]))

    def pass_over(self) -> None:
        """An entry that gives no row still has its number."""
        self._number += 1

    def check(self, label: str, stated: Decimal | None, found: Decimal | int) -> None:
        if stated is not None:
            self._control_totals.append(ControlTotal(label, stated, Decimal(found)))

    def add_balance(self, whose: str, balance: AccountBalance, moved: Decimal | int = 0) -> None:
        """Records a statement's balances, and checks them against what its entries `moved`."""
        self.record_balance(balance)
        if balance.opening is not None:
            self.check(f"the closing balance of {whose}", balance.closing, balance.opening + moved)

    def record_balance(self, balance: AccountBalance) -> None:
        if balance.opening is None and balance.closing is None:
            return
        account = "".join((balance.account or "").upper().split())
        self._balances.append(
            replace(balance, account=account or None, currency=balance.currency or None)
        )

    def table(self, **by_role: str) -> RawTable:
        """A ledger names, for each role, the column in which its spending is positive."""
        known = self._format_name, tuple(self._control_totals), tuple(self._balances)
        details = Ledger(*known, tuple(by_role.items())) if by_role else StatementDetails(*known)
        return replace(
            table_of(self._rows, self._headers),
            row_word="entry",
            statement=details,
            notes=tuple(self.notes),
        )
