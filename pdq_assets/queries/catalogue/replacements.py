"""The rows that a corrected file replaced, or that were replaced in it, with their successors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pdq_assets.model.view import View
from pdq_assets.stages.payments.fields import MATCHED_FIELDS
from pdq_resources.sql import count, records

PAGE_ROWS = 50

_COMPARED = (*MATCHED_FIELDS, "own_category", "other")
_SHOWN = ("payment", "delivery", "file", "row", *_COMPARED)

Row = dict[str, Any]


@dataclass(frozen=True)
class Replacement:
    was: Row
    now: Row | None  # None if nothing took its place
    changes: dict[str, tuple[Any, Any]]  # by field or header


def replacements(view: View, delivery: int, page: int) -> tuple[list[Replacement], int]:
    """A page of them, those that changed most first, and how many there are."""
    ended = f"""(
        FROM recorded_rows WHERE standing = 'correction' AND {delivery} IN (delivery, ended_by)
    )"""
    query = f"""
        SELECT {_struct("was")} AS was, if(now.row_id IS NULL, NULL, {_struct("now")}) AS now
        FROM {ended} AS was LEFT JOIN recorded_rows AS now ON now.identity = was.identity
            AND now.row_id <> was.row_id AND now.delivery = coalesce(was.ended_by, now.delivery)
        QUALIFY row_number() OVER (PARTITION BY was.row_id ORDER BY now.row_id DESC) = 1
        ORDER BY {_struct("was", _COMPARED)} IS NOT DISTINCT FROM {_struct("now", _COMPARED)},
            abs(was.amount - coalesce(now.amount, 0)) DESC, was.row_id
        LIMIT ? OFFSET ?
    """
    pairs = records(view.connection, query, PAGE_ROWS, (page - 1) * PAGE_ROWS)
    shown = view.project.masks.row
    found = [_compared(shown(pair["was"]), pair["now"] and shown(pair["now"])) for pair in pairs]
    return found, count(view.connection, ended)


def _struct(row: str, columns: Sequence[str] = _SHOWN) -> str:
    return "{" + ", ".join(f"'{name}': {row}.\"{name}\"" for name in columns) + "}"


def _compared(was: Row, now: Row | None) -> Replacement:
    if now is None:
        return Replacement(was, None, {})
    before, after = _cells(was), _cells(now)
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    changes = {name: (old, new) for name, (old, new) in pairs.items() if old != new}
    return Replacement(was, now, changes)


def _cells(row: Row) -> Row:
    own = {"date" if name == "paid_on" else name: row[name] for name in MATCHED_FIELDS}
    others = {header: cell for header, cell in (row["other"] or {}).items() if cell}
    return others | own | {"category": row["own_category"]}
