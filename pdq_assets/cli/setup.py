"""`pdq init` and `pdq add`."""

from pathlib import Path
from textwrap import indent
from typing import Any, get_args

import click

from pdq_assets.cli.common import current_project, existing_file, say
from pdq_assets.cli.dry_run import dry_run_option, show_dry_run
from pdq_assets.cli.read import layout_options
from pdq_assets.columnar.no_pandas import without_pandas
from pdq_assets.project.contract import Role, dimension_name
from pdq_assets.project.create import create_project
from pdq_assets.project.folder import contract_file
from pdq_assets.project.wording import counted


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--example", is_flag=True, help="Fill it with made-up data.")
def init(folder: Path, example: bool) -> None:
    """Make a project."""
    if example:
        from pdq_assets.authoring.example.create import create_example

        create_example(folder)
    else:
        create_project(folder)
    first = "" if example else "`pdq add FILE... --source NAME`, "
    say(f"Made a project in {folder.resolve()}. Next, there: {first}`pdq run`, `pdq report`.")


def _dimensions(_: click.Context, __: click.Parameter, options: list[str]) -> dict[str, list[str]]:
    dimensions: dict[str, list[str]] = {}
    for option in options:
        name, _equals, header = (part.strip() for part in option.partition("="))
        try:
            dimensions.setdefault(dimension_name(name), []).append(header or name)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
    return dimensions


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=existing_file)
@click.option("--source", required=True, metavar="NAME", help="The source that the files are from.")
@click.option("--role", type=click.Choice(get_args(Role)), help="What a new source holds.")
@click.option("--currency", metavar="CODE", help="For rows that name none.")
@click.option(
    "--spending",
    type=click.Choice(["positive", "negative"]),
    help="The sign of money going out.",
)
@click.option("--replaces", multiple=True, metavar="FILE", help="It replaces this earlier file.")
@click.option("--new", is_flag=True, help="Its rows are new, though some look like earlier ones.")
@click.option("--overlaps", is_flag=True, help="Rows that it repeats count once; the rest are new.")
@click.option(
    "--without", multiple=True, metavar="HEADER", help="It lacks this column of a rule's."
)
@dry_run_option
@click.option(
    "--dimension",
    "dimensions",
    multiple=True,
    metavar="NAME=HEADER",
    callback=_dimensions,
    help="A column to report by, such as cost_centre=Cost Centre; or one more header for it.",
)
@layout_options
def add(files: tuple[Path, ...], source: str, dry_run: bool, **options: Any) -> None:
    """Copy files to a source's inbox. For a new source, draft its contract.

    Options go into a new source's contract. Later, they hold for the files added.
    """
    from pdq_assets.stages.staging.addition import carry_out, plan_addition

    project = current_project()
    with without_pandas():
        addition = plan_addition(project, files, source, **options)
    if dry_run:
        show_dry_run(project, lambda copy: carry_out(copy, addition))
        return
    carry_out(project, addition)
    if addition.text != addition.earlier_text:
        done = "Drafted" if addition.earlier_text is None else "Amended"
        say(f"{done} {contract_file(source)}; check it:\n\n{indent(addition.text, '    ')}")
    if addition.lacks_currency:
        say("Rows that name no currency count as XXX, unless you set `currency` in pdq.yaml.")
    for advice in addition.advice:
        say(advice)
    say(f"Added {counted(len(files), 'file')} to {source}. Next: `pdq run`.")
