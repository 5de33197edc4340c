"""`pdq run`, `retry` and `up`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

import click

from pdq_assets.alerts.outbox import tell
from pdq_assets.cli.checks import outcome_lines
from pdq_assets.cli.common import current_project, say
from pdq_assets.history.deliveries import FileNames, deliveries
from pdq_assets.history.events import FileRetried
from pdq_assets.history.journal import person, record_all
from pdq_assets.history.runs import has_failed, headline, latest_checks
from pdq_assets.history.sensitive import masking_policy
from pdq_assets.history.upkeep.inventory import require_objects
from pdq_assets.model.view import open_view
from pdq_assets.orchestration.fault_log import recording_faults
from pdq_assets.orchestration.pending import has_work
from pdq_assets.project.folder import Project
from pdq_assets.project.money import grouped
from pdq_assets.project.wording import counted
from pdq_assets.queries.reports.lines import total_lines
from pdq_resources.errors import PdqError, UsageError

PORT = click.IntRange(1, 65535)


@click.command()
def run() -> None:
    """Bring everything up to date, once. Adopts edited contracts and rules."""
    project = current_project()
    with _alerting(project), recording_faults(project, str(uuid4())), project.run_lock():
        if not (is_needed := has_work(project)):
            require_objects(project)
        if is_needed or has_failed(project):
            from pdq_assets.orchestration.execute import run_graph

            before = project.log.head()
            finish(project, run_graph(project), checked_after=before)
        else:
            say("Nothing new.")
            finish(project, [])


@contextmanager
def _alerting(project: Project) -> Iterator[None]:
    is_broken = False
    try:
        yield
    except Exception:  # not an exit status, nor a person's interrupt
        is_broken = True
        raise
    finally:
        try:
            faults = tell(project, has_failed=is_broken)
        except (PdqError, OSError) as error:  # the log may be what broke the run
            faults = [str(error)]
        for fault in faults:
            say(f"An alert was not delivered, and will be tried again. {fault}")


def finish(project: Project, faults: list[str], checked_after: int | None = None) -> None:
    """Tells how a run went, and exits with status 1 if anything needs attention."""
    outcomes = latest_checks(project, checked_after)
    if outcomes:
        say("\n".join(["", headline(outcomes), *outcome_lines(project, outcomes), ""]))
    for fault in faults:
        say(fault)
    if faults:
        say("The run did not finish. Nothing is lost, and the next run carries on.")
        sys.exit(1)
    if checked_after is not None:  # a run with nothing new reads no payment
        _say_spending(project)
    if any(outcome.needs_attention for outcome in outcomes):
        sys.exit(1)


def _say_spending(project: Project) -> None:
    if masking_policy(project).hides_money:
        return
    with open_view(project) as view:
        for _, currency, total, _ in total_lines(view):
            say(f"Spending: {counted(total.payments)}, {grouped(total.amount)} {currency}.")


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1)
def retry(files: tuple[str, ...]) -> None:
    """Have the next run fetch or read these files again; by default, all that are parked."""
    project = current_project()
    known = deliveries(project)
    parked = [d for d in known if d.is_parked_by_fault]
    chosen = list(map(FileNames(known).find, files)) or parked
    record_all(project, [FileRetried(delivery=delivery.number) for delivery in chosen], person())
    names = ", ".join(delivery.name for delivery in chosen)
    say(f"The next run will try again: {names}." if chosen else "No file is parked by a fault.")


@click.command()
@click.option("--port", type=PORT, default=8000, show_default=True, help="For the console.")
@click.option(
    "--dagster-port", type=PORT, default=3000, show_default=True, help="For Dagster's UI."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The console's address. Any but loopback needs `sign_in` in pdq.yaml.",
)
def up(port: int, dagster_port: int, host: str) -> None:
    """Serve the console, Dagster's UI and the sensors, until interrupted."""
    from pdq_assets.console.server import serving
    from pdq_assets.orchestration.serve import HOST, serve

    if port == dagster_port:
        raise UsageError(
            f"The console and Dagster cannot share port {port}",
            remedy="Change --port or --dagster-port.",
        )
    project = current_project()
    with serving(project, host, port, f"http://{HOST}:{dagster_port}") as address:
        say(f"The console is at {address}.")
        serve(project, dagster_port)
