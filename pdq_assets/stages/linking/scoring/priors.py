"""A payout's prior of being single, a batch, a part payment or unmatched, from its own text.

"Part 2" suggests an instalment, and "bank charge" no order. The model is a multinomial logistic
regression, fitted to the current posteriors.
"""

import numpy as np
from scipy.sparse import csr_array

from pdq_assets.columnar.arrays import Floats, Hashes, Ints, expand_ranges
from pdq_assets.columnar.hashing import mix
from pdq_assets.stages.linking.features.records import Records
from pdq_assets.stages.linking.parameters import Lookup, Parameters

SINGLE, BATCH, PART, NONE = range(4)
OUTCOMES = 4
FEWEST_SEEN = 8
RIDGE = 3.0
STEPS = 60
MIN_RATIO = 0.02  # the prior alone never rules an outcome out
PAYOUTS_PER_STEP = 100_000


class PriorModel:
    def __init__(self, records: Records, reference_level: Ints) -> None:
        self.records = records
        text = mix(records.payee, records.words)
        # Whether any order has the payout's payee, and any its very text.
        self.known = mix(*(np.isin(key, key[: records.orders]) for key in (records.payee, text)))
        self.reference_level = reference_level

    def log_ratios(self, model: Parameters) -> Floats:
        """By row and outcome: the log of its prior over the base rate."""
        records = self.records
        log_ratios = np.zeros((len(records), OUTCOMES), np.float32)
        if not len(model.prior_weights.keys):
            return log_ratios
        for start in range(records.orders, len(records), PAYOUTS_PER_STEP):
            payout = np.arange(start, min(start + PAYOUTS_PER_STEP, len(records)))
            features, matrix = self._features(payout)
            weights = np.column_stack([model.prior_weights.get(key, 0) for key in _keys(features)])
            posterior = _chances(matrix @ weights, model.base_rates)
            log_ratios[payout] = np.log((posterior / model.base_rates).clip(MIN_RATIO))
        return log_ratios

    def fit(self, model: Parameters, targets: Floats, *, by_words: bool) -> None:
        """Fits `targets`, each payout's posterior of each outcome.

        Turn `by_words` off where amounts cannot confirm links: errors would reinforce themselves.
        """
        model.base_rates = (targets.sum(axis=0) + 1) / (targets.sum() + OUTCOMES)
        features, matrix = self._features(np.arange(self.records.orders, len(self.records)))
        used = (matrix.sum(axis=0) >= FEWEST_SEEN) & (by_words | np.isin(features, self.known))
        matrix = matrix[:, used]
        by_feature = matrix.T
        # Nesterov's accelerated gradient, with steps bounded by the curvature.
        step = 1 / (0.5 * (by_feature @ matrix.sum(axis=1)) + RIDGE)[:, None]
        weights = ahead = np.zeros((matrix.shape[1], OUTCOMES))
        for turn in range(STEPS):
            error = targets - _chances(matrix @ ahead, model.base_rates)
            moved = ahead + step * (by_feature @ error - RIDGE * ahead)
            weights, ahead = moved, moved + turn / (turn + 3) * (moved - weights)
        model.prior_weights = Lookup.of(np.concatenate(_keys(features[used])), weights.T.ravel())

    def _features(self, payout: Ints) -> tuple[Hashes, csr_array]:
        """The distinct features, and a matrix of payouts by them."""
        words, payee = self.records.similarity.description, self.records.payee[payout]
        owner, at = expand_ranges(words.indptr[payout], words.indptr[payout + 1])
        reference_level = self.reference_level[payout]
        others = [payee, self.known[payout], mix(reference_level, 1), mix(payee, reference_level)]
        owners = np.tile(np.arange(len(payout)), len(others))
        hashes = np.concatenate([mix(words.indices[at]), *others])
        features, column = np.unique(hashes, return_inverse=True)
        return features, csr_array((np.ones(len(column)), (np.append(owner, owners), column)))


def _chances(scores: Floats, base_rates: Floats) -> Floats:
    """The softmax of each row, on top of the base rates."""
    odds = np.exp(scores.clip(-50, 50)) * base_rates
    return np.asarray(odds / (odds @ np.ones((OUTCOMES, 1))))


def _keys(features: Hashes) -> list[Hashes]:
    return [mix(features, outcome) for outcome in range(OUTCOMES)]
