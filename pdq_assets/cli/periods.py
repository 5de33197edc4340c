"""`pdq close`, `pdq changes` and `pdq pack`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from pdq_assets.cli.common import (
    as_of_option,
    current_project,
    in_option,
    overwrite_option,
    period_option,
    reason_option,
    say,
    where_option,
)
from pdq_assets.cli.listing import format_option, print_listing
from pdq_assets.history.moment import checked_month, resolve_moment
from pdq_assets.history.outputs import writing_output
from pdq_assets.history.sensitive import masking_policy
from pdq_assets.model.budgets import is_budget_revised
from pdq_assets.model.query import Query
from pdq_assets.model.view import View, open_view
from pdq_assets.project.money import by_currency
from pdq_assets.project.wording import counted
from pdq_assets.queries.reports.approval import close_or_propose
from pdq_assets.queries.reports.caveats import caveats
from pdq_assets.queries.reports.changes import EVERY_CAUSE, Change, Changes, Selection
from pdq_assets.queries.reports.closing import (
    prepare_close,
    restatements,
    this_month,
    totals_of_close,
)
from pdq_resources.object_store import sha256_of
from pdq_resources.sql import stream

# The command that shows more of a checklist's point, by what the point is about.
_LISTED_BY = {
    "source": "files",
    "file": "files",
    "lines": "reconcile",
    "doubts": "review",
    "check": "checks",
}


@click.command()
@click.argument("month", metavar="YYYY-MM")
@click.option("--dry-run", is_flag=True, help="Show the month's checklist, and record nothing.")
@click.option("--approve", is_flag=True, help="Approve the close that someone else proposed.")
@reason_option
def close(month: str, dry_run: bool, approve: bool, reason: str) -> None:
    """Freeze a month's figures, for good. Later changes show as restatements."""
    from pdq_assets.orchestration.pending import unpublished_work

    project = current_project()
    waiting = list(unpublished_work(project))
    with open_view(project) as view:
        closing = prepare_close(view, month, reason)
        notes = [*caveats(view), *(_checklist_lines(view, month, waiting) if dry_run else ())]
    if waiting and not dry_run:
        notes.append(
            f"Not in these figures, because they wait for `pdq run`: {', '.join(waiting)}."
        )
    if not closing.figures:
        notes.append(f"{month} has no payments.")
    if month >= this_month(project) and not dry_run:
        notes.append(f"{month} has not ended.")
    totals = totals_of_close(closing)
    payments = counted(sum(figure.payments for figure in totals.values()))
    frozen = f"{payments}, {by_currency({code: of.amount for code, of in totals.items()})}"
    if dry_run:
        click.echo(f"Would close {month} with {frozen}")
    else:
        event, is_closed = close_or_propose(project, closing, approve=approve)
        if not is_closed:
            click.echo(f"Event {event}: proposed to close {month} with {frozen}")
            notes.append(f"It is open until someone else runs `pdq close {month} --approve`.")
            say("\n".join(notes))
            raise SystemExit(1)
        click.echo(f"Event {event}: closed {month} with {frozen}")
        say(f"`pdq report --as-of {month}` will always show the project as it stands now.")
        say(f"`pdq pack {month}` writes the auditor's pack.")
    for note in notes:
        say(note)


def _checklist_lines(view: View, month: str, waiting: Sequence[str]) -> Iterator[str]:
    from pdq_assets.queries.checklist import checklist

    for item in checklist(view, month, waiting):
        yield f"{item.title}: {item.standing}"
        yield from (f"  {point}" for point in item.points)
        listings = {_LISTED_BY.get(point.about[0]) for point in item.points}
        yield from (f"  See `pdq {listing}`." for listing in sorted(filter(None, listings)))


@click.command()
@click.option(
    "--since", metavar="WHEN", required=True, help="An event number, a time, or a closed month."
)
@as_of_option
@click.option("--payments", is_flag=True, help="List the payments behind the lines.")
@click.option("--category", help="Only this category.")
@click.option("--cause", type=click.Choice(EVERY_CAUSE), help="Only this cause.")
@click.option("--currency", help="Only this currency.")
@click.option("--month", metavar="YYYY-MM", help="Only this month's spending.")
@click.option("--by", default="category", show_default=True, help="One name, as in `pdq report`.")
@period_option
@where_option
@in_option
@click.option(
    "--compare", type=click.Choice(["budget"]), help="Explain the difference from the budget."
)
@format_option
def changes(
    since: str,
    as_of: str | None,
    payments: bool,
    category: str | None,
    cause: str | None,
    currency: str | None,
    month: str | None,
    output_format: str,
    **asked: Any,
) -> None:
    """Explain how the report has moved, by category and cause. It adds up to the difference."""
    project = current_project()
    selection = Selection(
        category, currency, cause, None if month is None else checked_month(month)
    )
    earlier = resolve_moment(project, since)
    with open_view(project, resolve_moment(project, as_of)) as view:
        query = Query.parse(view, **asked)
        found = Changes(view, earlier, query)
        if payments:
            (key, _, *columns), listed = stream(view.connection, found.payments_sql(selection))
            print_listing((key, *query.by, *columns), listed, output_format)
            return
        rows: list[tuple[object, ...]] = [*found.lines(selection)]
        totals = found.currency_totals(selection) if output_format == "table" else {}
        if not query.compare and is_budget_revised(view, earlier):
            say("The budget has changed too. `--compare budget` says how.")
    rows += [("Total", code, None, of.payments, of.amount, None) for code, of in totals.items()]
    print_listing((*query.by, *Change._fields[1:]), rows, output_format)
    if not rows and output_format == "table":
        say(f"No change was found since {since}.")


@click.command()
@click.argument("month", metavar="YYYY-MM")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The zip file to write.  [default: pack-YYYY-MM.zip]",
)
@overwrite_option
@click.option("--unmasked", is_flag=True, help="Include sensitive values, and files that hold any.")
def pack(month: str, output: Path | None, overwrite: bool, unmasked: bool) -> None:
    """Write a closed month's pack for an auditor, who can verify it without pdq."""
    from pdq_assets.queries.pack.writing import write_pack

    project, month = current_project(), checked_month(month)
    output = output or Path(f"pack-{month}.zip")
    policy = None if unmasked else masking_policy(project)
    with writing_output(project, output, overwrite=overwrite) as draft:
        write_pack(project.masked(policy) if policy else project, month, draft)
        digest = sha256_of(draft)
    click.echo(f"{digest}  {output}")
    say(f"Wrote {output}. Send its SHA-256 to the auditor by another way than the file.")
    if policy:
        say("Sensitive values are masked in it. `--unmasked` includes them.")
    with open_view(project) as view:
        if any(one.month == month for one in restatements(view)):
            say(
                f"It shows the close, and {month} has been restated since:"
                f" `pdq changes --since {month} --month {month}` says how."
            )
