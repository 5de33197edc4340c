"""Finds the numbers that an order and a payout share, and the u-probability of each."""

from dataclasses import dataclass

import numpy as np

from pdq_assets.columnar.arrays import (
    Columns,
    Floats,
    Hashes,
    Ints,
    Mask,
    expand_ranges,
    look_up,
    pack,
    unpack,
)
from pdq_assets.columnar.groups import distinct, factorise, group_max, is_first, occurrences
from pdq_assets.columnar.hashing import mix
from pdq_assets.columnar.tokens import TENS
from pdq_assets.stages.linking.features.mentions import DESCRIPTION, ID, MentionKeys, Mentions
from pdq_assets.stages.linking.features.neighbours import Timeline, count_within, nearest

WHOLE, PART, MISTYPED = range(3)
NEARBY_DAYS = 60
NUMBERS_PER_TEXT = 3
USELESS_CHANCE = 0.3
RARE_CHANCE = 0.02
RIVALS_PER_REACH = 2
USUAL_INSTALMENTS = 4  # this many payouts may quote a number without making it common
MAX_KEYS_PER_ROW = 2000


@dataclass
class SharedNumbers(Columns):
    """Mentions of one number by an order and by a payout."""

    order_mention: Ints
    payout_mention: Ints
    agreement: Ints
    chance: Floats  # u-probability: that an unrelated payout of the time matches too


@dataclass
class _SharedKeys(Columns):
    """Keys that occur on both sides, sorted by row and key."""

    row: Ints
    key: Ints
    mention: Ints
    is_whole: Mask
    chance: Floats


