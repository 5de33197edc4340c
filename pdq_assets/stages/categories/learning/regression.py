"""Conditional logistic regression by Newton's method, which with few inputs takes a few steps."""

import numpy as np

from pdq_assets.columnar.arrays import Array
from pdq_assets.stages.categories.learning.candidates import Shortlists

MOST_STEPS = 50
LEAST_GAIN = 1e-3  # in log likelihood


def fit_weights(
    candidates: Shortlists,
    inputs: Array,
    right: Array,
    sample_weight: Array,
    *,
    prior: Array,
    penalty: Array | float,
) -> Array:
    """Weights for the candidates' `inputs`, with an L2 penalty on their distance from `prior`."""
    counted = sample_weight[candidates.row]

    def loss(weights: Array) -> float:
        log_odds = inputs @ weights
        totals = np.logaddexp(0, np.logaddexp.reduceat(log_odds, candidates.starts))
        misfit = sample_weight @ totals - log_odds @ (counted * right)
        return float(misfit + np.sum(penalty * (weights - prior) ** 2) / 2)

    weights, least = prior, loss(prior)
    for _ in range(MOST_STEPS):
        shared = inputs * candidates.probabilities(inputs @ weights)[:, None]
        expected = np.add.reduceat(shared, candidates.starts)
        gradient = sample_weight @ expected - (counted * right) @ inputs
        gradient += penalty * (weights - prior)
        curvature = (shared.T * counted) @ inputs - (expected.T * sample_weight) @ expected
        step = np.linalg.solve(curvature + penalty * np.eye(len(prior)), gradient)
        while gradient @ step > LEAST_GAIN and (lower := loss(weights - step)) >= least:
            step /= 2
        if gradient @ step <= LEAST_GAIN:
            break
        weights, least = weights - step, lower
    return weights
