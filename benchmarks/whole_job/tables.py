"""Prints Markdown."""

from collections.abc import Iterable, Sequence

import click

from benchmarks.whole_job.watching import Usage

USAGE_HEADERS = ("Wall s", "CPU s", "Peak MB")


def print_heading(text: str) -> None:
    click.echo(f"### {text}\n")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    rule = ["---", *["--:"] * (len(headers) - 1)]
    click.echo("".join(f"| {' | '.join(row)} |\n" for row in [headers, rule, *rows]))


def usage_cells(usage: Usage | None) -> list[str]:
    if usage is None:
        return [""] * len(USAGE_HEADERS)
    return [f"{usage.wall_seconds:,.1f}", f"{usage.cpu_seconds:,.1f}", f"{usage.peak_mb:,.0f}"]
