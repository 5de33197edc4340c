"""Settles which column holds each field: the layout's word first, then inference."""

import dataclasses
import re
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher

from pdq_assets.project.headers import header_key
from pdq_assets.project.layout import Layout
from pdq_assets.project.remedies import listing
from pdq_assets.readers.columns.direction import (
    column_with_marks,
    mark_candidates,
    marked_on_one_side,
    sides_by_balance,
)
from pdq_assets.readers.columns.fees import Fee, find_fee
from pdq_assets.readers.columns.heading import MONEY_FIELDS, Heading
from pdq_assets.readers.columns.inference import Inference
from pdq_assets.readers.columns.optional import OptionalFields
from pdq_assets.readers.columns.respelling import FamiliarLayout, new_columns, respelt_column
from pdq_assets.readers.places import column_remedy, quoted
from pdq_assets.readers.result import ColumnsLost, LostColumn, UnreadableFile
from pdq_assets.readers.words.headers import rank

# The optional fields, in the order in which they pick their columns.
_SIGNING = ("direction", "balance")
_DESCRIBING = ("currency", "category", "payee", "id", "description", "account")
_REQUIRED = ("paid_on", *MONEY_FIELDS, "direction")
_POSITION = re.compile(r"#([1-9][0-9]{0,4})")
_ALIKE = 0.7


@dataclass(frozen=True)
class Mapping:
    positions: dict[str, int]
    lost: tuple[LostColumn, ...] = ()
    notes: tuple[str, ...] = ()
    sides: dict[str, str] = dataclasses.field(default_factory=dict)  # marks that the file explains
    fee: Fee | None = None  # charged only if `positions` has it too
    # What the whole of the table has yet to settle:
    is_inferred: bool = False
    rivals: dict[str, tuple[int, ...]] = dataclasses.field(default_factory=dict)  # equally likely
    other_money: tuple[dict[str, int], ...] = ()  # other columns that could hold the money
    is_unsigned: bool = False  # in the first rows
    mark_columns: tuple[int, ...] = ()  # which may give unsigned amounts their direction


def map_statement(heading: Heading, layout: Layout) -> Mapping:
    """A bank format has its own fields; the layout may only point one at another of its columns."""
    optional = (*_SIGNING, *_DESCRIBING)
    own = {header: at for at, header in enumerate(heading.headers) if header in optional}
    own |= {field: heading.headers.index(field) for field in ("paid_on", "amount")}
    by_name = {
        field: heading.headers.index(header)
        for field, headers in layout.columns.items()
        for header in reversed(headers)
        if header in heading.headers and field in own
    }
    return Mapping(own | by_name)


def map_columns(heading: Heading, layout: Layout, *, infer: bool) -> Mapping:
    found = {field: _find(heading, field, headers) for field, headers in layout.columns.items()}
    chosen = {field: at for field, at in found.items() if at is not None}
    missing = [field for field in found if layout.columns[field] and field not in chosen]
    respelt = _take_respelt(heading, layout, missing, chosen)
    chosen = {field: at for field, at in chosen.items() if field not in _unused(chosen)}
    lost = [
        _lost(heading, field, layout, chosen)
        for field in missing
        if field not in chosen and field not in _unused(chosen)
    ]
    if any(column.field in _REQUIRED for column in lost):
        raise _columns_lost(lost, heading)

    inference = Inference(heading, chosen)
    if "paid_on" not in chosen:
        inference.choose_date()
    if not chosen.keys() & set(MONEY_FIELDS):
        inference.choose_money()
    optional = OptionalFields(heading, chosen)
    is_inferred = infer or not layout.columns
    may_be_directed = "amount" in chosen and "direction" not in layout.columns
    if may_be_directed and (at := column_with_marks(optional, layout.format.marks)) is not None:
        chosen["direction"] = at
    if is_inferred:
        for field in ("debit", "credit"):
            if "amount" not in chosen and field not in chosen and field not in layout.columns:
                inference.choose_other_side(field)
        optional.choose(_SIGNING, layout.columns)
    is_unsigned = may_be_directed and optional.is_unsigned()
    sides: dict[str, str] = {}
    if is_inferred:
        if is_unsigned and (shown := marked_on_one_side(optional) or sides_by_balance(optional)):
            (chosen["direction"], sides), is_unsigned = shown, False
        optional.choose(_DESCRIBING, layout.columns)
    fee = None if layout.columns.get("fee") == () else find_fee(optional)
    return Mapping(
        chosen,
        (*respelt, *lost),
        (*inference.notes, *optional.notes),
        sides,
        fee,
        is_inferred,
        {field: rivals for field, rivals in inference.rivals.items() if field in chosen},
        tuple(inference.other_money),
        is_unsigned,
        mark_candidates(optional, only_named=not is_inferred) if is_unsigned else (),
    )


