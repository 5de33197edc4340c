"""Brings spellings of one phrase together."""

import re
import unicodedata
from functools import cache, lru_cache

from pdq_assets.project.headers import header_key

_HUMP = re.compile(r"(?<=[a-zа-я])(?=[A-ZА-Я])")
_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")


@lru_cache(maxsize=16_384)
def words(text: str) -> str:
    """Lower-case words with single spaces, and no accents or punctuation."""
    plain = text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(_WORD.findall(_HUMP.sub(" ", plain).casefold()))


def phrases(listing: str) -> list[str]:
    """The phrases of a listing that is separated by commas."""
    return [" ".join(phrase.split()) for phrase in listing.split(",") if phrase.strip()]


def keys(listing: str) -> frozenset[str]:
    return frozenset(map(header_key, phrases(listing)))


@cache
def any_word(listing: str) -> re.Pattern[str]:
    """Finds the listed words in folded text; * stands for the rest of a word."""
    patterns = (r"\w*".join(map(words, phrase.split("*"))) for phrase in phrases(listing))
    return re.compile(rf"\b(?:{'|'.join(patterns) or '(?!)'})\b")
