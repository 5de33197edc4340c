"""The work folder, which keeps the books and pdq's latest project and cost at each size."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

import click

from benchmarks.whole_job import contenders
from benchmarks.whole_job.contenders import Job
from benchmarks.whole_job.made_up.books import Books, make_books
from benchmarks.whole_job.watching import Usage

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

    def run_stack(self, payments: int) -> Job:
        say(f"The stack, on {payments:,} payments")
        return contenders.run_stack(self.books(payments), self.place("stack", payments))

    def run_pdq(self, payments: int) -> Job:
        say(f"pdq, on {payments:,} payments")
        self._cost_file(payments).unlink(missing_ok=True)
        job = contenders.run_pdq(self.books(payments), self.place("pdq", payments))
        self.keep_cost(payments, job)
        return job

    def keep_cost(self, payments: int, job: Job) -> None:
        self._cost_file(payments).write_text(json.dumps(asdict(job.whole)))

    def pdq_cost(self, payments: int) -> Usage:
        """From the latest job of that size, which is run now if there has been none."""
        if not self._cost_file(payments).exists():
            self.run_pdq(payments)
        return Usage(**json.loads(self._cost_file(payments).read_text()))

    def pdq_project(self, payments: int) -> Path:
        if not self._cost_file(payments).exists():
            self.run_pdq(payments)
        return self.place("pdq", payments)

    def _cost_file(self, payments: int) -> Path:
        return self.place("pdq", payments).with_suffix(".json")
