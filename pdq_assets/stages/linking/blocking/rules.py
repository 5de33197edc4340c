"""Blocking rules. Each pairs rows that share a key and are near each other in time."""

import numpy as np

from pdq_assets.columnar.arrays import Ints, Mask, pack, unpack
from pdq_assets.columnar.groups import distinct, factorise, group_rank
from pdq_assets.columnar.hashing import mix
from pdq_assets.stages.linking.features.neighbours import nearest
from pdq_assets.stages.linking.features.records import Records
from pdq_assets.stages.linking.parameters import LAG_EDGES
from pdq_assets.stages.linking.scoring.comparisons import Comparer
from pdq_assets.stages.linking.scoring.match_weights import lag_bins

CROWDED_REACH = 3
BUSY_DAY = 100  # payouts
RARE_LAG = 5e-5  # the share of links that are paid just so many days later
LEAST_LINKING = 0.003  # numbers with a lower m-probability are not blocked on

RowPairs = tuple[Ints, Ints]


def strict_candidates(comparer: Comparer) -> Ints:
    """Pairs that share a rare number or an amount, or that a person linked."""
    records = comparer.records
    everything = np.ones(len(records), bool)
    twins = factorise(mix(records.twin, records.is_order))
    twin_number = group_rank(twins, -np.arange(len(records)))
    return _keys(
        [
            _block_on_numbers(comparer, everything, 3),
            _block_on(records, everything, mix(records.money, records.similarity.name), 2),
            _block_on(records, np.bincount(records.money)[records.money] <= 3, records.money, 2),
            # Duplicates would all get the same few neighbours, so pair the nth with the nth.
            _block_on(records, twin_number > 0, mix(records.money, twin_number), 1),
            unpack(records.linked),
        ]
    )


def loose_candidates(
    comparer: Comparer, unsettled: Mask, left: Ints, day: Ints, reach: int
) -> Ints:
    """Pairs of unsettled rows with anything in common.

    `left` is each row's unexplained amount, and `day` the date to search around.
    """
    records = comparer.records

    def same(wanted: Mask, key: Ints, reach: int) -> RowPairs:
        return _block_on(records, wanted, key, reach, day)

    order = np.flatnonzero(unsettled & records.is_order)
    payout = np.flatnonzero(unsettled & ~records.is_order)
    few = max(reach // 3, 1)
    named = order[records.similarity.has_payee[order]]
    name, (writer, word) = records.similarity.name[named], records.similarity.all_words(payout)
    party, (alias_of, alias) = comparer.parties.party[order], comparer.parties.aliases(payout)
    lacks = np.where(left == 0, records.amount, left)[alias_of]
    by_text = [
        same(unsettled, mix(records.payee, records.words), reach),
        same(unsettled & (records.payee != 0), records.payee, reach),
        _join(named, name, writer, word, day, max(reach // 2, 2)),
        _join(order, party, alias_of, alias, day, reach),
    ]
    blocks = [
        *(_in_time(comparer, *pairs) for pairs in by_text),
        _block_on_numbers(comparer, unsettled, reach),
        _join(
            named,
            mix(name, records.money[named]),
            writer,
            mix(word, records.money[writer]),
            day,
            few + 1,
        ),
        _join(order, mix(party, records.amount[order]), alias_of, mix(alias, lacks), day, few),
    ]
    if reach > CROWDED_REACH:
        # Among many unsettled rows, an amount or a date alone finds only non-matches.
        blocks.append(same(unsettled, records.money, reach // 2))
        blocks.append(
            same(unsettled & (comparer.u.payouts_per_day < BUSY_DAY), records.currency, few)
        )
    # What a batch lacks may be one more order, and what an order lacks one more payout.
    for side in (records.is_order, ~records.is_order):
        lacking = ~side | ((left != records.amount) & (left != 0))
        amount = mix(np.where(side, left, records.amount), records.currency)
        blocks.append(same(unsettled & lacking, amount, reach))
    return _keys(blocks)


def _in_time(comparer: Comparer, order: Ints, payout: Ints) -> RowPairs:
    """Those that are paid after a usual time. No likeness of text makes up for any other."""
    day, per_day = comparer.records.day, comparer.model.lags.max(axis=0) / np.diff(LAG_EDGES)
    is_usual = per_day[lag_bins(day[payout] - day[order])] > RARE_LAG
    return order[is_usual], payout[is_usual]


def _block_on_numbers(comparer: Comparer, wanted: Mask, reach: int) -> RowPairs:
    records, references = comparer.records, comparer.records.references
    mentions = wanted[references.row] & (comparer.linking > LEAST_LINKING)
    return references.pairs(mentions, reach, also=[records.money, records.similarity.name])


def _block_on(
    records: Records, wanted: Mask, key: Ints, reach: int, day: Ints | None = None
) -> RowPairs:
    order = np.flatnonzero(wanted & records.is_order)
    payout = np.flatnonzero(wanted & ~records.is_order)
    return _join(order, key[order], payout, key[payout], records.day if day is None else day, reach)


def _join(
    order: Ints, order_key: Ints, payout: Ints, payout_key: Ints, day: Ints, reach: int
) -> RowPairs:
    ours, theirs = nearest(order_key, day[order], payout_key, day[payout], reach)
    return order[ours], payout[theirs]


def _keys(blocks: list[RowPairs]) -> Ints:
    return distinct(np.concatenate([pack(payout, order) for order, payout in blocks]))
