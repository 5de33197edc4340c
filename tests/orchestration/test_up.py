"""`pdq up`, with its sensors and the Dagster UI."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest

from pdq_assets.orchestration.progress import run_progress
from tests import servers
from tests.desk import PDQ, Desk
from tests.orchestration.serving import (
    asset_keys,
    eventually,
    graphql,
    run_statuses,
    shadow_packages,
    up,
)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    desk = Desk.new(tmp_path_factory.mktemp("up"))
    shadow_packages(desk.root)
    with up(PDQ, desk.root) as port:
        # The source is new to the running server.
        lines = ["A,2024-01-14,1.00,P,T", "A,2024-01-15,2.00,Q,U", "B,2024-01-16,4.00,R,V"]
        desk.pdq("add", desk.file("a.csv", lines), "--source", "spend")
        eventually(lambda: run_statuses(port) == ["SUCCESS"])
        yield desk, port


def mart_total(desk):
    with duckdb.connect(desk.root / ".pdq/warehouse.duckdb", read_only=True) as warehouse:
        return warehouse.execute("SELECT sum(amount) FROM spending_by_payee").fetchone()[0]


def test_dropped_files_then_a_decision_reach_the_marts_in_one_run_each(served):
    desk, port = served
    assert {"landed/spend", "staged/spend", "marts/actuality"} <= asset_keys(port)
    for name, line in (("b.csv", "C,2024-02-14,8.00,P,T"), ("c.csv", "D,2024-03-14,16.00,P,T")):
        desk.file(name, [line]).rename(desk.root / "inbox/spend" / name)
    eventually(lambda: run_statuses(port) == ["SUCCESS"] * 2)
    assert (desk.total(), mart_total(desk)) == ((5, 31), 31)
    desk.pdq("exclude", "spend:B")
    eventually(lambda: run_statuses(port) == ["SUCCESS"] * 3)
    assert mart_total(desk) == 27


def test_the_ui_shows_materialisations_and_check_results(served, page, tmp_path):
    _, port = served
    page.goto(f"http://127.0.0.1:{port}/assets/staged/spend")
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
