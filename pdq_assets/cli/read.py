"""`pdq read`, and the options that say how a file is read."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click
from pydantic import ValidationError

from pdq_assets.cli.common import existing_file
from pdq_assets.cli.listing import format_option, print_listing, print_query, printable
from pdq_assets.project.faults import first_fault
from pdq_assets.project.layout import (
    DATE_ORDERS,
    MARK_MEANINGS,
    PAYMENT_FIELDS,
    FailedRows,
    Format,
    Layout,
)
from pdq_assets.project.money import grouped
from pdq_assets.project.wording import counted
from pdq_assets.readers.result import UNMOVED
from pdq_resources.errors import UsageError
from pdq_resources.files import temporary_folder
from pdq_resources.sql import connect, count, literals, parquet

_ROWS_AT_EACH_END = 10

_OPTIONS = (
    click.option(
        "--column",
        "column_options",
        multiple=True,
        metavar="FIELD=HEADER",
        help="The column that holds a field; #3 is the third column.",
    ),
    click.option(
        "--dates", type=click.Choice(DATE_ORDERS), help="How to read a date like 03/04/2024."
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark, for a number like 1,234.",
    ),
    click.option("--encoding", help="The text encoding, such as cp1251."),
    click.option("--separator", help="The character between cells, or the word tab."),
    click.option("--sheet", help="The sheet, or list of records, to read; * reads them all."),
    click.option(
        "--failed",
        type=click.Choice(get_args(FailedRows)),
        help="What to do with rows whose status is declined, failed or cancelled.",
    ),
    click.option(
        "--mark",
        "marks",
        multiple=True,
        metavar="WORD=MEANING",
        help=f"What a word in a direction or status column means: {', '.join(MARK_MEANINGS)}.",
    ),
)


def layout_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the reading options to a command, which receives them as one `layout`."""

    @functools.wraps(command)
    def with_layout(*args: Any, column_options: tuple[str, ...], **options: Any) -> None:
        settings = {name: options.pop(name) for name in Format.model_fields if name in options}
        try:
            layout = Layout(columns=_columns(column_options), format=Format(**settings))
        except ValidationError as error:
            raise UsageError(first_fault(error)) from None
        command(*args, layout=layout, **options)

    for option in reversed(_OPTIONS):
        with_layout = option(with_layout)
    return with_layout


def _columns(options: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    columns: dict[str, tuple[str, ...]] = {}
    for option in options:
        field, equals, header = (part.strip() for part in option.partition("="))
        if not equals:
            raise UsageError(
                f'--column "{option}" names no header',
                remedy='Write it as FIELD=HEADER, such as --column "amount=Net".',
            )
        columns[field] = columns.get(field, ()) + ((header,) if header else ())
    return columns


@click.command()
@click.argument("file", type=existing_file)
@layout_options
@format_option
def read(file: Path, layout: Layout, output_format: str) -> None:
    """Show a file's payments as pdq reads them. Needs no project.

    A terminal gets the first and last rows; --format csv gives them all.
    """
    from pdq_assets.readers.read import read_file

    with temporary_folder() as folder:
        staged = folder / "staged.parquet"
        reading = read_file(file, file.name, layout, staged, infer=True)
        if reading.first_problem:
            raise reading.first_problem
        _print_payments(staged, output_format)
    if output_format == "table":
        for currency, rows, amount in reading.totals:
            total = f"{grouped(amount)} {currency or ''}".rstrip()
            click.echo(f"Total: {counted(rows)}, {total}.", err=True)
        if reading.other_headers:
            others = ", ".join(f'"{header}"' for header in reading.other_headers)
            click.echo(printable(f"Other columns, which --column can name: {others}."), err=True)
    differences = (
        f"{total.label} is {grouped(total.stated)}, but the rows give {grouped(total.found)}"
        for total in reading.control_totals
        if total.stated != total.found
    )
    losses = (
        f'there is no column "{lost.header}", so {lost.field} is empty'
        + (f'; it may now be "{lost.likely_header}"' if lost.likely_header else "")
        for lost in reading.lost_columns
    )
    for message in (*reading.notes, *losses, *differences):
        click.echo(printable(f"{file.name}: {message}."), err=True)
    if reading.discrepancy:
        raise reading.discrepancy


def _print_payments(staged: Path, output_format: str) -> None:
    """The rows in which money moved."""
    moved = f"""(
        SELECT {", ".join(PAYMENT_FIELDS)} FROM {parquet([staged])}
        WHERE mark IS NULL OR mark NOT IN {literals(UNMOVED)}
    )"""
    with connect() as connection:
        skipped = count(connection, moved) - 2 * _ROWS_AT_EACH_END
        if output_format != "table" or not sys.stdout.isatty() or skipped <= 1:
            print_query(connection, f"FROM {moved}", output_format)
            return
        first, last = (
            connection.execute(f"FROM {moved} LIMIT {_ROWS_AT_EACH_END} OFFSET {start}").fetchall()
            for start in (0, _ROWS_AT_EACH_END + skipped)
        )
    print_listing(PAYMENT_FIELDS, [*first, ["…"] * len(PAYMENT_FIELDS), *last], output_format)
