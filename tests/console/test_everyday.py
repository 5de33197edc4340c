"""Rules, a check's rows, a corrected file, and the small things that could stop a month."""

import csv
import re

import pytest
from playwright.sync_api import expect

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.journal import record
from pdq_assets.history.runs import start_run
from pdq_assets.model.view import open_view
from pdq_assets.orchestration.pipeline import recount, take_in_files
from pdq_assets.queries.catalogue.version import API_ROOT as API
from pdq_assets.stages.checks.catalogue import all_checks
from pdq_assets.stages.checks.check import run_check
from pdq_assets.stages.checks.file_checks import parked_files
from tests.console.visiting import browsing, client_of
from tests.desk import Desk

HEADER = "id,date,amount,payee,description,Cost Centre"
ROWS = [f"R{n},2025-01-{n % 28 + 1:02},{n}.10,Payee {n},Goods,Depot" for n in range(1, 121)]
OWN = "R0,2025-01-09,-7.00,O'Neill: Sons,Fee,Sales"
CHECK = "checks: [{name: all, query: 'select id, payee, amount from payments'}]"


def run_own_check(desk, run):
    *_, check = all_checks(adopted_contracts(desk.project).values())
    with open_view(desk.project) as view:
        return record(desk.project, run_check(check, view, start_run(desk.project, run)))


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    desk = Desk.new(tmp_path_factory.mktemp("everyday"))
    desk.send("first.csv", [OWN, *ROWS], header=HEADER)
    desk.append("sources/spend.yaml", CHECK)
    mended = [OWN, ROWS[0].replace("1.10", "11.10"), *ROWS[2:]]
    desk.send("second.csv", mended, "--replaces", "first.csv", header=HEADER)
    run_own_check(desk, "one")
    return desk


@pytest.fixture
def desk(corrected, tmp_path):
    return corrected.copy(tmp_path)


def test_from_a_corrected_file_and_a_check_to_a_payment_and_a_rule(page, desk):
    desk.pdq("exclude", "spend:R120")  # later than the check's run
    with browsing(page, desk) as address:
        page.goto(f"{address}/deliveries/2")
        changed, dropped = (page.locator("#replaced tbody tr").nth(at) for at in (0, 1))
        expect(changed).to_contain_text(re.compile(r"first.csv, row 3.*amount 1.10 → 11.10", re.S))
        expect(dropped).to_contain_text(re.compile(r"R2, .*Nothing", re.S))

        page.goto(f"{address}/checks/spend.all")
        listed = []
        for _ in range(2):
            listed += page.locator(".rows td:first-child").all_inner_texts()
            with page.expect_navigation():
                page.get_by_role("link", name="Next").click()
        listed += page.locator(".rows td:first-child").all_inner_texts()
        assert sorted(listed) == sorted(f"R{n}" for n in range(121) if n != 2)
        with page.expect_download() as export:
            page.get_by_text("Export as CSV").click()
        lines = list(csv.reader(export.value.path().read_text("utf-8-sig").splitlines()))
        assert [line[0] for line in lines] == ["id", *listed]
        assert ["R0", "O'Neill: Sons", "-7.00"] in lines

        page.goto(f"{address}/checks/spend.all?rows_page={listed.index('R0') // 50 + 1}")
        page.get_by_role("link", name="R0", exact=True).click()
        page.get_by_role("row", name="included").get_by_role("link").click()
        page.get_by_role("link", name="Start a rule from this").click()
        for column, choices in (("payee", "Fees"), ("Cost Centre", "Selling")):
            page.get_by_label("A new rule: where").select_option(column)
            page.get_by_label("Category, if you wish").fill(choices)
            page.get_by_role("button", name="Add and try it").click()
            expect(page.locator("#outcome")).to_contain_text(f"→ {choices}")
        page.get_by_role("button", name="Adopt").click()
        expect(page.locator(".toast")).to_contain_text("adopted")
    assert {row["id"] for row in desk.rows("payments") if row["category"] == "Selling"} == {"R0"}


