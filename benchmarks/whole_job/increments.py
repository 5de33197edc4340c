"""What a day's file, one decision and nothing new cost on top of a large project."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import duckdb

from benchmarks.measure import PDQ
from benchmarks.whole_job.contenders import PDQ_WAREHOUSE, emptied
from benchmarks.whole_job.made_up.books import DAY_ROWS, Books
from benchmarks.whole_job.tables import USAGE_HEADERS, print_heading, print_table, usage_cells
from benchmarks.whole_job.watching import Usage, Watch
from benchmarks.whole_job.workshop import Workshop, median, say

FIRST_RUN, EXAMPLE_DECISION = "The example's first run", "One decision in the example"
FILES = {source: f"A file of {DAY_ROWS:,} {source}" for source in ("orders", "payouts")}
DECISION, IDLE = "One decision", "Nothing new"


def measure(workshop: Workshop, payments: int) -> None:
    project, rounds = workshop.pdq_project(payments), []
    for _ in range(workshop.rounds):
        say(f"The example, and changes on top of {payments:,} payments")
        costs = _in_the_example(emptied(workshop.folder / "example"))
        with restored(project):
            rounds.append(costs | _on_top(project, workshop.books(payments)))
    costs = {
        change: median([each[change] for each in rounds], lambda usage: usage.cpu_seconds)
        for change in rounds[0]
    }
    print_heading(f"On top of {payments:,} payments")
    rows = [[change, *usage_cells(usage)] for change, usage in costs.items()]
    print_table(["Change", *USAGE_HEADERS], rows)


def _in_the_example(folder: Path) -> dict[str, Usage]:
    Watch(folder).run("Untimed", [PDQ, "init", ".", "--example"])
    watch = Watch(folder)
    watch.run(FIRST_RUN, [PDQ, "run"])
    _decide(watch, EXAMPLE_DECISION)
    return watch.stages


def _on_top(project: Path, books: Books) -> dict[str, Usage]:
    Watch(project).run("Untimed", [PDQ, "run"])  # a kept project may be from earlier code
    watch = Watch(project)
    for source, change in FILES.items():
        before = in_marts(project, "count(*)")
        watch.run(change, [PDQ, "add", books.further_day(source), "--source", source])
        watch.run(change, [PDQ, "run"])
        if in_marts(project, f"count(*) - {before}") != DAY_ROWS:
            raise click.ClickException(f"{change} did not reach the marts.")
    _decide(watch, DECISION)
    watch.run(IDLE, [PDQ, "run"])
    return watch.stages


def _decide(watch: Watch, change: str) -> None:
    key = an_included_order(watch.folder)
    watch.run(change, [PDQ, "exclude", key])
    watch.run(change, [PDQ, "run"])
    if in_marts(watch.folder, f"min(status) FILTER (payment = '{key}')") != "excluded":
        raise click.ClickException(f"{change} did not reach the marts.")


def an_included_order(project: Path) -> object:
    return in_marts(project, "min(payment) FILTER (role = 'orders' AND status = 'included')")


def in_marts(project: Path, aggregate: str) -> object:
    with duckdb.connect(project / PDQ_WAREHOUSE, read_only=True) as database:
        return database.sql(f"SELECT {aggregate} FROM payments").fetchall()[0][0]


@contextmanager
def restored(project: Path) -> Iterator[None]:
    """The changes are made in place, since pdq prepares its marts again for a moved project."""
    copy = project.with_suffix(".copy")
    shutil.copytree(project, emptied(copy), symlinks=True, dirs_exist_ok=True)
    try:
        yield
    finally:
        shutil.rmtree(project)
        copy.rename(project)
