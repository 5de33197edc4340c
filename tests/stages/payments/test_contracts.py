"""Drafting contracts, and what they mean for sign, currency and bad rows."""

import json

import pytest

from pdq_assets.model.view import open_view
from pdq_assets.queries.reports.caveats import caveats
from pdq_assets.stages.checks.check import Examined
from pdq_assets.stages.checks.file_checks import contracts_valid
from pdq_resources.errors import PdqError, UsageError

pytestmark = pytest.mark.usefixtures("counting_only")

GOOD = [f"A{n},2024-03-{n + 12},{n}.00,Payee {n},Text {n}" for n in range(1, 5)]
BAD = [*GOOD[:2], GOOD[2].replace("3.00", "3.O0"), GOOD[3]]


def test_refunds_net_off_in_a_ledger(desk):
    desk.send("a.csv", [*GOOD, "R,2024-03-20,-2.50,Payee 1,Refund"])
    assert desk.total() == (5, 7.5)


def test_money_in_is_excluded_from_a_statement(desk):
    out = [f"A{n},2024-03-{n + 12},-{n}.00,Payee,Text" for n in range(1, 5)]
    desk.send("a.csv", [*out, "S,2024-03-20,500.00,Customer,Sale"])
    assert desk.total() == (4, 10)
    assert desk.rows("payments")[-1]["status_by"] == "money-in"


def test_currency_is_the_files_else_the_contracts_else_the_projects(desk):
    header = "date,amount,currency"
    desk.send("a.csv", ["2024-03-14,1.0001,USD", "2024-03-15,2.50,"], header=header)

    def report():
        return {line["currency"]: line["amount"] for line in desk.rows("report")}

    assert report() == {"USD": "1.0001", "XXX": "2.50"}
    desk.append("pdq.yaml", "currency: gbp")
    desk.refresh()
    assert report() == {"USD": "1.0001", "GBP": "2.50"}
    desk.append("sources/spend.yaml", "currency: EUR")
    desk.refresh()
    assert report() == {"USD": "1.0001", "EUR": "2.50"}


def test_a_bad_row_parks_its_file_until_a_mended_copy_comes(desk):
    desk.start_with("a.csv", BAD)
    desk.send("a.csv", ["Z,2024-04-15,7.00,Other,Next month"])
    parked = desk.rows("files")[0]
    assert parked["state"] == "parked"
    assert "row 4" in parked["reason"]
    assert desk.total() == (1, 7)
    desk.send("mended.csv", GOOD)
    assert desk.total() == (5, 17)
    assert "Missing" not in desk.pdq("report").stdout


def test_a_contract_may_hold_bad_rows_instead(desk):
    desk.start_with("a.csv", BAD)
    desk.append("sources/spend.yaml", "bad_rows: hold")
    desk.refresh()
    assert desk.total() == (3, 7)
    assert [payment["status"] for payment in desk.rows("payments")].count("held") == 1
    assert "held: 1 payment" in desk.pdq("report").stdout
    desk.send("a.csv", GOOD)
    assert desk.total() == (4, 10)
    assert "held" not in desk.pdq("report").stdout


def test_one_files_dates_settle_anothers(desk):
    unclear = desk.file("a.csv", ["03/04/2024,1.00", "05/06/2024,2.00"], "date,amount")
    clear = desk.file("b.csv", ["25/07/2024,4.00"], "date,amount")
    desk.pdq("add", unclear, clear, "--source", "spend")
    desk.refresh()
    months = [line["month"] for line in desk.rows("report", "--by", "month")]
    assert months == ["2024-04", "2024-06", "2024-07"]


def test_options_amend_a_contract_and_keep_its_comments(desk):
    desk.start_with("a.csv", GOOD)
    desk.append("sources/spend.yaml", "# agreed with the auditors")
    header = "id,date,net,payee,description"
    desk.send("b.csv", ["B,2024-05-15,5.00,P,T"], "--column", "amount=Net", header=header)
    assert desk.total() == (5, 15)
    assert "# agreed with the auditors" in (desk.root / "sources/spend.yaml").read_text()


def test_an_empty_column_option_holds_for_a_later_file_of_a_source(desk):
    desk.start_with("a.csv", GOOD)
    desk.send("b.csv", ["B,2024-05-15,5.00,P,T"], "--column", "description=")
    assert desk.total() == (5, 15)
    assert [row["description"] for row in desk.rows("payments")][-2:] == ["Text 4", ""]


