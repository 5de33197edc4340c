"""The tokeniser: cuts texts in any script into runs of letters and runs of digits."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pdq_assets.columnar.arrays import Columns, Hashes, Ints, Mask, expand_ranges
from pdq_assets.columnar.groups import is_first
from pdq_assets.columnar.strings import bytes_of, texts_from

STEM_LETTERS = 5  # endings vary with grammar, and banks cut names short
MAX_PLACES = 64
TENS = np.array([10**place % 2**64 for place in range(MAX_PLACES)], np.uint64)
LETTER_PLACES = np.array([pow(1_000_003, place, 2**64) for place in range(MAX_PLACES)], np.uint64)

OTHER, SPACE, DOT, DASH, SIGN, DIGIT, LETTER, IDEOGRAPH = range(8)
IDEOGRAPH_NAMES = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL SYLLABLE", "HANGUL LETTER")
# Typists mix Cyrillic and Greek letters with the Latin ones that look the same.
LOOKALIKES = str.maketrans("авекмнорстухіαβεικμνορτχı", "abekmhopctyxiabeikmnoptxi")


@dataclass
class Tokens(Columns):
    text: Ints  # which of the texts it is in
    start: Ints  # where in that text
    length: Ints
    kind: Ints  # DIGIT, LETTER or IDEOGRAPH
    value: Hashes  # a number's value, or a hash of a word
    stem: Hashes  # the same, of a word's first letters only
    joined: Mask  # written as one with the token before, as in INV-20/17
    spaced: Mask  # a number a single space from the number before

    @property
    def is_number(self) -> Mask:
        return np.asarray(self.kind == DIGIT)


def tokenise(texts: Sequence[str]) -> Tokens:
    """An ideograph is a token by itself."""
    # Padding lets every token look three characters back.
    whole = "\n\n\n" + "\n".join(texts) + "\n"
    kind, folded = _characters(code_points(whole))
    begin, end = _spans(kind, least=DIGIT)
    is_number = kind[begin] == DIGIT
    offsets = np.cumsum(np.append(2, np.fromiter(map(len, texts), np.int64)) + 1)
    text = np.searchsorted(offsets, begin, "right") - 1

    gap = begin - np.roll(end, 1)
    follows = ~is_first(text)
    between_numbers = is_number & np.roll(is_number, 1)
    last, second, third = kind[begin - 1], kind[begin - 2], kind[begin - 3]
    loose_dash = (gap == 2) & (np.minimum(last, second) == SPACE) & (last + second == SPACE + DASH)
    loose_dash |= (gap == 3) & (last == SPACE) & (second == DASH) & (third == SPACE)
    joined = (gap == 0) | ((gap == 1) & (last == DASH))
    joined |= between_numbers & (loose_dash | ((gap == 1) & (last == DOT)))
    # Scripts written without spaces would otherwise join a whole sentence to its number.
    joined &= (kind[begin] != IDEOGRAPH) & (np.roll(kind[begin], 1) != IDEOGRAPH)

    value = np.zeros(len(begin), np.uint64)
    value[is_number] = _polynomial(folded, begin[is_number], end[is_number], TENS)
    stem, word = value.copy(), ~is_number
    stem_end = np.minimum(end, begin + STEM_LETTERS)
    stem[word] = _polynomial(folded, begin[word], stem_end[word], LETTER_PLACES)
    # A word's stem, length and last letter tell it from others well enough.
    value[word] = (stem * LETTER_PLACES[2] + folded[end - 1] * LETTER_PLACES[1])[word]
    value[word] += (end - begin)[word].astype(np.uint64)
    return Tokens(
        text=text,
        start=begin - offsets[text],
        length=end - begin,
        kind=kind[begin],
        value=value,
        stem=stem,
        joined=joined & follows,
        spaced=follows & between_numbers & (gap == 1) & (last == SPACE),
    )


def spell(texts: pa.Array) -> tuple[Ints, pa.Array]:
    """Each token's text, and the token as written. A per cent or currency sign is one too."""
    lines = pc.binary_join_element_wise(texts, "", "\n")
    whole = bytes_of(lines)
    begin, end = _spans(_characters(code_points(whole.decode() + "\n"))[0], least=SIGN)
    # In UTF-8, the bytes that continue a character begin with the bits 10.
    first_bytes = np.flatnonzero(np.frombuffer(whole, np.uint8) >> 6 != 0b10)
    bounds = np.append(0, first_bytes[np.column_stack([begin, end]).ravel()])
    text = np.repeat(np.arange(len(lines)), pc.utf8_length(lines).to_numpy())[begin]
    return text, texts_from(bounds, whole).take(np.arange(1, len(bounds) - 1, 2))


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def _spans(kind: Ints, least: int) -> tuple[Ints, Ints]:
    """Where the tokens of that kind or a later one begin and end. The last character is none."""
    edges = np.flatnonzero(is_first(kind) | (kind == IDEOGRAPH) | (kind == SIGN))
    is_token = kind[edges[:-1]] >= least
    return edges[:-1][is_token], edges[1:][is_token]


def _polynomial(folded: Ints, begin: Ints, end: Ints, places: Hashes) -> Hashes:
    if not len(begin):
        return np.zeros(0, np.uint64)
    begin = np.maximum(begin, end - MAX_PLACES)
    token, position = expand_ranges(begin, end)
    terms = folded[position] * places[end[token] - 1 - position]
    return np.asarray(np.add.reduceat(terms, np.cumsum(end - begin) - (end - begin)), np.uint64)


def _characters(codes: Ints) -> tuple[Ints, Ints]:
    """Each character's kind, and its digit or its letter without case and accent."""
    seen = np.zeros(int(codes.max()) + 1, bool)
    seen[codes] = True
    kinds, folds = np.zeros(len(seen), np.uint8), np.zeros(len(seen), np.uint32)
    for code in np.flatnonzero(seen).tolist():
        kinds[code], folds[code] = _character(chr(code))
    return kinds[codes], folds[codes]


@cache
def _character(character: str) -> tuple[int, int]:
    category = unicodedata.category(character)
    if category == "Nd":
        return DIGIT, unicodedata.digit(character)
    if unicodedata.name(character, "").startswith(IDEOGRAPH_NAMES):
        return IDEOGRAPH, ord(character)
    plain = unicodedata.normalize("NFKD", character.casefold())[0]
    if category[0] in "LM" and character not in "ºª":
        return LETTER, ord(plain.translate(LOOKALIKES))
    if category == "Sc" or character == "%":
        return SIGN, ord(character)
    if category == "Pd" or plain in "/\\_":
        return DASH, 0
    return {" ": SPACE, ".": DOT}.get(plain, OTHER), 0
