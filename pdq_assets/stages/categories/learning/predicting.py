"""Predicts categories for any number of payments, a chunk at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import one_thread
from pdq_assets.stages.categories.learning.explanations import NOTHING_IN_COMMON, explain
from pdq_assets.stages.categories.learning.keys import (
    ROUND_ROWS,
    column_names,
    in_chunks,
    keys_of,
    split_fields,
)
from pdq_assets.stages.categories.learning.ngrams import terms_of
from pdq_assets.stages.categories.learning.training import CategoryModel

ROUND_SCORES = 4_000_000  # payments times categories
# People label what interests them, so held-out rows say little about payments unlike them all.
WEAK_CONFIDENCE = 0.5

SCHEMA = pa.schema(
    {
        "payment": pa.string(),
        "category": pa.string(),
        "confidence": pa.float64(),
        "needs_review": pa.bool_(),
        "because": pa.string(),
    }
)


def predict_with(model: CategoryModel, payments: pa.Table, target_precision: float) -> pa.Table:
    """A payment that is like no verified one gets no category."""
    unread = set(column_names(payments.column_names)) - set(model.generator.encoders)
    payments = payments.drop_columns(list(unread))
    cut_off = model.calibration.cut_off(target_precision)
    rows = max(1, min(ROUND_ROWS, ROUND_SCORES // len(model.categories)))
    with one_thread():
        chunks = in_chunks(lambda chunk: _predict(model, chunk, cut_off), payments, rows)
    return pa.concat_tables([SCHEMA.empty_table(), *chunks])


def _predict(model: CategoryModel, payments: pa.Table, cut_off: float) -> pa.Table:
    fields = split_fields(payments)
    rows = keys_of(payments, fields)
    candidates = model.generator.propose(rows, terms_of(fields, rows))
    best, probability = model.reranker.choose(candidates)
    category = candidates.category[best]
    features = {name: values[best] for name, values in candidates.features.items()}
    because, is_weak = explain(model.generator.text, fields, category, features)
    confidence = model.calibration.confidence(probability)
    confidence = np.where(is_weak, confidence.clip(max=WEAK_CONFIDENCE), confidence)
    abstains = ~model.familiarity.of(fields, features)
    columns = [
        payments["payment"],
        pa.array(model.categories).take(pa.array(category, mask=abstains)),
        pa.array(confidence, mask=abstains),
        abstains | is_weak | (confidence < cut_off),
        pc.if_else(abstains, NOTHING_IN_COMMON, because),
    ]
    return pa.table(columns, schema=SCHEMA)
