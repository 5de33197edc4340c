"""Landing and staging alone, start-up excluded, as `benchmarks.staging` measures them."""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import click

from benchmarks import staging
from benchmarks.whole_job.tables import USAGE_HEADERS, print_heading, print_table, usage_cells
from benchmarks.whole_job.watching import Usage, Watch
from benchmarks.whole_job.workshop import Workshop, median, say

ROWS_IN_A_SMALL_FILE = 50


def beside_dlt(workshop: Workshop, rows: int) -> None:
    heading = f"Landing and staging {rows:,} wide rows"
    _race(workshop, heading, rows, {"pdq": ("pdq", 1), "dlt": ("dlt", 1)})


def small_files(workshop: Workshop, files: int) -> None:
    rows = files * ROWS_IN_A_SMALL_FILE
    entries = {"One file": ("pdq", 1), f"{files:,} files": ("pdq", files)}
    _race(workshop, f"Landing and staging {rows:,} rows in small files", rows, entries)


def _race(workshop: Workshop, heading: str, rows: int, entries: dict[str, tuple[str, int]]) -> None:
    """Prints the cost of each entry, a tool and a number of files."""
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


def _measure(tool: str, files: Path, rows: int) -> Usage:
    watch = Watch(files.parent)
    result = json.loads(watch.module(tool, staging.__name__, "--measure", tool, files))
    if result["rows"] != rows:
        raise click.ClickException(f"{tool} wrote {result['rows']:,} rows of {rows:,}.")
    return Usage(result["wall"], result["cpu"], watch.stages[tool].peak_mb)
