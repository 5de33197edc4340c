"""Training settings. With many labels, cheaper ones are about as accurate."""

from dataclasses import dataclass

MANY_LABELS = 30_000


@dataclass(frozen=True)
class Hyperparameters:
    epochs: int  # of the SVMs
    refits_text: bool  # for each backtest period, and not only the first
    widest_gap: float  # in log odds, from the likeliest category to the last candidate
    candidates: int  # for one payment, at most
    rounds: int
    leaves: int
    learning_rate: float


THOROUGH = Hyperparameters(8, True, 7.0, candidates=10, rounds=80, leaves=24, learning_rate=0.08)
QUICK = Hyperparameters(3, False, 6.0, candidates=6, rounds=20, leaves=16, learning_rate=0.3)


def params_for(labels: float) -> Hyperparameters:
    return QUICK if labels > MANY_LABELS else THOROUGH
