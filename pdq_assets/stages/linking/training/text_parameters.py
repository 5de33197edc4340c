"""The M-step for text: the m-probabilities of numbers, and the Bayes factors of similarity."""

import numpy as np

from pdq_assets.columnar.arrays import Floats, Mask
from pdq_assets.columnar.groups import factorise, group_max, group_sum
from pdq_assets.stages.linking.features.similarity import LEVELS, SAME
from pdq_assets.stages.linking.inference.rounds import Matching
from pdq_assets.stages.linking.parameters import Lookup, Parameters
from pdq_assets.stages.linking.scoring.comparisons import Comparer, is_alike
from pdq_assets.stages.linking.training.smoothing import PSEUDOCOUNT, histogram, smoothed

CONTEXT_PRIOR = 4  # pseudocount
CHANCE_PAIRS = 40_000


def fit_references(model: Parameters, comparer: Comparer, matching: Matching) -> None:
    """How often a number in each context is shared by a link, and how often none is."""
    records, pairs, posteriors = comparer.records, matching.pairs, matching.posteriors
    references, rows = records.references, len(records)
    ways = (posteriors.link - posteriors.batched).clip(0), posteriors.batched
    unquoted = [comparer.unquoted(pairs, in_batch=in_batch) for in_batch in (False, True)]
    by_chance = [
        way * none / (none + pairs.quote) for way, none in zip(ways, unquoted, strict=True)
    ]
    case, cases = comparer.unquoted_case(pairs), model.unquoted.shape[1]
    for default, way, none in zip(model.unquoted, ways, by_chance, strict=True):
        default[:] = smoothed(group_sum(case, none, cases), group_sum(case, way, cases), default)

    quoted = (posteriors.link - by_chance[0] - by_chance[1]).clip(0)[pairs.agreement >= 0]
    quoting = pairs[pairs.agreement >= 0]
    model.agreements = histogram(quoting.agreement, quoted, model.agreements)
    mentions = len(references.row)
    linked = group_sum(quoting.order_mention, quoted, mentions)
    linked += group_sum(quoting.payout_mention, quoted, mentions).clip(max=1)
    # An order's number has a chance to link with each of its payouts, a payout's just once.
    links = group_sum(pairs.order, posteriors.link, rows)
    links += group_sum(pairs.payout, posteriors.link, rows).clip(max=1)
    tried = links[references.row] * ~references.is_common
    linked *= ~references.is_common
    on_order = references.row < records.orders

    fields = len(model.usually_quoted)
    field = references.field[on_order]
    model.usually_quoted = smoothed(
        group_sum(field, linked[on_order], fields),
        group_sum(field, tried[on_order], fields),
        model.usually_quoted,
    )
    in_text = ~on_order & (references.field == 0)
    model.usually_quoting = smoothed(
        linked[in_text].sum(), tried[in_text].sum(), model.usually_quoting
    )

    def by_context(side: Mask, usual: Floats) -> Lookup:
        context, contexts = references.context[side], len(references.context_hash)
        hits, tries = (group_sum(context, each[side], contexts) for each in (linked, tried))
        default = np.zeros(contexts)
        default[context] = usual
        shape = factorise(references.context_shape)
        shape_tries = group_sum(shape, tries, contexts)[shape]
        of_shape = smoothed(
            group_sum(shape, hits, contexts)[shape], shape_tries, default, CONTEXT_PRIOR
        )
        of_context = smoothed(hits, tries, of_shape, CONTEXT_PRIOR)
        known, shape_known = tries >= 2, (shape_tries >= 2) & (default > 0)
        return Lookup.of(
            np.append(references.context_hash[known], references.context_shape[shape_known]),
            np.append(of_context[known], of_shape[shape_known]),
        )

    model.quoted = by_context(on_order, model.usually_quoted[field])
    model.quoting = by_context(~on_order, model.usually_quoting)


def fit_similarities(model: Parameters, comparer: Comparer, matching: Matching) -> None:
    """Estimates m from the posteriors, and u from random pairs of about the same date."""
    records, pairs = comparer.records, matching.pairs
    # Almost any amount fits an open order, so such a link counts only if its text chose it.
    best = group_max(pairs.payout, pairs.words, len(records))
    best_worded = pairs.words >= best[pairs.payout] - 0.3
    guessed = matching.posteriors.drawn * ~(pairs.cited | best_worded)
    link = (matching.posteriors.link - guessed).clip(0)
    if link.sum() < 1:
        return
    random = np.random.default_rng(0)
    draws = min(CHANCE_PAIRS, 40 * int(link.sum()))
    drawn = np.searchsorted(
        np.cumsum(link, dtype=float),
        np.linspace(0, link.sum(dtype=float), draws, endpoint=False),
        "right",
    ).clip(max=len(link) - 1)
    order, payout = pairs.order[drawn], pairs.payout[drawn]
    random_order = (order + random.integers(-300, 301, draws)) % records.orders
    payee_level = records.similarity.payee_levels(random_order, payout)
    alike = is_alike(payee_level)
    inverse_u = np.where(alike, 1 / comparer.u.payee_share(random_order, payout), 1)
    expected = group_sum(payee_level, inverse_u, LEVELS) * link.sum() / draws
    ceiling = np.where(is_alike(np.arange(LEVELS)), 1, 30)
    seen = group_sum(pairs.payee_level, link, LEVELS)
    ratios = smoothed(seen, expected, model.payee_ratios, PSEUDOCOUNT / 3)
    model.payee_ratios = ratios.clip(max=ceiling)

    by_payee = np.argsort(records.payee[: records.orders], kind="stable")
    place = np.argsort(by_payee)[order]
    first = np.searchsorted(records.payee[by_payee], records.payee[order])
    end = np.searchsorted(records.payee[by_payee], records.payee[order], "right")
    same_payee_order = by_payee[
        random.integers(np.maximum(first, place - 30), np.minimum(end, place + 31))
    ]
    agree = is_alike(pairs.payee_level[drawn])
    for same_payee, ours, theirs in (
        (0, random_order[~alike], payout[~alike]),
        (1, same_payee_order[agree], payout[agree]),
    ):
        levels = records.similarity.text_levels(ours, theirs)
        share = comparer.u.words_share(ours, theirs, np.array(same_payee == 1))
        weight = link * (is_alike(pairs.payee_level) == same_payee)
        expected = group_sum(levels, np.where(levels == SAME, 1 / share, 1), LEVELS)
        expected *= weight.sum() / max(len(levels), 1)
        seen = group_sum(pairs.text_level, weight, LEVELS)
        ratios = smoothed(seen, expected, model.text_ratios[same_payee], PSEUDOCOUNT / 3)
        ratios[SAME] = min(ratios[SAME], 1)
        model.text_ratios[same_payee] = ratios
