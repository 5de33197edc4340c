"""Landing and staging alone, start-up excluded, as `benchmarks.staging` measures them."""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import click

from benchmarks import staging
from benchmarks.whole_job.tables import (
    USAGE_HEADERS,
    Target,
    print_heading,
    print_table,
    print_targets,
    usage_cells,
)
from benchmarks.whole_job.watching import Usage, Watch
from benchmarks.whole_job.workshop import Workshop, median, say

ROWS_IN_A_SMALL_FILE = 50
MOST_RATIO, GRACE_SECONDS = 3, 60


def beside_dlt(workshop: Workshop, rows: int) -> None:
    heading = f"Landing and staging {rows:,} wide rows"
    ours, theirs = _race(workshop, heading, rows, {"pdq": ("pdq", 1), "dlt": ("dlt", 1)})
    measured = f"{ours:.2f} s against {theirs:.2f}"
    print_targets([Target("Faster than dlt, start-up excluded", measured, ours < theirs)])


def small_files(workshop: Workshop, files: int) -> None:
    rows = files * ROWS_IN_A_SMALL_FILE
    entries = {"One file": ("pdq", 1), f"{files:,} files": ("pdq", files)}
    one, many = _race(workshop, f"Landing and staging {rows:,} rows in small files", rows, entries)
    most = MOST_RATIO * one + GRACE_SECONDS
    aim = f"Within {MOST_RATIO} times one file's time, plus a minute"
    print_targets([Target(aim, f"{many:.1f} s against {most:.1f}", many <= most)])


def _race(
    workshop: Workshop, heading: str, rows: int, entries: dict[str, tuple[str, int]]
) -> list[float]:
    """Prints the cost of each entry, a tool and a number of files, and gives the wall times."""
    say(heading)
    rounds, turns = defaultdict(list), list(entries.items())
    with tempfile.TemporaryDirectory(dir=workshop.folder) as scratch:
        for files in {files for _, files in entries.values()}:
            folder = Path(scratch, str(files))
            staging.run(sys.executable, "--generate", folder, "--rows", rows, "--files", files)
        for _ in range(workshop.rounds):
            for name, (tool, files) in turns:
                rounds[name].append(_measure(tool, Path(scratch, str(files)), rows))
            turns.reverse()
    costs = {name: median(rounds[name], lambda usage: usage.wall_seconds) for name in entries}
    print_heading(heading)
    print_table(["", *USAGE_HEADERS], [[name, *usage_cells(cost)] for name, cost in costs.items()])
    return [cost.wall_seconds for cost in costs.values()]


def _measure(tool: str, files: Path, rows: int) -> Usage:
    watch = Watch(files.parent)
    result = json.loads(watch.module(tool, staging.__name__, "--measure", tool, files))
    if result["rows"] != rows:
        raise click.ClickException(f"{tool} wrote {result['rows']:,} rows of {rows:,}.")
    return Usage(result["wall"], result["cpu"], watch.stages[tool].peak_mb)
