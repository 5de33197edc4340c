"""python -m benchmarks.whole_job; docs/benchmarks/whole-job.md gives the method."""

import os
import platform
import tempfile
from contextlib import nullcontext
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import click
import psutil

from benchmarks import console
from benchmarks.whole_job import increments, intake, jobs, serving, shapes
from benchmarks.whole_job.made_up.books import FEWEST_PAYMENTS
from benchmarks.whole_job.made_up.shapes import SHAPES
from benchmarks.whole_job.workshop import Workshop

PARTS = ("job", "increments", "up", "console", "landing", "small-files", "shapes", "scale")
TOOLS = ("duckdb", "dlt", "splink", "lightgbm", "dbt-duckdb")
PAYMENTS = click.IntRange(FEWEST_PAYMENTS)


@click.command(context_settings={"show_default": True})
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--size",
    "sizes",
    type=PAYMENTS,
    multiple=True,
    default=(10_000, 1_000_000),
    help="Payments in the job; may be repeated. The other parts build on the largest.",
)
@click.option("--large", type=PAYMENTS, default=10_000_000, help="Payments for pdq alone.")
@click.option("--files", type=click.IntRange(2), default=10_000, help="How many small files.")
@click.option(
    "--shape",
    "shape_names",
    type=click.Choice(list(SHAPES)),
    multiple=True,
    help="Only this shape; may be repeated.",
)
@click.option(
    "--times",
    type=click.FloatRange(0.01),
    multiple=True,
    default=(1, 10),
    help="A multiple of each shape's size; may be repeated.",
)
@click.option("--rounds", type=click.IntRange(1), default=1, help="Not for shapes or scale.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0)
@click.option(
    "--work",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Keep the books and projects here, for later parts to use again.",
)
def main(
    parts: tuple[str, ...],
    sizes: tuple[int, ...],
    large: int,
    files: int,
    shape_names: tuple[str, ...],
    times: tuple[float, ...],
    rounds: int,
    seed: int,
    work: Path | None,
) -> None:
    """Measure pdq against the assembled stack, and print Markdown. By default, every part."""
    click.echo(f"{_conditions()} Seed {seed}; rounds: {rounds}.\n")
    with nullcontext(work) if work else tempfile.TemporaryDirectory(prefix="pdq-bench-") as folder:
        workshop = Workshop(Path(folder), seed, rounds)
        workshop.folder.mkdir(parents=True, exist_ok=True)
        measures = {
            "job": lambda: jobs.compare(workshop, sizes),
            "increments": lambda: increments.measure(workshop, max(sizes)),
            "up": lambda: serving.measure(workshop, sizes),
            "console": lambda: console.measure(workshop.pdq_project(max(sizes))),
            "landing": lambda: intake.beside_dlt(workshop, max(sizes)),
            "small-files": lambda: intake.small_files(workshop, files),
            "shapes": lambda: shapes.measure(workshop, shape_names or list(SHAPES), times),
            "scale": lambda: jobs.scale(workshop, large),
        }
        for part in parts or PARTS:
            measures[part]()


def _conditions() -> str:
    try:
        tools = ", ".join(f"{tool} {version(tool)}" for tool in TOOLS)
    except PackageNotFoundError as error:
        raise click.ClickException(f"{error.name} is missing: pip install -e '.[bench]'") from None
    return (
        f"On {os.cpu_count()} {platform.machine()} cores and "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, with Python {platform.python_version()}, "
        f"{tools}."
    )


if __name__ == "__main__":
    main()