def _take_respelt(
    heading: Heading, layout: Layout, missing: list[str], chosen: dict[str, int]
) -> list[LostColumn]:
    taken: list[LostColumn] = []
    if not isinstance(layout, FamiliarLayout):
        return taken
    for field in sorted(missing, key=lambda field: field not in MONEY_FIELDS):
        at = None if field in _unused(chosen) else respelt_column(heading, layout, field, chosen)
        if at is not None:
            chosen[field] = at
            header = layout.columns[field][0]
            taken.append(LostColumn(field, header, heading.headers[at], is_respelt=True))
    return taken


def _unused(chosen: dict[str, int]) -> tuple[str, ...]:
    """A layout may name the money columns of two kinds of file."""
    if "amount" in chosen:
        return ("debit", "credit")
    return ("amount", "direction") if chosen.keys() & {"debit", "credit"} else ()


def _find(heading: Heading, field: str, accepted: tuple[str, ...]) -> int | None:
    for wanted in accepted:
        if wanted in heading.headers:
            return heading.headers.index(wanted)
        if (position := _POSITION.fullmatch(wanted)) and int(position[1]) <= len(heading.headers):
            return int(position[1]) - 1
        alike = [
            at
            for at, header in enumerate(heading.headers)
            if header_key(header) == header_key(wanted) and heading.is_named(at)
        ]
        if len(alike) > 1:
            names = " and ".join(quoted(heading.headers[at]) for at in alike)
            raise UnreadableFile(
                f"{names} both match {quoted(wanted)}",
                remedy=column_remedy(field, heading.headers[alike[0]]),
            )
        if alike:
            return alike[0]
    return None


def _lost(heading: Heading, field: str, layout: Layout, chosen: dict[str, int]) -> LostColumn:
    header = layout.columns[field][0]
    new = new_columns(heading, layout, chosen.values())
    ruled_out = {f"#{at}": at for at in range(len(heading.headers)) if at not in new}
    return LostColumn(field, header, _likely_header(heading, field, header, chosen | ruled_out))


def _likely_header(heading: Heading, field: str, lost: str, chosen: dict[str, int]) -> str | None:
    def promise(header: str) -> float:
        likeness = SequenceMatcher(None, header_key(lost), header_key(header)).ratio()
        named = rank(field, header)
        return named + likeness * (100 if likeness >= _ALIKE else 1 if named else 0)

    if field in ("paid_on", "amount"):
        inference = Inference(heading, dict(chosen))
        with suppress(UnreadableFile):
            (inference.choose_date if field == "paid_on" else inference.choose_money)()
        if field in inference.chosen:
            return heading.headers[inference.chosen[field]]
    free = [header for at, header in enumerate(heading.headers) if at not in chosen.values()]
    return max(filter(promise, free), key=promise, default=None)


def _columns_lost(lost: list[LostColumn], heading: Heading) -> ColumnsLost:
    causes = [
        f"there is no column {quoted(column.header)}, which should hold {column.field}"
        + (f"; it may now be {quoted(column.likely_header)}" if column.likely_header else "")
        for column in lost
    ]
    if not all(column.likely_header for column in lost):
        causes.append(f"the columns are {', '.join(map(quoted, heading.headers[:20]))}")
    remedies = [column_remedy(column.field, column.likely_header) for column in lost]
    error = ColumnsLost("; ".join(causes), remedy=listing(" ", remedies))
    error.columns = tuple(lost)
    return error
