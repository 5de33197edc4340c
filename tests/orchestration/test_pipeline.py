"""The one list of stages, as `recount` runs it."""

from pdq_assets.orchestration.pending import has_work
from pdq_assets.orchestration.pipeline import stages
from pdq_assets.stages.checks.catalogue import BUILT_IN


def test_each_stage_comes_after_those_that_it_reads():
    done = {"contracts", "rules", "staged/one", "staged/two"}
    for stage in stages(["one", "two"]):
        assert done.issuperset(stage.reads), stage.asset
        done.add(stage.asset)
    assert {check.asset for check in BUILT_IN} <= done


def test_a_withdrawal_records_every_check_on_the_figures_that_it_publishes(desk):
    for month in "123":
        desk.send(f"{month}.csv", [f"P{month},2024-0{month}-14,{month}.00,P,T"])
    desk.append("sources/spend.yaml", "checks: [{name: few, query: FROM payments OFFSET 2}]")
    desk.refresh()
    withdrawal = desk.last_event() + 1

    desk.pdq("withdraw", "2.csv")
    results = {check["check"]: check["result"] for check in desk.rows("checks")}
    assert results.keys() == {check.name for check in BUILT_IN} | {"spend.few"}
    assert [name for name, result in results.items() if result != "pass"] == ["missing_months"]
    assert desk.rows("log")[-1]["type"] == "figures.published"
    assert has_work(desk.project)  # the warehouse still waits for a run

    desk.pdq("undo", withdrawal)
    results = {check["check"]: check["result"] for check in desk.rows("checks")}
    assert (results["missing_months"], results["spend.few"]) == ("pass", "fail")
