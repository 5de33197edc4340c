"""`pdq reconcile` and `pdq match`."""

from datetime import date

import click

from pdq_assets.cli.common import as_of_option, current_view, how_to_undo, reason_option, say
from pdq_assets.cli.listing import format_option, print_listing, print_query
from pdq_assets.model.reconciliation import matching
from pdq_assets.model.reconciliation.lines import read_day
from pdq_assets.model.reconciliation.states import STATES
from pdq_assets.model.view import View
from pdq_assets.project.money import by_currency
from pdq_assets.queries.listings import reconciliation_query
from pdq_assets.queries.reconciliation.summary import OPEN_LISTS, summarise

_OPEN_LINE = """payment, source, id, paid_on, payee, description, currency, amount, state,
    amount - settled AS open, age_days, reason"""


@click.command()
@click.option("--on", metavar="DATE", help="As it stood on this day: later rows are left out.")
@click.option(
    "--state",
    multiple=True,
    type=click.Choice(STATES),
    help="List these lines; it can be repeated.",
)
@as_of_option
@format_option
def reconcile(
    on: str | None, state: tuple[str, ...], as_of: str | None, output_format: str
) -> None:
    """Reconcile orders with payouts. A table has the totals and open lines; CSV, every line."""
    with current_view(as_of) as view:
        if output_format == "table" and not state:
            _print_statement(view, read_day(on))
        else:
            query = reconciliation_query(view, on=on, state=state)
            print_query(view.connection, query, output_format)


def _print_statement(view: View, on: date | None) -> None:
    summary = summarise(view, on)
    if not summary.balances:
        say("There is nothing to reconcile." + " `pdq run` reads new files." * (on is None))
    for one in summary.balances:
        columns = (f"{one.currency} on {summary.day}", "lines", "amount")
        print_listing(columns, one.statement(), "table")
        click.echo()
    if summary.caveat:
        click.echo(f"{summary.caveat}\n")
    for listed in filter(summary.count, OPEN_LISTS):
        click.echo(listed.title)
        print_query(view.connection, listed.query(_OPEN_LINE), "table")
        click.echo()
    if any(map(summary.count, OPEN_LISTS)):
        say("To close a line: `pdq match ORDER PAYOUT`, or `pdq explain PAYMENT EXPLANATION`.")


@click.command()
@click.argument("payments", metavar="PAYMENT...", nargs=-1, required=True)
@reason_option
def match(payments: tuple[str, ...], reason: str) -> None:
    """Say that these orders, credit notes, payouts and refunds settle one another.

    Each PAYMENT is a key or SOURCE:ID. A difference stays open.
    """
    with current_view() as view:
        made, difference = matching.match(view, payments, reason)
    click.echo(f"Matched. Orders less payouts: {by_currency(difference)}.")
    click.echo(how_to_undo(made[0].seq, made[-1].seq))
