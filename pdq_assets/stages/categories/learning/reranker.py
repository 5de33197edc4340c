"""LightGBM reranks a payment's candidate categories, with a softmax loss over the candidates.

Boosting starts from a linear model's score, so that ten labels, too few to grow a tree on, still
give a sensible answer.
"""

from dataclasses import dataclass
from typing import Any

import lightgbm as lgb
import numpy as np

from pdq_assets.columnar.arrays import Array
from pdq_assets.stages.categories.learning.candidate_generator import MAIN_KEYS, TEXT_WEIGHT
from pdq_assets.stages.categories.learning.candidates import Shortlists
from pdq_assets.stages.categories.learning.hyperparameters import Hyperparameters
from pdq_assets.stages.categories.learning.regression import fit_weights

# The linear model's weights with no labels, towards which it is regularised.
PRIOR_WEIGHTS = {
    "text": TEXT_WEIGHT,
    "wording": TEXT_WEIGHT,
    "description votes": 1.0,
    **{f"{key} share": 1.0 for key in MAIN_KEYS},
    **dict.fromkeys(("payee votes", "payee recent share", "payee was last"), 0.0),
    **dict.fromkeys(("payee_size share", "payee_account share", "size lift"), 0.0),
    **dict.fromkeys(("log prior", "recent log prior"), 0.0),
}
PRIOR_INTERCEPT = 2.0
L2_PENALTY = 8.0

SETTINGS: dict[str, Any] = {
    "min_data_in_leaf": 20,
    "lambda_l2": 40,
    "feature_fraction": 0.25,
    "max_bin": 63,
    "use_missing": False,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "seed": 0,
    # The data is small, and idle OpenMP threads spin.
    "num_threads": 1,
    "verbose": -1,
}


@dataclass(frozen=True)
class Reranker:
    weights: Array
    booster: str  # in LightGBM's text format; empty if there were too few rows to grow a tree

    @classmethod
    def unfitted(cls) -> "Reranker":
        return cls(np.array([*PRIOR_WEIGHTS.values(), PRIOR_INTERCEPT]), "")

    @classmethod
    def fit(
        cls, candidates: Shortlists, labels: Array, sample_weight: Array, params: Hyperparameters
    ) -> "Reranker":
        right = (candidates.category == labels[candidates.row]).astype(np.float64)
        summed, prior = _summed(candidates), cls.unfitted().weights
        weights = fit_weights(
            candidates, summed, right, sample_weight, prior=prior, penalty=L2_PENALTY
        )
        if len(right) < 2 * SETTINGS["min_data_in_leaf"]:
            return cls(weights, "")
        start, counted = summed @ weights, sample_weight[candidates.row]

        def objective(added: Array, _: lgb.Dataset) -> tuple[Array, Array]:
            p = candidates.probabilities(start + added)
            return counted * (p - right), counted * (p * (1 - p) + 1e-6)

        category = list(candidates.features).index("category")
        data = lgb.Dataset(_tree_inputs(candidates, start), right, categorical_feature=[category])
        growth = {"num_leaves": params.leaves, "learning_rate": params.learning_rate}
        settings = SETTINGS | growth | {"objective": objective}
        return cls(weights, lgb.train(settings, data, params.rounds).model_to_string())

    def choose(self, candidates: Shortlists) -> tuple[Array, Array]:
        """For each payment, the candidate picked and the chance that it is right."""
        log_odds = _summed(candidates) @ self.weights
        if self.booster:
            trees, inputs = lgb.Booster(model_str=self.booster), _tree_inputs(candidates, log_odds)
            log_odds += trees.predict(inputs, raw_score=True, num_threads=1)
        best = candidates.best(log_odds)
        return best, candidates.probabilities(log_odds)[best]


def _summed(candidates: Shortlists) -> Array:
    return np.column_stack([candidates.columns(PRIOR_WEIGHTS), np.ones(len(candidates.row))])


def _tree_inputs(candidates: Shortlists, start: Array) -> Array:
    return np.array([*candidates.features.values(), start], np.float32).T
