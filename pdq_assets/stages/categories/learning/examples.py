"""Verified payments in time order, subsampled so that training costs the same past some size."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Array, index_of
from pdq_assets.columnar.groups import group_rank, last_of_each
from pdq_assets.columnar.hashing import chain_hash
from pdq_assets.stages.categories.learning.hyperparameters import Hyperparameters, params_for
from pdq_assets.stages.categories.learning.keys import (
    TEXT_FIELDS,
    Fields,
    PaymentKeys,
    column_names,
    in_chunks,
    keys_of,
    split_fields,
)
from pdq_assets.stages.categories.learning.ngrams import Terms, take_terms, terms_of

# How many of the latest payments the text models read, and how many distinct older ones.
FOR_TEXT = (20_000, 10_000)
USUAL_CHARACTERS = 250


@dataclass(frozen=True)
class TrainingSet:
    """The candidate generator's input: keys for its encoders, and distinct texts for its SVMs."""

    categories: int
    rows: PaymentKeys
    labels: Array
    terms: Terms
    text_labels: Array
    sample_weight: Array
    params: Hyperparameters


@dataclass(frozen=True)
class Examples:
    categories: list[str]
    payments: pa.ChunkedArray
    rows: PaymentKeys
    labels: Array
    with_text: Array  # the rows that have terms
    terms: Terms  # of those rows, then of each category's name
    fields: Fields  # likewise
    bulk: float  # how many payments each counts as against a limit; above 1 if texts are long

    @classmethod
    def of(cls, labelled: pa.Table) -> "Examples":
        categories = sorted(pc.unique(labelled["category"]).to_pylist())
        labels = pc.index_in(labelled["category"], pa.array(categories)).to_numpy()
        parts = in_chunks(lambda chunk: keys_of(chunk, split_fields(chunk)), labelled)
        rows = PaymentKeys.join(parts)
        day = labelled["paid_on"].cast(pa.date32()).cast(pa.int32()).fill_null(0).to_numpy()
        # A day's rows are shuffled by content, since a file may be sorted by category.
        shuffle = chain_hash(rows.keys["text"], rows.amount.view(np.uint64))
        order = np.lexsort((chain_hash(shuffle, labels), shuffle, day))
        rows, labels = rows.take(order), labels[order]
        bulk = _bulk(labelled.take(order[-FOR_TEXT[0] :]))
        with_text = _subsample(rows, labels, *(ceil(most / bulk) for most in FOR_TEXT))
        texts = labelled.take(order[with_text])
        # A category's name is one more description of it, and a rare category has few others.
        names = pa.Table.from_pylist([{"description": name} for name in categories], texts.schema)
        texts = pa.concat_tables([texts, names])
        fields = split_fields(texts)
        terms = terms_of(fields, keys_of(texts, fields))
        payments = labelled["payment"].take(order)
        return cls(categories, payments, rows, labels, with_text, terms, fields, bulk)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def params(self) -> Hyperparameters:
        return params_for(len(self) * self.bulk)

    def before(self, end: int) -> TrainingSet:
        earlier = self.with_text[self.with_text < end]
        alike = chain_hash(self.rows.keys["text"][earlier], self.labels[earlier])
        distinct = last_of_each(alike)
        kinds, repeats = np.unique(alike, return_counts=True)
        seen = np.unique(self.labels[:end])
        sample_weight = 1 + np.log(repeats[index_of(kinds, alike[distinct])])
        return TrainingSet(
            categories=len(self.categories),
            rows=self.rows.take(slice(end)),
            labels=self.labels[:end],
            terms=take_terms(self.terms, np.concatenate([distinct, len(self.with_text) + seen])),
            text_labels=np.concatenate([self.labels[earlier[distinct]], seen]),
            sample_weight=np.concatenate([sample_weight, np.ones(len(seen))]),
            params=self.params,
        )

    def between(self, start: int, end: int) -> tuple[PaymentKeys, Terms]:
        """Only for the latest rows, which all have terms."""
        chosen = np.arange(start, end)
        return self.rows.take(chosen), take_terms(self.terms, index_of(self.with_text, chosen))


def _bulk(payments: pa.Table) -> float:
    texts = (payments[name] for name in (*TEXT_FIELDS, *column_names(payments.column_names)))
    characters = sum(pc.sum(pc.utf8_length(text), min_count=0).as_py() for text in texts)
    return float(max(1, characters / len(payments) / USUAL_CHARACTERS))


def _subsample(rows: PaymentKeys, labels: Array, latest: int, older: int) -> Array:
    """The latest rows, and distinct older ones, of which each category gives its latest in turn."""
    cut = len(rows) - latest
    if cut <= older:
        return np.arange(len(rows))
    wording = rows.keys["wording"]
    distinct = last_of_each(chain_hash(chain_hash(rows.keys["payee"], labels), wording))
    distinct = distinct[distinct < cut]
    merit = distinct + cut * (wording[distinct] != 0)
    chosen = distinct[np.argsort(group_rank(labels[distinct], merit), kind="stable")[:older]]
    return np.concatenate([np.sort(chosen), np.arange(cut, len(rows))])
