"""Sanity checks that demote links to suggestions.

Among few rows every number and amount looks rare, and two leftover rows have no rivals, so the
match probabilities are overconfident. Credit notes are few in a project of any size.
"""

import numpy as np

from pdq_assets.columnar.arrays import Ints, Mask, expand_ranges, look_up
from pdq_assets.columnar.groups import factorise, occurrences
from pdq_assets.columnar.hashing import mix
from pdq_assets.stages.linking.features.mentions import DATE_SHAPE, DESCRIPTION, ID
from pdq_assets.stages.linking.features.records import Records
from pdq_assets.stages.linking.features.references import MISTYPED, one_digit_or_swap
from pdq_assets.stages.linking.features.similarity import ALIKE, UNKNOWN
from pdq_assets.stages.linking.inference.belief_propagation import Posteriors
from pdq_assets.stages.linking.parameters import FEE
from pdq_assets.stages.linking.scoring.comparisons import Comparer, Pairs
from pdq_assets.stages.linking.scoring.match_weights import AGREEING
from pdq_assets.stages.linking.scoring.u_probabilities import is_round

DOUBTS = (
    None,
    "each quotes a number of its own",
    "the payees differ",
    "nothing explains the amount",
    "it was paid long before the order",
    "the money in does not name the supplier",
    "the payout is one of a series that does not name the supplier",
)

SMALL_PROJECT = 600  # rows
NORMAL_SHARE = 0.15  # a doubt that applies to this share of links is normal for the project
COMMONPLACE = 3e-4  # an amount this likely by chance identifies nothing
SHORT_NUMBER = 4  # characters; unrelated parties' invoices and rows often share such a number
MOST_DAYS_EARLY = 45
MOST_NUMBERS = 30  # of one text
SHORTEST_SERIES = 3


def doubts(comparer: Comparer, links: Pairs, posteriors: Posteriors) -> Ints:
    """For each link, which of DOUBTS speaks against it."""
    records, learned = comparer.records, comparer.model.links > 0
    is_large = learned and records.frequencies.rows > SMALL_PROJECT
    tested = records.amount[links.payout] < 0 if is_large else np.ones(len(links), bool)
    found = np.zeros(len(links), np.int64)
    if not tested.any():
        return found
    holds = _conditions(comparer, links[tested], posteriors[tested])
    if learned and not is_large:
        likely = posteriors.link > 0.5
        holds = [flags & (flags[likely].sum() < NORMAL_SHARE * likely.sum()) for flags in holds]
    found[tested] = np.select(holds, list(range(1, len(DOUBTS))))
    return found


def _conditions(comparer: Comparer, links: Pairs, posteriors: Posteriors) -> list[Mask]:
    records, references = comparer.records, comparer.records.references
    order, payout = links.order, links.payout
    owed, paid = records.amount[order], records.amount[payout]
    comparable = records.currency[order] == records.currency[payout]
    exact = posteriors.exact > posteriors.link / 2
    batched = posteriors.batched > posteriors.link / 2
    adds_up = comparable & (exact | batched | (np.abs(paid - owed) <= FEE * np.abs(owed)))
    chance = comparer.u.amount_chance
    rare_amount = comparable & (exact | (owed == paid)) & ~is_round(owed) & ~is_round(paid)
    rare_amount &= np.maximum(chance[order], chance[payout]) < COMMONPLACE

    length, field = np.append(references.length, 0), np.append(references.field, -1)
    short = np.maximum(length[links.order_mention], length[links.payout_mention]) <= SHORT_NUMBER
    row_numbers = short & (field[links.order_mention] == ID) & (field[links.payout_mention] == ID)
    quoted = (links.agreement >= 0) & ~row_numbers & ~_is_year(records, links)
    named = quoted & (links.cited | (links.agreement == MISTYPED))
    worded_alike = (links.text_level >= ALIKE) & (links.text_level != UNKNOWN)
    payees_differ = (links.payee_level <= 1) & (links.words <= AGREEING)
    # A supplier repays no more than it credited, so this is a customer whose number is the same.
    exceeds_credit = comparable & (owed < 0) & (paid < owed)
    texts = records.similarity
    may_name = texts.has_payee[order] & (texts.has_payee[payout] | texts.has_description[payout])
    names_supplier = (links.payee_level > 1) & (links.payee_level != UNKNOWN)
    unnamed = may_name & ~(named | names_supplier | (links.words > AGREEING))

    return [
        _quote_others(records, links, named) & ~rare_amount,
        payees_differ
        & np.where(named, short & comparable & ~adds_up, ~rare_amount & ~worded_alike),
        ~adds_up & (exceeds_credit | (~named & ~(worded_alike & comparable))),
        ~named & (records.day[order] - records.day[payout] > MOST_DAYS_EARLY),
        unnamed & (paid < 0),  # most money in is a customer's
        unnamed & ~worded_alike & _recurs_without_orders(records)[payout],
    ]


def _recurs_without_orders(records: Records) -> Mask:
    """By row: payouts such as wages, which repeat more often than any order has their amount."""
    repeats = occurrences(mix(records.payee, records.words, records.money, records.is_order))
    amount = factorise(records.money)
    orders = np.bincount(amount, records.is_order)[amount]
    return np.asarray((repeats >= SHORTEST_SERIES) & (repeats > orders))


def _is_year(records: Records, links: Pairs) -> Mask:
    """Whether the number that a pair shares is just the year, as in "subscription 2024"."""
    references, mention = records.references, links.order_mention
    number = np.append(references.core, np.uint64(0))[mention].astype(float)
    year = records.day[links.order] // 365.2425 + 1
    return np.asarray((np.append(references.length, 0)[mention] == 4) & (abs(number - year) <= 1))


def _quote_others(records: Records, links: Pairs, named: Mask) -> Mask:
    """Whether each row has a number of the same format that the other side lacks."""
    references = records.references
    core, length = references.core, references.length
    shape = references.context_shape[references.context]
    on_order = references.row < records.orders
    stray = (references.field == DESCRIPTION) & (shape != DATE_SHAPE)
    stray &= ~look_up(np.unique(mix(core, on_order)), mix(core, ~on_order))[1]
    mention = np.flatnonzero(stray & (references.core_width > 1))
    mention = mention[np.argsort(references.row[mention], kind="stable")]
    first = np.searchsorted(references.row[mention], np.arange(len(records) + 1))

    def of(row: Ints) -> tuple[Ints, Ints]:
        owner, at = expand_ranges(first[row], np.minimum(first[row + 1], first[row] + MOST_NUMBERS))
        return owner, mention[at]

    link, ours = of(links.order)
    at, theirs = of(links.payout[link])
    link, ours = link[at], ours[at]
    # Plain numbers are of one kind only after the same word; 1234/17 is known by its pattern.
    one_kind = (shape[ours] == shape[theirs]) & (
        (references.context[ours] == references.context[theirs])
        | (length[ours] > references.core_width[ours])
    )
    # What they share may be a law or a contract, unless it is the longer number.
    one_kind &= ~named[link] | (length[ours] >= np.append(length, 0)[links.order_mention[link]])
    typo = (references.core_width[ours] > 2) & one_digit_or_swap(core[ours], core[theirs])
    differ, mistyped = (
        np.bincount(link, flags, len(links)) > 0 for flags in (one_kind, one_kind & typo)
    )
    return np.asarray(differ & ~mistyped)
