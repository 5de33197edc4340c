"""Proposes a few categories for each payment, with the features that the reranker reads."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from pdq_assets.columnar.arrays import Array
from pdq_assets.stages.categories.learning.candidates import Shortlists
from pdq_assets.stages.categories.learning.examples import TrainingSet
from pdq_assets.stages.categories.learning.hyperparameters import Hyperparameters
from pdq_assets.stages.categories.learning.keys import PaymentKeys
from pdq_assets.stages.categories.learning.ngrams import Terms
from pdq_assets.stages.categories.learning.target_encoding import TargetEncoder
from pdq_assets.stages.categories.learning.text_model import TextModel

TEXT_WEIGHT = 2.0  # of each of the two text models
MAIN_KEYS = ("payee", "wording", "payee_wording", "payee_amount")


@dataclass(frozen=True)
class CandidateGenerator:
    text: TextModel
    encoders: dict[str, TargetEncoder]
    co_occurrence: csr_array  # categories by categories: how often they share a payee
    size_mean: Array
    size_deviation: Array
    params: Hyperparameters

    @classmethod
    def fit(cls, training: TrainingSet, text: TextModel | None = None) -> "CandidateGenerator":
        """Given a text model, it refits only the target encoders."""
        labels, categories = training.labels, training.categories
        text = text or TextModel.fit(training)
        encoders = {
            name: TargetEncoder.fit(keys, labels, categories)
            for name, keys in training.rows.keys.items()
            if name != "text"
        }
        used = encoders["payee"].counts.sign()
        shared = csr_array(used.T @ used)
        shared = shared - diags_array(shared.diagonal())
        co_occurrence = csr_array(diags_array(1 / (shared.sum(axis=1) + 2)) @ shared)
        size = np.log1p(np.abs(training.rows.amount))
        uses = np.bincount(labels, minlength=categories)
        usual = np.bincount(labels, size, categories) / np.maximum(uses, 1)
        squares = np.bincount(labels, (size - usual[labels]) ** 2, categories)
        spread = np.sqrt((squares + 2) / (uses + 1))
        return cls(text, encoders, co_occurrence, usual, spread, training.params)

    def propose(self, rows: PaymentKeys, terms: Terms) -> Shortlists:
        places = {name: encoder.places(rows.keys[name]) for name, encoder in self.encoders.items()}
        shares = {name: self.encoders[name].shares(places[name]) for name in MAIN_KEYS}
        signals = self.text.signals(terms)
        text, wording, unworded = signals["text"], signals["wording"], rows.keys["wording"] == 0
        wording[unworded] = text[unworded]
        votes = signals["description votes"]
        base_score = TEXT_WEIGHT * (text + wording) + votes + sum(shares.values())
        base_score[:, self.encoders["any"].counts.toarray()[0] == 0] = -np.inf
        gap = base_score.max(axis=1, keepdims=True) - base_score
        row, category = np.nonzero(self._is_shortlisted(gap))
        share = np.exp(-gap[row, category])
        share /= np.bincount(row, share)[row]
        softmax = csr_array((share, (row, category)), shape=base_score.shape)

        proposed = Shortlists(row, category, {"category": category, "softmax": share})
        features = {name: signal[row, category] for name, signal in signals.items()}
        features["base score"] = base_score[row, category]
        for name, others in (("payee", shares["payee"]), ("rivals", softmax)):
            together = (others @ self.co_occurrence).toarray()
            features[f"co-occurrence with {name}"] = together[row, category]
        features |= {f"{name} margin": proposed.margin(values) for name, values in features.items()}
        for name, encoder in self.encoders.items():
            encoded = encoder.features(places[name][row], category)
            features |= {f"{name} {fact}": values for fact, values in encoded.items()}
        amount, usual = rows.amount[row], features["any share"]
        at_size = (features["size count"] + 5 * usual) / (features["size total"] + 5)
        deviation = np.log1p(np.abs(amount)) - self.size_mean[category]
        features |= {
            "amount": amount,
            "amount z-score": deviation / self.size_deviation[category],
            "size lift": np.log(at_size / usual),
            "log prior": np.log(usual + 1e-3) / 3,
            "recent log prior": np.log(features["any recent share"] + 1e-3) / 3,
        }
        measures = {name: np.asarray(values, np.float32) for name, values in features.items()}
        return Shortlists(row, category, proposed.features | measures)

    def _is_shortlisted(self, gap: Array) -> Array:
        is_near, most = gap < self.params.widest_gap, self.params.candidates
        crowded = np.flatnonzero(is_near.sum(axis=1) > most)
        is_near[crowded[:, None], np.argsort(gap[crowded], kind="stable")[:, most:]] = False
        return is_near
