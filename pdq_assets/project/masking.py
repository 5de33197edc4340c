"""The masking policy: what is hidden from someone who may not see sensitive values.

`Project.masked` carries it, and events and batches are masked as they are read, so whatever is
built on them is masked too. Text that may quote a cell is withheld whole, since no pattern could
find every way in which a message or a person repeats a value.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pdq_assets.project.contract import Contract
from pdq_assets.project.headers import header_key
from pdq_assets.project.layout import AMOUNT_PARTS, PAYMENT_FIELDS
from pdq_resources.sql import identifier, literal, literals
from pdq_resources.warehouses.definition import MASKED_TEXT

WITHHELD = "Withheld, since it may quote sensitive values."

# Columns and members of events are told by their names. These hold a payment field's value...
FIELD_OF = {field: field for field in PAYMENT_FIELDS} | {
    **dict.fromkeys(("own_category", "evaluation"), "category"),
    **dict.fromkeys(("stated", "found", "opening", "closing"), "amount"),
    **dict.fromkeys(("own_account", "counterparty_account"), "account"),
    **dict.fromkeys(("opened_on", "closed_on"), "paid_on"),
    "base_currency": "currency",
    **dict.fromkeys(("supplier", "form_of", "resembles"), "payee"),
}
# ...these are text that may quote any...
QUOTING = {
    *("reason", "because", "problem", "notes", "label", "fault", "detail", "sample", "trace"),
    *("started_from", "reached", "mark_reason", "offers"),
}
# ...and these hold only keys, places and pdq's own words. A batch's other text is withheld.
OPEN = {
    *("identity", "payment", "order", "payout", "source", "role", "file", "part"),
    *("standing", "linked_by", "rule", "action", "nature", "suspected", "paired", "mark"),
}
# By action, how a decision's `payment` and `value` are masked. Each kind of decision adds its own.
DECISION_MASKS: dict[str, Callable[["MaskingPolicy", str, str], str]] = {}
_SETTINGS = ("contract", "models", "texts", "rules", "headers_used", "shape", "options", "respelt")
_STAND_INS: dict[str | None, str] = {"amount": "0", "paid_on": "1900-01-01"}
_PLACE = re.compile(r'[^":]*, row ([\d,]+)(?=[:,])(?:: (column "[^"]*"))?')


def sensitive_fields(contracts: Iterable[Contract]) -> set[str]:
    """All sources share the payment tables, so one contract's word masks the whole column."""
    paying = [contract for contract in contracts if contract.holds_payments]
    return {field for field in PAYMENT_FIELDS if any(c.is_sensitive(field) for c in paying)}


