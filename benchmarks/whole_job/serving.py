"""Under `pdq up`: how long a decision takes to reach the marts, and a settled file the report."""

import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from benchmarks.measure import PDQ
from benchmarks.whole_job.increments import an_included_order, in_marts, restored
from benchmarks.whole_job.made_up.books import DAY_ROWS
from benchmarks.whole_job.tables import print_heading, print_table
from benchmarks.whole_job.watching import Watch
from benchmarks.whole_job.workshop import Workshop, say
from pdq_assets.history.events import Event, Published, RunFinished
from pdq_assets.history.journal import latest
from pdq_assets.project.folder import Project

START_UP_SECONDS = 25
REST_SECONDS = 7
PATIENCE_SECONDS = 120
DECISIONS = 3


def measure(workshop: Workshop, sizes: tuple[int, ...]) -> None:
    rows = []
    for payments in sorted(sizes):
        say(f"pdq up, on {payments:,} payments")
        folder = workshop.pdq_project(payments)
        with restored(folder), _served(folder):
            decided = statistics.median(_decision_seconds(folder) for _ in range(DECISIONS))
            filed = _file_seconds(folder, workshop.books(payments).further_day("orders"))
        rows.append([f"{payments:,}", f"{decided:.1f}", f"{filed:.1f}"])
    print_heading("Seconds under `pdq up`")
    file = f"A settled file of {DAY_ROWS:,} orders, to the report"
    print_table(["Payments", "A decision, to the marts", file], rows)


@contextmanager
def _served(folder: Path) -> Iterator[None]:
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        console, dagster = (str(each.getsockname()[1]) for each in (one, two))
    with subprocess.Popen(
        [PDQ, "up", "--port", console, "--dagster-port", dagster], cwd=folder
    ) as up:
        try:
            time.sleep(START_UP_SECONDS)
            yield
        finally:
            up.terminate()


def _decision_seconds(folder: Path) -> float:
    time.sleep(REST_SECONDS)
    key = an_included_order(folder)
    Watch(folder).run("Untimed", [PDQ, "exclude", key])
    seconds = _seconds_until(Project(folder), RunFinished)
    if in_marts(folder, f"min(status) FILTER (payment = '{key}')") != "excluded":
        raise click.ClickException("A decision did not reach the marts.")
    return seconds


def _file_seconds(folder: Path, file: Path) -> float:
    time.sleep(REST_SECONDS)
    project = Project(folder)
    shutil.copyfile(file, folder / "inbox" / "orders" / file.name)
    return _seconds_until(project, Published) - project.settings.settle_seconds


def _seconds_until(project: Project, kind: type[Event]) -> float:
    began, head = time.perf_counter(), project.log.head()
    while (seconds := time.perf_counter() - began) < PATIENCE_SECONDS:
        if (entry := latest(project, kind)) and entry.seq > head:
            return seconds
        time.sleep(0.05)
    raise click.ClickException(f"No run came within {PATIENCE_SECONDS} seconds.")
