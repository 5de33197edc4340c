"""`pdq up`, with its sensors and the Dagster UI."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

import duckdb
import pytest

from pdq_assets.orchestration.progress import run_progress
from tests import servers
from tests.browser import new_page
from tests.console import month
from tests.console.visiting import browsing
from tests.desk import PDQ, Desk
from tests.orchestration.serving import (
    asset_keys,
    eventually,
    graphql,
    run_statuses,
    shadow_packages,
    up,
)
from tests.servers import free_port


@pytest.fixture(scope="module")
def served(tmp_path_factory, browser):
    """An empty project is served, and its March is then closed in a browser, with no command."""
    desk, console_port = Desk.new(tmp_path_factory.mktemp("up")), free_port()
    shadow_packages(desk.root)
    with up(PDQ, desk.root, console_port) as port:
        with new_page(browser) as page:
            month.propose_march(page, f"http://127.0.0.1:{console_port}", desk)
            # With no sign-in, a console acts as whoever started it.
            with patch.dict(os.environ, PDQ_ACTOR="controller"), browsing(page, desk) as address:
                month.approve_march(page, address, desk.outside / "pack.zip")
        eventually(lambda: run_progress(desk.project).state == "finished")
        eventually(lambda: set(run_statuses(port)) == {"SUCCESS"})
        yield desk, port


def mart_total(desk):
    with duckdb.connect(desk.root / ".pdq/warehouse.duckdb", read_only=True) as warehouse:
        return warehouse.execute("SELECT sum(amount) FROM spending_by_payee").fetchone()[0]


def test_an_empty_project_becomes_a_closed_and_reconciled_month(served, tmp_path):
    desk, _ = served
    with ZipFile(desk.outside / "pack.zip") as pack:
        pack.extractall(tmp_path)
    subprocess.run([sys.executable, "verify.py"], cwd=tmp_path, check=True)
    assert "by tester, approved by controller" in (tmp_path / "README.txt").read_text()
    lines = desk.rows("report", "--as-of", "2025-03", "--period", "2025-03", "--by", "cost_centre")
    assert {line["cost_centre"]: line["amount"] for line in lines} == {
        "Depot": "509.35",
        "Head office": "300.00",
    }


def test_dropped_files_then_a_decision_reach_the_marts_in_one_run_each(served):
    desk, port = served
    assert {"landed/ledger", "staged/bank", "marts/actuality"} <= asset_keys(port)
    runs = len(run_statuses(port))
    for name, amount in (("C", 8), ("D", 16)):
        line = f"{name},14/04/2025,{name} Ltd,Goods,{amount}.00,Office,Depot"
        desk.file(f"{name}.csv", [line], month.LEDGER).rename(
            desk.root / f"inbox/ledger/{name}.csv"
        )
    eventually(lambda: run_statuses(port) == ["SUCCESS"] * (runs + 1))
    assert (desk.total(), mart_total(desk)) == ((8, Decimal("1338.85")), Decimal("1338.85"))
    desk.pdq("exclude", "ledger:C")
    eventually(lambda: run_statuses(port) == ["SUCCESS"] * (runs + 2))
    assert mart_total(desk) == Decimal("1330.85")


def test_the_ui_shows_materialisations_and_check_results(served, page, tmp_path):
    _, port = served
    page.goto(f"http://127.0.0.1:{port}/assets/staged/ledger")
    for shown in ("total as written", "paid_on"):
        page.get_by_text(shown).first.wait_for()
    page.screenshot(path=tmp_path / "asset.png")
    for asset, check, shown in (
        ("payments", "repeated_ids", "All of them are kept"),
        ("categorised_payments", "balance", "Passed"),
    ):
        page.goto(f"http://127.0.0.1:{port}/assets/{asset}?view=checks&checkDetail={check}")
        page.get_by_text(shown).first.wait_for()
        page.screenshot(path=tmp_path / f"{check}.png")
        assert check in page.inner_text("body")


def launch_from_the_ui(port):
    selector = """repositoryLocationName: "pdq_assets.definitions",
        repositoryName: "__repository__", jobName: "bring_up_to_date" """
    launched = graphql(
        port,
        f"""mutation {{ launchRun(executionParams: {{selector: {{{selector}}}}})
        {{ ... on LaunchRunSuccess {{ run {{ runId }} }} }} }}""",
    )
    return launched["launchRun"]["run"]["runId"]


def kill_the_runner(root):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_runner = b"orchestration.runner" in (process / "cmdline").read_bytes()
            if is_runner and (process / "cwd").resolve().is_relative_to(root):
                os.kill(int(process.name), signal.SIGKILL)


def test_a_run_can_be_terminated_and_a_killed_one_says_so(served):
    desk, port = served
    with desk.project.run_lock():  # so that the run is still going
        run = launch_from_the_ui(port)
        eventually(lambda: run_statuses(port)[0] == "STARTED")
        graphql(port, f'mutation {{ terminateRun(runId: "{run}") {{ __typename }} }}')
        eventually(lambda: run_statuses(port)[0] == "CANCELED")

    before = desk.last_event()
    launch_from_the_ui(port)
    servers.eventually(lambda: desk.last_event() != before)  # it has the lock
    kill_the_runner(desk.root)
    eventually(lambda: run_statuses(port)[0] == "FAILURE")
    assert "killed" in eventually(lambda: run_progress(desk.project).faults)[0]
