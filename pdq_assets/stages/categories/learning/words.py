"""A text column as words without case or accents, and hashes of their n-grams."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pdq_assets.columnar.arrays import Array, expand_ranges
from pdq_assets.columnar.groups import exact_sum
from pdq_assets.columnar.hashing import chain_hash
from pdq_assets.columnar.strings import bytes_of
from pdq_assets.columnar.tokens import LOOKALIKES, STEM_LETTERS, code_points, spell
from pdq_assets.stages.categories.learning.version import MAX_TEXT_CHARACTERS

NGRAM_LETTERS = 4
ACCENTS = r"[\x{0300}-\x{036f}]"
# By code point. Later ones, and the last, have no look-alike.
_TO_LATIN = np.array([LOOKALIKES.get(code, code) - code for code in range(max(LOOKALIKES) + 2)])


@dataclass(frozen=True)
class Words:
    """A column's distinct texts, and their words: `text` and `word` are in reading order."""

    which: Array  # each row's text
    texts: int
    text: Array
    word: Array
    spellings: pa.Array
    hashes: Array
    is_number: Array

    def fingerprints(self, keep: Array | None = None) -> Array:
        """A hash of each row's kept words, in any order; 0 for a row with none."""
        kept = slice(None) if keep is None else keep
        return exact_sum(self.text[kept], self.hashes[self.word[kept]], self.texts)[self.which]

    @cached_property
    def held(self) -> csr_array:
        """Distinct texts by words."""
        return ones(self.text, self.word, (self.texts, len(self.hashes)))

    def terms(self) -> tuple[csr_array, Array]:
        """Distinct texts by words and word bigrams, and the hashes of those."""
        first = np.flatnonzero(self.text[1:] == self.text[:-1])
        hashes = self.hashes[self.word]
        paired, pair = dictionary(chain_hash(hashes[first], hashes[first + 1]))
        held = ones(
            np.concatenate([self.text, self.text[first]]),
            np.concatenate([self.word, len(self.hashes) + pair]),
            (self.texts, len(self.hashes) + len(paired)),
        )
        return held, np.concatenate([self.hashes, paired])

    def stems(self) -> Array:
        """A hash of each word's first letters; 0 for a number."""
        stems, spelled = np.zeros_like(self.hashes), np.flatnonzero(~self.is_number)
        first_letters = pc.utf8_slice_codeunits(self.spellings.take(spelled), 0, STEM_LETTERS)
        stems[spelled] = _hashes(first_letters)
        return stems

    def char_ngrams(self) -> tuple[Array, Array]:
        """The word and hash of each character n-gram. These survive typos and inflection."""
        spelled = np.flatnonzero(~self.is_number)
        lengths, letters = _letters(self.spellings.take(spelled))
        owner = np.repeat(spelled, lengths)
        starts = np.flatnonzero(owner[: 1 - NGRAM_LETTERS] == owner[NGRAM_LETTERS - 1 :])
        hashes = letters[starts]
        for offset in range(1, NGRAM_LETTERS):
            hashes = chain_hash(hashes, letters[starts + offset])
        return owner[starts], hashes


def split_words(column: pa.ChunkedArray) -> Words:
    rows = column.cast(pa.string()).combine_chunks().fill_null("").dictionary_encode()
    texts, which = rows.dictionary, rows.indices.to_numpy()
    # Each distinct run of characters between spaces is tokenised once.
    runs = pc.utf8_split_whitespace(pc.utf8_slice_codeunits(texts, 0, MAX_TEXT_CHARACTERS))
    distinct = runs.flatten().dictionary_encode()
    plain = pc.utf8_lower(pc.utf8_normalize(distinct.dictionary, "NFKD"))
    token_run, tokens = spell(pc.replace_substring_regex(plain, ACCENTS, ""))
    spelt = tokens.dictionary_encode()
    first = np.append(0, np.bincount(token_run, minlength=len(plain)).cumsum())
    run = distinct.indices.to_numpy()
    owner, token = expand_ranges(first[run], first[run + 1])
    text, word = pc.list_parent_indices(runs).to_numpy()[owner], spelt.indices.to_numpy()[token]
    words = spelt.dictionary
    is_number = pc.utf8_is_numeric(words).to_numpy(zero_copy_only=False)
    return Words(which, len(texts), text, word, words, _hashes(words), is_number)


def ones(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    matrix = csr_array((np.ones(len(rows), np.float32), places), shape=shape)
    matrix.data[:] = 1
    return matrix


def dictionary(hashes: Array) -> tuple[Array, Array]:
    """The distinct hashes, and each one's place among them."""
    encoded = pa.array(hashes).dictionary_encode()
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy()


def _hashes(texts: pa.Array) -> Array:
    lengths, letters = _letters(texts)
    starts = lengths.cumsum() - lengths
    multipliers = chain_hash(np.arange(lengths.max(initial=0)), 0)
    letters *= multipliers[np.arange(len(letters)) - np.repeat(starts, lengths)]
    return chain_hash(np.add.reduceat(letters, starts), 0)


def _letters(texts: pa.Array) -> tuple[Array, Array]:
    """Each text's length and all their characters, with a space at either end of each text."""
    padded = pc.binary_join_element_wise("", texts, "", " ")
    codes = code_points(bytes_of(padded).decode())
    latin = codes + _TO_LATIN.take(codes, mode="clip")
    return pc.utf8_length(padded).to_numpy(), latin.view(np.uint64)