def test_the_report_names_a_file_that_misses_its_own_total(desk):
    desk.send("a.csv", [*GOOD, ",Total,10.00,,"])
    desk.send("b.csv", ["B,2024-05-15,5.00,P,T", ",Total,9.00,,"])
    with open_view(desk.project) as view:
        assert "their own total or balance: spend/b.csv." in " ".join(caveats(view))


def test_a_second_source_must_state_its_role(desk):
    desk.start_with("a.csv", GOOD)
    with pytest.raises(UsageError, match="needs --role"):
        desk.send("bank.csv", GOOD[:2], source="bank")
    desk.send("bank.csv", GOOD[:2], "--role", "payouts", source="bank")
    assert desk.total() == (4, 10)


@pytest.mark.parametrize("name", ["../up", "a b", "", "Spend"])
def test_a_source_name_cannot_leave_the_folder_or_shadow_another(desk, name):
    desk.start_with("a.csv", GOOD)
    with pytest.raises(PdqError):
        desk.send("b.csv", GOOD, "--role", "orders", source=name)
    assert [path.name for path in desk.root.rglob("*.csv")] == ["a.csv"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "twin: drop",
            r"sources/spend.yaml, line \d+: `twin` is not a setting. Did you mean `twins`",
        ),
        ("twins: maybe", r"line \d+: `twins`: it must be 'keep' or 'drop'"),
        ("a: b: c", r"line \d+: it is not valid YAML"),
    ],
)
def test_a_wrong_contract_is_refused_and_the_last_good_one_stays(desk, line, message):
    desk.start_with("a.csv", GOOD)
    desk.append("sources/spend.yaml", line)
    with pytest.raises(PdqError, match=message):
        desk.send("b.csv", GOOD)
    desk.refresh()
    assert desk.total() == (4, 10)


def test_text_stays_text_in_every_listing(desk):
    desk.send("a.csv", ["1,2024-03-14,-0.10,=cmd(),\x1b[2Jhello", *GOOD])
    first = desk.rows("payments")[0]
    assert (first["payee"], first["amount"]) == ("'=cmd()", "-0.10")
    assert "\x1b" not in desk.pdq("payments").stdout
    as_json = json.loads(desk.pdq("payments", "--format", "json").stdout, parse_float=str)
    assert (as_json[0]["payee"], as_json[0]["amount"]) == ("=cmd()", "-0.10")


def test_an_older_export_does_not_mend_a_parked_cumulative_one(desk):
    january = [f"J{n},2024-01-{n:02},1.00,Payee,Text {n}" for n in range(1, 29)]
    desk.send("january.csv", january)
    desk.send("year.csv", [*january, "F1,2024-02-14,5.O0,P,Bad", "F2,2024-02-15,7.00,P,Good"])
    desk.send("january-again.csv", january[::-1])
    assert desk.rows("files")[1]["state"] == "parked"


def test_naming_another_header_takes_nothing_from_the_files_already_read(desk):
    desk.start_with("a.csv", GOOD)
    desk.replace("sources/spend.yaml", "amount: amount", "amount: net")
    desk.refresh()
    assert desk.total() == (4, 10)
    with open_view(desk.project) as view:
        assert 'no file has the amount column "net"' in contracts_valid.find(Examined(view)).detail
    desk.send("b.csv", ["B,2024-05-15,5.00,P,T"], header="id,date,net,payee,description")
    assert desk.total() == (5, 15)
    with open_view(desk.project) as view:
        assert contracts_valid.find(Examined(view)).rows == 0


def test_an_argument_that_is_not_text_is_refused_in_one_line(desk):
    result = desk.shell("exclude", "spend:A1", "--reason", "caf\udce9")
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)


def test_a_ledger_file_whose_signs_seem_flipped_is_parked_until_a_person_says(desk):
    def month(number, sign, rows=4):
        return [f"{number}-{n},2024-0{number}-1{n},{sign}10.00,P{n},T" for n in range(rows)]

    desk.send("a.csv", month(1, "", 7))
    desk.send("two refunds.csv", month(2, "-", 2))
    desk.send("c.csv", month(3, "-"))
    flipped = desk.rows("files")[-1]
    assert (flipped["state"], desk.total()) == ("parked", (9, 50))
    assert "4 of its 4 amounts are negative" in flipped["reason"]
    desk.send("c.csv", month(3, "-"), "--new")
    desk.send("d.csv", month(4, ""))
    assert desk.total() == (17, 50)
