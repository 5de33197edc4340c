"""Estimates the parameters from a project's own rows, with no labels needed.

The E-step is one more round of linking, and the M-step re-estimates each parameter from its
posteriors. People's links have a posterior of 1.
"""

import numpy as np

from pdq_assets.columnar.arrays import Floats, look_up, pack
from pdq_assets.columnar.groups import distinct, group_sum
from pdq_assets.stages.linking.features.records import Records
from pdq_assets.stages.linking.inference.rounds import Matching, SearchBudget, match_with_counts
from pdq_assets.stages.linking.parameters import MatchRule, Parameters
from pdq_assets.stages.linking.scoring.comparisons import Comparer
from pdq_assets.stages.linking.scoring.parties import fit_parties
from pdq_assets.stages.linking.scoring.u_probabilities import UProbabilities
from pdq_assets.stages.linking.training.payment_parameters import (
    fit_batches,
    fit_lags_and_parts,
    fit_link_rates,
    fit_priors,
)
from pdq_assets.stages.linking.training.text_parameters import fit_references, fit_similarities
from pdq_resources.sql import Connection

MOST_PASSES = 6
STEADY = 0.005  # a pass that changes less than this share of the links is the last
MOST_SETTLED = 0.35


def estimate_parameters(records: Records, budget: SearchBudget) -> tuple[Parameters, Matching]:
    """The parameters, and the matching of the last E-step."""
    u = UProbabilities(records)
    comparer = Comparer(records, u, Parameters())
    matching, _, _ = match_with_counts(comparer, budget, None)
    matching, weights, expected = match_with_counts(comparer, budget, matching)
    open_orders = _has_open_orders(records, matching)
    defaults = Parameters.for_open_orders if open_orders else Parameters
    model, before = defaults(), matching.pairs.key[:0]
    for passes in range(MOST_PASSES):
        if passes or open_orders:
            comparer = Comparer(records, u, model)
            # People's links move the model further, so pairs that were ruled out get a new trial.
            if len(records.linked):
                matching, _, _ = match_with_counts(comparer, budget, None)
                matching, _, _ = match_with_counts(comparer, budget, matching)
            matching, weights, expected = match_with_counts(comparer, budget, matching)
        model = defaults()
        fit_link_rates(model, comparer, matching, expected)
        fit_lags_and_parts(model, comparer, matching, weights, expected)
        fit_references(model, comparer, matching)
        fit_similarities(model, comparer, matching)
        fit_batches(model, comparer, matching)
        fit_priors(model, comparer, matching, by_words=not open_orders)
        likely = matching.posteriors.link > 0.5
        if likely.any():
            pairs = matching.pairs[likely]
            fit_parties(model, records, pairs.order, pairs.payout, matching.posteriors.link[likely])
        links = matching.pairs.key[likely]
        if len(np.setxor1d(links, before, assume_unique=True)) < STEADY * len(links):
            break
        before = links
    return model, matching


def rule_precision(connection: Connection, matching: Matching) -> Floats:
    """By MatchRule, the mean posterior of its deterministic links in the training sample."""
    deterministic = connection.execute("""
        SELECT p.row AS payout, o.row AS "order", match_rule FROM deterministic
        JOIN link_rows o ON o.row_id = order_row JOIN link_rows p ON p.row_id = payout_row
        ORDER BY ALL
    """).fetchnumpy()
    payout, order, match_rule = (np.asarray(column) for column in deterministic.values())
    position, found = look_up(matching.pairs.key, pack(payout, order))
    posterior = np.append(matching.posteriors.link, 0)[position] * found
    # Smoothed towards a half, so that a rule with few links is not trusted.
    links = np.bincount(match_rule, minlength=len(MatchRule))
    return (group_sum(match_rule, posterior, len(MatchRule)) + 0.5) / (links + 1)


def _has_open_orders(records: Records, matching: Matching) -> bool:
    """Whether amounts and numbers explain so little that orders must be budgets or contracts.

    EM needs other starting values then, or it converges on leaving the payouts unmatched.
    """
    pairs, posteriors = matching.pairs, matching.posteriors
    settled = pairs[posteriors.link - posteriors.drawn > 0.5]
    return bool(
        # Far more orders than payouts means payment runs, or statements that are still to come.
        records.payouts > MOST_SETTLED * records.orders
        and len(distinct(settled.order)) < MOST_SETTLED * records.orders
        and len(distinct(settled.payout)) < MOST_SETTLED * records.payouts
    )
