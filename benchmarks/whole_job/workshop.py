"""The work folder, which keeps the books and pdq's latest project at each size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import click

from benchmarks.whole_job import contenders
from benchmarks.whole_job.contenders import Job
from benchmarks.whole_job.made_up.books import Books, make_books

Round = TypeVar("Round")


def median(rounds: Sequence[Round], seconds: Callable[[Round], float]) -> Round:
    """A whole round, so that its figures add up. Of two in the middle, the faster."""
    return sorted(rounds, key=seconds)[(len(rounds) - 1) // 2]


def say(news: str) -> None:
    click.echo(news, err=True)


@dataclass(frozen=True)
class Workshop:
    folder: Path
    seed: int
    rounds: int

    def place(self, name: str, payments: int) -> Path:
        return self.folder / f"{name}-{payments}-seed-{self.seed}"

    def books(self, payments: int) -> Books:
        return make_books(self.place("books", payments), payments, self.seed)

    def run_stack(self, name: str, payments: int) -> Job:
        say(f"{name}, on {payments:,} payments")
        books, folder = self.books(payments), self.place("stack", payments)
        return contenders.run_stack(books, folder, contenders.STACKS[name])

    def run_pdq(self, payments: int) -> Job:
        say(f"pdq, on {payments:,} payments")
        return contenders.run_pdq(self.books(payments), self.place("pdq", payments))

    def pdq_project(self, payments: int) -> Path:
        """From the latest job of that size, which is run now if none has finished."""
        if not (self.place("pdq", payments) / contenders.PDQ_WAREHOUSE).exists():
            self.run_pdq(payments)
        return self.place("pdq", payments)
