"""Reads a payee as a name: its words, less legal forms, branch numbers and processors' marks."""

import re
import unicodedata
from typing import NamedTuple

from pdq_assets.stages.suppliers import terms

Words = tuple[str, ...]

LONGEST_NAME = 300  # characters read; what is longer is a remark

_PLAIN = {form: place for place, forms in terms.PLAIN_FORMS.items() for form in forms.split()}
_CLOSING = {form: place for place, forms in terms.CLOSING_FORMS.items() for form in forms.split()}
_CONNECTIVES = set(terms.CONNECTIVES.split())
_IN_FULL = re.compile(rf"\b(?:{'|'.join(terms.FORMS_IN_FULL)})\b")
_PROCESSOR = re.compile(
    rf"^(?:(?:{terms.PROCESSORS})(?:_? ?\* ?|_)|(?:{terms.UNSTARRED}) )+(?=.*[^\W\d])", re.I
)
# A store's number or a transaction's code, and whatever follows it, which is mostly a town.
_BRANCH = re.compile(
    r"""(?: \s\# | \#\d | \s*\*\s*\w*\d | (?<=[a-z]{8})\d{4}
        | [\s/]+(?: [a-z]{0,2}\d{3} | (?=(?:[a-z]*\d){2})\w{8} | \w{9,}\d\b )
    ).*""",
    re.I | re.X,
)
_NUMBERED = re.compile(rf"(?:\b(?:{terms.NUMBERED})|№|nº)\W*$", re.I)
_TRADING_AS = re.compile(rf"\s\(?(?:{terms.TRADING_AS})\s")
_DOTTED = re.compile(r"\b(\w)[./](?=\w\b)|['’](?=s\b)|^www\.")
_ASIDE = re.compile(r"\s-|-\s|[()/*–—]")


class _Plain(dict[int, str]):
    """For `str.translate`: drops accents, and makes punctuation a space."""

    def __missing__(self, code: int) -> str:
        is_kept = unicodedata.category(chr(code))[0] in "LMN" or chr(code) == "|"
        self[code] = "" if 0x300 <= code < 0x370 else chr(code) if is_kept else " "
        return self[code]


_PLAIN_LETTERS = _Plain()


class Name(NamedTuple):
    words: Words
    parts: tuple[Words, ...]  # the same words, as dashes and brackets set them apart
    trading_as: Words
    place: str  # where its legal form is used
    shown: str  # as written, less a card's marks

    @property
    def key(self) -> str:
        return "".join(self.words)


def read_name(payee: str) -> Name:
    shown = _without_card_marks(payee[:LONGEST_NAME])
    folded = unicodedata.normalize("NFKD", shown.replace("№", " ")).casefold()
    legal, *trading = _TRADING_AS.split(folded, maxsplit=1)
    parts, place, after_form = _parts(legal)
    trading_as = sum(_parts(trading[0])[0], ()) if trading else after_form
    parts = parts or ((payee.casefold(),),)
    return Name(sum(parts, ()), parts, trading_as, place, shown)


def _is_only_words(text: str) -> bool:
    """Most names are, and this is many times quicker to tell than any pattern."""
    return text.replace(" ", "").isalpha()


def _without_card_marks(payee: str) -> str:
    name = _PROCESSOR.sub("", payee)
    branch = None if _is_only_words(name) else _BRANCH.search(name)
    if not branch:
        return name
    merchant = name[: branch.start()].rstrip(" -,")
    # With a legal form after it, the number is part of a company's name.
    is_company = not _PLAIN.keys().isdisjoint(re.findall(r"\w+", branch[0].lower()))
    is_named = sum(map(str.isalpha, merchant)) > 1 and not _NUMBERED.search(merchant)
    return merchant if is_named and not is_company else name


def _parts(text: str) -> tuple[tuple[Words, ...], str, Words]:
    """The parts of a name, its legal form's place, and the words that follow that form."""
    if not _is_only_words(text):
        text = _ASIDE.sub(" | ", _DOTTED.sub(r"\1", text)).translate(_PLAIN_LETTERS)
    text = _IN_FULL.sub(lambda form: terms.FORMS_IN_FULL[form[0]], " ".join(text.split()))
    parts: list[Words] = []
    place, ends_at = "", None
    for part in text.split("|"):
        words: list[str] = []
        for word in _words(part):
            if word not in _PLAIN:
                words.append(word)
                continue
            place = place or _PLAIN[word]
            if ends_at is None and (parts or words) and place in ("british", "american"):
                _drop_closing_forms(words)
                ends_at = sum(map(len, parts)) + len(words)
        closing = _drop_closing_forms(words, keep=0 if parts else 1)
        place = place or closing
        if words:
            parts.append(tuple(words))
    every = sum(parts, ())
    if ends_at and every[ends_at:]:
        return (every[:ends_at],), place, every[ends_at:]
    return tuple(parts), place, ()


def _drop_closing_forms(words: list[str], keep: int = 1) -> str:
    place = ""
    while len(words) > keep and words[-1] in _CLOSING:
        place = _CLOSING[words.pop()] or place
    return place


def _words(part: str) -> list[str]:
    """Initials are written as one word."""
    words: list[str] = []
    follows_initial = False
    for at, word in enumerate(part.split()):
        is_initial = len(word) == 1 and word.isalpha()
        if word in _CONNECTIVES and (at or not is_initial):
            continue
        if is_initial and follows_initial:
            words[-1] += word
        else:
            words.append(word)
        follows_initial = is_initial
    return words
