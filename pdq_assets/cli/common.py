"""What the commands share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import click

from pdq_assets.cli.listing import printable
from pdq_assets.history.moment import resolve_moment
from pdq_assets.model.view import View, open_view
from pdq_assets.project.folder import Project

as_of_option = click.option(
    "--as-of", metavar="WHEN", help="An event number, a time, or a closed month."
)
period_option = click.option(
    "--period",
    metavar="P",
    help="2025-03, 2025-Q1, 2025, the fiscal year 2025/26, 2025-03-YTD, or DATE..DATE.",
)
where_option = click.option(
    "--where", multiple=True, metavar="NAME=VALUE", help="Keep only these; it can be repeated."
)
in_option = click.option(
    "--in", "in_", metavar="CURRENCY", help="Convert at the last rate on or before each date."
)
reason_option = click.option("--reason", default="", help="Why; it is kept with the decision.")
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Let --output replace a file that pdq did not write."
)

existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)


def current_project() -> Project:
    return Project(Path.cwd())


def current_view(as_of: str | None = None) -> AbstractContextManager[View]:
    project = current_project()
    return open_view(project, resolve_moment(project, as_of))


def query_options(command: Callable[..., None]) -> Callable[..., None]:
    """Which payments, in which currency, and as of when."""
    return period_option(where_option(in_option(as_of_option(command))))


def how_to_undo(first: int, last: int) -> str:
    events = f"{first} --to {last}" if last > first else first
    return f"`pdq undo {events}` takes it back."


def say(message: str) -> None:
    """Messages go to standard error, and may quote a file, so control characters are dropped."""
    click.echo("\n".join(map(printable, message.split("\n"))), err=True)
