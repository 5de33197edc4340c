"""The entry point: gathers the commands, and turns errors into one message each."""

import gc
import io
import logging
import sys

import click
import duckdb

from pdq_assets.cli import (
    alerts,
    arrivals,
    browsing,
    checks,
    cluster,
    contracts,
    deciding,
    periods,
    read,
    reconciling,
    report,
    review,
    rules,
    running,
    setup,
    upkeep,
    warehouse,
)
from pdq_assets.cli.common import say
from pdq_assets.project.folder import messages
from pdq_assets.queries.catalogue.version import API_VERSION
from pdq_resources.errors import PdqError, UsageError
from pdq_resources.inbox import is_text

_COMMANDS_BY_TASK: dict[str, tuple[click.Command, ...]] = {
    "Take files in": (
        *(setup.init, read.read, setup.add, running.run, running.up),
        *(browsing.files, running.retry, arrivals.rewind, arrivals.profile),
    ),
    "See the figures": (
        *(report.report, browsing.payments, browsing.why, browsing.links),
        *(browsing.bridge, browsing.categories, browsing.log),
    ),
    "Finish a month": (
        *(review.review, browsing.duplicates, reconciling.reconcile, reconciling.match),
        *(checks.checks, periods.close, periods.pack, periods.changes),
    ),
    "Correct the figures": (rules.rules, *deciding.commands(), deciding.undo, deciding.decisions),
    "Manage the warehouse": (
        *(warehouse.sql, warehouse.plan, warehouse.backfill, warehouse.audit),
        contracts.contracts,
    ),
    "Look after the project": (
        *(upkeep.doctor, alerts.alerts, upkeep.backup, upkeep.verify, upkeep.rebuild),
        *(upkeep.compact, upkeep.take_over, cluster.move, cluster.worker),
    ),
}


class _ListedByTask(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for task, commands in _COMMANDS_BY_TASK.items():
            with formatter.section(task):
                formatter.write_dl([(str(c.name), c.get_short_help_str(200)) for c in commands])


@click.group(
    cls=_ListedByTask,
    commands=[command for commands in _COMMANDS_BY_TASK.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="pdq", message=f"pdq %(version)s (API {API_VERSION})")
def pdq() -> None:
    """From payment files to a management report. Works on the project in the current folder."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _refuse_undecodable(arguments: list[str]) -> None:
    for argument in arguments:
        if not is_text(argument):
            raise UsageError(
                f"The argument {argument!r} is not UTF-8 text",
                remedy="Retype it or, if it names a file, rename the file.",
            )


def main() -> None:
    gc.set_threshold(100_000, 50, 100)  # a run's imports make very many objects, which all stay
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    messages.addHandler(_Messages())
    messages.setLevel(logging.INFO)
    messages.propagate = False
    try:
        _refuse_undecodable(sys.argv)
        pdq()
    except PdqError as error:
        say(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except (OSError, duckdb.IOException) as error:
        say(f"A file could not be read or written: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # or leaving would look through them all once more
