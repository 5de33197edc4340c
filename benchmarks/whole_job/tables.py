"""Prints Markdown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import click

from benchmarks.whole_job.watching import Usage

USAGE_HEADERS = ("Wall s", "CPU s", "Peak MB")


class Target(NamedTuple):
    aim: str
    measured: str
    is_met: bool


def print_heading(text: str) -> None:
    click.echo(f"### {text}\n")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    rule = ["---", *["--:"] * (len(headers) - 1)]
    click.echo("".join(f"| {' | '.join(row)} |\n" for row in [headers, rule, *rows]))


def print_targets(targets: Iterable[Target]) -> None:
    rows = [(aim, measured, "met" if is_met else "**missed**") for aim, measured, is_met in targets]
    print_table(("Target", "Measured", "Result"), rows)


def usage_cells(usage: Usage | None) -> list[str]:
    if usage is None:
        return [""] * len(USAGE_HEADERS)
    return [f"{usage.wall_seconds:,.1f}", f"{usage.cpu_seconds:,.1f}", f"{usage.peak_mb:,.0f}"]
