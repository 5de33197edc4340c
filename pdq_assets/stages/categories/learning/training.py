"""Trains the model. The reranker's features come from earlier rows only, so no label leaks."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from pdq_assets.columnar.arrays import Array, one_thread
from pdq_assets.columnar.hashing import chain_hash
from pdq_assets.stages.categories.learning.calibration import Calibration, discount_bursts
from pdq_assets.stages.categories.learning.candidate_generator import CandidateGenerator
from pdq_assets.stages.categories.learning.candidates import Shortlists
from pdq_assets.stages.categories.learning.examples import Examples
from pdq_assets.stages.categories.learning.familiarity import Familiarity
from pdq_assets.stages.categories.learning.keys import MOST_THREADS, split_fields
from pdq_assets.stages.categories.learning.reranker import Reranker
from pdq_resources.threads import on_cores

MAX_BACKTESTED = 14_000
FIRST_SHARE = 0.2  # of the examples, which are never backtested
FEW_EXAMPLES = 5_000
PERIODS_FOR_FEW, PERIODS_FOR_MANY = 6, 3
FOLDS = 3


@dataclass(frozen=True)
class HeldOut:
    """The latest verified payments, as predicted from earlier ones only."""

    payments: list[str]
    verified: list[str]
    predicted: list[str]


@dataclass(frozen=True)
class CategoryModel:
    categories: list[str]
    generator: CandidateGenerator
    reranker: Reranker
    calibration: Calibration
    familiarity: Familiarity
    held_out: HeldOut


@dataclass(frozen=True)
class Backtest:
    """A period's payments, with candidates from a generator fitted on earlier periods."""

    rows: Array
    candidates: Shortlists
    sample_weight: Array  # lower for a recurring payment, or those would dominate


def train(labelled: pa.Table, unverified: pa.Table) -> CategoryModel:
    """`unverified` is a sample of the payments to be predicted."""
    examples = Examples.of(labelled)
    with one_thread(), ThreadPoolExecutor(1) as beside:
        generator = beside.submit(CandidateGenerator.fit, examples.before(len(examples)))
        reranker, calibration, held_out = _fit_reranker_and_calibration(examples)
    familiarity = Familiarity.fit(examples.fields, split_fields(unverified))
    return CategoryModel(
        examples.categories, generator.result(), reranker, calibration, familiarity, held_out
    )


def _fit_reranker_and_calibration(examples: Examples) -> tuple[Reranker, Calibration, HeldOut]:
    periods = list(_backtests(examples))
    # One reranker learns from every period, and one more from all but each fold.
    others = ([p for at, p in enumerate(periods) if at not in fold] for fold in _folds(periods))
    reranker, *by_fold = on_cores(
        partial(_fit_reranker, examples), [periods, *others], MOST_THREADS
    )
    period, rows, predicted, probabilities = _cross_validate(by_fold, periods)
    labels = examples.labels[rows]
    weights = discount_bursts(period, labels, predicted, probabilities)
    calibration = Calibration.fit(probabilities, predicted == labels, weights)
    # Only the last fold's reranker saw nothing later than the rows that it was tried on.
    last = np.flatnonzero(np.isin(period, _folds(periods)[-1:]))
    held_out = HeldOut(
        examples.payments.take(rows[last]).to_pylist(),
        [examples.categories[label] for label in labels[last]],
        [examples.categories[label] for label in predicted[last]],
    )
    return reranker, calibration, held_out


def _periods(examples: int, bulk: float) -> list[tuple[int, int]]:
    first = max(1, int(examples * FIRST_SHARE), examples - int(MAX_BACKTESTED / bulk))
    periods = PERIODS_FOR_FEW if examples <= FEW_EXAMPLES else PERIODS_FOR_MANY
    return list(pairwise(np.unique(np.linspace(first, examples, periods + 1).astype(int)).tolist()))


def _backtests(examples: Examples) -> Iterator[Backtest]:
    text = None
    for start, end in _periods(len(examples), examples.bulk):
        generator = CandidateGenerator.fit(examples.before(start), text)
        if not examples.params.refits_text:
            text = generator.text
        rows, terms = examples.between(start, end)
        alike = chain_hash(rows.keys["payee"], rows.keys["wording"])
        alike = chain_hash(alike, examples.labels[start:end])
        _, kind, repeats = np.unique(alike, return_inverse=True, return_counts=True)
        yield Backtest(np.arange(start, end), generator.propose(rows, terms), repeats[kind] ** -0.5)


def _folds(periods: list[Backtest]) -> list[Array]:
    return [fold for fold in np.array_split(np.arange(len(periods)), FOLDS) if len(fold)]


def _cross_validate(by_fold: list[Reranker], periods: list[Backtest]) -> list[Array]:
    """Each backtested row's period, position, predicted category and probability."""
    none = np.zeros(0, np.int64)
    found = [(none, none, none, none)]
    for fold, reranker in zip(_folds(periods), by_fold, strict=True):
        for number in fold:
            rows, candidates = periods[number].rows, periods[number].candidates
            best, probabilities = reranker.choose(candidates)
            predicted = candidates.category[best]
            found.append((np.full(len(rows), number), rows, predicted, probabilities))
    return [np.concatenate(column) for column in zip(*found, strict=True)]


def _fit_reranker(examples: Examples, periods: list[Backtest]) -> Reranker:
    if not periods:
        return Reranker.unfitted()
    candidates = Shortlists.join([period.candidates for period in periods])
    labels = examples.labels[np.concatenate([period.rows for period in periods])]
    sample_weight = np.concatenate([period.sample_weight for period in periods])
    return Reranker.fit(candidates, labels, sample_weight, examples.params)