def test_compacting_keeps_only_a_checks_latest_rows_past_the_first(desk):
    earlier = desk.last_event()
    desk.send("third.csv", ["R999,2025-02-14,1.00,Payee,Goods,Depot"], header=HEADER)
    newest = run_own_check(desk, "two")
    desk.pdq("compact")
    with client_of(desk) as client:
        assert "The first 50 of 120." in client.get(f"/checks/spend.all?event={earlier}").text
        assert len(client.get(f"/checks/runs/{newest}/rows.csv").text.splitlines()) == 1 + 121
    assert desk.pdq("verify").exit_code == 0


def test_many_parked_files_are_all_listed_with_no_command_or_option(desk):
    names = [f"unclear-{n}.csv" for n in range(52)]
    for n, name in enumerate(names):
        (desk.root / "inbox/spend" / name).write_text(f"id,date,amount\nU{n},01/02/2025,1.00\n")
    take_in_files(desk.project)
    recount(desk.project)
    with open_view(desk.project, draft=True) as view:
        outcome = run_check(parked_files, view, start_run(desk.project, "two"))
    event = record(desk.project, outcome)
    assert len(outcome.sample) == 50 and "--dates" in outcome.detail
    with client_of(desk) as client:
        export = client.get(f"/checks/runs/{event}/rows.csv").text
        assert sorted(row["file"] for row in csv.DictReader(export.splitlines())) == sorted(names)
        for page in ("/checks", "/checks/parked_files", "/checks/parked_files?rows_page=2"):
            shown = client.get(page).text
            assert "unclear-" in shown and "--dates" not in shown
        assert '32 more files: <a href="/deliveries?state=parked">' in client.get("/report").text


def test_a_condition_that_begins_with_a_quoted_header_is_told_how(desk):
    rule = "rules:\n  - name: sales\n    when: {} = 'Sales'\n    then: exclude\n"
    with client_of(desk) as client:
        refused = client.post("/rules/preview", json={"text": rule.format('"Cost Centre"')}).text
        [advice] = re.findall(r"`when: (.*) \.\.\.`", refused.replace("&#34;", '"'))
        assert "Dropped" in client.post("/rules/preview", json={"text": rule.format(advice)}).text


def test_a_viewer_gets_a_checks_later_rows_masked_and_a_first_page_that_opens(desk):
    desk.append("sources/spend.yaml", "sensitive: [payee, amount]")
    with client_of(desk, "viewer") as client:
        page = client.get("/checks/spend.all?rows_page=3").text
        export = client.get(re.findall(r'href="(/checks/runs/[^"]+)"', page)[0]).text
        assert "101 to 120 of 120" in page and export.count(",****,****") == 120
        assert "Payee 1" not in page + client.get("/deliveries/2").text
        assert client.get("/").url.path == "/payments"


def test_the_api_finds_decisions_by_source_and_id_and_words_its_refusals(desk):
    desk.pdq("exclude", "spend:R5")
    desk.pdq("exclude", "spend:R6")
    with client_of(desk) as client:
        [found] = client.get(f"{API}/decisions?payment=spend:R5").json()["items"]
        assert client.get(f"{API}/decisions?payment={found['subject']}").json()["items"] == [found]
        assert client.get(f"{API}/decisions?payment=spend:R7").json()["items"] == []
        assert client.get(f"{API}/decisions?payment=spend:nothing").status_code == 404
        for path, words in {
            "/payments?first_day=soon": "first_day: it must be a date, such as 2025-03-31.",
            "/payments?least=lots": "least: it must be a number, such as 1200.50.",
            "/payments?page=0": "page: it must be at least 1.",
            "/payments?role=x": "role: it must be 'orders' or 'payouts'.",
        }.items():
            assert client.get(path).json()["detail"] == words
