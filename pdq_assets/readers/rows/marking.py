"""Finds the rows that their file marks as pending, cancelled, a memo or a transfer."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Integers, Mask
from pdq_assets.columnar.strings import as_mask, encoded
from pdq_assets.project.layout import Format
from pdq_assets.readers.places import quoted
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.result import MARKS, UNMOVED
from pdq_assets.readers.rows.running_balance import Overruled
from pdq_assets.readers.table import RowBatch
from pdq_assets.readers.values.amounts import shape_of
from pdq_assets.readers.words.folding import words
from pdq_assets.readers.words.header_words import CARD
from pdq_assets.readers.words.headers import LIKELY, any_mentions, rank
from pdq_assets.readers.words.marks import is_booked, is_no, is_yes, mark_of, side_of

Marking = tuple[str | None, str]  # a mark, and the file's own word for it

_UNMARKED: Marking = (None, "")
_BOOKED: Marking = ("booked", "")  # no mark, whatever other columns say


@dataclass(frozen=True)
class MarkedRows:
    codes: Integers  # each row's place in `markings`
    markings: list[Marking]

    def among(self, *marks: str) -> Mask:
        return np.array([mark in marks for mark, _ in self.markings])[self.codes]

    def columns(self) -> dict[str, pa.Array]:
        if not self.codes.any():
            return {}
        marks = pa.array([mark for mark, _ in self.markings], pa.string())
        reasons = pa.array([word or None for _, word in self.markings], pa.string())
        return {"mark": marks.take(self.codes), "mark_reason": reasons.take(self.codes)}


class RowMarker:
    def __init__(self, plan: Plan, settings: Format) -> None:
        self._plan = plan
        self._failed = settings.failed
        self._answers = {
            word: each for word, each in settings.marks.items() if each not in ("out", "in")
        }
        self._counts: Counter[Marking] = Counter()
        self._readers = dict(self._telling_columns())

    def read(self, batch: RowBatch, is_dated: Mask, overruled: Overruled) -> MarkedRows:
        """A person's answer comes first, then the running balance, then each column in turn."""
        marked = np.zeros(len(batch.numbers), np.int64)
        markings = [_UNMARKED]

        def mark(rows: Mask, marking: Marking) -> None:
            if (rows := rows & (marked == 0)).any():
                marked[rows] = len(markings)
                is_kept = marking[0] == "cancelled" and self._failed == "keep"
                markings.append(marking if marking[0] in MARKS and not is_kept else _UNMARKED)

        def mark_by(at: int, read: Callable[[str], Marking]) -> None:
            codes, cells = encoded(batch.columns[at])
            for code, cell in enumerate(cells):
                if (marking := read(cell.strip()))[0]:
                    mark(codes == code, marking)

        if self._answers:
            for at in range(len(self._plan.heading.headers)):
                folded = pc.utf8_lower(pc.utf8_trim_whitespace(batch.columns[at]))
                for word, meaning in self._answers.items():
                    mark(as_mask(pc.equal(folded, word.lower())), (meaning, word))
        if overruled.memo or overruled.booked:
            mark(np.isin(batch.numbers, overruled.memo), ("memo", "the balance did not move"))
            mark(np.isin(batch.numbers, overruled.booked), _BOOKED)
        for at, read in self._readers.items():
            mark_by(at, read)
        if not is_dated.all():  # some banks write "Pending" in place of the date
            mark_by(self._plan.positions["paid_on"], self._by_status)
        if "mark_reason" in self._plan.statement_columns and marked.any():
            codes, reasons = encoded(batch.columns[self._plan.statement_columns["mark_reason"]])
            marked = np.where(marked > 0, marked * len(reasons) + codes, 0)
            markings = [(mark, word if mark else "") for mark, _ in markings for word in reasons]
        return MarkedRows(marked, markings)

    def omitted(self, marked: MarkedRows) -> Mask:
        return marked.among("cancelled") & (self._failed == "omit")

    def count(self, marked: MarkedRows, among: Mask) -> None:
        for code, rows in enumerate(np.bincount(marked.codes[among]).tolist()):
            self._counts[marked.markings[code]] += rows

    def notes(self) -> Iterator[str]:
        for (mark, word), count in (+self._counts).items():
            rows = f"{mark} rows ({quoted(word)})" if word else f"{mark} rows"
            if mark == "cancelled" and self._failed == "omit":
                yield f"{rows} were left out: {count:,}"
            elif mark == "cancelled":
                yield f"{rows} do not count: {count:,}; --failed keep counts them"
            elif mark in UNMOVED:
                yield f"{rows} do not count: {count:,}"

    def _telling_columns(self) -> Iterator[tuple[int, Callable[[str], Marking]]]:
        plan = self._plan
        if plan.table.statement:
            if "mark" in plan.statement_columns:
                yield plan.statement_columns["mark"], lambda mark: (mark, "")
            return
        for at in plan.named_as("impact"):
            yield at, lambda word: _BOOKED if side_of(word) else (mark_of(word), word)
        for header, at in plan.others.items():
            if (
                rank("status", header) >= LIKELY
                or at == plan.positions.get("direction")
                or self._holds_statuses(header, at)
            ):
                yield at, self._by_status
            elif rank("kind", header) >= LIKELY:
                yield at, _by_kind
            elif (mark := mark_of(words(header).removeprefix("is "))) and mark != "memo":
                yield at, partial(_by_flag, is_yes, (mark, header))
            elif words(header) == "posting":  # a ledger's estimates and orders post nothing
                yield at, partial(_by_flag, is_no, ("memo", f"{header}: no"))

    def _holds_statuses(self, header: str, at: int) -> bool:
        """Whether a column with an unknown header tells booked rows from others."""
        cells = set(self._plan.heading.values(at))
        return (
            not any_mentions("status, state", [header])  # that of a receipt, say
            and all(is_booked(cell) or mark_of(cell, at_a_bank=True) for cell in cells)
            and any(map(is_booked, cells))
        )

    def _by_status(self, word: str) -> Marking:
        mark = mark_of(word, at_a_bank=True)
        return (mark, word) if mark_of(word) or (mark and _is_a_bank_s(self._plan)) else _UNMARKED


def _by_kind(word: str) -> Marking:
    """An entry of the type "Void" is often the reversal of another, and so must count."""
    return (mark, word) if (mark := mark_of(word)) != "cancelled" else _UNMARKED


def _by_flag(applies: Callable[[str], bool], marking: Marking, cell: str) -> Marking:
    """Reads a column such as "Voided", which says yes or no."""
    return marking if applies(cell) else _UNMARKED


def _is_a_bank_s(plan: Plan) -> bool:
    if plan.positions.keys() & {"debit", "credit", "direction", "balance"}:
        return True
    amounts = plan.heading.values(plan.positions["amount"])
    is_mostly_negative = sum(shape_of(cell).negative for cell in amounts) > len(amounts) / 2
    return is_mostly_negative or any_mentions(CARD, plan.heading.written)