@dataclass(frozen=True)
class MaskingPolicy:
    """It is false if it hides nothing. A `source` of None stands for any."""

    # By source, with all that is sensitive listed. A source may come twice: adopted, and written.
    contracts: tuple[tuple[str, Contract], ...] = ()

    def __bool__(self) -> bool:
        return any(contract.sensitive for _, contract in self.contracts)

    @cached_property
    def fields(self) -> set[str]:
        return sensitive_fields(contract for _, contract in self.contracts)

    @property
    def hides_money(self) -> bool:
        return not self.fields.isdisjoint(("amount", "currency"))

    def hidden_from_totals(self, *grouped_by: str) -> list[str]:
        """The sensitive fields that totals rest on. A small group's total would give them away."""
        return sorted(self.fields & {"amount", "paid_on", "currency", *grouped_by})

    @cached_property
    def hides_in_payments(self) -> bool:
        return any(c.sensitive and c.holds_payments for _, c in self.contracts)

    def hides_any(self, source: str | None) -> bool:
        return any(map(self._hidden_headers, self._of(source)))

    def hides(self, source: str | None, column: str) -> bool:
        return any(header_key(column) in self._hidden_headers(c) for c in self._of(source))

    def value(self, source: str | None, column: str, value: str) -> str:
        return MASKED_TEXT if self.hides(source, column) else value

    def row(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """For showing: a hidden amount or date is read as null, and this says why."""
        return {name: MASKED_TEXT if name in self.fields else value for name, value in row.items()}

    def message(self, source: str | None, text: str) -> str:
        return _withheld(text) if text and self.hides_any(source) else text

    def payload(self, members: Mapping[str, Any], source: str | None = None) -> dict[str, Any]:
        """An event's, or a part of one. It keeps its shape, so a hidden amount is 0."""
        source = members.get("source", source)
        quotes = self.hides_in_payments if "payment" in members else self.hides_any(source)
        decided = DECISION_MASKS.get(members.get("action", ""))

        def masked(name: str, value: Any) -> Any:
            if not value or name in _SETTINGS:
                return value
            if decided and name in ("payment", "value"):
                return decided(self, name, value)
            if name in QUOTING or name == "value":
                return _withheld(value) if quotes else value
            if (field := FIELD_OF.get(name)) in self.fields:
                return {} if isinstance(value, dict) else _STAND_INS.get(field, MASKED_TEXT)
            if isinstance(value, list):
                return [masked(name, each) for each in value]
            return self.payload(value, source) if isinstance(value, dict) else value

        return {name: masked(name, value) for name, value in members.items()}

    def rows_sql(self, rows: str, columns: Mapping[str, str]) -> str:
        """A subquery for a batch's rows, given their columns' types."""
        replaced = ", ".join(
            f"if({identifier(name)} IS NULL, NULL, {shown})::{kind} AS {identifier(name)}"
            for name, kind in columns.items()
            if (shown := self._column_sql(name, kind))
        )
        return f"(SELECT * REPLACE ({replaced}) FROM {rows})" if replaced else rows

    def _column_sql(self, name: str, kind: str) -> str | None:
        """What stands in for the column, if anything."""
        if not self.hides_in_payments or name in OPEN:
            return None
        if kind.startswith("MAP"):  # cells, by their headers
            hidden = " OR ".join(
                f"(source = {literal(source)} AND cell.key IN {literals(sorted(headers))})"
                for source, contract in self.contracts
                if (headers := self._hidden_headers(contract))
            )
            cell = f"{{key: cell.key, value: if({hidden}, '{MASKED_TEXT}', cell.value)}}"
            return f"map_from_entries([{cell} FOR cell IN map_entries({identifier(name)})])"
        if kind in ("BIGINT", "BOOLEAN", "DOUBLE"):
            return None
        typed = "amount" if kind.startswith("DECIMAL") else "paid_on" if kind == "DATE" else None
        if (field := typed or FIELD_OF.get(name)) and field not in self.fields:
            return None
        return literal(MASKED_TEXT if field else WITHHELD) if kind == "VARCHAR" else "NULL"

    def _of(self, source: str | None) -> list[Contract]:
        own = [contract for name, contract in self.contracts if name == source]
        return own or [contract for _, contract in self.contracts]

    def _hidden_headers(self, contract: Contract) -> set[str]:
        """Payment fields are hidden in every source if they are in one, as in the warehouse."""
        own = {field for field in PAYMENT_FIELDS if contract.is_sensitive(field)}
        fields = self.fields if contract.holds_payments else own
        fields = {*fields, *(AMOUNT_PARTS if "amount" in fields else ())}
        names = (name for field in fields for name in (field, *contract.columns.get(field, ())))
        return set(map(header_key, (*contract.sensitive, *names)))


HIDES_NOTHING = MaskingPolicy()


def _withheld(quoting: Any) -> Any:
    """A fault's row and column are kept, so that a person can find it in the file."""
    if isinstance(quoting, list):
        return [WITHHELD] if isinstance(quoting[0], str) else []
    place = _PLACE.match(str(quoting))
    return f"Row {', '.join(filter(None, place.groups()))}. {WITHHELD}" if place else WITHHELD
