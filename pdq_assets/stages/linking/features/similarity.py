"""Compares payees and descriptions by the cosine of their IDF-weighted word stems."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pdq_assets.columnar.arrays import Columns, Floats, Hashes, Ints, Mask, pack, unpack
from pdq_assets.columnar.groups import distinct, group_sum, occurrences
from pdq_assets.columnar.hashing import mix
from pdq_assets.columnar.tokens import Tokens

WORD_BITS = 22
LEVEL_EDGES = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.999)
UNKNOWN = len(LEVEL_EDGES) + 1  # the level of a text that is missing on either side
LEVELS = UNKNOWN + 1
ALIKE = 4  # from this level up, two payees are probably one
SAME = UNKNOWN - 1


@dataclass
class Stems(Columns):
    """The distinct word stems of consecutive rows, in their order."""

    row: Ints
    word: Ints


def find_stems(tokens: Tokens, first_row: int) -> Stems:
    word = (mix(tokens.stem) >> np.uint64(64 - WORD_BITS)).astype(np.int64)
    return Stems(*unpack(distinct(pack(tokens.text + first_row, word))))


class TextSimilarity:
    def __init__(
        self, payee: Stems, description: Stems, rows: int, orders: int, words: Hashes
    ) -> None:
        self.payee = _unit_vectors(payee, rows, _idf(payee, rows))
        self.description = _unit_vectors(description, rows, _idf(description, rows))
        self.words = words
        self.name = _names(self.payee, payee, description, orders)
        self.has_payee = np.diff(self.payee.indptr) > 0
        self.has_description = np.diff(self.description.indptr) > 0

    def payee_levels(self, order: Ints, payout: Ints) -> Ints:
        payee = self.payee[order]
        score = _dot(payee, self.payee[payout])
        # Statements often name the payee only inside the description.
        named = _dot(payee.power(2), self.description[payout].sign()) * 0.95
        known = self.has_payee[order] & (self.has_payee[payout] | (named > 0.2))
        return _level(np.maximum(score, named), known)

    def text_levels(self, order: Ints, payout: Ints) -> Ints:
        cosine = _dot(self.description[order], self.description[payout])
        # Equal stems can hide a difference, so the top level needs equal words.
        cosine = cosine.clip(max=LEVEL_EDGES[-2] + 0.01)
        cosine[self.words[order] == self.words[payout]] = 1
        return _level(cosine, self.has_description[order] & self.has_description[payout])

    def all_words(self, row: Ints) -> tuple[Ints, Ints]:
        both = (self.payee[row] + self.description[row]).tocoo()
        return row[both.row], both.col


def _names(vectors: csr_array, payee: Stems, description: Stems, orders: int) -> Ints:
    """By row, a blocking key for its payee: the rarest word of it that occurs on both sides."""
    written = np.zeros((2, 1 << WORD_BITS), bool)
    written[(payee.row >= orders).astype(np.int8), payee.word] = True
    written[1, description.word[description.row >= orders]] = True
    merit = vectors.data * (written[0] & written[1])[payee.word] * 1e6
    best = np.zeros(vectors.shape[0], np.int64)
    np.maximum.at(best, payee.row, pack(merit.astype(np.int64), payee.word))
    return unpack(best)[1]


def _idf(words: Stems, rows: int) -> Floats:
    numbers = occurrences(words.word)
    return np.asarray(np.log(np.float32(rows + 2) / numbers.astype(np.float32)))


def _unit_vectors(words: Stems, rows: int, weight: Floats) -> csr_array:
    length = np.sqrt(group_sum(words.row, weight**2, rows)).astype(np.float32)
    pointers = np.searchsorted(words.row, np.arange(rows + 1, dtype=np.int32)).astype(np.int32)
    return csr_array((weight / length[words.row], words.word, pointers), (rows, 1 << WORD_BITS))


def _dot(left: csr_array, right: csr_array) -> Floats:
    return np.asarray(left.multiply(right).sum(axis=1))


def _level(score: Floats, known: Mask) -> Ints:
    return np.where(known, np.searchsorted(LEVEL_EDGES, score), UNKNOWN).astype(np.int8)
