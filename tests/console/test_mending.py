"""Files and sources are mended with controls, and no page sends anyone to a terminal."""

import html
import re
from decimal import Decimal

import pytest

from pdq_assets.console import uploads
from pdq_assets.stages.landing.contracts import read_contract
from tests.console.test_deliveries import states, upload
from tests.console.visiting import client_of

NEW = "source=%2B&new_source=spend&role=orders"
DAYS = [f"2025-03-{day},Quickvan,{day}.00" for day in range(13, 19)]
FOR_A_TERMINAL = re.compile(r"--[a-z]|pdq [a-z]|in the contract|\.yaml")


def main_of(page):
    assert page.status_code == 200, page.text
    text = html.unescape(page.text.partition("<main")[2].partition("<details")[0])
    assert not FOR_A_TERMINAL.search(text)
    return text


def answer(client, url, words):
    """Follows the button with these words, and gives the preview's new address."""
    found = re.search(rf'href="(\?[^"]*)"><bdi>{re.escape(words)}', main_of(client.get(url)))
    return url.partition("?")[0] + found[1]


def add(client, url):
    client.post(url.replace("?", "/add?")).raise_for_status()


@pytest.mark.parametrize(
    ("header", "row", "words", "choice"),
    [
        ("Date,Payee,Amount", "03/04/2025,A,1.50", "Dates are month first", "dates=month-first"),
        ("Date;Payee;Amount", "2025-03-04;A;1.500", "The decimal mark is “,”", "decimal=%2C"),
        ("Date,Amount,Amount GBP", "2025-03-04,1.25,1.75", "Take the amount from", "amount=Amount"),
    ],
)
def test_an_unclear_file_offers_its_answers_as_buttons(desk, header, row, words, choice):
    with client_of(desk) as client:
        url = upload(client, desk.file("a.csv", [row], header)).json()["url"]
        assert answer(client, f"{url}?{NEW}", words) == f"{url}?{NEW}&{choice}"


def test_unknown_marks_are_asked_about_one_by_one(desk):
    rows = [f"{row},{'Blorp' if at else 'Zing'}" for at, row in enumerate(DAYS)]
    with client_of(desk) as client:
        url = upload(client, desk.file("a.csv", rows, "Date,Payee,Amount,Direction")).json()["url"]
        asked = re.findall(r'name="mark:(\w+)" form', main_of(client.get(f"{url}?{NEW}")))
        assert asked == ["Blorp", "Zing"]
        add(client, f"{url}?{NEW}&mark:Blorp=out&new_mark=Zing&new_meaning=transfer")
    desk.refresh()
    assert desk.total() == (5, Decimal(80))


def test_a_parked_file_is_mended_where_it_is(desk):
    desk.send("a.csv", DAYS, header="Date,Payee,Amount")
    turned = [row.replace("-03-", "-04-").replace("van,", "van,-") for row in DAYS]
    desk.send("b.csv", turned, header="Date,Payee,Amount")
    with client_of(desk) as client:
        for page in ("/deliveries", "/deliveries/2"):
            assert "the other way round" in main_of(client.get(page))
        assert "--spending" not in client.get("/report").text
        url = client.post("/deliveries/2/mend").json()["url"]
        add(client, answer(client, url, "Money going out is negative"))
        assert client.get("/runs/progress").json()["state"] == "due"
    desk.refresh()
    assert (states(desk), desk.total()) == (["staged", "staged"], (12, Decimal(186)))


