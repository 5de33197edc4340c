"""Bad rules, and rules that later data breaks."""

import subprocess
import sys

import pytest

from pdq_assets.orchestration.pipeline import recount
from pdq_assets.stages.actuality import stage, verdicts
from pdq_assets.stages.actuality.adoption import adopt_rules
from pdq_resources.errors import PdqError
from tests.stages.actuality.writing import write_rules

pytestmark = pytest.mark.usefixtures("counting_only")

STAMPS = ("stamps", "description ilike '%stamps%' or description ilike '%post%'", "exclude")
EARLY_IDS = ("early-ids", "id::integer < 2", "exclude")


@pytest.fixture
def ledger(desk):
    write_rules(desk, STAMPS, EARLY_IDS)
    desk.start_with(
        "a.csv", ["1,2024-01-01,1,A,Ink", "2,2024-01-02,2,A,Ink", "x,2024-01-03,4,B,Stamps"]
    )
    return desk


def test_a_bad_rule_is_refused_by_name_and_line_and_the_last_good_set_stays(ledger):
    write_rules(ledger, STAMPS, ("recent", "paid_on > today()", "exclude"))
    refused = ledger.shell("rules", "diff")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr == (
        "rules.yaml, line 7: rule recent: today() depends on the clock, chance or the machine."
        " Correct its `when`.\n"
    )
    with pytest.raises(PdqError, match="line 7: rule recent"):
        ledger.send("b.csv", ["3,2024-02-01,8,A,Ink", "0,2024-02-01,16,A,Pens"])
    recount(ledger.project)
    assert ledger.total() == (2, 10)


@pytest.mark.parametrize("search_from", [0, verdicts.SEARCH_FROM_TESTS])
def test_a_rule_that_fails_on_a_later_file_names_the_row(ledger, monkeypatch, search_from):
    monkeypatch.setattr(verdicts, "SEARCH_FROM_TESTS", search_from)
    later = ["y,2024-02-01,32,B,Stamps", "3,2024-02-01,8,A,Ink", "A-4,2024-02-02,16,A,Pens"]
    with pytest.raises(PdqError) as failure:
        ledger.send("b.csv", later)
    assert failure.value.place == "rules.yaml, line 7"
    assert failure.value.cause.startswith("rule early-ids: it fails on b.csv, row 4 (")
    assert "Could not convert string … to INT32" in failure.value.cause
    assert "try_cast" in failure.value.remedy
    assert ledger.total() == (1, 2)

    write_rules(ledger, STAMPS, ("early-ids", "try_cast(id as integer) < 2", "exclude"))
    ledger.refresh()
    assert ledger.total() == (3, 26)


def test_adopted_rules_are_evaluated_once(ledger, monkeypatch):
    write_rules(ledger, STAMPS)
    adopt_rules(ledger.project)
    monkeypatch.setattr(stage, "apply_rules", lambda *_, **__: pytest.fail("evaluated again"))
    recount(ledger.project)
    assert ledger.total() == (2, 3)


def test_a_withdrawn_row_holds_no_rule_up(ledger):
    write_rules(ledger, STAMPS)
    ledger.send("b.csv", ["A-4,2024-02-02,16,A,Pens"])
    write_rules(ledger, STAMPS, EARLY_IDS)
    with pytest.raises(PdqError, match=r"b\.csv, row 2"):
        ledger.pdq("rules", "diff")
    ledger.pdq("withdraw", "b.csv")
    ledger.refresh()
    assert ledger.total() == (1, 2)


def test_a_run_with_no_work_imports_nothing_heavy_for_the_rules():
    script = "import sys, pdq_assets.stages.actuality.adoption; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"dagster", "numpy", "pandas", "pyarrow", "ahocorasick_rs"}.isdisjoint(imported)
