"""Platt scaling of the reranker's probabilities, and the cut-off that meets a target precision.

The fit is regularised towards the identity, so that a few held-out payments change little.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit

from pdq_assets.columnar.arrays import Array
from pdq_assets.columnar.hashing import chain_hash
from pdq_assets.stages.categories.learning.candidates import Shortlists
from pdq_assets.stages.categories.learning.regression import fit_weights

L2_PENALTY = 2.0
LEAST_SLOPE = 0.1
# The target holds on average, so sure payments could carry very doubtful ones past review. None
# passes whose own error rate is over about this many times the target's.
MOST_ERROR_RATIO = 3.5
CONFIDENT = 0.7
BURST_ALLOWANCE = 3


@dataclass(frozen=True)
class Calibration:
    coefficients: Array  # slope and intercept, in log odds
    # Held-out payments at or above each level of confidence, and how many of them were right.
    levels: Array
    tried: Array
    right: Array

    @classmethod
    def fit(cls, probabilities: Array, right: Array, weights: Array) -> "Calibration":
        alone = Shortlists(np.arange(len(right)), np.zeros(len(right), int), {})
        fit = partial(fit_weights, alone, _inputs(probabilities), right, weights)
        coefficients = fit(prior=np.array([1.0, 0.0]), penalty=L2_PENALTY)
        if coefficients[0] < LEAST_SLOPE:  # held there, by a penalty that nothing outweighs
            coefficients = fit(
                prior=np.array([LEAST_SLOPE, 0.0]), penalty=np.array([1e9, L2_PENALTY])
            )
        levels, level = np.unique(-_confidence(coefficients, probabilities), return_inverse=True)
        tried, correct = (np.bincount(level, by).cumsum() for by in (weights, weights * right))
        return cls(coefficients, -levels, tried, correct)

    def confidence(self, probabilities: Array) -> Array:
        return _confidence(self.coefficients, probabilities)

    def cut_off(self, target_precision: float) -> float:
        """The lowest confidence from which held-out payments met the target, with a margin."""
        # Wilson's lower bound, at one standard error.
        margin = np.sqrt(self.right * (1 - self.right / self.tried) + 0.25)
        meets = (self.right + 0.5 - margin) / (self.tried + 1) >= target_precision
        if not meets.any():
            return np.inf
        return float(max(self.levels[meets].min(), target_precision**MOST_ERROR_RATIO))


def discount_bursts(period: Array, labels: Array, predicted: Array, probabilities: Array) -> Array:
    """A weight for each held-out payment.

    When bookkeepers move a recurring payment to another category, one period holds a burst of the
    same confident mistake. That is one event, which the model has since learned, and counting it
    many times would send nearly everything to review. Mistakes that recur count in full.
    """
    weights = np.ones(len(labels))
    wrong = np.flatnonzero((labels != predicted) & (probabilities >= CONFIDENT))
    confusions, confusion = np.unique(
        chain_hash(labels[wrong], predicted[wrong]), return_inverse=True
    )
    counts = np.zeros((len(confusions), period.max(initial=0) + 1))
    np.add.at(counts, (confusion, period[wrong]), 1)
    plausible = BURST_ALLOWANCE + 2 * np.median(counts, axis=1)
    weights[wrong] = np.minimum(1, plausible[confusion] / counts[confusion, period[wrong]])
    return weights


def _inputs(probabilities: Array) -> Array:
    return np.column_stack([logit(probabilities.clip(1e-5, 1 - 1e-5)), np.ones(len(probabilities))])


def _confidence(coefficients: Array, probabilities: Array) -> Array:
    return np.asarray(expit(_inputs(probabilities) @ coefficients).clip(0.001, 0.999).round(3))
