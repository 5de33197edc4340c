"""Watches, through the whole file, the columns that its first rows could not rule out."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Mask
from pdq_assets.columnar.strings import as_mask, chosen, encoded
from pdq_assets.readers.columns.direction import MOST_KINDS
from pdq_assets.readers.notation import Notation
from pdq_assets.readers.plan import Plan
from pdq_assets.readers.table import RowBatch
from pdq_assets.readers.values.amount_column import signed_amounts
from pdq_assets.readers.values.date_column import DateEvidence


class ColumnWatch:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.differing: Counter[int] = Counter()  # by rival: rows where it says something else
        self.rows_with_fee = 0
        self.marks: dict[int, Counter[str]] = {at: Counter() for at in plan.mapping.mark_columns}

    def see(self, batch: RowBatch, counted: Mask, notation: Notation) -> None:
        mapping = self._plan.mapping
        for field, rivals in mapping.rivals.items():
            for at in rivals:
                own, other = (batch.columns[each] for each in (mapping.positions[field], at))
                respelt = counted & as_mask(pc.not_equal(own, other))
                if respelt.any():
                    values = [_meanings(field, c.filter(respelt), notation) for c in (own, other)]
                    self.differing[at] += pc.sum(pc.not_equal(*values)).as_py()
        if mapping.fee and "fee" not in mapping.positions:
            fees = signed_amounts(batch.columns[mapping.fee.at], notation.decimal)
            self.rows_with_fee += int((counted & as_mask(pc.not_equal(fees, 0))).sum())
        for at in list(self.marks):
            codes, words = encoded(chosen(batch.columns[at], counted))
            for word, count in zip(words[: MOST_KINDS + 1], np.bincount(codes), strict=False):
                self.marks[at][word.strip()] += int(count)
            if len(self.marks[at]) > MOST_KINDS:
                del self.marks[at]


def _meanings(field: str, texts: pa.Array, notation: Notation) -> pa.Array:
    if field != "paid_on":
        return signed_amounts(texts, notation.decimal).fill_null(0)
    days, _ = DateEvidence().read(texts, np.arange(len(texts))).under(notation.dates)
    return days.cast(pa.int32()).fill_null(0)
