"""Two linear SVMs that score every category from a payment's TF-IDF vectors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pdq_assets.columnar.arrays import Array, index_of
from pdq_assets.stages.categories.learning.examples import TrainingSet
from pdq_assets.stages.categories.learning.ngrams import Terms
from pdq_assets.stages.categories.learning.svm import UNSCORED, fit_svms
from pdq_assets.stages.categories.learning.tfidf import KnownTerms, Vocabulary, scales

# Time and memory grow with the categories. Rarer ones are still proposed from history.
MAX_CATEGORIES = 300
MAX_WEIGHTS = 12_000_000

# Each block of terms has a weight. One SVM leaves out the payee, which would dominate.
WORDING = {
    "description words": 0.85,
    "description char n-grams": 0.85,
    "payout_text words": 0.5,
    "payout_text char n-grams": 0.5,
}
EVERYTHING = WORDING | {
    "payee words": 0.7,
    "payee char n-grams": 0.7,
    "account words": 0.5,
    "account char n-grams": 0.5,
    "columns words": 0.5,
    "cells": 0.5,
    "words by payee": 0.5,
    "size": 0.15,
    "payee_size": 0.15,
}


@dataclass(frozen=True)
class LinearSvm:
    block_weights: dict[str, float]
    weights: Array  # terms by scored categories, with the term weights multiplied in
    intercepts: Array

    def scores(self, known: Mapping[str, KnownTerms]) -> Array:
        by_block = scales(known, self.block_weights)
        total = np.tile(self.intercepts, (len(by_block["description words"]), 1))
        for name, scale in by_block.items():
            if len(term := known[name].term):
                part = known[name].block.total(self.weights.take(term, axis=0).astype(np.float32))
                part *= scale[:, None]
                total += part
        return total


@dataclass(frozen=True)
class TextModel:
    vocabulary: Vocabulary
    scored: Array  # the categories that the SVMs have weights for
    everything: LinearSvm
    wording: LinearSvm

    @classmethod
    def fit(cls, training: TrainingSet) -> "TextModel":
        terms, labels, sample_weight = training.terms, training.text_labels, training.sample_weight
        categories = training.categories
        uses = np.bincount(labels, sample_weight, categories)
        commonest = np.argsort(-uses, kind="stable")[:MAX_CATEGORIES]
        scored = np.sort(commonest[uses[commonest] > 0])
        vocabulary = Vocabulary.fit(terms, labels, categories, MAX_WEIGHTS // len(scored))
        known = vocabulary.look_up(terms)
        columns, epochs = index_of(scored, labels), training.params.epochs

        def svm(block_weights: dict[str, float]) -> LinearSvm:
            vectors = vocabulary.vectors(known, block_weights)
            weights, intercepts = fit_svms(vectors, columns, sample_weight, len(scored), epochs)
            weights *= vocabulary.term_weight[:-1, None]
            # Half precision is ample, and halves the stored model.
            return LinearSvm(block_weights, weights.astype(np.float16), intercepts)

        return cls(vocabulary, scored, svm(EVERYTHING), svm(WORDING))

    def signals(self, terms: Terms) -> dict[str, Array]:
        """Each is payments by categories."""
        known = self.vocabulary.look_up(terms)
        return {
            "text": self._for_every_category(self.everything.scores(known)),
            "wording": self._for_every_category(self.wording.scores(known)),
            "description votes": self._votes(known["description words"]),
            "payee votes": self._votes(known["payee words"]),
        }

    def coefficient(self, terms: Array, categories: Array) -> Array:
        """The SVM's weight of each term for the category at the same position."""
        column = index_of(self.scored, np.arange(self.vocabulary.shares.shape[1]))[categories]
        return np.where(column >= 0, self.everything.weights[terms, column], np.float16(0))

    def _for_every_category(self, scores: Array) -> Array:
        categories = self.vocabulary.shares.shape[1]
        if len(self.scored) == categories:
            return scores
        every = np.full((len(scores), categories), UNSCORED, np.float32)
        every[:, self.scored] = scores
        return every

    def _votes(self, known: KnownTerms) -> Array:
        """The mean category distribution of one block's terms, weighted by squared IDF."""
        votes = self.vocabulary.shares[known.term].toarray()
        votes *= self.vocabulary.idf[known.term, None] ** 2
        return np.asarray(known.block.total(votes) / (known.idf + 1e-9)[:, None])
