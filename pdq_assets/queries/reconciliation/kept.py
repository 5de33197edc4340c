"""The reconciliation kept in memory between decisions, so that the console pages through it."""

import re
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
from weakref import WeakKeyDictionary

import pyarrow as pa

from pdq_assets.model.view import View, open_view
from pdq_assets.project.folder import Project
from pdq_assets.queries.cached_view.snapshot import Snapshot
from pdq_assets.queries.reconciliation.summary import Summary, summarise
from pdq_resources.sql import connect, count, literal, literals, records

_TEXTS = ("id", "payee", "description", "reason")


@dataclass(frozen=True)
class Reconciliation:
    seq: int
    on: date | None
    summary: Summary
    lines: pa.Table

    def find(
        self, states: Sequence[str], text: str, order: str, offset: int, limit: int
    ) -> tuple[list[dict[str, Any]], int]:
        """Some lines, and how many there are. Each word of `text` is looked for, amounts too."""
        searched = f"lower(concat_ws(' ', {', '.join(_TEXTS)}, amount, amount - settled))"
        words = (re.sub(r"(?<=\d),(?=\d{3})", "", word) for word in text.split())
        conditions = [f"state IN {literals(states)}"]
        conditions += (f"contains({searched}, lower({literal(word)}))" for word in words)
        wanted = f"(FROM lines WHERE {' AND '.join(conditions)})"
        with connect() as connection:
            connection.register("lines", self.lines)
            page = f"FROM {wanted} ORDER BY {order} LIMIT {limit} OFFSET {offset}"
            return records(connection, page), count(connection, wanted)


_kept: WeakKeyDictionary[Snapshot, Reconciliation] = WeakKeyDictionary()
_working = threading.Lock()


def reconciliation_of(snapshot: Snapshot, project: Project, on: date | None) -> Reconciliation:
    with _working:
        kept = _kept.get(snapshot)
        if kept is None or (kept.seq, kept.on) != (snapshot.seq, on):
            with snapshot.view(project) as view:
                _kept[snapshot] = kept = _work_out(view, on)
        return kept


def _work_out(shown: View, on: date | None) -> Reconciliation:
    """Credit notes are told by names and numbers, so a viewer's lines are masked afterwards."""
    masks = shown.project.masks
    with open_view(shown.project.unmasked, shown.seq) if masks else nullcontext(shown) as view:
        summary = summarise(view, on)
        lines = masks.rows_sql("lines", dict.fromkeys(_TEXTS, "VARCHAR"))
        table = view.connection.sql(f"FROM {lines}").to_arrow_table()
        return Reconciliation(view.seq, on, replace(summary, first_lines={}), table)