def test_a_statement_among_ledgers_and_a_header_that_a_shell_would_expand_have_buttons(desk):
    desk.send("a.csv", DAYS, header="Date,Payee,Amount")
    statement = desk.file("b.csv", ["2025-04-14,Shop,7.00,"], "Date,Payee,Debit,Credit")
    dollars = desk.file("c.csv", ["2025-04-15,1.25,1.75"], 'Date,"Amount; $US",Amount $AU')
    with client_of(desk) as client:
        url = upload(client, dollars).json()["url"] + "?new_source=abroad&role=orders"
        assert "Rows read" in main_of(client.get(answer(client, url, "Take the amount from")))
        url = upload(client, statement).json()["url"] + "?source=spend&debit=Debit&credit=Credit"
        add(client, answer(client, url, "Money going out is negative"))
    desk.refresh()
    assert desk.total() == (7, Decimal(100))


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/report?period=2024/25", "That is set under Settings, Books. Or write 2024."),
        ("/report?by=colour", "Choose among"),
        ("/payments?where=colour", "names no value"),
    ],
)
def test_a_refusal_names_no_command_on_a_page_or_in_a_toast(books, path, said):
    with client_of(books) as client:
        for accept in ("text/html", "*/*"):
            reply = client.get(path, headers={"Accept": accept}).text
            shown = html.unescape(reply.rpartition("<main")[2].partition("<details")[0])
            assert said in shown and not FOR_A_TERMINAL.search(shown)


def test_a_budget_and_rates_are_added_with_their_columns(desk):
    desk.append("pdq.yaml", "currency: GBP")
    desk.send(
        "a.csv", ["2025-03-14,A,10.00,EUR,Post"], header="Date,Payee,Amount,Currency,Category"
    )
    budget = desk.file("budget.csv", ["2025-03,Post,12.00"], "Month,Category,Budget")
    rates = desk.file("rates.csv", ["2025-03-01,EUR,0.80,0.90"], "Date,Currency,Bid,Ask")
    with client_of(desk) as client:
        url = upload(client, budget).json()["url"]
        assert client.post(f"{url}/add?new_source=plan").status_code == 422
        add(client, f"{url}?new_source=plan&role=budget")
        url = upload(client, rates).json()["url"] + "?new_source=fx&role=rates"
        assert '<option value="Ask">' in main_of(client.get(url))
        add(client, f"{url}&amount=Ask")
    desk.refresh()
    [line] = desk.rows("report", "--in", "GBP", "--period", "2025-03", "--compare", "budget")
    assert (line["amount"], line["compared"]) == ("9.00", "12.00")


def test_a_source_is_mended_for_all_its_files_and_keeps_what_was_not_touched(desk):
    rows = [f"{row},Depot,{at}.50" for at, row in enumerate(DAYS[:2])]
    desk.send("a.csv", rows, header="Date,Payee,Amount,Site,Other")
    desk.append("sources/spend.yaml", "twins: drop  # as agreed")
    before = read_contract(desk.project, "spend").text
    with client_of(desk) as client:

        def save(**chosen):
            page = main_of(client.get("/sources/spend"))
            version = re.search(r'name="version" value="(\w+)"', page)[1]
            return client.post("/sources/spend", json={"version": version} | chosen)

        save(role="orders", spending="positive", dates="", currency_code="").raise_for_status()
        assert "three-letter code" in save(currency_code="kr").text
        assert read_contract(desk.project, "spend").text == before
        save(currency_code="nok", amount="Other", **{"dimension:Site": "site"}).raise_for_status()
        desk.refresh()
        [line] = desk.rows("report", "--by", "site")
        assert (line["site"], line["currency"], line["amount"]) == ("Depot", "NOK", "2.00")

        save(twins="keep", bad_rows="hold").raise_for_status()
        contract = read_contract(desk.project, "spend").contract
        assert (contract.twins, contract.bad_rows) == ("keep", "hold")

        save(role="payouts").raise_for_status()
        assert client.post("/sources/spend", json={"version": "older"}).status_code == 409
    desk.refresh()
    assert desk.rows("report") == [] and "# as agreed" in read_contract(desk.project, "spend").text
    with client_of(desk, "reviewer") as client:
        for path in ("/sources/spend", "/deliveries/1/mend", "/runs/approve", "/settings/books"):
            assert client.post(path, json={}).status_code == 403


def test_an_upload_has_a_limit_and_no_file_overwrites_another(desk, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_FILES", 2)
    with client_of(desk) as client:
        token = client.post("/deliveries/upload?name=a.csv", content="x").json()["token"]
        sent = (f"/deliveries/upload?name={name}.csv&token={token}" for name in "abc")
        assert [client.post(url, content="y").status_code for url in sent] == [422, 200, 422]
    assert [file.read_text() for file in uploads.held(desk.project, token)] == ["x", "y"]
