"""Runs blocking, scoring and belief propagation in rounds, with looser blocking each time."""

from dataclasses import dataclass

import numpy as np

from pdq_assets.columnar.arrays import Floats, Ints, Mask, look_up, pack, slices, unpack
from pdq_assets.columnar.groups import components, distinct, exact_sum, group_sum
from pdq_assets.stages.linking.blocking.groups import find_batches, find_plans
from pdq_assets.stages.linking.blocking.rules import (
    CROWDED_REACH,
    loose_candidates,
    strict_candidates,
)
from pdq_assets.stages.linking.features.records import Records
from pdq_assets.stages.linking.features.references import MISTYPED, SharedNumbers
from pdq_assets.stages.linking.inference.belief_propagation import (
    BeliefPropagation,
    ExpectedCounts,
    Posteriors,
)
from pdq_assets.stages.linking.scoring.comparisons import Comparer, Pairs
from pdq_assets.stages.linking.scoring.last_round import LastRound
from pdq_assets.stages.linking.scoring.match_weights import MatchWeights, match_weights

SURE = 0.97
CERTAIN = 0.9995
NEGLIGIBLE = 1e-4
PAIRS_PER_STEP = 100_000
PAIRS_PER_BLOCK = 150_000  # about what one kind of search may propose


@dataclass(frozen=True)
class SearchBudget:
    rounds: int
    reach: int  # the most neighbours that one search takes
    iterations: int  # of belief propagation
    min_log_odds: float  # a pair with lower log odds is dropped before propagation


THOROUGH = SearchBudget(rounds=3, reach=16, iterations=8, min_log_odds=-6)
QUICK = SearchBudget(rounds=2, reach=4, iterations=6, min_log_odds=-4)


def _budget_for(budget: SearchBudget, comparer: Comparer) -> SearchBudget:
    """Open orders have only weak evidence, so they always get the widest search."""
    return THOROUGH if comparer.model.has_open_orders else budget


@dataclass
class Matching:
    pairs: Pairs
    posteriors: Posteriors
    unmatched: Floats  # by row: the probability that it has no partner

    def last_round(self, records: Records) -> LastRound:
        return LastRound(records, self.pairs, self.posteriors.link, self.unmatched)


def match(comparer: Comparer, budget: SearchBudget) -> Matching:
    """Links the records. To save time, settled rows drop out of later rounds."""
    records, budget = comparer.records, _budget_for(budget, comparer)
    keys, typos, last_round = _first_round(comparer)
    done: list[tuple[Pairs, Posteriors]] = []
    for round_ in range(budget.rounds):
        unmatched = last_round.unmatched.copy()
        unmatched[np.concatenate(unpack(keys))] = 1
        pairs, _, propagation = _propagate(comparer, keys, typos, last_round, budget)
        posteriors = propagation.posteriors()
        keep = (posteriors.link > NEGLIGIBLE) | pairs.cited
        found = [*done, (pairs[keep], posteriors[keep])]
        np.minimum.at(unmatched, propagation.rows, propagation.unmatched())
        pairs = Pairs.stack([each for each, _ in found])
        posteriors = Posteriors.stack([each for _, each in found])
        in_order = np.argsort(pairs.key, kind="stable")
        matching = Matching(pairs[in_order], posteriors[in_order], unmatched)
        if round_ < budget.rounds - 1:
            last_round = matching.last_round(records)
            keys, typos, settled = _widen(comparer, matching, last_round, budget, again=round_ > 0)
            done = [(matching.pairs[settled], matching.posteriors[settled])]
            keys = keys[~look_up(done[0][0].key, keys)[1]]
    return matching


def match_with_counts(
    comparer: Comparer, budget: SearchBudget, earlier: Matching | None
) -> tuple[Matching, MatchWeights, ExpectedCounts]:
    """One more round after an `earlier` one, or else the first.

    It is for training: every pair stays in, so that the expected counts cover all.
    """
    budget = _budget_for(budget, comparer)
    if earlier:
        last_round = earlier.last_round(comparer.records)
        keys, typos, _ = _widen(comparer, earlier, last_round, budget, again=False)
    else:
        keys, typos, last_round = _first_round(comparer)
    pairs, weights, propagation = _propagate(comparer, keys, typos, last_round, budget)
    unmatched = np.ones(len(comparer.records))
    unmatched[propagation.rows] = propagation.unmatched()
    return Matching(pairs, propagation.posteriors(), unmatched), weights, propagation.expected()


def _first_round(comparer: Comparer) -> tuple[Ints, SharedNumbers, LastRound]:
    records, keys = comparer.records, strict_candidates(comparer)
    none = np.zeros(0, np.int32)
    typos = SharedNumbers(none, none, none.astype(np.int8), none.astype(np.float32))
    no_pairs = comparer.compare(keys[:0], typos)
    return keys, typos, LastRound(records, no_pairs, np.zeros(0), np.ones(len(records)))