class References:
    """An index of all mentions. `core` is the part of each that identifies: 731 in 2024/731."""

    def __init__(
        self,
        mentions: Mentions,
        keys: MentionKeys,
        day: Ints,
        payee: Hashes,
        name: Ints,
        orders: int,
        is_credit: Mask,
        same_payee: Ints,
    ):
        self.row, self.field = mentions.row, mentions.field
        self.start, self.length = mentions.start, mentions.length
        self.context = factorise(mentions.context)
        example = np.zeros(self.context.max(initial=-1) + 1, np.int64)
        example[self.context] = np.arange(len(mentions))
        self.context_hash, self.context_shape = mentions.context[example], mentions.shape[example]
        self.day, self.payee, self.same_payee, self.orders = day, payee, same_payee, orders

        number = factorise(keys.key)
        self.core, self.core_width = _cores(keys, np.bincount(number), number, len(mentions))
        row = self.row[keys.mention]
        on_side = np.zeros((2, number.max(initial=-1) + 1), bool)
        on_side[(row >= orders).astype(np.int8), number] = True
        at = np.flatnonzero((on_side[0] & on_side[1])[number])
        at = at[np.argsort(pack(row[at], number[at]), kind="stable")]
        at = at[is_first(pack(row[at], number[at]))]
        row, number, keys = row[at], number[at], keys[at]
        chance, of_payee = self._chances(row, number), self._payee_chances(row, number, name)
        # A credit note quotes its invoice, and that makes the invoice's number no commoner.
        by_note = is_credit[row] & (row < orders)
        quoted = np.isin(number, number[by_note]) & ~by_note
        if quoted.any():
            chance[quoted] = self._chances(row[quoted], number[quoted])
            of_payee[quoted] = self._payee_chances(row[quoted], number[quoted], name)
        per_text = np.clip(
            np.count_nonzero(self.field == DESCRIPTION) / max(len(day), 1), 1, NUMBERS_PER_TEXT
        )
        by_accident = per_text * 10 ** (keys.digits / np.float32(-10))
        # A contract's number stays, though most of a payee's rows have it. Were it dropped, a
        # payout that quotes it would seem to quote some other order.
        is_useful = chance + by_accident <= USELESS_CHANCE
        chance = np.maximum(chance, of_payee) + by_accident
        shared = _SharedKeys(row, number, keys.mention, keys.is_whole, chance)

        # A mention is common when even its best key is: a law's number, a year.
        best = np.full(len(mentions), np.inf, np.float32)
        np.minimum.at(best, shared.mention, chance)
        self.is_common = np.isfinite(best) & (best > USELESS_CHANCE)
        self.is_rare = ~np.isfinite(best) | (best <= max(RARE_CHANCE, 2 / max(orders, 8)))
        self.shared = shared[is_useful]
        self._packed = pack(self.shared.row, self.shared.key)
        self._first = np.searchsorted(self.shared.row, np.arange(len(day) + 1))
        # By row: whether its text has a rare number, or its payee a name, that the other side has.
        in_text = self.field[self.shared.mention] == DESCRIPTION
        in_text &= self.shared.chance <= RARE_CHANCE
        self._has_reference = np.bincount(self.shared.row[in_text], minlength=len(day)) > 0
        known = np.intersect1d(payee[:orders], payee[orders:])
        self._has_known_payee = look_up(known, payee)[1] & (payee != 0)

    def pairs(self, wanted: Mask, reach: int, also: list[Ints]) -> tuple[Ints, Ints]:
        """Candidate pairs whose wanted mentions share a number.

        Unless the number is rare among the rows of its time, they must `also` share another key.
        """
        shared = self.shared[wanted[self.shared.mention]]
        nearby_rows = count_within(self.day[: self.orders], self.day, NEARBY_DAYS)[shared.row]
        rare = shared.chance * nearby_rows <= RIVALS_PER_REACH * reach
        others = shared[~rare & (shared.chance <= RARE_CHANCE)]
        blocks = [(shared.row[rare], shared.key[rare], reach)]
        blocks += [
            (others.row, mix(others.key, key[others.row]), max(reach // 3, 1)) for key in also
        ]
        found = []
        for row, key, most in blocks:
            split = np.searchsorted(row, self.orders)
            day = self.day[row]
            order, payout = nearest(key[:split], day[:split], key[split:], day[split:], most)
            found.append((row[order], row[split:][payout]))
        return np.concatenate([o for o, _ in found]), np.concatenate([p for _, p in found])

    def quotes(self, order: Ints, payout: Ints, equal_amounts: Mask) -> tuple[Ints, SharedNumbers]:
        """Every number that the pairs share: the index of its pair, and its mentions."""
        first = self._first[order]
        end = np.minimum(self._first[order + 1], first + MAX_KEYS_PER_ROW)
        pair, ours = expand_ranges(first, end)
        theirs, found = look_up(self._packed, pack(payout[pair], self.shared.key[ours]))
        pair, left, right = pair[found], self.shared[ours[found]], self.shared[theirs[found]]
        agreement = np.where(left.is_whole & right.is_whole, WHOLE, PART).astype(np.int8)
        chance = np.maximum(left.chance, right.chance)
        quotes = SharedNumbers(left.mention, right.mention, agreement, chance)
        # Two files may each just number their rows, so equal ids need the amounts to agree, and
        # give way where the references or the payees of both rows point elsewhere.
        both_ids = (self.field[left.mention] == ID) & (self.field[right.mention] == ID)
        in_texts = np.zeros(len(order), bool)
        in_texts[pair[~both_ids & (quotes.chance <= RARE_CHANCE)]] = True
        elsewhere = self._has_reference[order] & self._has_reference[payout] & ~in_texts
        known = self._has_known_payee[order] & self._has_known_payee[payout]
        elsewhere |= known & (self.payee[order] != self.payee[payout])
        counts = ~both_ids | (equal_amounts & ~elsewhere)[pair]
        return pair[counts], quotes[counts]

    def mistyped(self, wanted: Mask, reach: int) -> SharedNumbers:
        """Pairs of wanted mentions whose numbers are one edit apart."""
        wanted = wanted & ~self.is_common & (self.core_width >= 3) & (self.core_width < 19)
        on_order = self.row < self.orders
        ours, our_key = self._deletion_keys(np.flatnonzero(wanted & on_order))
        in_payout_text = ~on_order & (self.field != ID)
        theirs, their_key = self._deletion_keys(np.flatnonzero(wanted & in_payout_text))
        day = self.day[self.row]
        order, payout = nearest(our_key, day[ours], their_key, day[theirs], reach)
        theirs, ours = unpack(distinct(pack(theirs[payout], ours[order])))
        close = np.abs(day[theirs] - day[ours]) <= 2 * NEARBY_DAYS
        other_width = self.core_width[ours] != self.core_width[theirs]
        close &= other_width | one_digit_or_swap(self.core[ours], self.core[theirs])
        close &= self.core[ours] != self.core[theirs]
        ours, theirs = ours[close], theirs[close]

        # Numbers given out in sequence have many neighbours, and each makes the others weaker.
        searched = np.zeros(len(self.day), bool)
        searched[self.row[wanted & on_order]] = True
        nearby_rows = count_within(self.day[searched], day[theirs], NEARBY_DAYS // 2)
        width = self.core_width[ours].astype(np.float32)
        neighbours = 10 * width * NUMBERS_PER_TEXT / 10 ** np.minimum(width, 7)
        chance = np.maximum((occurrences(theirs) - 1) / (nearby_rows + 1), neighbours)
        agreement = np.full(len(ours), MISTYPED, np.int8)
        typos = SharedNumbers(ours, theirs, agreement, chance.astype(np.float32))
        return typos[chance <= USELESS_CHANCE]

    def _deletion_keys(self, mention: Ints) -> tuple[Ints, Hashes]:
        """Each number, whole and less any one digit. Numbers one edit apart share such a key."""
        width = self.core_width[mention].astype(np.int64)
        owner, place = expand_ranges(np.zeros_like(width), np.where(width > 3, width, 0))
        value = self.core[mention][owner]
        shorter = value // TENS[place + 1] * TENS[place] + value % TENS[place]
        keys = [mix(self.core[mention], width), mix(shorter, width[owner] - 1)]
        return np.concatenate([mention, mention[owner]]), np.concatenate(keys)

    def _chances(self, row: Ints, key: Ints) -> Floats:
        """The u-probability of each row's keys: the share of nearby rows that have them too."""
        chance = np.zeros(len(row), np.float32)
        split = int(np.searchsorted(row, self.orders))
        for side, days, allowed in (
            (slice(0, split), self.day[: self.orders], 1),
            (slice(split, None), self.day[self.orders :], USUAL_INSTALMENTS),
        ):
            repeated = np.flatnonzero(np.bincount(key[side])[key[side]] > allowed) + side.start
            timeline = Timeline(key[repeated], self.day[row[repeated]])
            at = repeated[timeline.entry]
            day = self.day[row[at]]
            same = timeline.count(key[at], day - NEARBY_DAYS, day + NEARBY_DAYS)
            nearby_rows = count_within(days, self.day, NEARBY_DAYS)[row[at]]
            chance[at] = np.maximum(same - allowed, 0) / (nearby_rows + 1)
        return chance

    def _payee_chances(self, row: Ints, key: Ints, name: Ints) -> Floats:
        """A customer number is rare in the ledger, but says no more than the payee does."""
        chance = np.zeros(len(row), np.float32)
        at = np.flatnonzero(row < self.orders)
        at = at[(np.bincount(key[at])[key[at]] > 1) & (self.payee[row[at]] != 0)]
        with_key = occurrences(mix(key[at], self.payee[row[at]]))
        # That holds too where the payee's name is spelt in a rarer way.
        named = factorise(mix(key[at], name[row[at]]))
        share = (with_key - 1) / (self.same_payee[row[at]] + 8)
        chance[at] = group_max(named, share, len(at))[named]
        return chance


def one_digit_or_swap(one: Hashes, other: Hashes) -> Mask:
    """A wrong digit moves a number by under ten in its place; a swap, by a multiple of nine."""
    gap = np.maximum(one, other) - np.minimum(one, other)
    for zeros in (16, 8, 4, 2, 1):
        gap = np.where(gap % TENS[zeros] == 0, gap // TENS[zeros], gap)
    return np.asarray((gap < 10) | ((gap < 90) & (gap % 9 == 0)))


def _cores(keys: MentionKeys, counts: Ints, number: Ints, mentions: int) -> tuple[Hashes, Ints]:
    """Each mention's rarest part, which is the one that identifies: 731 in 2024/731."""
    parts = np.flatnonzero(keys.width > 0)
    best = np.full(mentions, np.iinfo(np.int64).max)
    np.minimum.at(best, keys.mention[parts], pack(counts[number[parts]], parts))
    _, chosen = unpack(best[best < np.iinfo(np.int64).max])
    core, width = np.zeros(mentions, np.uint64), np.zeros(mentions, np.int8)
    core[keys.mention] = keys.key
    core[keys.mention[chosen]], width[keys.mention[chosen]] = keys.key[chosen], keys.width[chosen]
    return core, width
