"""The words and counts behind a prediction, as a short sentence."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Array, pack
from pdq_assets.columnar.groups import places_in_runs, stable_argsort
from pdq_assets.columnar.strings import as_mask
from pdq_assets.stages.categories.learning.keys import Fields, column_names
from pdq_assets.stages.categories.learning.ngrams import word_terms
from pdq_assets.stages.categories.learning.text_model import TextModel
from pdq_assets.stages.categories.learning.version import COLUMN

WORDS_SHOWN = 3
LEAST_COEFFICIENT = 0.02
NO_REASON = "no verified payment is much like it"
NOTHING_IN_COMMON = "it has nothing in common with any verified payment"

_FIELD_NAMES = {"description": "description", "payout_text": "payout's text", "columns": "row"}
_KEY_NAMES = {
    "payee": "to this payee",
    "wording": "worded alike",
    "payee_amount": "of this amount to this payee",
    "account": "on this account",
}


def explain(
    text: TextModel, fields: Fields, category: Array, features: dict[str, Array]
) -> tuple[pa.Array, Array]:
    """Each sentence, and whether the evidence is weak.

    Words of a new payee's name are weak evidence. People label whole payees at a time, so
    "limited" can seem as predictive in held-out rows as the rest of the name that it came with.
    """
    clauses = []
    columns = column_names(features, ending=" count")
    names = _KEY_NAMES | {key: f"with this {key.removeprefix(COLUMN)}" for key in columns}
    for key, name in names.items():
        count, total = (features[f"{key} {fact}"].astype(np.int64) for fact in ("count", "total"))
        clauses.append(
            _joined(_text(count, count == 0), " of ", _text(total), f" verified {name}; ")
        )
    for field, name in _FIELD_NAMES.items():
        clauses.append(
            _joined(f'the {name} has "', _top_words(text, fields, field, category), '"; ')
        )
    is_weak = ~np.any([as_mask(clause.is_valid()) for clause in clauses], axis=0)
    # A payee's words add nothing to its history.
    words = _top_words(text, fields, "payee", np.where(features["payee count"] > 0, -1, category))
    clauses.append(_joined('the payee has "', words, '"; '))
    sentence = pc.binary_join_element_wise(*clauses, "", null_handling="replace")
    sentence = pc.utf8_rtrim(sentence, "; ")
    return pc.if_else(pc.equal(sentence, ""), NO_REASON, sentence), is_weak


def _top_words(text: TextModel, fields: Fields, field: str, category: Array) -> pa.Array:
    """Null for a payment with no telling word, or whose category is -1."""
    words, asked = fields[field], np.flatnonzero(category >= 0)
    term = text.vocabulary.index(word_terms(field, words.hashes))
    known = np.flatnonzero(term >= 0)
    known = known[np.argsort(term[known])]  # breaks ties alike in every chunk
    held = words.held[:, known].sorted_indices()[words.which[asked]].tocoo()
    row, word = asked[held.row], held.col
    coefficient = text.coefficient(term[known][word], category[row])
    shown = np.flatnonzero(coefficient > LEAST_COEFFICIENT)
    # The bits of positive floats sort as the floats do.
    shown = shown[stable_argsort(pack(row[shown], ~coefficient[shown].view(np.uint16), 16))]
    shown = shown[places_in_runs(row[shown]) < WORDS_SHOWN]
    counts = np.bincount(row[shown], minlength=len(category))
    offsets = pa.array(np.concatenate([[0], counts.cumsum()]), pa.int32())
    spelt = pc.utf8_normalize(words.spellings.take(known), "NFC").take(word[shown])
    return pc.binary_join(
        pa.ListArray.from_arrays(offsets, spelt, mask=pa.array(counts == 0)), '", "'
    )


def _text(numbers: Array, missing: Array | None = None) -> pa.Array:
    return pa.array(numbers, mask=missing).cast(pa.string())


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
