"""One-vs-rest linear SVMs, by mini-batch dual coordinate ascent on the squared hinge loss.

The objective is that of scikit-learn's `LinearSVC`, but one pass over a payment's terms serves
every category, which is several times quicker.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.sparse import csc_array, csr_array

from pdq_assets.columnar.arrays import Array
from pdq_assets.columnar.groups import compact

UNSCORED = -1.0  # the score of a category with nothing in its favour
C = 0.5
INTERCEPT_SCALING = 0.01
# Smaller batches converge in fewer passes, and larger ones cost less for each payment.
BATCH_ROWS = (16, 128)
BATCHES = 32


@dataclass(frozen=True)
class MiniBatch:
    vectors: csr_array  # over only the terms that these payments hold
    transposed: csc_array
    terms: Array
    signs: Array  # payments by categories: 1 for a payment's own, else -1
    ridge: Array
    step_size: Array  # of exact coordinate ascent on one payment
    duals: Array  # the dual variables, with their signs


def fit_svms(
    vectors: csr_array, labels: Array, sample_weight: Array, categories: int, epochs: int
) -> tuple[Array, Array]:
    """Weights (terms by categories) and intercepts. A label of -1 is none of the categories."""
    # A term that only one payment holds acts as more ridge on it, and is left out of the passes.
    is_shared = np.bincount(vectors.indices, minlength=vectors.shape[1]) > 1
    shared, alone = vectors[:, is_shared], vectors[:, ~is_shared]
    ridge = 0.5 / (C * sample_weight) + _squared_lengths(alone)
    step_size = 1 / (_squared_lengths(shared) + INTERCEPT_SCALING + ridge)
    signs = np.where(labels[:, None] == np.arange(categories), np.float32(1), np.float32(-1))
    random = np.random.default_rng(0)
    number = ceil(len(labels) / np.clip(len(labels) // BATCHES, *BATCH_ROWS))
    order = random.permutation(len(labels))
    batches = [
        _batch(shared[rows], signs[rows], ridge[rows], step_size[rows])
        for rows in np.array_split(order, number)
    ]
    weights = np.zeros((shared.shape[1], categories), np.float32)
    intercepts = np.full(categories, UNSCORED, np.float32)
    for _ in range(epochs):
        for place in random.permutation(number):
            _update(batches[place], weights, intercepts)
    return vectors[order].T @ np.concatenate([batch.duals for batch in batches]), intercepts


def _squared_lengths(vectors: csr_array) -> Array:
    squares = csr_array((vectors.data**2, vectors.indices, vectors.indptr), vectors.shape)
    return np.asarray(squares.sum(axis=1))


def _batch(vectors: csr_array, signs: Array, ridge: Array, step_size: Array) -> MiniBatch:
    terms, columns = compact(vectors.indices, vectors.shape[1])
    own = csr_array((vectors.data, columns, vectors.indptr), shape=(len(signs), len(terms)))
    ridge, step_size = (each[:, None].astype(np.float32) for each in (ridge, step_size))
    return MiniBatch(own, own.T, terms, signs, ridge, step_size, np.zeros_like(signs))


def _update(batch: MiniBatch, weights: Array, intercepts: Array) -> None:
    signs, duals = batch.signs, batch.duals
    used = weights.take(batch.terms, axis=0)
    residual = signs - batch.vectors @ used - intercepts - batch.ridge * duals
    move = signs * np.maximum(signs * (duals + residual * batch.step_size), 0) - duals
    shift, intercept_shift = batch.transposed @ move, move.sum(axis=0)
    # Similar payments would overshoot together, so each category does an exact line search.
    curvature = np.einsum("tc,tc->c", shift, shift) + (batch.ridge * move**2).sum(axis=0)
    curvature += INTERCEPT_SCALING * intercept_shift**2 + 1e-12
    step = np.minimum(1, (residual * move).sum(axis=0) / curvature)
    duals += step * move
    intercepts += INTERCEPT_SCALING * step * intercept_shift
    shift *= step
    shift += used
    whole_row = np.dtype((np.void, weights.itemsize * len(intercepts)))  # is copied at once
    weights.view(whole_row).put(batch.terms, shift.view(whole_row))
