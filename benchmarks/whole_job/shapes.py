"""pdq alone, on books of awkward shapes; docs/benchmarks/shapes.md gives the method."""

import csv
import shutil
from collections.abc import Sequence
from decimal import Decimal

import click

from benchmarks.measure import PDQ
from benchmarks.whole_job.contenders import FILES, PDQ_SIGNS, REPORT, START_UP, emptied
from benchmarks.whole_job.made_up.shapes import SHAPES, ShapedBooks
from benchmarks.whole_job.tables import USAGE_HEADERS, print_heading, print_table, usage_cells
from benchmarks.whole_job.watching import Watch, total
from benchmarks.whole_job.workshop import Workshop, say

REFUSAL = "past the limit of"


def measure(workshop: Workshop, names: Sequence[str], scales: Sequence[float]) -> None:
    rows = [_row(workshop, name, scale) for name in names for scale in scales]
    print_heading("Books of any shape")
    print_table(["Books", "Outcome", *USAGE_HEADERS, "Slowest stage"], rows)


def _row(workshop: Workshop, name: str, scale: float) -> list[str]:
    shape = SHAPES[name]
    size = round(shape.size * scale)
    say(title := shape.title.format(size))
    is_past_a_limit = shape.refused_above is not None and size > shape.refused_above
    files = emptied(workshop.place(f"{name}-files", size))
    books, watch = shape.write(files, size), Watch(emptied(workshop.place(name, size)))
    try:
        spending = _spending(watch, books)
    except click.ClickException as failure:
        if not (is_past_a_limit and REFUSAL in failure.message):
            raise
    else:
        if is_past_a_limit:
            raise click.ClickException(f"{title}: it is past a limit, but was not refused.")
        if spending != books.spending:
            raise click.ClickException(f"{title}: {spending}, but truly {books.spending}.")
    shutil.rmtree(files)
    stage, usage = max(watch.stages.items(), key=lambda each: each[1].cpu_seconds)
    return [
        title,
        "refused" if is_past_a_limit else "true total",
        *usage_cells(total(watch.stages.values())),
        f"{stage}, {usage.cpu_seconds:,.1f} CPU s",
    ]


def _spending(watch: Watch, books: ShapedBooks) -> tuple[int, Decimal]:
    watch.run(START_UP, [PDQ, "init", "."])
    first, *others = books.orders
    watch.run(FILES, [PDQ, "add", *books.orders[first], "--source", first])
    contract = watch.folder / "sources" / f"{first}.yaml"
    for source in others:  # as a team with many alike would set them up
        contract.with_stem(source).write_text(f"# {source}\n{contract.read_text()}")
        inbox = emptied(watch.folder / "inbox" / source)
        for file in books.orders[source]:
            shutil.copy(file, inbox)
    if books.payouts:
        watch.run(FILES, [PDQ, "add", *books.payouts, "--source", "bank", "--role", "payouts"])
    watch.run(START_UP, [PDQ, "run"], PDQ_SIGNS)
    report = watch.run(REPORT, [PDQ, "report", "--format", "csv"])
    lines = list(csv.DictReader(report.splitlines()))
    amounts = (Decimal(line["amount"]) for line in lines)
    return sum(int(line["payments"]) for line in lines), sum(amounts, Decimal(0))
