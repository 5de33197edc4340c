"""`pdq review`: what waits for a person, and settling it a group at a time."""

from dataclasses import astuple

import click

from pdq_assets.cli.common import current_view, how_to_undo, reason_option, say
from pdq_assets.cli.listing import format_option, print_listing
from pdq_assets.queries.review.queue import (
    COLUMNS,
    KINDS,
    MEMBER_COLUMNS,
    group_members,
    review_queue,
)
from pdq_assets.queries.review.settling import Answer, settle

TABLE_GROUPS = 20


@click.group(invoke_without_command=True)
@click.option("--kind", type=click.Choice(KINDS), help="Only one kind of doubt.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help=f"Only the first N groups. A table shows {TABLE_GROUPS} by default; CSV and JSON all.",
)
@format_option
@click.pass_context
def review(context: click.Context, kind: str | None, limit: int | None, output_format: str) -> None:
    """List what pdq is unsure of in groups, the answers that are worth most first."""
    if context.invoked_subcommand:
        return
    is_table = output_format == "table"
    limit = limit or (TABLE_GROUPS if is_table else None)
    with current_view() as view:
        groups = review_queue(view, kind=kind, limit=limit and limit + 1)
    print_listing(COLUMNS, map(astuple, groups[:limit]), output_format)
    if is_table and groups:
        more = "There are more; raise --limit. " * (groups[:limit] != groups)
        say(f"{more}Next: `pdq review show|accept|reject GROUP`, or `set-category GROUP CATEGORY`.")
    elif is_table:
        say("Nothing waits for review.")


@review.command()
@click.argument("group")
@format_option
def show(group: str, output_format: str) -> None:
    """List a group's payments."""
    with current_view() as view:
        members = group_members(view, group)
    print_listing(MEMBER_COLUMNS, (list(member.values()) for member in members), output_format)


@review.command()
@click.argument("group")
@reason_option
def accept(group: str, reason: str) -> None:
    """Do what is suggested, for every payment of a group."""
    _settle(group, "accept", "", reason)


@review.command()
@click.argument("group")
@reason_option
def reject(group: str, reason: str) -> None:
    """Turn down a group's suggestion, for good."""
    _settle(group, "reject", "", reason)


@review.command("set-category")
@click.argument("group")
@click.argument("category")
@reason_option
def set_category(group: str, category: str, reason: str) -> None:
    """Give every payment of a group this category."""
    _settle(group, "set-category", category, reason)


def _settle(group: str, answer: Answer, category: str, reason: str) -> None:
    with current_view() as view:
        made = settle(view, group, answer, category=category, reason=reason)
    first, last = made[0].seq, made[-1].seq
    events = f"events {first} to {last}" if last > first else f"event {first}"
    click.echo(f"Decisions recorded: {len(made):,}, as {events}.")
    say(how_to_undo(first, last))
