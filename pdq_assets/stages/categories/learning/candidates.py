"""The candidates that the reranker chooses among."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pdq_assets.columnar.arrays import Array
from pdq_assets.columnar.groups import is_first


@dataclass(frozen=True)
class Shortlists:
    """Each payment's candidate categories, as pairs of a row and a category."""

    row: Array  # ascending, and every payment has at least one
    category: Array
    features: dict[str, Array]

    @classmethod
    def join(cls, parts: Sequence["Shortlists"]) -> "Shortlists":
        offsets = np.cumsum([0, *(part.row[-1] + 1 for part in parts[:-1])])
        return cls(
            np.concatenate([part.row + by for part, by in zip(parts, offsets, strict=True)]),
            np.concatenate([part.category for part in parts]),
            {name: np.concatenate([p.features[name] for p in parts]) for name in parts[0].features},
        )

    @cached_property
    def starts(self) -> Array:
        return np.flatnonzero(is_first(self.row))

    def columns(self, names: Iterable[str]) -> Array:
        return np.array([self.features[name] for name in names], np.float32).T

    def best(self, scores: Array) -> Array:
        """For each payment, its first candidate with the highest score."""
        highest = np.maximum.reduceat(scores, self.starts)
        top = np.flatnonzero(scores == highest[self.row])
        return top[is_first(self.row[top])]

    def margin(self, scores: Array) -> Array:
        """Each candidate's score less that of its payment's best other one; infinite if none."""
        best = self.best(scores)
        others = scores.copy()
        others[best] = -np.inf
        rival = scores[best][self.row]
        rival[best] = np.maximum.reduceat(others, self.starts)
        return np.asarray(scores - rival)

    def probabilities(self, log_odds: Array) -> Array:
        """A softmax over each payment's candidates and a further "none of them" of score 0."""
        odds = np.exp(log_odds.clip(-30, 30))
        return np.asarray(odds / (np.bincount(self.row, odds) + 1)[self.row])
