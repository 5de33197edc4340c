"""The margin's line on runs, and asking for one."""

import pytest
from playwright.sync_api import expect

from pdq_assets.alerts.causes import standing_causes
from pdq_assets.history.events import RunFinished
from pdq_assets.history.journal import record
from pdq_assets.history.runs import start_run
from pdq_assets.orchestration.execute import JOB
from pdq_assets.orchestration.job import build_definitions
from pdq_assets.orchestration.pending import pending_decisions, setup_digest
from pdq_assets.orchestration.pipeline import take_in_files
from pdq_resources.errors import PdqError
from tests.console.books import HEADER
from tests.console.visiting import DAGSTER, browsing, client_of

MARCH = "C1,2024-03-14,5.00,GBP,Quickvan,Van,Post,1"


def finish(project, run):
    started = start_run(project, run).seq
    record(project, RunFinished(run=run, started=started, setup=setup_digest(project)))


def mark_as_anothers(desk):
    mark = desk.root / ".pdq/objects/pdq-owner.json"
    mark.write_text(mark.read_text().replace('"hash":"', '"hash":"another'))


def test_an_edit_waits_until_an_admin_asks_for_a_run(page, books):
    take_in_files(books.project)  # the copy's inbox looks new
    finish(books.project, "first")
    books.append("sources/spend.yaml", "twins: drop")
    assert pending_decisions(books.project) is None
    with client_of(books, "reviewer") as client:
        assert client.post("/runs").status_code == 403
    with browsing(page, books) as address:
        page.goto(f"{address}/checks")
        expect(page.locator("#runs")).to_contain_text("Edits are waiting")
        page.get_by_role("button", name="Run now").click()
        expect(page.locator("#runs")).to_contain_text("about to start")
        assert pending_decisions(books.project)  # which is what the sensor watches

        start_run(books.project, "second")
        page.reload()
        page.get_by_role("link", name="The last run did not finish").click()
        link = page.get_by_role("link", name="Open the last run in Dagster")
        expect(link).to_have_attribute("href", f"{DAGSTER}/runs/second")


def test_a_run_is_seen_to_go_and_to_end(books):
    with client_of(books, "viewer") as client:
        with books.project.run_lock():
            start_run(books.project, "first")
            assert client.get("/runs/progress").json()["phase"]["number"] == 1
            books.pdq("add", books.file("march.csv", [MARCH], HEADER), "--source", "spend")
            take_in_files(books.project)
            going = client.get("/runs/progress").json()
            assert (going["state"], going["phase"]["number"]) == ("running", 2)
            finish(books.project, "first")
        assert client.get("/runs/progress").json()["state"] == "finished"
    assert pending_decisions(books.project) is None


def test_a_run_that_is_refused_its_start_says_why_and_is_alerted(books):
    take_in_files(books.project)
    finish(books.project, "first")
    mark_as_anothers(books)
    job = build_definitions(books.project).resolve_job_def(JOB)
    with client_of(books) as client:
        assert client.post("/runs").json()["state"] == "due"
        assert not job.execute_in_process(raise_on_error=False).success
        refused = client.get("/runs/progress").json()
        assert refused["state"] == "unfinished" and "last written at" in refused["faults"][0]
        assert "A run failed." in [cause.text for cause in standing_causes(books.project)]

        assert client.post("/runs").json()["state"] == "due"
        finish(books.project, "third")
        after = client.get("/runs/progress").json()
        assert (after["state"], after["faults"]) == ("finished", [])


def test_a_refused_command_says_why_on_screen_where_its_store_is_taken_over(page, books):
    books.append("sources/spend.yaml", "sensitive: [payee]")
    with client_of(books) as client:
        assert client.post("/runs/take-over").status_code == 409
    mark_as_anothers(books)
    objects = books.project.store.names()
    with pytest.raises(PdqError, match="pdq take-over"):
        books.pdq("run")
    assert books.project.store.names() == objects
    with client_of(books, "reviewer") as client:
        assert client.post("/runs/take-over").status_code == 403
    with browsing(page, books) as address:
        page.goto(f"{address}/runs")
        shown = page.locator("main").inner_text()
        assert "last written at event" in shown and "pdq take-over" not in shown
        page.get_by_label("gone for good").check()
        page.get_by_role("button", name="Take over and run").click()
        expect(page.locator("#runs")).to_contain_text("about to start")
    books.refresh()  # which the store would refuse
