"""Target encoding: the categories of earlier payments with the same key."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pdq_assets.columnar.arrays import Array
from pdq_assets.columnar.groups import is_first, stable_argsort
from pdq_assets.columnar.hashing import HashIndex

HALF_LIVES = 8  # over the whole history, for the share among recent payments


@dataclass(frozen=True)
class TargetEncoder:
    keys: Array
    # These have one more row, the last, which stands for every unknown key.
    counts: csr_array
    recent: csr_array
    totals: Array
    recent_totals: Array
    latest: Array

    @classmethod
    def fit(cls, keys: Array, labels: Array, categories: int) -> "TargetEncoder":
        """The payments are oldest first."""
        given = np.flatnonzero(keys)
        order = given[stable_argsort(keys[given])]
        starts = np.flatnonzero(is_first(keys[order]))
        bounds = np.append(starts, [len(order)] * 2).astype(np.int32)
        freshness = np.exp2((order + 1 - len(keys)) / (len(keys) / HALF_LIVES + 5))

        def summed(values: Array) -> csr_array:
            cells = values.astype(np.float32), labels[order].astype(np.int32), bounds.copy()
            matrix = csr_array(cells, shape=(len(starts) + 1, categories))
            matrix.sum_duplicates()
            return matrix

        counts, recent = summed(np.ones(len(order))), summed(freshness)
        latest = np.append(labels[order[bounds[1:-1] - 1]], -1).astype(np.int32)
        totals = counts.sum(axis=1), recent.sum(axis=1)
        return cls(keys[order[starts]], counts, recent, *totals, latest)

    @cached_property
    def index(self) -> HashIndex:
        return HashIndex(self.keys)

    def places(self, keys: Array) -> Array:
        return self.index(keys) % len(self.totals)

    def shares(self, places: Array) -> csr_array:
        """Payments by categories. A key seen once gives a share of a half, not certainty."""
        shares = self.counts[places]
        shares.data /= np.repeat(self.totals[places] + 1, np.diff(shares.indptr))
        return shares

    def features(self, places: Array, categories: Array) -> dict[str, Array]:
        count, total = self.counts[places, categories], self.totals[places]
        return {
            "count": count,
            "total": total,
            "share": count / (total + 1),
            "recent share": self.recent[places, categories] / (self.recent_totals[places] + 0.05),
            "was last": self.latest[places] == categories,
        }
