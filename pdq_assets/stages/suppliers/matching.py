"""Finds the names whose every word is in another name, and weighs how alike the two are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from math import log
from typing import NamedTuple

from pdq_assets.stages.suppliers.names import Name, Words
from pdq_assets.stages.suppliers.variants import (
    ABBREVIATION,
    ENDING,
    OTHER_LETTER,
    SLIP,
    word_variants,
)

SAME, INITIALS = "same", "initials"

# Few names say little about which words are common, so they are weighed as if among this many.
FEWEST_NAMES = 1_000
# A name that is within more than this many others says nothing of any.
MOST_HOLDERS = 30
LONGEST_INITIALS = 7
USUAL_LETTERS = 7


class Way(NamedTuple):
    """A way in which one name's word is met in another."""

    credit: float  # the share of the word's weight that speaks for the match
    doubt: float  # what speaks against it, for a word of usual length
    words: str


WAYS = {
    SAME: Way(1.0, 0.0, ""),
    SLIP: Way(0.8, 0.3, "a typing slip"),
    OTHER_LETTER: Way(0.7, 0.8, "a typing slip"),
    ENDING: Way(0.7, 0.6, "a word's ending"),
    ABBREVIATION: Way(0.5, 0.3, "an abbreviation"),
    INITIALS: Way(0.5, 0.3, "initials"),
}
# The doubt that the longer name's further words bring.
ANY_FURTHER, FURTHER_WORD, FURTHER_NUMBER, FURTHER_PART = 0.2, 1.5, 3.0, 0.5
BEGINS_OTHERWISE, ONE_WORD_SHARED, OTHER_ORDER = 0.5, 0.5, 0.3
NO_WORD_THE_SAME = 0.3
OTHER_NAME = 1.5  # a rare first word is seldom cut short: Oak Estates is not Oakley Estates
MOST_CREDIT = 4.0

Offer = tuple[str, int, int]  # a way, and the places of the first word and of that after the last


class Containment(NamedTuple):
    shorter: int  # places in the list of names
    longer: int
    met: list[Offer]  # for each word of the shorter
    further: Words  # the longer's other words


def word_weights(suppliers: Collection[Iterable[str]]) -> dict[str, float]:
    """Inverse document frequency: 1 for a word that one supplier has, and 0 for one that all do."""
    having = Counter(word for words in suppliers for word in set(words))
    scale = log(max(len(suppliers), FEWEST_NAMES))
    return {word: 1 - log(found) / scale for word, found in having.items()}


def containments(names: Mapping[int, Words]) -> Iterator[Containment]:
    """An inverted index gives each name those that offer all of its words."""
    names_with = Counter(word for words in names.values() for word in set(words))
    variants = word_variants(names_with)
    holders = _holders(names, variants, names_with)
    for shorter, words in names.items():
        holding = set.intersection(*sorted((holders[word] for word in words), key=len))
        for longer in sorted(holding - {shorter}) if 1 < len(holding) <= MOST_HOLDERS else ():
            offers = _offers(names[longer], variants, words)
            met = [offers[word] for word in words]
            covered = {word for _, first, end in met for word in names[longer][first:end]}
            further = tuple(word for word in names[longer] if word not in covered)
            if len(names[longer]) - len(further) >= len(words):  # no word stands for two
                yield Containment(shorter, longer, met, further)


def _holders(
    names: Mapping[int, Words], variants: Mapping[str, dict[str, str]], known: Collection[str]
) -> dict[str, set[int]]:
    """The names that offer each word. A common word has many variants, which go in wholesale."""
    holders: dict[str, set[int]] = defaultdict(set)
    having: dict[str, list[int]] = defaultdict(list)
    for place, words in names.items():
        for word in words:
            having[word].append(place)
        for word in _offers(words, {}, known):
            holders[word].add(place)
    for word, others in variants.items():
        for variant in others:
            holders[variant].update(having[word])
    return holders


def _offers(
    words: Words, variants: Mapping[str, dict[str, str]], known: Collection[str]
) -> dict[str, Offer]:
    """The `known` words that these words could be."""
    offers: dict[str, Offer] = {}
    for at, word in enumerate(words):
        initials = word[0]
        for end, following in enumerate(words[at + 1 : at + LONGEST_INITIALS], at + 2):
            initials += following[0]
            if initials in known and initials.isalpha():
                offers[initials] = INITIALS, at, end
        if ways := variants.get(word):
            for variant in filter(ways.__contains__, known):
                offers.setdefault(variant, (ways[variant], at, at + 1))
        if (joined := "".join(words[at : at + 2])) in known:
            offers[joined] = SAME, at, at + 2
    return offers | {word: (SAME, at, at + 1) for at, word in enumerate(words)}


def score(found: Containment, names: Sequence[Name], weights: Mapping[str, float]) -> float:
    """What speaks for a match less what speaks against, in units of a rare word's weight."""
    longer = names[found.longer]
    credit = doubt = 0.0
    for word, (way, first, _) in zip(names[found.shorter].words, found.met, strict=True):
        full = longer.words[first]
        weight = len(word) / 4 if way == INITIALS else min(weights[word], weights[full])
        credit += WAYS[way].credit * weight
        # One edit turns a short word into another far more often than it does a long one.
        is_edited = way in (SLIP, OTHER_LETTER, ENDING)
        doubt += WAYS[way].doubt * (weight * (USUAL_LETTERS / len(word)) ** 2 if is_edited else 1)
        if way == ABBREVIATION and first == 0 and full.startswith(word):
            doubt += OTHER_NAME * weight**2
    doubt += NO_WORD_THE_SAME * all(way != SAME for way, _, _ in found.met)
    places = [first for _, first, _ in found.met]
    doubt += OTHER_ORDER * (places != sorted(places))
    if found.further:
        doubt += _doubt_of_further(found, longer, weights)
    return min(credit, MOST_CREDIT) - doubt


def _doubt_of_further(found: Containment, longer: Name, weights: Mapping[str, float]) -> float:
    """A whole part, such as a branch or an acronym after a dash, says less than words within."""
    doubt = ANY_FURTHER + FURTHER_NUMBER * sum(not word.isalpha() for word in found.further)
    within: list[str] = []
    for part in longer.parts:
        further = [word for word in part if word in found.further]
        if len(further) == len(part):
            doubt += FURTHER_PART
        else:
            within += further
            doubt += BEGINS_OTHERWISE * (part[0] in further)
    doubt += ONE_WORD_SHARED * bool(within and len(found.met) == 1)
    return doubt + FURTHER_WORD * sum(weights[word] ** 2 for word in within)


def difference(found: Containment) -> str:
    ways = [WAYS[way].words for way, _, _ in found.met] + ["further words"] * bool(found.further)
    return " and ".join(dict.fromkeys(filter(None, ways))) or "the order of words"