def _propagate(
    comparer: Comparer,
    keys: Ints,
    typos: SharedNumbers,
    last_round: LastRound,
    budget: SearchBudget,
) -> tuple[Pairs, MatchWeights, BeliefPropagation]:
    alone, keys = comparer.alone, _allowed(comparer.records, keys)
    all_pairs, all_weights = [], []
    for part in slices(len(keys), PAIRS_PER_STEP):
        pairs = comparer.compare(keys[part], typos)
        weights = match_weights(comparer, pairs, last_round)
        # A weak batch member gets a bonus here, since the batch's sum may yet confirm it.
        best = np.maximum.reduce([weights.whole, weights.member + 3, weights.part, weights.repeat])
        viable = best - alone[pairs.order] - alone[pairs.payout] > budget.min_log_odds
        all_pairs.append(pairs[viable])
        all_weights.append(weights[viable])
    pairs, weights = Pairs.stack(all_pairs), MatchWeights.stack(all_weights)
    del all_pairs, all_weights

    def free(row: Ints) -> Floats:
        return np.asarray(last_round.free(pairs, row) - alone[row])

    batches = find_batches(comparer, pairs, weights, free(pairs.order))
    plans = find_plans(comparer, pairs, weights, free(pairs.payout))
    propagation = BeliefPropagation(comparer, pairs, weights, batches, plans, budget.iterations)
    return pairs, weights, propagation


def _widen(
    comparer: Comparer,
    matching: Matching,
    last_round: LastRound,
    budget: SearchBudget,
    *,
    again: bool,
) -> tuple[Ints, SharedNumbers, Mask]:
    """The next round's candidates and typos, and which of this round's pairs are final."""
    records, references = comparer.records, comparer.records.references
    pairs, link = matching.pairs, matching.posteriors.link
    likely = pairs[link > 0.5]
    explained = exact_sum(likely.order, records.amount[likely.payout], len(records))
    explained += exact_sum(likely.payout, records.amount[likely.order], len(records))
    is_explained = np.zeros(len(references.row), bool)
    is_exact = (likely.agreement >= 0) & (likely.agreement != MISTYPED)
    is_explained[likely.payout_mention[is_exact]] = True
    unsettled = _unsettled(comparer, matching, is_explained)
    # The fewer rows are left, the more neighbours each is paired with.
    reach = int(np.clip(PAIRS_PER_BLOCK // max(unsettled.sum(), 1), 2, budget.reach))
    if again and reach <= CROWDED_REACH:
        # A payout for which one wide search found nothing is not worth a second.
        unsettled &= records.is_order | (matching.unmatched < SURE)

    # People's links are searched too, or training would take their typos for missing numbers.
    searched = unsettled.copy()
    unquoted = pairs[pairs.by_person & (pairs.agreement < 0)]
    searched[unquoted.order] = searched[unquoted.payout] = True
    wanted = searched[references.row] & ~is_explained & (comparer.linking > 0.05)
    typos = references.mistyped(wanted, reach // 2)
    # An improbable pair stays a candidate only if it cites a number and a row still needs a link.
    lacking = matching.unmatched > 1 - SURE
    live = (link > NEGLIGIBLE) | pairs.cited & (
        unsettled[pairs.order] & unsettled[pairs.payout]
        | lacking[pairs.order]
        | lacking[pairs.payout]
    )
    keys = [
        pairs.key[live],
        pack(references.row[typos.payout_mention], references.row[typos.order_mention]),
        loose_candidates(
            comparer, unsettled, records.amount - explained, last_round.batch_day(), reach
        ),
    ]
    component = components(pairs.order[live], pairs.payout[live], len(records))
    settled = live & (np.bincount(component, unsettled)[component[pairs.payout]] == 0)
    # A typo that settled its rows is no longer searched for, so it is carried forward.
    kept = likely[likely.agreement == MISTYPED]
    earlier = SharedNumbers(kept.order_mention, kept.payout_mention, kept.agreement, kept.chance)
    return distinct(np.concatenate(keys)), SharedNumbers.stack([typos, earlier]), settled


def _unsettled(comparer: Comparer, matching: Matching, is_explained: Mask) -> Mask:
    """Every row but those whose links add up, are cited or certain, and match all its numbers."""
    records, pairs, posteriors = comparer.records, matching.pairs, matching.posteriors
    penalty = group_sum(records.references.row, comparer.penalty * ~is_explained, len(records))
    left_over = penalty > 1
    certain = pairs.cited | (posteriors.exact > CERTAIN)
    sure = (posteriors.exact > SURE) & certain & (pairs.by_person | ~left_over[pairs.payout])
    unsettled = np.ones(len(records), bool)
    unsettled[pairs.order[sure]] = unsettled[pairs.payout[sure]] = False
    doubtful = (posteriors.link > 0.5) & ~sure
    unsettled[pairs.order[doubtful]] = unsettled[pairs.payout[doubtful]] = True
    return unsettled


def _allowed(records: Records, keys: Ints) -> Ints:
    """Drops pairs that people unlinked, and other orders for a payout that they fully linked."""
    payout, order = unpack(keys)
    decided_order, decided_payout = unpack(records.linked)
    covered = exact_sum(decided_payout, np.abs(records.amount[decided_order]), len(records))
    full = (covered > 0) & (covered >= np.abs(records.amount))
    linked = look_up(records.linked, pack(order, payout))[1]
    unlinked = look_up(records.unlinked, pack(order, payout))[1]
    return np.asarray(keys[linked | ~(full[payout] | unlinked)])
